package bundle

import (
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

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
