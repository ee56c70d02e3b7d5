// Package change decides what happens to each object of a bundle. It is pure: it sends no request and reads no clock.
//
// Decide makes a Set from metadata alone, Refine corrects it with Evidence that costs more to fetch, and NextState
// records what became of it. A plan reports a Set and an apply executes one, so neither decides anything itself.
package change

import (
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/bundle"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/marks"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// Policy is all that a decision depends on besides the objects.
type Policy struct {
	Config bundle.Config
	Prior  State
	// Previous is what Prior.Config declares, by the key that each document writes.
	Previous map[ident.Key]*bundle.Object
	Phase    Phase
	// ReleaseAll, if set, is why every object that has left the bundle is released and none deleted.
	ReleaseAll string
	// FailedCreates holds the ids that the create being planned may go on under.
	FailedCreates []string
	// PlannedRecreates holds the documents' keys of the objects that an apply may recreate, since its plan named them.
	PlannedRecreates []ident.Key
}

// Phase is what a decision is made for.
type Phase int

// The phases.
const (
	Planning Phase = iota
	Applying
	Destroying
)

// Owner returns the marks that the bundle puts on its objects.
func (p Policy) Owner() marks.Owner { return marks.Owner{ID: p.Prior.ID, Name: p.Config.Name} }

// Action is what is done to an object.
type Action int

// The actions.
const (
	None     Action = iota
	Create          // once any terminating object of that name has gone
	Update          // apply it over the bundle's own object
	Adopt           // apply it over an object that is not yet the bundle's
	Relabel         // update a write-only object's labels and annotations, and send none of its values
	Recreate        // delete it and create it again
	Delete          // and wait until it has gone
	Release         // leave it in the cluster, without the bundle's id
	Forget          // drop it from the inventory, and leave the cluster alone
	Refuse          // fail
)

func (a Action) String() string {
	return [...]string{
		"None", "Create", "Update", "Adopt", "Relabel", "Recreate", "Delete", "Release", "Forget", "Refuse",
	}[a]
}

// Applies reports whether the action sends the object's document.
func (a Action) Applies() bool { return a == Create || a == Update || a == Adopt || a == Recreate }

// Change is the decision on one object.
type Change struct {
	Object
	Ownership Ownership
	Action    Action
	// Reason says why it is released, forgotten or recreated, where a user should be told.
	Reason string

	// Refused is what would have been done, and Refusals are why it is not, if Action is Refuse.
	Refused  Action
	Refusals []*report.Problem

	// ContentChanged is true if what is declared has yet to be applied.
	ContentChanged bool
	// TakesFields are the fields that other managers will lose.
	TakesFields []kube.Conflict
	// MayRecreate is true if recreate names the object, and no dry run could tell whether it comes to that.
	MayRecreate bool
}

// Intent returns the action, or the one that was refused.
func (c Change) Intent() Action {
	if c.Action == Refuse {
		return c.Refused
	}
	return c.Action
}

func (c Change) refuse(why *report.Problem) Change {
	c.Action, c.Refused, c.Refusals = Refuse, c.Intent(), append(slices.Clip(c.Refusals), why)
	return c
}

func (c Change) release(reason string) Change {
	c.Action, c.Reason = Release, reason
	return c
}

// Set is the decision on a whole bundle.
type Set struct {
	Policy Policy
	// Declared are the objects of the body, in its order, and Removed are those that only the inventory has.
	Declared, Removed []Change
	// Instances are others' custom resources that go with a CRD which is deleted.
	Instances []Change
	// Emptied is true if the bundle had objects and the cluster holds none of them.
	Emptied bool
}

// All returns the changes to the bundle's own objects.
func (s Set) All() []Change { return slices.Concat(s.Declared, s.Removed) }

// Only returns a set of one declared object, to be refined by itself.
func (s Set) Only(c Change) Set {
	return Set{Policy: s.Policy, Declared: []Change{c}, Emptied: s.Emptied}
}

// Refusals is why a set cannot be executed, by what it takes to get past them.
type Refusals struct {
	// Firm refusals are all but the others.
	Firm []*report.Problem
	// Lost refusals are for objects that were the bundle's, and have been taken or deleted through no edit of it.
	Lost []*report.Problem
	// Blockers are for pruning a Namespace or a CRD that holds others' objects. Those may have
	// gone by the time of the prune, so they stop neither a plan nor an apply's writes.
	Blockers []*report.Problem
}

// Refusals collects the refusals of all changes.
func (s Set) Refusals() (r Refusals) {
	for _, c := range s.All() {
		wasOurs := c.Recorded != nil && !c.Recorded.Imported
		for _, refusal := range c.Refusals {
			switch {
			case c.Refused == Delete && refusal.Topic == HoldsOthers:
				r.Blockers = append(r.Blockers, refusal)
			case wasOurs && (refusal.Topic == NotOwned || refusal.Topic == ApplyFailed):
				r.Lost = append(r.Lost, refusal)
			default:
				r.Firm = append(r.Firm, refusal)
			}
		}
	}
	return r
}

// With returns the changes that have the given action.
func With(action Action, changes []Change) []Change {
	return slices.DeleteFunc(slices.Clone(changes), func(c Change) bool { return c.Action != action })
}
