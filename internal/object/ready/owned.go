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

// MayNeedOwned reports whether it is clear from the start that an object is judged by what it owns.
// Any other custom resource is, if it turns out to be in Doubt.
func MayNeedOwned(kind schema.GroupKind, goals []Goal) bool {
	_, isWellKnown := kinds.WellKnown[kind]
	wantsRunning := slices.ContainsFunc(goals, Goal.WantsRunning)
	return isWellKnown || slices.ContainsFunc(goals, Goal.usesOwned) || (wantsRunning && !kinds.BuiltIn(kind.Group))
}

// NeedOf says which owned objects must be listed to judge a live object.
func NeedOf(object map[string]any, goals []Goal) Need {
	rule, isWellKnown := kinds.WellKnown[kindOf(object)]
	_, isFirm := byFirmSigns(object)
	anyKind := Need{Kinds: kinds.UsuallyOwned, AnyKind: true}
	switch {
	case slices.ContainsFunc(goals, Goal.usesOwned):
		return anyKind
	case isWellKnown:
		return Need{Kinds: []schema.GroupKind{rule.Child}}
	case isFirm, kinds.BuiltIn(kindOf(object).Group):
		return Need{}
	case slices.ContainsFunc(goals, Goal.WantsRunning), custom(object).Doubt == NoSign:
		return anyKind
	case len(goals) == 0 && !hasStatus(object): // most are mere settings, and not worth a list of every kind
		return Need{Kinds: kinds.UsuallyOwned}
	default:
		return Need{}
	}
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

// byDefault is the readiness that wait = true asks for.
func (s Surroundings) byDefault(object map[string]any) Status {
	if rule, isWellKnown := kinds.WellKnown[kindOf(object)]; isWellKnown {
		if s.cannotList(rule, object) {
			return byStep(rule, object, Status{})
		}
		return s.byOperatorRule(rule, object)
	}
	status := s.check(object)
	if status.Doubt == NoDoubt {
		return status
	}
	owned := slices.DeleteFunc(s.descendants(object, answersForItsPods), hasEnded)
	if len(owned) == 0 {
		return status
	}
	return s.checkEach(owned)
}

// hasEnded picks the Jobs and Pods that are over. An operator may keep a failed one for good, as a record.
func hasEnded(child map[string]any) bool {
	return kinds.RunsToCompletion(child) && Check(child).Failed
}

// runs judges the target of a wait_for block that asks for nothing in particular.
// Unlike byDefault, it wants a sign that the object runs, and looks at what it owns unless that sign is firm.
func (s Surroundings) runs(object map[string]any) Status {
	status, isFirm := s.byItself(object)
	if isFirm || !status.Ready() {
		return status
	}
	owned := s.descendants(object, answersForItsPods)
	if len(owned) == 0 && status.Doubt != NoDoubt {
		return waiting("its status does not tell whether it is ready, and it owns nothing yet%s", s.unlisted(object))
	}
	return s.checkEach(owned)
}

func (s Surroundings) checkEach(owned []map[string]any) Status {
	for _, child := range owned {
		if status := s.checkChild(child); !status.Ready() {
			return status
		}
	}
	return Status{}
}

// byItself judges an object by its kind's rule or its status. isFirm is false if that leaves room for error.
func (s Surroundings) byItself(object map[string]any) (status Status, isFirm bool) {
	kind := ident.Of(object).GroupKind()
	if rule, isWellKnown := kinds.WellKnown[kind]; isWellKnown {
		return s.byOperatorRule(rule, object), true
	}
	if !kinds.BuiltIn(kind.Group) {
		_, isFirm = byFirmSigns(object)
		return custom(object), isFirm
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
