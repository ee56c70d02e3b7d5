package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/change"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/marks"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// errChanged stops a prune at an object that was about to be deleted and has to stay, or the other way round.
var errChanged = errors.New("an object has changed since it was judged")

// prune removes the objects that have left the bundle. It decides on what the cluster holds now,
// not before the wait, and all its guards come before its first delete.
func (e *Engine) prune(ctx context.Context, policy change.Policy, objects []change.Object, journal *journal) error {
	ctx = kube.ForBundle(ctx, policy.Prior.ID)
	for {
		observed, err := e.observeRemoved(ctx, objects)
		if err = cmp.Or(err, change.UnreadableAmong(observed)); err != nil {
			return err
		}
		set, err := e.guarded(ctx, change.Decide(policy, observed))
		for _, c := range set.Removed {
			err = errors.Join(err, report.Join(c.Refusals))
		}
		ctx = kube.Afresh(ctx) // the lists that a destroy shares with others serve its first decision only
		if err == nil {
			err = e.removeAll(ctx, set, journal)
		}
		if !errors.Is(err, errChanged) { // a kept object keeps its Namespace and CRD, so decide again
			return err
		}
	}
}

// removeAll deletes a webhook's configuration after the objects that it guards. But if the webhook
// is down and holds those up, its configuration goes first.
func (e *Engine) removeAll(ctx context.Context, set change.Set, journal *journal) error {
	configurationsOf := func(webhook string) []change.Change {
		return change.WithWebhook(webhook, change.With(change.Delete, set.Removed))
	}
	impatient := kube.GivingUpOn(ctx, func(webhook string) bool { return len(configurationsOf(webhook)) > 0 })
	err := e.releaseAll(impatient, set, journal)
	if err == nil {
		err = e.deleteAll(impatient, set, journal)
	}
	down, isDown := errors.AsType[*api.DownWebhookError](err)
	if !isDown || len(configurationsOf(down.Name)) == 0 {
		return err
	}
	set.Removed, set.Instances = configurationsOf(down.Name), nil
	return cmp.Or(e.deleteAll(ctx, set, journal), errChanged)
}

// releaseAll executes the changes that leave an object in the cluster.
func (e *Engine) releaseAll(ctx context.Context, set change.Set, journal *journal) error {
	changes := change.Where(set.Removed, func(c change.Change) bool { return c.Action != change.Delete })
	outcomes := parallel.Map(e.Cluster.Parallelism(), changes, func(c change.Change) change.Outcome {
		return e.execute(ctx, set, c, deleteFailed, func(c change.Change) change.Outcome {
			return e.release(ctx, set.Policy, c)
		})
	})
	return journal.addUnlessChanged(outcomes)
}

// addUnlessChanged is add for the steps of a prune, which must stop at an object that is not as it was judged.
func (j *journal) addUnlessChanged(outcomes []change.Outcome) error {
	err := j.add(outcomes...)
	if err == nil && slices.ContainsFunc(outcomes, func(o change.Outcome) bool { return o.Result == change.Changed }) {
		return errChanged
	}
	return err
}

func (e *Engine) release(ctx context.Context, policy change.Policy, c change.Change) change.Outcome {
	var labels map[string]any
	topic := notDeleted
	switch c.Action {
	case change.Release:
		if topic = released; c.Ownership == change.Owned && marks.Of(c.Live.Meta).ID != "" {
			labels = map[string]any{marks.IDLabel: nil}
			for _, name := range marks.Temporary(c.Live.Meta) { // they would go on speaking for the bundle
				labels[name] = nil
			}
		}
	case change.HandOver:
		topic = handedOver
		labels = map[string]any{marks.IDLabel: marks.Successor(c.Live.Meta), marks.SuccessorLabel: nil}
	case change.Withdraw:
		labels = map[string]any{marks.SuccessorLabel: nil}
	case change.Delete: // which no guard has looked at
		return c.Outcome(change.Changed, nil)
	}
	outcome := c.Outcome(change.Removed, nil)
	if labels != nil {
		outcome = e.setLabels(ctx, policy, c, change.Removed, labels)
	}
	if outcome.Err == nil && c.Reason != "" {
		outcome.Warnings = append(outcome.Warnings, topic.Errorf("%s: %s", c.Name(), c.Reason))
	}
	return outcome
}

// deleteAll deletes in waves, and waits for each to go.
func (e *Engine) deleteAll(ctx context.Context, set change.Set, journal *journal) error {
	for _, wave := range set.DeleteOrder() {
		outcomes := parallel.Map(e.Cluster.Parallelism(), wave, func(c change.Change) change.Outcome {
			return e.execute(ctx, set, c, deleteFailed, func(c change.Change) change.Outcome {
				return e.delete(ctx, c)
			})
		})
		if err := journal.addUnlessChanged(outcomes); err != nil {
			return err
		}
		var terminating []change.Change
		for i, c := range wave {
			if outcomes[i].Result == change.Deleting {
				c.Live = outcomes[i].Live
				terminating = append(terminating, c)
			}
		}
		if err := journal.add(e.awaitDeleted(ctx, set.Policy, terminating...)...); err != nil {
			return err
		}
	}
	return nil
}

func (e *Engine) delete(ctx context.Context, c change.Change) change.Outcome {
	switch {
	case c.Action == change.Delete && c.Live.Terminating():
		return c.Outcome(change.Deleting, nil)
	case c.Action == change.Delete:
		return e.requestDeletion(ctx, c)
	case c.Live.Gone(), c.Recorded == nil && c.Action == change.Forget:
		return c.Outcome(change.Removed, nil)
	default:
		return c.Outcome(change.Changed, nil)
	}
}
