package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/change"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/ssa"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// journal collects the outcomes of one apply or destroy. Only the goroutine that starts the workers writes to it.
type journal struct {
	outcomes []change.Outcome
	// warn passes a warning on, unless the plan has given it.
	warn func(*report.Problem)
}

func (e *Engine) newJournal(policy change.Policy, warnings *report.Warnings) *journal {
	return &journal{warn: func(warning *report.Problem) {
		if _, wasShown := e.shown.Load(shownWarning{policy.Config.Name, warning.Error()}); !wasShown {
			warnings.Add(warning)
		}
	}}
}

// note records an outcome that has nothing to report.
func (j *journal) note(outcome change.Outcome) { j.outcomes = append(j.outcomes, outcome) }

// add records outcomes, and returns their errors.
func (j *journal) add(outcomes ...change.Outcome) error {
	j.outcomes = append(j.outcomes, outcomes...)
	var errs []error
	for _, outcome := range outcomes {
		errs = append(errs, outcome.Err)
		for _, warning := range outcome.Warnings {
			j.warn(warning)
		}
	}
	return errors.Join(errs...)
}

// errAgain asks for another try, once the object has been observed anew.
var errAgain = errors.New("the object keeps changing")

// step makes one try at a change.
type step func(change.Change) change.Outcome

// execute is a worker's whole job on one object. An error is reported under the topic.
func (e *Engine) execute(
	ctx context.Context, set change.Set, c change.Change, topic report.Topic, try step,
) change.Outcome {
	var outcome change.Outcome
	if panicked := parallel.Recover(func() error {
		outcome = e.retryOnConflict(ctx, set, c, try)
		outcome.Err = c.Failure(topic, outcome.Err)
		return nil
	}); panicked != nil { // it is an outcome too, so that the other workers' are not lost with it
		return c.Outcome(change.MayBeWritten, panicked)
	}
	return outcome
}

// retryOnConflict repeats a step that loses races. Each time it observes the object again, and decides again.
func (e *Engine) retryOnConflict(ctx context.Context, set change.Set, c change.Change, try step) change.Outcome {
	var backoff kube.Backoff
	outcome := try(c)
	for tries := 1; api.IsStale(outcome.Err) || errors.Is(outcome.Err, errAgain); tries++ {
		if tries > 1 {
			if cause := backoff.Sleep(ctx); cause != nil {
				outcome.Err = fmt.Errorf("%w; the last try said: %s", cause, outcome.Err.Error())
				break
			}
		}
		live := e.Cluster.Observe(ctx, c.Target())[c.Target()]
		if live.Err != nil {
			outcome.Err = live.Err
			break
		}
		c = set.DecideAgain(c, live)
		earlier := outcome
		outcome = try(c)
		outcome.Warnings = append(earlier.Warnings, outcome.Warnings...)
		outcome.Deletion = max(earlier.Deletion, outcome.Deletion)
		if earlier.Result == change.MayBeWritten && outcome.Result == change.Unfinished {
			outcome.Result = change.MayBeWritten
		}
	}
	return outcome
}

// setLabels changes an object's labels, which if it works has the given result.
func (e *Engine) setLabels(
	ctx context.Context, policy change.Policy, c change.Change, result change.Result, labels map[string]any,
) change.Outcome {
	managers := ssa.Managers{Name: policy.Config.FieldManager}
	object := ssa.Object{Cluster: e.Cluster, Ref: c.Live.Ref, Live: c.Live.Meta, Managers: managers}
	live, err := object.SetLabels(ctx, labels)
	if err != nil {
		return c.Outcome(change.Unfinished, err)
	}
	c.Live = c.Live.Ref.Observed(live)
	return c.Outcome(result, nil)
}

// requestDeletion asks for an object's deletion, and does not wait for it.
func (e *Engine) requestDeletion(ctx context.Context, c change.Change) change.Outcome {
	outcome := c.Outcome(change.Unfinished, e.Cluster.Delete(ctx, c.Live.Ref, c.Live.Meta))
	if outcome.Err == nil {
		outcome.Result, outcome.Deletion = change.Deleting, change.WasDeleted
	} else if !api.IsRefusal(outcome.Err) && !api.IsStale(outcome.Err) {
		outcome.Deletion = change.MayBeDeleted
	}
	return outcome
}
