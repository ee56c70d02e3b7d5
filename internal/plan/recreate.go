package plan

import (
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan/loss"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// guardRecreate has the last word on a change that hits an immutable field. It advises recreate only together with all
// else that it would take, and keep nowhere: that is for pruning. c.Reason holds the immutable fields,
// and grave is what may go with the object only under force_destroy.
func guardRecreate(run *Run, c Change, grave []loss.Loss) Change {
	fields, cost := c.Reason, ""
	if kinds.IsStorage(c.Kind()) {
		cost = ", so its data would be lost"
	} else if len(grave) > 0 {
		cost = ", so " + report.FirstFew(namesOf(run, grave), 3) + " would be deleted too"
	}
	c.Reason = fields + " cannot change in place" + cost

	switch {
	case c.RunsAgain(): // a trigger or a hook asks for this
		return c
	case isKeptData(run, c):
		return c.refuse(KeepWins.Errorf("%s: %s cannot change in place, and keep names it", c, fields))
	case !allowsRecreate(run, c.Object) && cost != "":
		return c.refuse(ImmutableWithData.Errorf("%s: %s; allow that with recreate = [%q] and force_destroy = true",
			c, c.Reason, c.Desired.Key))
	case !allowsRecreate(run, c.Object):
		return c.refuse(Immutable.Errorf("%s: %s cannot change; allow it with recreate = [%q]",
			c, fields, c.Desired.Key))
	case cost != "" && !run.Config.ForceDestroy && kinds.ContainsObjects(c.Kind()):
		return c.refuse(RecreateTakesObjects.Errorf("%s: %s", c, c.Reason))
	case run.Applying && !slices.Contains(run.PlannedRecreates, c.Desired.Key):
		return c.refuse(UnplannedRecreate.Errorf("%s: %s cannot change in place, and the plan did not name it",
			c, fields))
	default:
		return c
	}
}

// isKeptData reports whether keep wins over recreate for an object.
func isKeptData(run *Run, c Change) bool {
	return kinds.HoldsData(c.Kind()) && run.Config.Keep.Matches(c.PatternKey)
}

// recreatedContainers returns a function that finds the Namespace or the CRD with which an object is recreated.
func recreatedContainers(p *Plan) func(Change) (container ident.Key, found bool) {
	recreated := map[ident.Key]bool{}
	for _, c := range p.Declared {
		if c.Action == Recreate && kinds.ContainsObjects(c.Kind()) {
			recreated[c.ID] = true
		}
	}
	return func(c Change) (ident.Key, bool) {
		for _, container := range c.containers() {
			if recreated[container] {
				return container, true
			}
		}
		return ident.Key{}, false
	}
}

// recreateContents creates the declared objects again that go with a recreated Namespace or CRD.
func recreateContents(p *Plan) {
	containerOf := recreatedContainers(p)
	for i, c := range p.Declared {
		if container, found := containerOf(c); found && c.Live.Exists() && c.Action != Refuse {
			p.Declared[i].Action, p.Declared[i].Reason = Recreate, "it goes with "+container.String()
			p.Declared[i].MayRecreate, p.Declared[i].goesWithContainer = false, true
		}
	}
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
