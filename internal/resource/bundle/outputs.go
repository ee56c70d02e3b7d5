package bundle

import (
	"context"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/run"
)

// planOutputs takes a plan that has asked the cluster nothing, so that Terraform's second plan agrees with its first.
func (v *planning) planOutputs(unobserved *plan.Plan) error {
	outputs, err := unobserved.Outputs()
	if v.ChangesKnown {
		v.planned.Outputs = unobserved.KnownOutputs(outputs)
	}
	return err
}

// readOutputs adds to the outputs that the plan knew. With an error, it returns those that it has.
func readOutputs(
	ctx context.Context, cluster *kube.Client, result run.Result, known plan.Outputs, w *report.Warnings,
) (plan.Outputs, error) {
	outputs := known
	err := parallel.Recover(func() error { // even a panic must not lose the apply's state
		reading, err := result.Plan.OutputsAfter(result.Outcomes)
		if err != nil {
			return err
		}
		run.FetchOutputs(ctx, cluster, reading)
		var warnings []*report.Problem
		outputs, warnings, err = reading.Applied(known)
		w.Add(warnings...)
		return err
	})
	return outputs, err
}

// refreshOutputs returns the state of a refresh with the outputs as the cluster has them.
func refreshOutputs(ctx context.Context, cluster *kube.Client, p *plan.Plan, state State, w *report.Warnings) State {
	reading := p.OutputsToRefresh()
	run.FetchOutputs(ctx, cluster, reading)
	state, warnings := reading.Refreshed(state)
	w.Add(warnings...)
	return state
}
