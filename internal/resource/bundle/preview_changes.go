package bundle

import (
	"fmt"
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// reportChanges warns of all that Terraform would show as a mere update.
// resumes is true if a create of the bundle's name is known to have failed.
func reportChanges(p *plan.Plan, resumes bool, w *report.Warnings) {
	w.Add(p.Problems(plan.Warning, plan.Warning)...)
	for _, c := range p.Changes {
		resumes = resumes || plan.Resumes(p.Run, c)
		for _, conflict := range c.TakesFields {
			w.Addf(willTakeFields, "%s: %s, from %s", c.Name(), conflict.Field, conflict.Manager)
		}
		switch {
		case c.Intent() == plan.Delete:
			w.Addf(willDelete, "%s", c.Name())
		case c.RunsAgain(): // reportRestarts names it
		case c.Action == plan.Recreate && c.RunsAsHook():
			w.Addf(willRunHooks, "%s: %s", c.Name(), c.Reason)
		case c.Action == plan.Recreate:
			w.Addf(willRecreate, "%s: %s", c.Name(), c.Reason)
		case c.MayRecreate:
			w.Addf(mayRecreate, "%s", c.Name())
		case c.Action == plan.MarkAsSuccessor && p.Run.Purpose == plan.Creating:
			w.Addf(willSucceed(p.Run), "%s: %s", c.Name(), plan.DescribeOwner(c.Live.Meta))
		}
		reportLeaving(c, w)
		for _, line := range dataThatGoesWith(c) {
			w.Addf(losesData, "%s", line)
		}
	}
	if resumes && p.Run.Purpose == plan.Creating {
		w.Addf(willResume(len(p.Recreates()) > 0), lastCreateFailed)
	}
}

// reportLeaving warns of an object that leaves the bundle and stays in the cluster.
func reportLeaving(c plan.Change, w *report.Warnings) {
	switch c.Action {
	case plan.Release:
		w.Addf(willRelease, "%s: %s", c.Name(), c.Reason)
	case plan.HandOver:
		w.Addf(willHandOver, "%s: %s", c.Name(), c.Reason)
	}
}

// dataThatGoesWith names the objects outside the bundle that hold data, and are deleted with one of its objects.
func dataThatGoesWith(c plan.Change) []string {
	var lines []string
	for _, key := range c.Losses {
		if kinds.HoldsData(key.GroupKind()) {
			lines = append(lines, fmt.Sprintf("%s, which goes with %s", key, c.Name()))
		}
	}
	return lines
}

// reportRemovals names the managers that lose a field which has left the body, and those that keep one.
func reportRemovals(p *plan.Plan, w *report.Warnings) {
	for _, c := range p.Declared {
		for _, removal := range plan.Removals(p.Run, c) {
			for _, manager := range removal.From {
				w.Addf(willRemoveFields, "%s: %s, from %s",
					c.Name(), plan.Describe(p.Run, c.Object, removal.Place), manager)
			}
			for _, field := range removal.Staying {
				w.Addf(fieldsStay, "%s: %s, which %s writes",
					c.Name(), plan.Describe(p.Run, c.Object, field.Place), field.Manager)
			}
		}
	}
}

// reportManualChanges goes by what the last refresh has recorded, so it costs an empty plan no request.
func reportManualChanges(p *plan.Plan, w *report.Warnings) {
	r, topic := p.Run, manualChanges
	switch r.Config.ManualChanges {
	case input.IgnoreManualChanges:
		return
	case input.RevertManualChanges:
		topic = willRevert
	}
	for _, c := range p.Declared {
		for _, field := range plan.ManualChanges(c.Object) {
			goesWith := func(r plan.Removal) bool { return !r.StaysWhole && r.Place.Contains(field.Place) }
			if c.Action != plan.Recreate && !slices.ContainsFunc(plan.Removals(r, c), goesWith) {
				w.Addf(topic, "%s: %s, by %s",
					c.Recorded.Identity(), plan.Describe(r, c.Object, field.Place), field.Manager)
			}
		}
	}
}
