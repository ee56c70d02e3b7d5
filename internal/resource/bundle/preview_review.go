package bundle

import (
	"strings"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan/review"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/run"
)

var (
	crdsChange = report.Topic{
		Summary: "CRDs will change",
		Advice:  "A line with ! can affect existing objects or their clients. For whole schemas, use show_full.",
	}
	permissionsChange = report.Topic{
		Summary: "Permissions will change",
		Advice: "A line with ! is a right that can be used to obtain others. " +
			"Only this bundle's roles and bindings were compared.",
	}
	entriesChange = report.Topic{
		Summary: "List entries will change",
		Advice: "Terraform pairs entries by position, which misleads for these lists. " +
			"Here they are paired by name, and masked values are not compared.",
	}
	textChanges = report.Topic{
		Summary: "Long text will change",
		Advice:  "The objects attribute has a digest of such text, unless show_full names the object.",
	}
)

// review warns of what the changes mean, where the objects attribute cannot show it.
func (v preview) review(p *plan.Plan) {
	if !review.IsUpdate(p) {
		return
	}
	warn := func(topic report.Topic, r review.Report) {
		if len(r) > 0 { // one problem, since those of a topic are sorted; indented, or Terraform would wrap it
			v.w.Addf(topic, "%s", strings.Join(r.Lines(), report.Break+"  "))
		}
	}
	objects := review.Objects(p, v.showLiveInFull(p))
	warn(crdsChange, review.CRDs(objects))
	warn(permissionsChange, review.Permissions(objects))
	warn(entriesChange, review.Lists(objects))
	warn(textChanges, review.LongText(objects, review.Redactor(p)))
}

// showLiveInFull renders objects as a refresh does, but with no digests, where a review needs that.
// An object that cannot be compared is left out, and the review says so.
func (v preview) showLiveInFull(p *plan.Plan) map[ident.Key]string {
	var needed []plan.Change
	for _, c := range p.Declared {
		if previous := review.NeedsLive(p.Run, c); previous != nil {
			c.Desired = new(*previous)
			c.Desired.View = previous.View.InFull()
			needed = append(needed, c)
		}
	}
	if len(needed) == 0 {
		return nil
	}
	stored := &plan.Run{Config: p.Run.Prior.Config, Prior: p.Run.Prior}
	renderings := parallel.Map(v.cluster.Parallelism(), needed, func(c plan.Change) string {
		comparison := run.Compare(v.ctx, v.cluster, stored, c)
		if c.Recorded.Pending && comparison.Refusal != nil { // no estimate holds for a pending object
			return ""
		}
		return comparison.Show(c, stored.Prior.Objects[c.Recorded.Key.String()])
	})
	live := map[ident.Key]string{}
	for i, rendering := range renderings {
		live[needed[i].ID] = rendering
	}
	return live
}
