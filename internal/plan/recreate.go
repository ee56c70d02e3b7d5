package plan

import (
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// guardRecreates has the last word on the changes that hit an immutable field, and names the objects that go with them.
func guardRecreates(p *Plan, costs map[ident.Key]Cost) {
	recreated, ours := map[ident.Key]bool{}, ownedAmong(p.Changes...)
	for i, c := range p.Declared {
		if c.Action != Recreate {
			continue
		}
		lost := lostWith(c, costs[c.ID])
		p.Declared[i] = guardRecreate(p.Run, c, costs[c.ID], lost)
		if p.Declared[i].Action == Recreate {
			recreated[c.ID], p.Declared[i].Losses = true, othersAmong(lost, ours)
		}
	}
	for i, c := range p.Declared {
		for _, container := range c.containers() {
			if recreated[container] && c.Live.Exists() && c.Action != Refuse {
				p.Declared[i].Action, p.Declared[i].Reason = Recreate, "it goes with "+container.String()
				p.Declared[i].MayRecreate, p.Declared[i].goesWithContainer = false, true
			}
		}
	}
}

// guardRecreate advises recreate only together with all else that it would take, and keep nowhere: that is for pruning.
// c.Reason holds the immutable fields, and lost is what would go with the object.
func guardRecreate(run *Run, c Change, cost Cost, lost []Dependent) Change {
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

	mustBeForced := loss != "" && !run.Config.ForceDestroy
	switch kept, isKept := keptData(run, c, lost); {
	case c.RunsAgain(): // a trigger or a hook asks for this, and neither a Job nor a Pod holds data
		return c
	case isKept:
		return c.refuse(KeepWins.Errorf("%s: %s cannot change in place, and keep names %s", c, fields, kept))
	case !allowsRecreate(run, c.Object) && loss != "":
		return c.refuse(ImmutableWithData.Errorf("%s: %s; allow that with recreate = [%q] and force_destroy = true",
			c, c.Reason, c.Desired.Key))
	case !allowsRecreate(run, c.Object):
		return c.refuse(Immutable.Errorf("%s: %s cannot change; allow it with recreate = [%q]",
			c, fields, c.Desired.Key))
	case cost.ContentsErr != nil && !run.Config.ForceDestroy:
		return c.refuse(RecreateTakesObjects.Errorf("%s: what it holds cannot be checked: %w",
			c.Name(), cost.ContentsErr))
	case cost.claimsErr() != nil && !run.Config.ForceDestroy:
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
	case run.Applying && !slices.Contains(run.PlannedRecreates, c.Desired.Key):
		return c.refuse(UnplannedRecreate.Errorf("%s: %s cannot change in place, and the plan did not name it",
			c, fields))
	default:
		return c
	}
}

// keptData names an object that holds data, that keep names, and that recreating c would delete.
func keptData(run *Run, c Change, lost []Dependent) (name string, found bool) {
	if kinds.HoldsData(c.Kind()) && run.Config.Keep.Matches(c.PatternKey) {
		return "it", true
	}
	for _, d := range lost {
		if kinds.HoldsData(d.Ref.GroupKind()) && run.Config.Keep.Matches(d.Ref.Identity().In(run.Config.Namespace)) {
			return d.name() + ", which would go with it", true
		}
	}
	return "", false
}

// Recreates returns the documents' keys of the objects that will or may be recreated, for Run.PlannedRecreates.
func (p *Plan) Recreates() []ident.Key {
	var keys []ident.Key
	for _, c := range p.Declared {
		if c.Action == Recreate || c.MayRecreate || c.RunsAgain() {
			keys = append(keys, c.Desired.Key)
		}
	}
	return keys
}
