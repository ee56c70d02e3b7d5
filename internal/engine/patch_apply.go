package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/await"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ready"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan/patch"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// ApplyPatch creates a patch, or updates it if there is a prior state. objects is the planned attribute.
// With an error, the state is nil if nothing has been written.
func (e *Engine) ApplyPatch(
	ctx context.Context, config patch.Config, prior *PatchState, objects map[string]string, w *report.Warnings,
) (*PatchState, error) {
	isCreate := prior == nil
	operation, timeout := "update", config.Timeouts.Update
	if isCreate {
		operation, timeout, prior = "create", config.Timeouts.Create, &PatchState{}
	}
	ctx, cancel := within(ctx, operation, timeout)
	defer cancel()
	defer e.patches.applied(config.Name)
	b, err := config.Build()
	if err != nil {
		return nil, err
	}

	outcomes := e.writePatches(ctx, config.Targets(b.Objects, prior.Record, prior.Config.Source.Sensitive), w)
	if err = outcomes.err(); err != nil && !outcomes.wrote() {
		return nil, err
	} else if err == nil {
		wasAwaited := prior.Complete && prior.Config.Wait
		err = parallel.Recover(func() error { return e.awaitPatched(ctx, config, outcomes, wasAwaited) })
	}
	state := &PatchState{Config: config, Complete: err == nil, Objects: objects, Record: outcomes.record()}
	if isCreate {
		for _, o := range state.Record.Objects {
			e.patches.created.Store(patchOn{config.Name, o.ID}, true)
		}
	}
	if state.Record.CreateFailed = isCreate && err != nil; state.Record.CreateFailed {
		err = errors.Join(err, patchTainted.Errorf("Terraform now marks the resource as tainted."))
	}
	return state, err
}

// DeletePatch destroys a patch. isReplaced is true if a create follows. With an error, the state is what remains.
func (e *Engine) DeletePatch(
	ctx context.Context, prior PatchState, isReplaced bool, w *report.Warnings,
) (*PatchState, error) {
	ctx, cancel := within(ctx, "delete", prior.Config.Timeouts.Delete)
	defer cancel()
	defer e.patches.applied(prior.Config.Name)
	outcomes := e.writePatches(ctx, prior.toUndo(isReplaced), w)
	for _, outcome := range outcomes {
		_, isPatchedAnew := e.patches.created.Load(patchOn{prior.Config.Name, outcome.Key()})
		if isPatchedAnew && outcome.wrote && !outcome.Keep {
			w.Addf(successorUndone, "%s", outcome.Key())
		}
	}
	err := outcomes.err()
	if err == nil || !outcomes.wrote() {
		return nil, err
	}
	prior.Complete, prior.Record.Objects = false, outcomes.record().Objects
	return &prior, err
}

// patchOutcome is what became of one object. Its Recorded is what to record now.
type patchOutcome struct {
	observedPatch
	// wrote is true if a write has arrived, or may have.
	wrote bool
	// isEdited is true once the object that is recorded has had its fields removed and restored.
	isEdited bool
	err      error
}

type patchOutcomes []*patchOutcome

func (outcomes patchOutcomes) wrote() bool {
	return slices.ContainsFunc(outcomes, func(o *patchOutcome) bool { return o.wrote })
}

func (outcomes patchOutcomes) err() (err error) {
	for _, o := range outcomes {
		err = errors.Join(err, o.err)
	}
	return err
}

func (outcomes patchOutcomes) record() (record patch.Record) {
	for _, o := range outcomes {
		isUndone := o.Document == nil && o.err == nil
		if !isUndone && o.Recorded.UID != "" {
			record.Objects = append(record.Objects, o.Recorded)
		}
	}
	return record
}

// writePatches gives each object a worker of its own, so that one which does not exist yet holds up no other.
func (e *Engine) writePatches(ctx context.Context, targets []patch.Target, w *report.Warnings) patchOutcomes {
	return parallel.Map(len(targets), targets, func(t patch.Target) *patchOutcome {
		outcome := &patchOutcome{observedPatch: observedPatch{Target: t}}
		outcome.err = parallel.Recover(func() error { // even a panic must not lose the earlier values
			return e.writePatch(ctx, outcome, w)
		})
		return outcome
	})
}

// writePatch observes an object and decides again, for as long as there is news of it.
func (e *Engine) writePatch(ctx context.Context, o *patchOutcome, w *report.Warnings) error {
	topic := patchFailed
	if o.Document == nil {
		topic = restoreFailed
	}
	for backoff := (kube.Backoff{}); ; {
		err := e.tryPatch(ctx, o, w)
		if _, isReported := errors.AsType[*report.Problem](err); err == nil || isReported {
			return err
		}
		if hasNews := errors.Is(err, errAgain) || api.IsStale(err); !hasNews || api.IsDenial(err) {
			return patchFailure(o.Target, topic, err)
		}
		if cause := backoff.Sleep(ctx); cause != nil {
			return patchFailure(o.Target, topic, fmt.Errorf("%w, as the object kept changing", cause))
		}
	}
}

func (e *Engine) tryPatch(ctx context.Context, o *patchOutcome, w *report.Warnings) (err error) {
	if o.observedPatch, err = e.observePatch(ctx, o.Target); err != nil {
		return err
	}
	if o.Live == nil && o.Document == nil {
		return nil
	} else if o.Live == nil {
		return e.awaitTarget(ctx, o.Target)
	}
	d := patch.Decide(o.Target)
	if len(d.Refusals) > 0 {
		return report.Join(d.Refusals)
	}
	if err := o.rejection(d); err != nil && !api.LacksPrerequisite(err) { // such as a webhook that takes no dry run
		return err
	}
	w.Add(d.Warnings...)

	// A default comes back after every removal, so an object is edited once.
	if o.isEdited = o.isEdited && o.Recorded.UID == d.After.UID; d.Edited != nil && !o.isEdited {
		if err := o.note(d, o.writer.Edit(ctx, o.Live, d.Edited)); err != nil {
			return err
		}
		if o.isEdited = true; d.Content != nil && o.Applied == nil { // now the server can tell which fields those are
			return errAgain
		}
	}
	// An apply would remove the fields that the patch has given up, if it still owned them.
	if err := o.settleOwners(ctx, d); err != nil {
		return err
	}
	if len(d.After.Fields) > 0 && (len(d.Changes) > 0 || o.isEdited) {
		warnings, err := o.writer.Apply(ctx, d.Content)
		if err := o.note(d, err); err != nil {
			return err
		}
		for _, text := range warnings {
			w.Addf(serverWarning, "%s: %s", d.After.ID, o.Redact(text))
		}
	}
	if err := o.settleOwners(ctx, d); err != nil {
		return err
	}
	o.Recorded = d.After
	return nil
}

func (o *patchOutcome) settleOwners(ctx context.Context, d patch.Decision) error {
	if entries, differ := d.ManagedFields(o.writer.Live.ManagedFields); differ {
		return o.note(d, o.writer.SetManagedFields(ctx, entries))
	}
	return nil
}

// note records the earlier values unless a write's error proves that it did not arrive, and returns that error.
// A conflict proves nothing: it can be the answer to the retry of a write that did.
func (o *patchOutcome) note(d patch.Decision, err error) error {
	if !api.IsRefusal(err) || api.IsStale(err) {
		o.Recorded, o.wrote = d.During, true
	}
	return err
}

// awaitTarget returns errAgain once an object exists.
func (e *Engine) awaitTarget(ctx context.Context, t patch.Target) error {
	e.Progress(ctx, fmt.Sprintf("%s: waiting for %s to exist", t.Config.Name, t.Document.Key))
	resource, err := e.awaitKind(ctx, t.Key().GroupKind().WithVersion(t.Version()))
	if err != nil {
		return err
	}
	ref := resource.In(t.Key().Namespace).Named(t.Key().Name)
	exists := func(_ string, object map[string]any) bool { return object != nil }
	switch err := e.Cluster.Follow(ctx, ref.Scope, []string{ref.Name}, "", exists); {
	case err == nil:
		return errAgain
	case ctx.Err() != nil:
		return targetNeverCame.Errorf("%s: %w, waiting for %s", t, context.Cause(ctx), ref.Identity())
	default:
		return err
	}
}

// awaitPatched waits for the objects that were written, and for all that have goals or were never awaited.
func (e *Engine) awaitPatched(ctx context.Context, config patch.Config, outcomes patchOutcomes, wasAwaited bool) error {
	var targets []await.Target
	byRef := map[api.Ref]patch.Target{}
	for _, o := range outcomes {
		if o.Document == nil || fieldpath.Get(o.Live, "metadata", "deletionTimestamp") != nil {
			continue
		}
		target := await.Target{Ref: o.writer.Ref, UID: o.Recorded.UID, Goals: o.Goals()}
		isReplacedByGoal := slices.ContainsFunc(target.Goals, ready.Goal.Contradicts)
		mayTakeTime := ready.TakesTime(o.Live) || ready.TakesTime(o.Document.Content)
		target.MustBeReady = config.Wait && mayTakeTime && !isReplacedByGoal && (o.wrote || !wasAwaited)
		if target.MustBeReady || len(target.Goals) > 0 {
			targets, byRef[target.Ref] = append(targets, target), o.Target
		}
	}
	blockers, err := await.Ready(ctx, e.Cluster, targets, "", func(waiting int, names string) {
		if waiting > 0 {
			e.Progress(ctx, config.Name+": waiting for "+names)
		}
	})
	for _, blocker := range blockers {
		t, topic := byRef[blocker.Target.Ref], patchedNotReady
		if wasInterrupted(ctx) {
			topic = waitInterrupted
		}
		err = errors.Join(err, topic.Errorf("%s: %s", t, t.Redact(blocker.Reason)))
	}
	return err
}
