package ready

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
)

// byOperatorRule judges an object of a well-known kind.
func (s Surroundings) byOperatorRule(rule kinds.OperatorRule, object map[string]any) Status {
	if s.cannotList(rule, object) {
		return Status{Failed: true, Reason: fmt.Sprintf(
			"only its %s objects tell whether it runs, and listing them is forbidden; "+
				"grant list on that kind in its namespace", rule.Child)}
	}
	return byStep(rule, object, s.checkChildren(rule, object))
}

func (s Surroundings) cannotList(rule kinds.OperatorRule, object map[string]any) bool {
	return slices.Contains(s.Unlisted[ident.Of(object).Namespace], rule.Child)
}

// byStep adds what the operator says of its work to the status of the children.
func byStep(rule kinds.OperatorRule, object map[string]any, status Status) Status {
	switch step := fieldpath.Text(valueAt(object, rule.Step)); {
	case valueAt(object, rule.TimedOut) == true:
		status.Reason = joinText(fmt.Sprintf("its operator has timed out in the step %q", step), status.Reason)
		// A spec that is newer than the timeout may be its remedy.
		status.Failed = lastWrite(object, "status") >= lastWrite(object, "spec")
	case step != "":
		status.Reason = joinText(fmt.Sprintf("its operator is in the step %q", step), status.Reason)
	}
	return status
}

func (s Surroundings) checkChildren(rule kinds.OperatorRule, object map[string]any) Status {
	children := slices.DeleteFunc(slices.Clone(s.Children[uidOf(object)]), func(child map[string]any) bool {
		return ident.Of(child).GroupKind() != rule.Child
	})
	for _, child := range children {
		if status := s.checkChild(child); !status.Ready() {
			return status
		}
	}
	if wanted, _ := valueAt(object, rule.Count).(int64); int64(len(children)) != wanted {
		return waiting("it owns %d %s objects, and %s is %d", len(children), rule.Child.Kind, rule.Count, wanted)
	}
	for _, child := range children {
		for _, field := range rule.Copies {
			if !isCopied(field, object, child) {
				return waiting("%s does not have the current %s yet", Name(child), field.From)
			}
		}
	}
	return Status{}
}

func valueAt(object map[string]any, path string) any {
	if found := fieldpath.MustParse(path).Find(object); len(found) > 0 {
		return found[0].Value
	}
	return nil
}

func isCopied(field kinds.Copy, object, child map[string]any) bool {
	original := valueAt(object, field.From)
	if field.Exact {
		copied := valueAt(child, field.To)
		return includes(copied, original) && includes(original, copied)
	}
	isCopy := func(found fieldpath.Found) bool { return includes(found.Value, original) }
	return includes(nil, original) || slices.ContainsFunc(fieldpath.MustParse(field.To).Find(child), isCopy)
}

// includes allows for what happens to a copy in a built-in kind: it gains defaults, loses empty values,
// and has its quantities respelled.
func includes(whole, part any) bool { return fieldpath.Includes(whole, part, isCopiedAs) }

func isCopiedAs(whole, part any) bool {
	if part == nil {
		return true
	}
	if whole == nil {
		return part == "" || part == false || part == int64(0)
	}
	a, errA := resource.ParseQuantity(fmt.Sprint(whole))
	b, errB := resource.ParseQuantity(fmt.Sprint(part))
	return whole == part || (errA == nil && errB == nil && a.Cmp(b) == 0)
}
