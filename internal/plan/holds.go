package plan

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
)

// An object that is to stay must outlast its owner. To take the ownerReference off is not enough: the owner's
// controller can put it back just before the deletion. But the garbage collector leaves an object for as long as one
// of its owners exists. So the object is first made an owner of itself, and is detached once the others have gone.
// An apply that stops in between leaves a reference that does no harm.

// HoldManager is the field manager of those references. It is not the bundle's, whose next apply would remove them.
const HoldManager = "kubeyaml-hold"

// Hold is an object that stays, and an owner of it that goes.
type Hold struct {
	Live api.Observation
	// Owner does not exist if it is a Pod that could not be seen. The object is then never detached.
	Owner api.Observation
}

// causesDeletions reports whether objects go because of the op.
func (op Op) causesDeletions() bool {
	scalesDown := op.Verb == OpApply && len(op.Change.ScaledAway) > 0
	return op.Verb == OpDelete || op.Verb == OpRecreate || scalesDown
}

func (o Outcome) hasCausedDeletions() bool {
	return o.Op.causesDeletions() && (o.Done || o.Deletion == WasDeleted)
}

func (p *Plan) holds() []Hold {
	var holds []Hold
	for _, c := range p.Changes {
		holds = append(holds, c.Holds...)
	}
	return holds
}

func byHeldObject(holds []Hold) [][]Hold {
	return parallel.GroupBy(holds, func(h Hold) types.UID { return h.Live.UID() })
}

// bystander returns a change for an op on an object that need not be the bundle's.
func bystander(live api.Observation) *Change { return &Change{Object: Object{}.withLive(live)} }

func holdOps(p *Plan) []Op {
	var ops []Op
	for _, holds := range byHeldObject(p.holds()) {
		ops = append(ops, Op{Verb: OpHold, Change: bystander(holds[0].Live)})
	}
	return ops
}

// addDetachSteps ends an apply. It waits for the owners that the garbage collector or a controller deletes.
func addDetachSteps(p *Plan) {
	if p.Run.history.hasFailed {
		return
	}
	isAwaited := map[types.UID]bool{}
	for _, c := range Where(p.Changes, Change.deletes) {
		isAwaited[c.Live.UID()] = true
	}
	var waits, detachments []Op
	hasNoOwner := func(h Hold) bool { return !h.Owner.Exists() }
	for _, holds := range byHeldObject(slices.Concat(p.Run.history.holds, p.holds())) {
		if slices.ContainsFunc(holds, hasNoOwner) {
			continue
		}
		detach := Op{Verb: OpDetach, onlyTidies: true, Change: bystander(asHeld(holds[0].Live))}
		for _, hold := range holds {
			detach.Owners = append(detach.Owners, hold.Owner.UID())
			if !isAwaited[hold.Owner.UID()] {
				waits = append(waits, Op{Verb: OpAwaitGone, onlyTidies: true, Change: bystander(hold.Owner)})
				isAwaited[hold.Owner.UID()] = true
			}
		}
		detachments = append(detachments, detach)
	}
	p.addStep(waits)
	p.addStep(detachments)
}

// asHeld adds the reference that the hold has written since the object was observed.
// Without it, an object that had none of the owners yet would seem to need no detaching.
func asHeld(live api.Observation) api.Observation {
	meta := *live.Meta
	meta.OwnerReferences = OwnersWhileHeld(live)
	return live.Ref.Observed(&meta)
}

// OwnersWhileHeld returns an object's ownerReferences, with one to itself.
func OwnersWhileHeld(live api.Observation) []metav1.OwnerReference {
	self := metav1.OwnerReference{Name: live.Ref.Name, UID: live.UID()}
	self.APIVersion, self.Kind = live.Ref.ToAPIVersionAndKind()
	return append(OwnersOnceDetached(live, nil), self)
}

// OwnersOnceDetached returns an object's ownerReferences, without that to itself and those to some others.
func OwnersOnceDetached(live api.Observation, gone []types.UID) []metav1.OwnerReference {
	if !live.Exists() {
		return nil
	}
	var owners []metav1.OwnerReference
	for _, owner := range live.Meta.OwnerReferences {
		if owner.UID != live.UID() && !slices.Contains(gone, owner.UID) {
			owners = append(owners, owner)
		}
	}
	return owners
}
