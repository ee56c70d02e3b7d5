package engine

import (
	"context"
	"strings"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/change"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan/review"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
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

// explainChanges warns of what the changes mean, where the objects attribute cannot show it.
func (e *Engine) explainChanges(ctx context.Context, set change.Set, warnings *report.Warnings) {
	if !review.IsUpdate(set) {
		return
	}
	warn := func(topic report.Topic, r review.Report) {
		if len(r) > 0 { // one problem, since those of a topic are sorted; indented, or Terraform would wrap it
			warnings.Addf(topic, "%s", strings.ReplaceAll(r.String(), "\n", "\n  "))
		}
	}
	objects := review.Objects(set, e.showLiveInFull(ctx, set))
	warn(crdsChange, review.CRDs(objects))
	warn(permissionsChange, review.Permissions(objects))
	warn(entriesChange, review.Lists(objects))
	warn(textChanges, review.LongText(objects, review.Redactor(set)))
}

// showLiveInFull renders objects as a refresh does, but with no digests, where a review needs that.
// An object that cannot be compared is left out, and the review says so.
func (e *Engine) showLiveInFull(ctx context.Context, set change.Set) map[ident.Key]string {
	var needed []change.Change
	for _, c := range set.Declared {
		if previous := review.NeedsLive(set.Policy, c); previous != nil {
			c.Desired = new(*previous)
			c.Desired.View = previous.View.InFull()
			needed = append(needed, c)
		}
	}
	if len(needed) == 0 {
		return nil
	}
	stored := change.Policy{Config: set.Policy.Prior.Config, Prior: set.Policy.Prior}
	renderings, _ := parallel.Collect(e.Cluster.Parallelism(), needed, func(c change.Change) (string, error) {
		comparison, err := e.ssaObject(stored, c, c.Live.Ref).Compare(ctx)
		if err != nil || (c.Recorded.Pending && comparison.Refusal != nil) { // no estimate holds for a pending object
			return "", nil
		}
		return showLive(c, comparison, stored.Prior.Objects[c.Recorded.Key.String()]), nil
	})
	live := map[ident.Key]string{}
	for i, rendering := range renderings {
		live[needed[i].ID] = rendering
	}
	return live
}
