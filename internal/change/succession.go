package change

import (
	"maps"
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/marks"
)

// A name alone takes nothing. But Terraform plans a replacement under create_before_destroy just as it plans the first
// create of a copied root module, and the first must work. So a create that finds the objects of a finished bundle of
// its name, and would change none, labels itself as their successor and gets them when that bundle is destroyed.

// SameNameIDs returns the ids that objects carry of other bundles of this name, for Policy.Unfinished to be found.
func (p Policy) SameNameIDs(objects []Object) []string {
	ids := map[string]bool{}
	for _, o := range objects {
		if o.Desired != nil && p.hasSameName(o) && p.Ownership(o) != Owned && p.Ownership(o) != Predecessor {
			ids[marks.Of(o.Live.Meta).ID] = true
		}
	}
	return slices.Sorted(maps.Keys(ids))
}

// hasSameName reports whether the object carries this bundle's name and another id.
func (p Policy) hasSameName(o Object) bool {
	if !o.Live.Exists() {
		return false
	}
	owner := marks.Of(o.Live.Meta)
	return owner.Name == p.Config.Name && owner.ID != "" && owner.ID != p.Prior.ID
}

// AdoptsFromSameName reports whether a create takes the object from another bundle of its name,
// which under create_before_destroy is the instance that it replaces.
func (p Policy) AdoptsFromSameName(c Change) bool {
	return p.Verb == Creating && c.Intent() != Succeed && c.Ownership != Owned && p.hasSameName(c.Object)
}

// HasSuccessor reports whether an object of a bundle that is destroyed shows that a newer instance carries on.
func (p Policy) HasSuccessor(o Object) bool {
	wasTaken := p.hasSameName(o) && o.Live.UID() == o.entry().UID && !p.wasNeverOurs(o)
	return wasTaken || (p.Ownership(o) == Owned && p.successorOf(o) != "")
}

// wasNeverOurs reports whether the object still carries the id that it had when it was recorded.
func (p Policy) wasNeverOurs(o Object) bool {
	entry, id := o.entry(), marks.Of(o.Live.Meta).ID
	return entry.Imported || id == entry.Predecessor || id == entry.TakenFrom
}

// successorOf returns the id of another bundle that has labelled itself as the object's successor, or "".
func (p Policy) successorOf(o Object) string {
	if !o.Live.Exists() || p.succeeds(o) {
		return ""
	}
	return marks.Successor(o.Live.Meta)
}

// succeeds reports whether this bundle has labelled itself as the object's successor.
func (p Policy) succeeds(o Object) bool {
	return o.Live.Exists() && marks.Successor(o.Live.Meta) == p.Prior.ID
}

func (p Policy) refuseSameName(c Change, why string) Change {
	return c.refuse(p.NameTaken().Errorf("%s: %s%s", c, DescribeOwner(c.Live.Meta), why))
}

// refineSuccession lets a bundle succeed to an object only if applying its document would change nothing.
func (p Policy) refineSuccession(c Change, result WriteResult) Change {
	switch {
	case result.Differs:
		// The retry of a tainted resource looks the same to a plan, and does go on to update the object.
		c.MayRecreate = p.Verb == Creating && p.Config.Recreate.Matches(c.PatternKey)
		return p.refuseSameName(c, ", and the body would change it")
	case result.Rejected != nil:
		return p.refuseSameName(c, ", and cannot be compared with the body: "+c.Explain(result.Rejected))
	default:
		return c
	}
}

// UnfinishedIDs returns the ids that a create labels as unfinished: its own, and those of the creates that it resumes.
func (s Set) UnfinishedIDs() []string {
	if s.Policy.Verb != Creating {
		return nil
	}
	ids := map[string]bool{s.Policy.Prior.ID: true}
	for _, c := range s.Declared {
		if c.Ownership == Resumed {
			ids[marks.Of(c.Live.Meta).ID] = true
		}
	}
	return slices.Sorted(maps.Keys(ids))
}

// LabelCandidates returns the positions of the changes that can carry the labels of an unfinished create, best first.
func LabelCandidates(wave []Change) []int {
	drawback := func(i int) int {
		switch c := wave[i]; {
		case c.Desired.SelfDeleting(), fieldpath.Get(c.Desired.Content, "metadata", "ownerReferences") != nil:
			return 3 // the label would go with it, or be taken for a controller's copy
		case !c.Live.Served(), c.Live.Terminating():
			return 2 // the rest of the wave would wait for it
		case c.Kind() == kinds.CRD:
			return 1 // it is slow to write, and is written once more to take the label off
		default:
			return 0
		}
	}
	var candidates []int
	for i, c := range wave {
		if c.Action.Applies() || c.Action == Relabel {
			candidates = append(candidates, i)
		}
	}
	slices.SortStableFunc(candidates, func(a, b int) int { return drawback(a) - drawback(b) })
	return candidates
}

// HasTemporaryLabels reports whether one of the bundle's objects has labels that a finished apply takes off.
func (p Policy) HasTemporaryLabels(o Object) bool {
	return p.Ownership(o) == Owned && len(marks.Temporary(o.Live.Meta)) > 0
}

// Resumes reports whether the object is from a create of this bundle that did not finish.
func (p Policy) Resumes(c Change) bool {
	isFromFailedCreate := c.Ownership == Owned && slices.Contains(p.FailedCreates, marks.Of(c.Live.Meta).ID)
	return isFromFailedCreate || c.Ownership == Resumed
}
