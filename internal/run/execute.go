package run

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/ssa"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan"
)

// Execute does what a schedule says, step by step, and stops after a step with an op that is not done.
// It decides nothing and knows no kind: what it must not do is not in the schedule.
func Execute(ctx context.Context, cluster Cluster, schedule plan.Schedule) []plan.Outcome {
	var outcomes []plan.Outcome
	seen := map[*plan.Change]api.Observation{}
	for i, step := range schedule {
		tasks := make([]plan.Outcome, len(step))
		for i, op := range step {
			live, wasSeen := seen[op.Change]
			if !wasSeen {
				live = op.Change.Live
			}
			tasks[i] = plan.Outcome{Op: op, Before: live, After: live}
		}
		// Each kind has workers of its own, so that one which is not served yet holds up no other.
		// The client still bounds the requests in flight.
		batches := parallel.GroupBy(tasks, batchOf)
		results := slices.Concat(parallel.Map(len(batches), batches, func(batch []plan.Outcome) []plan.Outcome {
			return cluster.executeBatch(ctx, batch)
		})...)
		outcomes = append(outcomes, results...)
		for _, o := range results {
			seen[o.Op.Change] = o.After
		}
		if slices.ContainsFunc(results, func(o plan.Outcome) bool { return !o.Done }) {
			break
		}
		cluster.Progress(fmt.Sprintf("step %d of %d is done", i+1, len(schedule)))
	}
	return outcomes
}

// A batch is the ops of a step that are executed together. Each op is handed
// around as its outcome so far, which starts with the object as it was last seen.
type batch struct {
	verb plan.Verb
	kind schema.GroupVersionKind
}

// waits are the verbs whose ops share their watches. They need return only the outcomes that are known.
var waits = map[plan.Verb]func(Cluster, context.Context, []plan.Outcome) []plan.Outcome{
	plan.OpAwaitReady:   Cluster.awaitReady,
	plan.OpAwaitGone:    Cluster.awaitGone,
	plan.OpAwaitPresent: Cluster.awaitPresent,
}

func batchOf(o plan.Outcome) batch {
	if waits[o.Op.Verb] != nil {
		return batch{verb: o.Op.Verb}
	}
	return batch{o.Op.Verb, kindOf(*o.Op.Change)}
}

// executeBatch makes an outcome of a panic too, so that those of the other workers are not lost with it.
func (c Cluster) executeBatch(ctx context.Context, batch []plan.Outcome) []plan.Outcome {
	switch first := batch[0]; {
	case first.Op.Verb == plan.OpLookAgain:
		return batch
	case waits[first.Op.Verb] != nil:
		first.Err = parallel.Recover(func() error {
			batch = waits[first.Op.Verb](c, ctx, batch)
			return nil
		})
		if first.Err != nil {
			return []plan.Outcome{first}
		}
		return batch
	}
	return parallel.Map(c.Parallelism(), batch, func(o plan.Outcome) plan.Outcome {
		panicked := parallel.Recover(func() error {
			c.send(ctx, &o)
			return nil
		})
		if panicked != nil {
			o.Err, o.MayHaveArrived = panicked, true
		}
		o.Done = o.Err == nil && o.Blocker == nil
		return o
	})
}

// serverLag is how long a server may go on judging objects by a CRD's old schema, or holding a port that was given up.
const serverLag = 3 * time.Second

// send makes an op's requests. Each carries the resourceVersion that the op was decided on, so that nobody can slip
// another object in between. If that has moved, the op is sent again only if it still holds.
func (c Cluster) send(ctx context.Context, o *plan.Outcome) {
	const mostRaces = 5 // after those, the loop slows down
	c.Client = c.GivingUpOn(func(webhook string) bool { return slices.Contains(o.Op.GivesUpOn, webhook) })
	var backoff kube.Backoff
	for start, races := time.Now(), 0; ; {
		c.sendOnce(ctx, o)
		mayBeLag := o.Op.MayLag && api.IsRefusal(o.Err) && len(o.Conflicts) == 0 && time.Since(start) < serverLag
		switch {
		case api.IsStale(o.Err):
			races++
			if !o.After.Exists() || races > mostRaces {
				return
			}
			now := c.Observe(ctx, o.After.Ref.Target())[o.After.Ref.Target()]
			if !o.Op.HoldsFor(o.After, now) {
				return
			}
			o.Before, o.After = now, now
		case !mayBeLag, backoff.Sleep(ctx) != nil:
			return
		}
	}
}

func (c Cluster) sendOnce(ctx context.Context, o *plan.Outcome) {
	switch op := o.Op; op.Verb {
	case plan.OpApply:
		c.apply(ctx, o)
	case plan.OpRecreate:
		if o.Deletion != plan.WasDeleted {
			c.delete(ctx, o)
		}
		if o.Deletion == plan.WasDeleted {
			c.apply(ctx, o)
		}
	case plan.OpRelabel, plan.OpRestart:
		live, err := writerOf(c.Client, o.After, op.Write).Relabel(ctx)
		o.After, o.Err = o.After.Ref.Observed(live), err
	case plan.OpLabel, plan.OpRelease:
		c.setLabels(ctx, o, op.Labels)
	case plan.OpUnlabel: // a failure is only a warning, and so is not worth a long wait
		c.Client = c.Briefly()
		c.setLabels(ctx, o, plan.TemporaryLabels(o.After))
	case plan.OpDelete:
		c.delete(ctx, o)
	case plan.OpPatch:
		writer := ssa.Partial{Cluster: c.Client, Ref: o.After.Ref, Manager: op.Patch.Manager, Live: o.After.Meta}
		o.WriteResult, o.Edited = writer.Write(ctx, op.Patch)
		o.After = o.After.Ref.Observed(o.Live)
	}
}

func (c Cluster) apply(ctx context.Context, o *plan.Outcome) {
	// The Write is then for a new object, which must wait for its name.
	isGoing := o.After.Terminating() || (o.Op.Verb == plan.OpRecreate && o.After.Exists())
	if isGoing {
		*o = c.awaitGone(ctx, []plan.Outcome{*o})[0]
		if !o.Done {
			return
		}
		if o.After.Exists() { // someone else was quicker
			o.After, o.Err = o.After.Ref.Observed(nil), api.ErrStale
			return
		}
	}
	key := o.Op.Change.Target().Key
	resource, err := c.awaitKind(ctx, kindOf(*o.Op.Change))
	if err != nil {
		o.Err = err
		return
	}
	writer := writerOf(c.Client, o.After, o.Op.Write)
	writer.Ref = resource.In(key.Namespace).Named(key.Name)
	result := writer.Apply(ctx)
	result.MayHaveArrived = result.MayHaveArrived || o.MayHaveArrived
	o.WriteResult = result
	if result.Live != nil || o.After.Gone() {
		o.After = writer.Ref.Observed(result.Live)
	}
}

func (c Cluster) setLabels(ctx context.Context, o *plan.Outcome, labels map[string]any) {
	o.Err = nil
	if len(labels) > 0 {
		live, err := writerOf(c.Client, o.After, o.Op.Write).SetLabels(ctx, labels)
		o.After, o.Err = o.After.Ref.Observed(live), err
	}
}

// delete asks for an object's deletion, and does not wait for it.
func (c Cluster) delete(ctx context.Context, o *plan.Outcome) {
	o.Err = c.Delete(ctx, o.After.Ref, o.After.Meta)
	if o.Err == nil {
		o.Deletion = plan.WasDeleted
	} else if !api.IsRefusal(o.Err) && !api.IsStale(o.Err) {
		o.Deletion = plan.MayBeDeleted
	}
}
