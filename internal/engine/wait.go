package engine

import (
	"context"
	"errors"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/change"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/await"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// How a wait can end badly. Only after a timeout does more time help.
var (
	waitTimedOut = report.Topic{
		Summary: "Objects are not ready",
		Advice: change.ResumeAdvice + " To wait longer, raise timeouts; " +
			"to not wait for an object, name it in skip_wait and in no wait_for.",
	}
	waitFailed      = report.Topic{Summary: "Objects are not ready", Advice: change.ResumeAdvice}
	waitInterrupted = report.Topic{
		Summary: "The wait was interrupted",
		Advice:  "Nothing is rolled back, and the cluster carries on. The next run waits again.",
	}
)

func wasInterrupted(ctx context.Context) bool { return errors.Is(ctx.Err(), context.Canceled) }

// wait returns when the objects are ready and meet their goals, or as soon as one has failed for good.
func (e *Engine) wait(ctx context.Context, set change.Set, changes []change.Change, journal *journal) error {
	policy, total := set.Policy, len(set.Declared)
	var targets []await.Target
	byRef := map[api.Ref]change.Change{}
	for _, c := range changes {
		target := await.Target{
			Ref: c.Live.Ref, UID: c.Live.UID(), SelfDeleting: c.Desired.SelfDeleting(),
			MustBeReady: policy.MustBeReady(c.Object), Goals: policy.Goals(c.Object),
		}
		if c.Live.Exists() && !c.PassedOver && (target.MustBeReady || len(target.Goals) > 0) {
			targets, byRef[target.Ref] = append(targets, target), c
		}
	}
	blockers, err := await.Ready(ctx, e.Cluster, targets, policy.Owner().Selector(), func(waiting int, names string) {
		if waiting > 0 {
			names = "; waiting for " + names
		}
		e.progressf(ctx, policy, "%d of %d ready%s", total-waiting, total, names)
	})

	var outcomes []change.Outcome
	for _, blocker := range blockers {
		c, result, reason := byRef[blocker.Target.Ref], change.Unfinished, blocker.Reason
		if blocker.Failed && (c.Desired.SelfDeleting() || c.RunsAsHook()) {
			result = change.JobFailed
		} else if blocker.Failed && c.Kind() == kinds.Job {
			reason += "\n    A Job runs once. To run it again, delete it, or change it and name it in recreate, " +
				"or change its entry in triggers."
		}
		topic := waitTimedOut
		if blocker.Failed && c.RunsAsHook() {
			topic = hookFailed
		} else if blocker.Failed {
			topic = waitFailed
		} else if wasInterrupted(ctx) {
			topic = waitInterrupted
		}
		outcomes = append(outcomes, c.Outcome(result, topic.Errorf("%s: %s", c, c.Redact(reason))))
	}
	if err = errors.Join(err, journal.add(outcomes...)); err != nil {
		return err
	}
	for _, c := range changes {
		if c.RunsAsHook() {
			journal.note(c.Outcome(change.HookCompleted, nil))
		}
	}
	return nil
}

// awaitDeleted waits until objects that are being deleted have gone.
func (e *Engine) awaitDeleted(ctx context.Context, policy change.Policy, changes ...change.Change) []change.Outcome {
	objects := make([]api.Observation, len(changes))
	for i, c := range changes {
		objects[i] = c.Live
	}
	deletions := await.Deleted(ctx, e.Cluster, objects, func(_ int, names string) {
		e.progressf(ctx, policy, "waiting for the deletion of %s", names)
	})
	outcomes := make([]change.Outcome, len(changes))
	for i, c := range changes {
		c.Live = deletions[i].Live
		switch _, isStuck := errors.AsType[*await.StuckError](deletions[i].Err); {
		case isStuck && wasInterrupted(ctx):
			outcomes[i] = c.Outcome(change.Unfinished, waitInterrupted.Errorf("%s: %w", c.Name(), deletions[i].Err))
		case isStuck:
			outcomes[i] = c.Outcome(change.Unfinished, stuck.Errorf("%s: %w", c.Name(), deletions[i].Err))
		case deletions[i].Err != nil:
			outcomes[i] = c.Outcome(change.Unfinished, c.Failure(change.Unreadable, deletions[i].Err))
		default:
			outcomes[i] = c.Outcome(change.Removed, nil)
		}
	}
	return outcomes
}
