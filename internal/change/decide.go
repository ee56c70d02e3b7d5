package change

import (
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/marks"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/state/inventory"
)

// Decide says what to do with each object, from its metadata alone. Objects that were not observed
// are judged by the inventory, which is the best that a plan without a cluster can do.
func Decide(policy Policy, objects []Object) Set {
	set := Set{Policy: policy, Emptied: policy.Emptied(objects), Installs: policy.installs(objects)}
	set.Declared = make([]Change, 0, len(objects))
	declaredUIDs := map[types.UID]bool{}
	for _, o := range objects {
		if o.Desired != nil {
			set.Declared = append(set.Declared, set.decideDeclared(o, Restart{}, false))
			declaredUIDs[o.Live.UID()] = o.Live.Exists()
		}
	}
	for _, o := range objects {
		if o.Desired != nil {
			continue
		}
		c := policy.decideRemoved(o)
		if declaredUIDs[o.Live.UID()] { // one object can be served under two groups, and is declared under the other
			c.Action, c.Reason = Forget, ""
		}
		set.Removed = append(set.Removed, c)
	}
	set.decideRestarts()
	set.releaseNeededContainers()
	set.holders = set.findHolders()
	return set
}

// DecideAgain judges one object anew after it has changed. One that was to be written still is,
// since a write whose answer was lost looks like no reason to write.
func (s Set) DecideAgain(c Change, live api.Observation) Change {
	o := c.Object
	o.Live = live
	switch {
	case o.Desired != nil:
		again := s.decideDeclared(o, c.Restart, c.Action.Applies() && !s.Policy.onlyMovesJob(c))
		if again.Action == Succeed && c.Action != Succeed { // it has not been compared with the body
			return s.Policy.refuseSameName(again, "")
		}
		return again
	case o.Recorded != nil:
		again := s.Policy.decideRemoved(o)
		if c.Action == Release && again.Action == Delete { // other objects may have been the reason
			return again.release(c.Reason)
		}
		return again
	case live.UID() != c.Live.UID(): // one of Instances, like the rest
		return Change{Object: o, Action: Forget}
	case marks.Of(live.Meta) != marks.Of(c.Live.Meta): // the guard must judge its new owner
		return Change{Object: o, Action: Release}
	default:
		return Change{Object: o, Ownership: c.Ownership, Action: Delete}
	}
}

func (s Set) decideDeclared(o Object, restart Restart, mustApply bool) Change {
	c := Change{Object: o, Ownership: s.Policy.Ownership(o), ContentChanged: s.Policy.contentChanged(o)}
	if c.Restart = restart; s.passesOver(c) {
		return s.passOver(c)
	}
	// A write-only workload restarts without its document, whose values may be new on every run.
	appliesToRestart := restart.isDue(o.Live) && (c.RunsAgain() || !o.Desired.WriteOnly)
	c.Action = s.actionForDeclared(c, mustApply || c.ContentChanged || appliesToRestart)
	switch {
	case c.Ownership == Foreign && !o.Live.Terminating():
		return c.refuse(NotOwned.Errorf("%s: %s", o, DescribeOwner(o.Live.Meta)))
	case c.Ownership == SameName && c.Action == Succeed && s.Policy.Verb != Creating:
		return s.Policy.refuseSameName(c, "")
	case !o.Desired.Withheld() || !c.Action.Applies():
		return s.Policy.refusePatchedFields(s.Policy.refuseTakenRemovals(c))
	case o.entry().Drift == inventory.Missing, o.Live.Presence == api.Unknown:
		c.Action = None // the plan has warned that it cannot be applied
		return c
	default:
		return c.refuse(ApplyFailed.Errorf("%s: it must be applied again, and yaml_body_wo is null; "+
			"take that out of ignore_changes for one apply", o))
	}
}

func (s Set) actionForDeclared(c Change, mustApply bool) Action {
	p := s.Policy
	switch {
	case api.IsConversionDown(c.Live.Err) && !mustApply: // or the apply that repairs the webhook could not finish
		return None
	case c.Live.Presence == api.Unknown: // a create fails if there is an object, which is then observed again
		return Create
	case c.Live.Gone(), c.Live.Terminating():
		goesByEntry := c.Desired.Withheld() || c.RunsAsHook()
		mayHaveGone := c.Desired.SelfDeleting() || (goesByEntry && c.entry().SelfDeleting)
		if hasRun := mayHaveGone && !s.Emptied; hasRun && !mustApply {
			return None
		}
		return Create
	case c.Ownership == Predecessor && p.Prior.Complete && p.succeeds(c.Object) && !mustApply:
		return None
	case c.Ownership == Predecessor, c.Ownership == SameName: // if a comparison allows it
		return Succeed
	case c.Desired.WriteOnly && !mustApply && (c.Ownership == Owned || c.Ownership == Resumed):
		// Its values may be new on every run, and must not be applied for the sake of a label.
		if p.needsRelabel(c.Live.Meta) || c.Restart.isDue(c.Live) {
			return Relabel
		}
		return None
	case c.Ownership != Owned:
		return Adopt
	}
	// While a bundle is incomplete, no refresh may have compared it.
	mayHaveDrifted := !p.Prior.Complete && c.entry().Stamp != inventory.Stamp(c.Live.Meta, p.Config.FieldManager)
	if mustApply || mayHaveDrifted || p.needsRelabel(c.Live.Meta) || len(p.Reverted(c.Object)) > 0 {
		return Update
	}
	return None
}
