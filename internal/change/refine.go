package change

import (
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// Refine corrects a set by evidence. It may be called again with more of it.
func Refine(set Set, evidence Evidence) Set {
	set.Declared, set.Removed = slices.Clone(set.Declared), slices.Clone(set.Removed)
	for i, c := range set.Declared {
		if result, found := evidence.Writes[c.ID]; found {
			set.Declared[i] = set.Policy.refineWrite(c, result)
		}
	}
	if evidence.Costs != nil {
		set.guardRecreates(evidence.Costs)
		set.guardDeletes(evidence.Costs)
	}
	return set
}

// refineWrite is the one place that judges field conflicts and immutable fields.
func (p Policy) refineWrite(c Change, result WriteResult) Change {
	if len(result.Conflicts) > 0 && !p.Config.ForceConflicts {
		for _, conflict := range result.Conflicts {
			c = c.refuse(Conflicting.Errorf("%s: %s belongs to %s", c, conflict.Field, conflict.Manager))
		}
		return c
	}
	c.TakesFields = result.Conflicts

	mayRecreate := p.Config.Recreate.Matches(c.PatternKey)
	switch {
	case result.Inconclusive:
		mayBeOurs := c.Ownership == Owned || (c.Live.Presence == kube.Unknown && c.Recorded != nil && c.ContentChanged)
		c.MayRecreate = mayRecreate && mayBeOurs
		return c
	case result.Immutable != "" && !mayRecreate:
		return c.refuse(Immutable.Errorf("%s: %s cannot change; allow it with recreate = [%q]",
			c, result.Immutable, c.Desired.Key))
	case result.Rejected != nil: // the live object is given up only for one that the server has agreed to create
		return c.refuse(c.problem(Invalid, result.Rejected))
	case result.Immutable == "":
		return c
	case c.Ownership != Owned:
		return c.refuse(Immutable.Errorf("%s: %s cannot change, and only an object that this bundle has applied "+
			"is ever deleted; take it over as it is first", c, result.Immutable))
	case p.Phase == Applying && !slices.Contains(p.PlannedRecreates, c.Desired.Key):
		return c.refuse(UnplannedRecreate.Errorf("%s: %s cannot change in place, and the plan did not name it",
			c, result.Immutable))
	default:
		c.Action, c.Reason = Recreate, result.Immutable+" cannot change in place"
		return c
	}
}

// guardRecreates refuses to recreate what would take data with it, and names the objects that go with what is.
func (s *Set) guardRecreates(costs map[ident.Key]Cost) {
	recreated := map[ident.Key]bool{}
	for i, c := range s.Declared {
		if c.Action == Recreate {
			s.Declared[i] = s.Policy.guardRecreate(c, costs[c.ID])
			recreated[c.ID] = s.Declared[i].Action == Recreate
		}
	}
	for i, c := range s.Declared {
		for _, container := range c.containers() {
			if recreated[container] && c.Live.Exists() && c.Action != Refuse {
				s.Declared[i].Action, s.Declared[i].Reason = Recreate, "it goes with "+container.String()
				s.Declared[i].MayRecreate = false
			}
		}
	}
}

func (p Policy) guardRecreate(c Change, cost Cost) Change {
	if !kinds.ContainsObjects(c.Kind()) {
		return p.guardStorage(c, cost, ownedAmong(c))
	}
	var names []string
	for _, content := range cost.Contents {
		names = append(names, content.name())
	}
	if len(names) > 0 {
		c.Reason += ", so " + report.FirstFew(names, 3) + " would be deleted too"
	}
	switch {
	case p.Config.ForceDestroy:
		return c
	case cost.ContentsErr != nil:
		return c.refuse(contentsUnknown(c, cost.ContentsErr))
	case len(names) > 0:
		return c.refuse(HoldsOthers.Errorf("%s: %s", c, c.Reason))
	default:
		return c
	}
}
