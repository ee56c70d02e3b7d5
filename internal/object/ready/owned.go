package ready

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// Surroundings is what is known of the cluster beside the object that is judged.
type Surroundings struct {
	// Children holds objects under the UID of each of their owners.
	Children map[string][]map[string]any
	// Unlisted holds, for the namespace of an owner, the kinds that could not be listed.
	Unlisted map[string][]schema.GroupKind
	// BindsOnFirstUse asks about a StorageClass. It may be nil.
	BindsOnFirstUse func(storageClass string) bool
}

// Need says which of the objects that an object owns bear on its goals. The zero Need is none.
type Need struct {
	Kinds []schema.GroupKind
	// AnyKind is true if Kinds are only the likely ones.
	AnyKind bool
}

// MayNeedOwned reports whether the goals of an object can depend on what it owns.
func MayNeedOwned(kind schema.GroupKind, goals []Goal) bool {
	wantsRunning := slices.ContainsFunc(goals, Goal.WantsRunning)
	return slices.ContainsFunc(goals, Goal.usesOwned) || (wantsRunning && !kinds.BuiltIn(kind.Group))
}

// NeedOf says which owned objects must be listed to judge a live object.
func NeedOf(object map[string]any, goals []Goal) Need {
	kind, anyKind := ident.Of(object).GroupKind(), Need{Kinds: kinds.UsuallyOwned, AnyKind: true}
	if !MayNeedOwned(kind, goals) {
		return Need{}
	}
	if slices.ContainsFunc(goals, Goal.usesOwned) {
		return anyKind
	}
	if rule, isWellKnown := kinds.WellKnown[kind]; isWellKnown {
		return Need{Kinds: []schema.GroupKind{rule.Child}}
	}
	if _, tells := byConditions(object); tells {
		return Need{}
	}
	return anyKind
}

func (g Goal) usesOwned() bool { return g.Expression.UsesOwned() || g.FailedIf.UsesOwned() }

// Name is how an owned object is called in a message about its owner.
func Name(child map[string]any) string { return ident.Of(child).Kind + "/" + ident.Of(child).Name }

func uidOf(object map[string]any) string { return fieldpath.Text(object, "metadata", "uid") }

// descendants returns what an object owns, nearest first, but not what is owned by those where stop is true.
func (s Surroundings) descendants(object map[string]any, stop func(map[string]any) bool) []map[string]any {
	found, seen := []map[string]any{object}, map[string]bool{uidOf(object): true}
	for i := 0; i < len(found); i++ {
		if i > 0 && stop(found[i]) {
			continue
		}
		for _, child := range s.Children[uidOf(found[i])] {
			if !seen[uidOf(child)] {
				found, seen[uidOf(child)] = append(found, child), true
			}
		}
	}
	return found[1:]
}

// check is Check, except that a PersistentVolumeClaim is ready if it binds only when a Pod uses it.
func (s Surroundings) check(object map[string]any) Status {
	status, class := Check(object), fieldpath.Text(object, "spec", "storageClassName")
	isUnbound := !status.Ready() && ident.Of(object).GroupKind() == kinds.PersistentVolumeClaim
	if isUnbound && class != "" && s.BindsOnFirstUse != nil && s.BindsOnFirstUse(class) {
		return Status{}
	}
	return status
}

// runs judges the target of a wait_for block that asks for nothing in particular.
func (s Surroundings) runs(object map[string]any) Status {
	if status, tells := s.byItself(object); tells {
		return status
	}
	owned := s.descendants(object, answersForItsPods)
	if len(owned) == 0 {
		return waiting("it has no condition that tells whether it is ready, and owns nothing yet%s", s.unlisted(object))
	}
	for _, child := range owned {
		if status := s.checkChild(child); !status.Ready() {
			return status
		}
	}
	return Status{}
}

// byItself judges an object by its kind's rule or its conditions. tells is false if it has neither.
func (s Surroundings) byItself(object map[string]any) (status Status, tells bool) {
	kind := ident.Of(object).GroupKind()
	if rule, isWellKnown := kinds.WellKnown[kind]; isWellKnown {
		return s.byOperatorRule(rule, object), true
	}
	if !kinds.BuiltIn(kind.Group) {
		return byConditions(object)
	}
	status = s.check(object)
	if status.Ready() && isOnDeleteStatefulSet(object) {
		status = replicasAre("ready", object)
	}
	return status, true
}

// checkChild never fails, since an operator may replace a child that has failed.
func (s Surroundings) checkChild(child map[string]any) Status {
	status, _ := s.byItself(child)
	if status.Ready() && isOnDeleteStatefulSet(child) { // its operator deletes the Pods, one after another
		status = replicasAre("updated", child)
	}
	if fieldpath.Get(child, "metadata", "deletionTimestamp") != nil {
		status = waiting("it is being deleted")
	}
	if status.Ready() {
		return status
	}
	if status.Stuck == nil {
		status.Stuck = child
	}
	return Status{Reason: joinText(Name(child)+" is not ready", status.Reason), Stuck: status.Stuck}
}

// answersForItsPods is true of workloads. An evicted Pod, a Job's failed try or a CronJob's last run holds nothing up.
func answersForItsPods(object map[string]any) bool {
	kind := ident.Of(object).GroupKind()
	return kind == kinds.CronJob || (kinds.IsWorkload(kind) && TakesTime(object))
}

// isOnDeleteStatefulSet picks those that kstatus calls ready even when they have no Pod.
func isOnDeleteStatefulSet(object map[string]any) bool {
	return ident.Of(object).GroupKind() == kinds.StatefulSet &&
		fieldpath.Text(object, "spec", "updateStrategy", "type") == "OnDelete"
}

func replicasAre(state string, workload map[string]any) Status {
	wanted, _ := fieldpath.Get(workload, "spec", "replicas").(int64)
	if count, _ := fieldpath.Get(workload, "status", state+"Replicas").(int64); count < wanted {
		return waiting("%d of %d replicas are %s", count, wanted, state)
	}
	return Status{}
}

func (s Surroundings) unlisted(owner map[string]any) string {
	var names []string
	for _, kind := range s.Unlisted[ident.Of(owner).Namespace] {
		names = append(names, kind.String())
	}
	if len(names) == 0 {
		return ""
	}
	return " (these kinds could not be listed: " + report.FirstFew(names, len(kinds.UsuallyOwned)) + ")"
}
