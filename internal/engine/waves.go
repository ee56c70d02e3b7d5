package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/change"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
)

// serverLag is how long a server may go on judging objects by a CRD's old schema, or holding a port that was given up.
const serverLag = 3 * time.Second

// waveWriter is one apply's way through the declared objects. Its workers only read it.
type waveWriter struct {
	*Engine
	set     change.Set
	journal *journal

	isLabelled bool // as an unfinished create, if it is one
	done       int
	writtenAt  map[ident.Key]time.Time

	// An object that one of the bundle's own webhooks holds up, by being down, is postponed, with all that needs it.
	// A later wave may be the repair of that webhook.
	mayPostpone bool
	postponed   [][]change.Change
}

// applySteps executes the changes to the declared objects, and waits for each step before it begins the next.
func (e *Engine) applySteps(ctx context.Context, set change.Set, journal *journal) error {
	w := &waveWriter{
		Engine: e, set: set, journal: journal, isLabelled: set.Policy.Verb != change.Creating,
		writtenAt: map[ident.Key]time.Time{},
	}
	for _, step := range set.Steps() {
		if err := w.writeStep(ctx, step); err != nil {
			return err
		}
		if err := e.restartLate(ctx, set, step, journal); err != nil {
			return err
		}
		if err := e.wait(ctx, set, set.Only(step...).Awaited(journal.outcomes), journal); err != nil {
			return err
		}
	}
	return nil
}

// writeStep writes wave by wave. Nothing is postponed beyond its step.
func (w *waveWriter) writeStep(ctx context.Context, step []change.Change) error {
	order, _ := w.set.WavesOf(step) // decideApply has refused a cycle
	w.mayPostpone = true
	if err := w.writeWaves(ctx, order); err != nil || len(w.postponed) == 0 {
		return err
	}

	var leaving []change.Object
	for _, c := range change.With(change.Delete, w.set.Removed) {
		if kinds.IsWebhookConfiguration(c.Kind()) {
			leaving = append(leaving, c.Object)
		}
	}
	if err := w.prune(ctx, w.set.Policy, leaving, w.journal); err != nil {
		return err
	}
	order, w.postponed, w.mayPostpone = w.postponed, nil, false
	return w.writeWaves(ctx, order)
}

func (w *waveWriter) writeWaves(ctx context.Context, order [][]change.Change) error {
	dependencies, _ := w.set.Dependencies()
	for len(order) > 0 {
		wave, outcomes, err := w.writeWave(ctx, order[0])
		if order = order[1:]; err != nil {
			return err
		}
		w.done += len(wave)
		w.progressf(ctx, w.set.Policy, "%d of %d applied", w.done, len(w.set.Declared))

		var awaited []change.Change
		contentsHaveGone := false
		for i, c := range wave {
			wasReplaced := c.Live.Exists() && outcomes[i].Live.UID() != c.Live.UID()
			contentsHaveGone = contentsHaveGone || (wasReplaced && kinds.ContainsObjects(c.Kind()))
			if outcomes[i].Result == change.Written && c.DefinesKinds() {
				w.writtenAt[c.Desired.Key] = time.Now()
			}
			if c.Live = outcomes[i].Live; dependencies[c.ID] {
				awaited = append(awaited, c)
			}
		}
		if contentsHaveGone {
			order = w.decideAgain(ctx, order)
		}
		if err := w.wait(ctx, w.set, awaited, w.journal); err != nil {
			return err
		}
	}
	return nil
}

// writeWave returns the changes that it has not postponed, and their outcomes.
func (w *waveWriter) writeWave(ctx context.Context, wave []change.Change) ([]change.Change, []change.Outcome, error) {
	var now, later []change.Change
	postponed := slices.Concat(w.postponed...)
	for _, c := range wave {
		if len(postponed) > 0 && w.set.NeedsAny(c, postponed) {
			later = append(later, c)
		} else {
			now = append(now, c)
		}
	}
	if err := w.pruneDisplaced(ctx, w.set, now, w.journal); err != nil {
		return nil, nil, err
	}
	now, err := w.deleteHookPods(ctx, now)
	if err != nil {
		return nil, nil, err
	}

	var tried []change.Change
	var outcomes []change.Outcome
	for i, outcome := range w.writeEach(kube.GivingUpOn(ctx, w.mayRepair), now) {
		if down, is := errors.AsType[*api.DownWebhookError](outcome.Err); is && w.mayRepair(down.Name) {
			w.journal.note(outcome)
			later = append(later, now[i])
		} else {
			tried, outcomes = append(tried, now[i]), append(outcomes, outcome)
		}
	}
	if len(later) > 0 {
		w.postponed = append(w.postponed, later)
	}
	return tried, outcomes, w.journal.add(outcomes...)
}

func (w *waveWriter) mayRepair(webhook string) bool {
	return w.mayPostpone && len(change.WithWebhook(webhook, w.set.All())) > 0
}

// writeEach returns the outcomes in the order of the wave. Each kind has workers of its own, so that
// one which is not served yet holds up no other. The client still bounds the requests in flight.
func (w *waveWriter) writeEach(ctx context.Context, wave []change.Change) []change.Outcome {
	var first map[int]change.Outcome
	if !w.isLabelled {
		first, w.isLabelled = w.labelUnfinished(ctx, w.set, wave)
	}
	write := func(i int) change.Outcome {
		if outcome, wasTried := first[i]; wasTried {
			return outcome
		}
		return w.write(ctx, w.set, wave[i], writeOptions{mayLagUntil: w.mayLagUntil(wave[i])})
	}

	positions := make([]int, len(wave))
	for i := range positions {
		positions[i] = i
	}
	byKind := parallel.GroupBy(positions, func(i int) schema.GroupVersionKind { return declaredKind(wave[i]) })
	results := slices.Concat(parallel.Map(len(byKind), byKind, func(positions []int) []change.Outcome {
		return parallel.Map(w.Cluster.Parallelism(), positions, write)
	})...)
	outcomes := make([]change.Outcome, len(wave))
	for i, position := range slices.Concat(byKind...) {
		outcomes[position] = results[i]
	}
	return outcomes
}

func (w *waveWriter) mayLagUntil(c change.Change) time.Time {
	switch {
	case c.DefinedBy != nil:
		return w.writtenAt[c.DefinedBy.Key].Add(serverLag)
	case len(w.set.Displaced(c)) > 0:
		return time.Now().Add(serverLag)
	default:
		return time.Time{}
	}
}

// decideAgain observes the objects of waves anew, and returns the waves with their new changes.
func (w *waveWriter) decideAgain(ctx context.Context, waves [][]change.Change) [][]change.Change {
	var targets []api.Target
	for _, c := range slices.Concat(waves...) {
		targets = append(targets, c.Target())
	}
	observed, again := w.Cluster.Observe(ctx, targets...), make([][]change.Change, len(waves))
	for i, wave := range waves {
		for _, c := range wave {
			c = w.set.DecideAgain(c, observed[c.Target()])
			again[i] = append(again[i], c)
			w.journal.note(c.Outcome(change.Unfinished, nil))
		}
	}
	return again
}
