package bundle

import (
	"context"
	"errors"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/run"
)

var (
	rolledBack = report.Topic{
		Summary: "The update was rolled back",
		Advice:  "The state has the previous configuration, so the next plan shows the change again.",
	}
	partlyRolledBack = report.Topic{
		Summary: "The update was only partly rolled back",
		Advice: "What was not rolled back stays as the update left it, and the status is incomplete. " +
			"Apply the new configuration, or the previous one, to go on.",
	}
	rollbackFailed = report.Topic{
		Summary: "The rollback has failed too",
		Advice:  "The state records how far it came. Apply the new configuration, or the previous one, to go on.",
	}
)

// rollBack undoes an update that has failed, and has left that state. It returns the state to save, and an error that
// says what it did. Ctrl-C asks to stop, so nothing is rolled back after that.
func (res *Resources) rollBack(
	ctx context.Context, update run.Result, failed *State, w *report.Warnings,
) (*State, error) {
	r := update.Plan.Rollback(update.Outcomes, *failed)
	if r == nil || ctx.Err() != nil {
		return failed, nil
	}
	ctx, cancel := run.Within(ctx, "update", r.Config.Timeouts.Update)
	defer cancel()
	res.Progress(ctx, r.Config.Name+": rolling back")
	result, err := res.apply(ctx, r, w)

	var problems []error
	for _, problem := range report.Problems(err, rollbackFailed) {
		problems = append(problems, rollbackFailed.Errorf("%w", problem))
	}
	if !result.HasBegun() {
		return failed, errors.Join(append(problems, rollbackFailed.Errorf("Nothing was rolled back."))...)
	}
	topic := rolledBack
	switch {
	case err != nil:
		topic = rollbackFailed
	case result.Plan.IsPartialRollback():
		topic = partlyRolledBack
	}
	for _, line := range result.Plan.DescribeRollback(result.Outcomes) {
		problems = append(problems, topic.Errorf("%s", line))
	}
	state := plan.RolledBackState(result.Plan, result.Outcomes, err == nil)
	state.Config.Charts, err = remembering(state.Config.Source, failed.Config.Source)
	return res.stamped(state), errors.Join(append(problems, err)...)
}
