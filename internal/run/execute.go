package run

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/await"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan"
)

// Execute does what a schedule says, step by step, and stops after a step with an op that has failed or needs
// another round. It decides nothing and knows no kind: what it must not do is not in the schedule.
func Execute(ctx context.Context, cluster Cluster, schedule plan.Schedule) []plan.Outcome {
	cluster.silent = await.SilentKinds{}
	var outcomes []plan.Outcome
	seen, unwritten := map[*plan.Change]api.Observation{}, countWrites(slices.Concat(schedule...))
	for _, ops := range schedule {
		// Each op is handed around as its outcome so far, which starts with the object as it was last seen.
		step := make([]plan.Outcome, len(ops))
		for i, op := range ops {
			live, wasSeen := seen[op.Change]
			if !wasSeen {
				live = op.Change.Live
			}
			step[i] = plan.Outcome{Op: op, Before: live, After: live}
		}
		step = executeStep(ctx, cluster, step)
		outcomes = append(outcomes, step...)
		if needAnotherRound(step) || slices.ContainsFunc(step, plan.Outcome.IsFailure) {
			break
		}
		for _, o := range step {
			seen[o.Op.Change] = o.After
		}
		if written := countWrites(ops); written > 0 {
			unwritten -= written
			cluster.Progress(fmt.Sprintf("%d of %d applied", cluster.Objects-unwritten, cluster.Objects))
		}
	}
	return outcomes
}

func countWrites(ops []plan.Op) (count int) {
	for _, op := range ops {
		if op.Verb == plan.OpApply || op.Verb == plan.OpRecreate {
			count++
		}
	}
	return count
}

// waits are the verbs whose ops share their watches. They need return only the outcomes that are known.
var waits = map[plan.Verb]func(Cluster, context.Context, []plan.Outcome) []plan.Outcome{
	plan.OpAwaitReady: Cluster.awaitReady,
	plan.OpAwaitGone:  Cluster.awaitGone,
}

// stallTime is how long an op that needs another round waits for others that make no headway. They may be waiting
// for that very op, so they are then cut short, and tried again in the next round.
const stallTime = 5 * time.Second

var errCutShort = errors.New("another op needs a new round")

// executeStep gives each kind workers of its own, so that one which is not served yet holds up no other.
// The client still bounds the requests in flight.
func executeStep(ctx context.Context, c Cluster, step []plan.Outcome) []plan.Outcome {
	ctx, cutShort := context.WithCancelCause(ctx)
	defer cutShort(nil)
	stall := time.AfterFunc(math.MaxInt64, func() { cutShort(errCutShort) })
	defer stall.Stop()
	var isRoundDue atomic.Bool
	start := time.Now()
	// A panic is an outcome too, so that those of the other workers are not lost with it.
	execute := func(o plan.Outcome) plan.Outcome {
		panicked := parallel.Recover(func() error {
			c.send(ctx, &o, start)
			return nil
		})
		if panicked != nil {
			o.Err, o.MayHaveArrived = panicked, true
		}
		o.Done = o.Err == nil && o.Op.Verb != plan.OpLookAgain
		if o.Err != nil && panicked == nil && errors.Is(context.Cause(ctx), errCutShort) {
			o.WriteResult, o.Blocker = plan.WriteResult{Err: api.ErrStale, MayHaveArrived: o.MayHaveArrived}, nil
		}
		if o.NeedsAnotherRound() {
			isRoundDue.Store(true)
		}
		if isRoundDue.Load() && o.Op.Verb != plan.OpLookAgain {
			stall.Reset(stallTime)
		}
		return o
	}
	batches := parallel.GroupBy(step, func(o plan.Outcome) string {
		if waits[o.Op.Verb] != nil {
			return o.Op.Verb.String()
		}
		return kindOf(*o.Op.Change).String()
	})
	return slices.Concat(parallel.Map(len(batches), batches, func(batch []plan.Outcome) []plan.Outcome {
		wait, first := waits[batch[0].Op.Verb], batch[0]
		if wait == nil {
			return parallel.Map(c.Parallelism(), batch, execute)
		}
		first.Err = parallel.Recover(func() error {
			batch = wait(c, ctx, batch)
			return nil
		})
		if first.Err != nil {
			return []plan.Outcome{first}
		}
		return batch
	})...)
}
