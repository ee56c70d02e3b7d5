// Package change decides what happens to each object of a bundle. It is pure: it sends no request and reads no clock.
//
// Decide makes a Set from metadata alone, Refine corrects it with Evidence that costs more to fetch, and NextState
// records what became of it. A plan reports a Set and an apply executes one, so neither decides anything itself.
package change

import (
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/marks"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// Policy is all that a decision depends on besides the objects.
type Policy struct {
	Config input.Config
	Prior  State
	// Previous is what Prior.Config declares, by the key that each document writes.
	Previous map[ident.Key]*input.Object
	Verb     Verb
	Phase    Phase
	// ReleaseAll, if set, is why every object that has left the bundle is released and none deleted.
	ReleaseAll string
	// FailedCreates holds the ids that the create being planned may go on under.
	FailedCreates []string
	// Unfinished holds the ids of other creates of this name that the cluster has labelled as unfinished.
	Unfinished []string
	// PlannedRecreates holds the documents' keys of the objects that an apply may recreate, since its plan named them.
	PlannedRecreates []ident.Key
	// RestartID is the id of this run's restarts. No object has it yet, and it tells nothing of their causes.
	RestartID string
	// FailedCreate is the state that the create being planned will go on from, or nil.
	FailedCreate *State
	// RetryRestarts holds, by the documents' keys, the restarts of a failed create's retry, for its plan.
	RetryRestarts map[ident.Key]Restart
}

// Verb is what Terraform does to the bundle.
type Verb int

// The verbs.
const (
	Updating Verb = iota
	Creating
	Destroying
)

// Phase is whether a decision is to be reported or executed.
type Phase int

// The phases.
const (
	Planning Phase = iota
	Applying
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
	Relabel         // update its marks, a restart's among them, and send none of its values
	Succeed         // leave it to a bundle of the same name, with this one's id as its successor
	Recreate        // delete it and create it again
	Delete          // and wait until it has gone
	Release         // leave it in the cluster, without the bundle's id
	HandOver        // leave it in the cluster, with its successor's id
	Withdraw        // leave it to its owner, and be its successor no longer
	Forget          // drop it from the inventory, and leave the cluster alone
	Refuse          // fail
)

func (a Action) String() string {
	return [...]string{
		"None", "Create", "Update", "Adopt", "Relabel", "Succeed", "Recreate",
		"Delete", "Release", "HandOver", "Withdraw", "Forget", "Refuse",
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
	// Warnings are what a new schema means for a CRD's objects, or for this one, short of a refusal.
	Warnings []*report.Problem

	// ContentChanged is true if what is declared has yet to be applied.
	ContentChanged bool
	// TakesFields are the fields that other managers will lose.
	TakesFields []api.Conflict
	// Takes are the objects outside the bundle that are deleted with it.
	Takes []ident.Key
	// MayRecreate is true if recreate names the object, and no dry run could tell whether it comes to that.
	MayRecreate bool
	// PassedOver is true for a hook whose document is recorded and not applied, since it is not due to run.
	PassedOver bool

	Restart Restart
	// Reads are the bundle's ConfigMaps and Secrets that a workload reads, if it is write-only or restarts with them.
	Reads []ident.Key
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

func (c Change) warn(warnings ...*report.Problem) Change {
	c.Warnings = slices.Concat(c.Warnings, warnings)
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
	// Installs is true if the hooks of an install are due, and false if those of an upgrade are.
	Installs bool

	// holders is where Displaced looks up who has a node port or an address.
	holders map[allocation][]ident.Key
}

// All returns the changes to the bundle's own objects, which must not be altered.
func (s Set) All() []Change {
	if len(s.Removed) == 0 { // as usual, which spares a large copy
		return slices.Clip(s.Declared)
	}
	return slices.Concat(s.Declared, s.Removed)
}

// Only returns a set of some declared objects, to be refined or awaited by themselves.
func (s Set) Only(declared ...Change) Set {
	return Set{Policy: s.Policy, Declared: declared, Emptied: s.Emptied, Installs: s.Installs, holders: s.holders}
}

// Refusals is why a set cannot be executed, by how early each of them stops a run.
type Refusals struct {
	// StopPlan are what an edit of the configuration has caused.
	StopPlan []*report.Problem
	// StopApply are for the bundle's own objects that someone else has taken or deleted. A plan only warns of them.
	StopApply []*report.Problem
	// StopCreate are for the objects that a create finds with another bundle of its name. A plan only warns of them:
	// it may be for a tainted resource, and its error would leave the old instance of a replacement deposed.
	StopCreate []*report.Problem
	// StopPrune are for a Namespace or a CRD that holds others' objects, which may have gone by the time of the prune.
	StopPrune []*report.Problem
}

// Refusals collects the refusals of all changes.
func (s Set) Refusals() (r Refusals) {
	for _, c := range s.All() {
		wasOurs := c.Recorded != nil && !c.Recorded.Imported
		for _, refusal := range c.Refusals {
			switch {
			case c.Refused == Delete && refusal.Topic == HoldsOthers:
				r.StopPrune = append(r.StopPrune, refusal)
			case s.Policy.Verb == Creating && c.Refused == Succeed:
				r.StopCreate = append(r.StopCreate, refusal)
			case s.Policy.AdoptsFromSameName(c) && refusal.Topic == ImmutableNotOwned:
				r.StopCreate = append(r.StopCreate, refusal)
			case wasOurs && (refusal.Topic == NotOwned || refusal.Topic == ApplyFailed || c.Refused == Succeed):
				r.StopApply = append(r.StopApply, refusal)
			default:
				r.StopPlan = append(r.StopPlan, refusal)
			}
		}
	}
	return r
}

// With returns the changes that have the given action.
func With(action Action, changes []Change) []Change {
	return Where(changes, func(c Change) bool { return c.Action == action })
}

// Where returns the changes that are wanted.
func Where(changes []Change, isWanted func(Change) bool) []Change {
	var wanted []Change
	for _, c := range changes {
		if isWanted(c) {
			wanted = append(wanted, c)
		}
	}
	return wanted
}
