package engine

import (
	"context"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/change"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// PlanDestroy reports what destroying a bundle will do. It fails only if another resource of the plan declares what
// this one deletes. Any other trouble may have gone by the time of the destroy, which checks again.
func (e *Engine) PlanDestroy(ctx context.Context, prior State, warnings *report.Warnings) error {
	policy := change.Policy{Config: prior.Config, Prior: prior.WithEntries(), Verb: change.Destroying}
	set, err := e.decideDestroy(ctx, policy, warnings)
	for _, problem := range report.Problems(err, report.Topic{}) {
		warnings.Addf(unchecked, "%v", problem)
	}
	reportDestroy(set, warnings)
	return e.footprints.add(change.Footprint{Bundle: policy.Owner(), Deleted: set.Deleted()})
}

// decideDestroy goes by the inventory alone if the cluster cannot be asked.
func (e *Engine) decideDestroy(ctx context.Context, policy change.Policy, w *report.Warnings) (change.Set, error) {
	if e.resumes.hasSuccessor(policy.Config.Name, policy.Prior.ID) {
		policy.ReleaseAll = leftBySuccessor
	}
	unobserved := change.Pair(policy.Config.Namespace, nil, policy.Prior.Inventory.Entries)
	if e.Cluster == nil {
		return change.Decide(policy, unobserved), nil
	}
	ctx, leave := e.joinDestroys(ctx, policy.Prior)
	defer leave()
	observedPolicy, objects, err := e.observeDestroy(ctx, policy, w)
	if err != nil {
		return change.Decide(policy, unobserved), err
	}
	set, err := e.guarded(ctx, change.Decide(observedPolicy, objects))
	e.reportSideEffects(ctx, set, w)
	return set, err
}

// reportDestroy warns of what Terraform's own list of the objects does not tell.
func reportDestroy(set change.Set, warnings *report.Warnings) {
	for _, c := range set.Removed {
		reportLeaving(c, warnings)
		if c.Intent() != change.Delete {
			continue
		}
		if kinds.IsStorage(c.Kind()) || kinds.ContainsObjects(c.Kind()) {
			warnings.Addf(destroysData, "%s", c.Name())
		}
		if c.Unrecorded {
			warnings.Addf(destroysUnrecorded, "%s", c.Name())
		}
		for _, line := range dataThatGoesWith(c) {
			warnings.Addf(destroysData, "%s", line)
		}
	}
	for _, blocker := range set.Refusals().StopPrune {
		topic := report.Topic{Summary: destroyWillFail + blocker.Summary, Advice: blockersMayGo + blocker.Advice}
		warnings.Addf(topic, "%w", blocker)
	}
}
