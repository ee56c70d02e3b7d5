package engine

import (
	"context"
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/change"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/dependents"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// guardSchemas refines a set by what the new schemas of some of its CRDs would do to their objects now.
func (e *Engine) guardSchemas(ctx context.Context, set change.Set, crds ...change.Change) (change.Set, error) {
	predict := func(ctx context.Context, c change.Change) (dependents.Prediction, error) {
		comparison, err := e.ssaObject(set.Policy, c, c.Live.Ref).Compare(ctx)
		return dependents.Prediction{Object: comparison.Predicted, Refusal: comparison.Refusal}, err
	}
	evidence, err := dependents.InspectSchemas(ctx, e.Cluster, predict, set, crds)
	return change.Refine(set, evidence), err
}

// upgradeCRD makes the plan's decision again just before an existing CRD is written: its objects may have changed.
func (e *Engine) upgradeCRD(ctx context.Context, set change.Set, c change.Change, options writeOptions) change.Outcome {
	refined, err := e.guardSchemas(ctx, set.Around(c), c)
	if err != nil {
		return c.Outcome(change.Unfinished, err)
	}
	var refusals, warnings []*report.Problem
	for _, judged := range refined.Declared {
		refusals, warnings = append(refusals, judged.Refusals...), append(warnings, judged.Warnings...)
	}
	if len(refusals) > 0 {
		return c.Outcome(change.Unfinished, report.Join(refusals))
	}
	outcome := e.applyOnce(ctx, set, c, options)
	outcome.Warnings = slices.Concat(warnings, outcome.Warnings)
	return outcome
}
