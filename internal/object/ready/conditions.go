package ready

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
)

// byConditions reads the conditions that speak for a whole object, its own and those that it has for each parent.
func byConditions(object map[string]any) (status Status, tells bool) {
	if stalled := conditionOf(object, "Stalled"); stalled.is("True") {
		return Status{Reason: stalled.String(), Failed: lags(object, stalled.generation).Ready()}, true
	}
	for _, holder := range append([]any{object["status"]}, currentParents(object)...) {
		status, holderTells := checkConditions(object, conditionsIn(holder))
		if !status.Ready() {
			return status, true
		}
		tells = tells || holderTells
	}
	for _, listener := range fieldpath.List(object, "status", "listeners") {
		if status, _ := checkConditions(object, conditionsIn(listener)); !status.Ready() {
			return waiting("its listener %s: %s", fieldpath.Text(listener, "name"), status.Reason), true
		}
	}
	if conditionsIn(object["status"]).main().isNamed("Available") { // which stays true during a rollout
		status, _ := byAll(object, byPhase, byReplicas)
		return status, true
	}
	return Status{}, tells
}

func checkConditions(object map[string]any, all conditionSet) (status Status, tells bool) {
	for _, c := range all {
		if c.isAlarm() && !all.outdates(c) {
			return Status{Reason: c.String()}, true
		}
	}
	required := []condition{all.main()}
	for _, name := range kinds.RequiredConditions {
		required = append(required, all.find(name))
	}
	for _, c := range required {
		if c.status == "" {
			continue
		}
		if status := c.check("True", object); !status.Ready() {
			return status, true
		}
		tells = true
	}
	return Status{}, tells
}

// currentParents returns what a route or a policy reports for each object that it is attached to. A controller
// may leave behind the entry of a former parent, so an old generation counts only while there is no other.
func currentParents(object map[string]any) []any {
	all := slices.Concat(fieldpath.List(object, "status", "parents"), fieldpath.List(object, "status", "ancestors"))
	all = slices.DeleteFunc(all, func(parent any) bool { return isFormerParent(object, parent) })
	isStale := func(parent any) bool { return !conditionsIn(parent).lag(object).Ready() }
	if current := slices.DeleteFunc(slices.Clone(all), isStale); len(current) > 0 {
		return current
	}
	return all
}

func isFormerParent(route map[string]any, parent any) bool {
	declared, name := fieldpath.List(route, "spec", "parentRefs"), fieldpath.Text(parent, "parentRef", "name")
	isIt := func(reference any) bool { return fieldpath.Text(reference, "name") == name }
	return name != "" && len(declared) > 0 && !slices.ContainsFunc(declared, isIt)
}

// byPartConditions reads the conditions of an operator's own naming, such as AllReplicasReady or SyncFailed.
func byPartConditions(object map[string]any) (status Status, tells bool) {
	phase, hasPhase := byPhase(object)
	isRunning := hasPhase && phase.Ready()
	var good conditionSet
	for _, c := range conditionsIn(object["status"]) {
		wanted := wantedStatus(c.name)
		switch {
		case wanted == "", c.is("Unknown"), hasAny(c.reason, kinds.OptionalWords):
		case c.is(wanted) && wanted == "True":
			good = append(good, c)
		case c.is(wanted):
		case !isRunning || hasAny(c.name, kinds.DecisiveWords): // a running object may do without a part
			return Status{Reason: c.String()}, true
		}
	}
	return good.lag(object), len(good) > 0
}

// wantedStatus tells from the last word of a condition's type which status is the good one, or returns "".
func wantedStatus(name string) string {
	words := wordsOf(name)
	if len(words) == 0 || hasAny(name, kinds.NewsWords) {
		return ""
	}
	last := words[len(words)-1]
	isGood, isBad := slices.Contains(kinds.GoodWords, last), slices.Contains(kinds.BadWords, last)
	switch {
	case slices.Contains(kinds.ActivityWords, last), !isGood && !isBad:
		return ""
	case isGood != hasAny(name, kinds.Negations):
		return "True"
	default:
		return "False"
	}
}

// statusLags reports a status that describes an older spec, and that a controller is going to renew.
func statusLags(object map[string]any) Status {
	if _, isPaused := byPause(object); isPaused && !kinds.BuiltIn(kindOf(object).Group) {
		return Status{}
	}
	return observedLags(object)
}

func observedLags(object map[string]any) Status {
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
	name, status, reason, message, updated, changed string
	generation                                      any
}

// conditionSet has one condition of each type.
type conditionSet []condition

func conditionOf(object map[string]any, name string) condition {
	return conditionsIn(object["status"]).find(name)
}

// conditionsIn keeps the last of each type, since some operators append to their conditions as to a log.
func conditionsIn(status any) (all conditionSet) {
	for _, raw := range fieldpath.List(status, "conditions") {
		c := readCondition(raw)
		isOlder := c.changed != "" && c.changed < all.find(c.name).changed
		if !isOlder && !c.isPlaceholder() {
			all = append(slices.DeleteFunc(all, func(other condition) bool { return other.isNamed(c.name) }), c)
		}
	}
	return all
}

func readCondition(raw any) condition {
	return condition{
		name:       fieldpath.Text(raw, "type"),
		status:     fmt.Sprint(cmp.Or(scalar(fieldpath.Get(raw, "status")), any(""))),
		reason:     fieldpath.Text(raw, "reason"),
		message:    fieldpath.Text(raw, "message"),
		updated:    fieldpath.Text(raw, "lastUpdateTime"),
		changed:    fieldpath.Text(raw, "lastTransitionTime"),
		generation: scalar(fieldpath.Get(raw, "observedGeneration")),
	}
}

// scalar returns nil for a list or a mapping.
func scalar(value any) any {
	switch value.(type) {
	case map[string]any, []any:
		return nil
	default:
		return value
	}
}

// isPlaceholder knows the conditions that a CRD such as a Gateway's fills in, where there may be no controller.
func (c condition) isPlaceholder() bool {
	return c.is("Unknown") && strings.HasPrefix(c.changed, "1970-")
}

func hasOnlyPlaceholders(status any) bool {
	return len(fieldpath.List(status, "conditions")) > 0 && len(conditionsIn(status)) == 0
}

func (all conditionSet) index(name string) int {
	return slices.IndexFunc(all, func(c condition) bool { return c.isNamed(name) })
}

func (all conditionSet) find(name string) condition {
	if i := all.index(name); i >= 0 {
		return all[i]
	}
	return condition{name: name}
}

// main returns the condition that sums up the others. It has no status if there is none.
func (all conditionSet) main() condition {
	for _, name := range kinds.MainConditions {
		if c := all.find(name); c.status != "" {
			return c
		}
	}
	return condition{}
}

// outdates reports whether a failure belongs to a history, in which the object has become ready since.
func (all conditionSet) outdates(alarm condition) bool {
	ready := all.find("Ready")
	isLater := cmp.Or(cmp.Compare(ready.changed, alarm.changed), all.index("Ready")-all.index(alarm.name)) > 0
	return ready.is("True") && isLater && (alarm.isNamed("NotReady") || alarm.isNamed("Failed"))
}

// lag reports conditions of which none is about the current spec. An operator may renew only some of them.
func (all conditionSet) lag(object map[string]any) (status Status) {
	for _, c := range all {
		if c.generation == nil {
			continue
		}
		if status = lags(object, c.generation); status.Ready() {
			break
		}
	}
	return status
}

func (c condition) isNamed(name string) bool { return strings.EqualFold(c.name, name) }

func (c condition) is(status string) bool { return strings.EqualFold(c.status, status) }

// isAlarm reports whether the condition holds an object up whatever its others say.
func (c condition) isAlarm() bool {
	if c.isNamed("Progressing") {
		// Kinds that imitate a Deployment leave it true when they are done, with a reason like NewReplicaSetAvailable.
		isDone := hasAny(c.reason, kinds.GoodWords) && !speaksAgainst(c.reason)
		return (c.is("True") && !isDone) || c.reason == "ProgressDeadlineExceeded"
	}
	return slices.ContainsFunc(kinds.Alarms, func(alarm kinds.Alarm) bool {
		return c.isNamed(alarm.Type) && c.is(alarm.Status)
	})
}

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
