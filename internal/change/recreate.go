package change

import (
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// guardRecreates has the last word on the changes that hit an immutable field, and names the objects that go with them.
func (s *Set) guardRecreates(costs map[ident.Key]Cost) {
	recreated, ours := map[ident.Key]bool{}, ownedAmong(s.All()...)
	for i, c := range s.Declared {
		if c.Action != Recreate {
			continue
		}
		lost := lostWith(c, costs[c.ID])
		if s.Declared[i] = s.Policy.guardRecreate(c, costs[c.ID], lost); s.Declared[i].Action == Recreate {
			recreated[c.ID], s.Declared[i].Takes = true, othersAmong(lost, ours)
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

// guardRecreate advises recreate only together with all else that it would take, and keep nowhere: that is for pruning.
// c.Reason holds the immutable fields, and lost is what would go with the object.
func (p Policy) guardRecreate(c Change, cost Cost, lost []Dependent) Change {
	var names []string
	for _, d := range lost {
		names = append(names, d.name())
	}
	fields, loss := c.Reason, ""
	if kinds.IsStorage(c.Kind()) {
		loss = ", so its data would be lost"
	} else if len(lost) > 0 {
		loss = ", so " + report.FirstFew(names, 3) + " would be deleted too"
	}
	c.Reason = fields + " cannot change in place" + loss

	mustBeForced := loss != "" && !p.Config.ForceDestroy
	switch kept, isKept := p.keptData(c, lost); {
	case c.RunsAgain(): // a trigger or a hook asks for this, and neither a Job nor a Pod holds data
		return c
	case isKept:
		return c.refuse(KeepWins.Errorf("%s: %s cannot change in place, and keep names %s", c, fields, kept))
	case !p.AllowsRecreate(c.Object) && loss != "":
		return c.refuse(ImmutableWithData.Errorf("%s: %s; allow that with recreate = [%q] and force_destroy = true",
			c, c.Reason, c.Desired.Key))
	case !p.AllowsRecreate(c.Object):
		return c.refuse(Immutable.Errorf("%s: %s cannot change; allow it with recreate = [%q]",
			c, fields, c.Desired.Key))
	case cost.ContentsErr != nil && !p.Config.ForceDestroy:
		return c.refuse(RecreateTakesObjects.Errorf("%s: what it holds cannot be checked: %w",
			c.Name(), cost.ContentsErr))
	case cost.claimsErr() != nil && !p.Config.ForceDestroy:
		return c.refuse(c.problem(Unreadable, cost.claimsErr()))
	case mustBeForced && kinds.ContainsObjects(c.Kind()):
		return c.refuse(RecreateTakesObjects.Errorf("%s: %s", c, c.Reason))
	case mustBeForced && kinds.IsStorage(c.Kind()):
		return c.refuse(RecreateLosesData.Errorf("%s: %s", c.Name(), c.Reason))
	case mustBeForced:
		for _, name := range names {
			c = c.refuse(RecreateLosesData.Errorf("%s, which would go with %s", name, c.Name()))
		}
		return c
	case p.Phase == Applying && !slices.Contains(p.PlannedRecreates, c.Desired.Key):
		return c.refuse(UnplannedRecreate.Errorf("%s: %s cannot change in place, and the plan did not name it",
			c, fields))
	default:
		return c
	}
}

// keptData names an object that holds data, that keep names, and that recreating c would delete.
func (p Policy) keptData(c Change, lost []Dependent) (name string, found bool) {
	if kinds.HoldsData(c.Kind()) && p.Config.Keep.Matches(c.PatternKey) {
		return "it", true
	}
	for _, d := range lost {
		if kinds.HoldsData(d.Ref.GroupKind()) && p.Config.Keep.Matches(d.Ref.Identity().In(p.Config.Namespace)) {
			return d.name() + ", which would go with it", true
		}
	}
	return "", false
}

// Recreates returns the documents' keys of the objects that will or may be recreated, for Policy.PlannedRecreates.
func (s Set) Recreates() []ident.Key {
	var keys []ident.Key
	for _, c := range s.Declared {
		if c.Action == Recreate || c.MayRecreate || c.RunsAgain() {
			keys = append(keys, c.Desired.Key)
		}
	}
	return keys
}
