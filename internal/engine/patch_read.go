package engine

import (
	"context"
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/diff"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/change"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/ssa"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan/patch"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// ReadPatch shows drift in the objects attribute, and makes the state incomplete so that an apply repairs it.
// It never changes the record, since it may be looking at the wrong cluster.
func (e *Engine) ReadPatch(ctx context.Context, prior PatchState, w *report.Warnings) (PatchState, error) {
	if prior.Record.CreateFailed {
		for _, o := range prior.Record.Objects {
			e.patches.failed.Store(patchOn{prior.Config.Name, o.ID}, prior)
		}
	}
	state := prior
	if e.Cluster == nil {
		state.Complete = false // the cluster may be about to be replaced
		return state, nil
	}
	b, err := prior.Config.Build()
	if err != nil {
		w.Addf(unchecked, "The stored body cannot be read, so drift was not looked for: %v", err)
		return state, nil
	}
	targets := slices.DeleteFunc(prior.Config.Targets(b.Objects, prior.Record, nil), func(t patch.Target) bool {
		return t.Document == nil // the apply that is to restore it has failed, so the state is incomplete already
	})
	observed, err := parallel.Collect(e.Cluster.Parallelism(), targets, func(t patch.Target) (observedPatch, error) {
		o, err := e.observePatch(ctx, t)
		if err != nil {
			return o, patchFailure(o.Target, change.Unreadable, err)
		}
		return o, nil
	})
	if err != nil {
		return prior, err
	}

	state.Objects = map[string]string{}
	for _, o := range observed {
		hasDrifted := o.Live == nil || patch.Decide(o.Target).Drifted()
		state.Complete = state.Complete && !hasDrifted
		if key := o.Document.Key.String(); o.Live != nil {
			state.Objects[key] = showPatched(o.Target, hasDrifted, prior.Objects[key])
		}
	}
	return state, nil
}

// showPatched renders a document with the live values wherever an apply would change them.
func showPatched(t patch.Target, hasDrifted bool, shown string) string {
	document := t.Document
	if !hasDrifted {
		return document.View.Show(document.Content, document.Content, shown)
	}
	projected := diff.Project(document.Content, t.Live, t.Applied, t.Config.Manager())
	// It is shown as another's object, which conceals its values if a bundle has masked any of them.
	c := change.Change{Object: change.Object{Desired: document}, Ownership: change.Foreign}
	return showLive(c, ssa.Comparison{Live: t.Live, Projected: projected}, shown)
}
