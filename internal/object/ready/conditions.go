package ready

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
)

// custom follows the conventions that controllers share. An object with no
// status is ready, since many kinds never get one.
func custom(object map[string]any) Status {
	if isSuspended(object) {
		return Status{}
	}
	if lagging := statusLags(object); !lagging.Ready() {
		return lagging
	}
	if stalled := conditionOf(object, "Stalled"); stalled.is("True") {
		return Status{Reason: stalled.String(), Failed: lags(object, stalled.generation).Ready()}
	}
	if reconciling := conditionOf(object, "Reconciling"); reconciling.is("True") {
		return Status{Reason: reconciling.String()}
	}
	for _, rule := range kinds.Conditions {
		for _, c := range conditionsOf(object, rule.Type) {
			if c.is(rule.Bad) && !rule.OnlyWaitFor {
				return Status{Reason: c.String()}
			}
		}
	}
	if c := mainCondition(object); c.status != "" {
		return c.check("True", object)
	}
	return Status{}
}

// byConditions is the stricter form of custom for a wait_for block: a condition must confirm that all is well.
// tells is false if no condition speaks for or against that.
func byConditions(object map[string]any) (status Status, tells bool) {
	if status := custom(object); !status.Ready() || isSuspended(object) {
		return status, true
	}
	tells = mainCondition(object).status != ""
	for _, rule := range kinds.Conditions {
		for _, c := range conditionsOf(object, rule.Type) {
			// Kinds that imitate a Deployment leave Progressing true when they are done.
			if c.is(rule.Bad) && c.reason != "NewReplicaSetAvailable" {
				return Status{Reason: c.String()}, true
			}
			if mustBeTrue := rule.Bad == "False"; mustBeTrue {
				status, tells = c.check("True", object), true
				if !status.Ready() {
					return status, true
				}
			}
		}
	}
	return Status{}, tells
}

func mainCondition(object map[string]any) condition {
	if ready := conditionOf(object, "Ready"); ready.status != "" {
		return ready
	}
	return conditionOf(object, "Available")
}

func isSuspended(object map[string]any) bool {
	return kinds.StopsWhenSuspended(ident.Of(object).GroupKind()) && fieldpath.Get(object, "spec", "suspend") == true
}

// statusLags reports a status that describes an older spec, and that a controller is going to renew.
func statusLags(object map[string]any) Status {
	if isSuspended(object) {
		return Status{}
	}
	return lags(object, fieldpath.Get(object, "status", "observedGeneration"))
}

// lags compares an observed generation with the object's. Some controllers write it as text, or as a hash.
func lags(object map[string]any, observed any) Status {
	seen, err := strconv.ParseInt(fmt.Sprint(observed), 10, 64)
	if generation, _ := fieldpath.Get(object, "metadata", "generation").(int64); err == nil && seen < generation {
		return waiting("its controller has seen generation %d, not yet %d", seen, generation)
	}
	return Status{}
}

type condition struct {
	name, status, reason, message, updated string
	generation                             any
}

func conditionOf(object map[string]any, name string) condition {
	return findCondition(fieldpath.Get(object, "status"), name)
}

// conditionsOf adds the conditions that a Gateway API route has for each of its parents.
func conditionsOf(object map[string]any, name string) []condition {
	all := []condition{conditionOf(object, name)}
	for _, parent := range fieldpath.List(object, "status", "parents") {
		all = append(all, findCondition(parent, name))
	}
	return slices.DeleteFunc(all, func(c condition) bool { return c.status == "" })
}

func findCondition(status any, name string) condition {
	for _, c := range fieldpath.List(status, "conditions") {
		if strings.EqualFold(fieldpath.Text(c, "type"), name) {
			return condition{
				name:       fieldpath.Text(c, "type"),
				status:     fmt.Sprint(fieldpath.Get(c, "status")),
				reason:     fieldpath.Text(c, "reason"),
				message:    fieldpath.Text(c, "message"),
				updated:    fieldpath.Text(c, "lastUpdateTime"),
				generation: fieldpath.Get(c, "observedGeneration"),
			}
		}
	}
	return condition{name: name}
}

func (c condition) is(status string) bool { return strings.EqualFold(c.status, status) }

// check requires the condition to have a status, for the object's current generation.
func (c condition) check(status string, object map[string]any) Status {
	if !c.is(status) {
		return Status{Reason: c.String()}
	}
	return lags(object, cmp.Or(c.generation, fieldpath.Get(object, "status", "observedGeneration")))
}

func (c condition) String() string {
	if c.status == "" {
		return "it has no " + c.name + " condition yet"
	}
	return joinText(c.name+"="+c.status, c.reason, c.message)
}
