package engine

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/change"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan/patch"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// PatchProposal is a patch's configuration to be planned. Its fields are those of a Proposal.
type PatchProposal struct {
	Config               patch.Config
	Prior                *PatchState
	Replacing, Unchanged bool
	SourceKnown, Known   bool
}

func (p PatchProposal) role() patch.Role {
	switch {
	case p.Prior == nil, p.Prior.Config.Name != p.Config.Name:
		return patch.Arriving
	case p.Unchanged:
		return patch.Unchanged
	default:
		return patch.Edited
	}
}

// PlanPatch returns the objects attribute, or nil if that is unknown. The cluster adds only errors and warnings.
func (e *Engine) PlanPatch(ctx context.Context, p PatchProposal, w *report.Warnings) (map[string]string, error) {
	footprint := patch.Footprint{Name: p.Config.Name, Role: p.role(), BodyUnknown: !p.SourceKnown}
	if !p.SourceKnown {
		w.Addf(patchUnchecked, "Its content is not known until apply, so this plan cannot list the fields.")
		return nil, errors.Join(p.Config.Source.CheckSyntax(), e.addFootprint(p, footprint))
	}
	b, err := p.Config.Build()
	if err != nil {
		return nil, err
	}
	for _, o := range b.Objects {
		footprint.Objects = append(footprint.Objects, o.Key.In(p.Config.Source.Namespace))
	}

	prior, isRetry := e.patches.failedCreate(p.Config.Name, footprint.Objects)
	var shown map[string]string
	if p.Prior != nil {
		prior, isRetry, shown = *p.Prior, false, p.Prior.Objects
	} else if isRetry {
		footprint.Role = patch.Edited
		w.Addf(patchRetried, "The apply restores what that has written, and then patches again.")
	}
	stored := prior.Config.Source.Stored()
	objects := b.Show(stored.ByKey, shown)
	isSettled := p.Unchanged && prior.Complete && maps.Equal(objects, shown)
	if err := e.addFootprint(p, footprint); err != nil || isSettled || p.Replacing {
		return objects, err
	}
	if err := checkPatch(p, b, stored, w); err != nil {
		return nil, err
	}
	if e.Cluster == nil || !p.Known {
		w.Addf(patchUnchecked, "The provider's configuration or an argument is not known until apply, "+
			"so this plan cannot show the values that it replaces.")
		return objects, nil
	}

	refusals := e.previewPatch(ctx, p.Config.Targets(b.Objects, prior.Record, prior.Config.Source.Sensitive), w)
	isUnreachable := func(refusal *report.Problem) bool { return refusal.Topic == change.Unreachable }
	isEdited := !p.Unchanged && (!isRetry || !prior.Config.Source.Declares(p.Config.Source))
	if isEdited || slices.ContainsFunc(refusals, isUnreachable) {
		return objects, report.Join(refusals)
	}
	downgradeToWarnings(refusals, w) // an error would also stop a destroy
	return objects, nil
}

func (e *Engine) addFootprint(p PatchProposal, footprint patch.Footprint) error {
	if p.Replacing { // Terraform has just had the same resource planned as an update
		return nil
	}
	return e.patches.add(footprint)
}

// checkPatch needs no cluster.
func checkPatch(p PatchProposal, b, stored *input.Bundle, w *report.Warnings) error {
	warnings, err := p.Config.Check(b)
	known, fresh := b.CheckMasking(stored)
	w.Add(slices.Concat(warnings, known)...)
	return errors.Join(err, report.Join(fresh))
}

// PlanPatchDestroy reports what destroying a patch will do. It fails only if another resource takes the patch's place.
func (e *Engine) PlanPatchDestroy(ctx context.Context, prior PatchState, w *report.Warnings) error {
	if e.Cluster != nil {
		downgradeToWarnings(e.previewPatch(ctx, prior.toUndo(false), w), w)
	}
	if prior.Record.CreateFailed { // create_before_destroy can leave it deposed, beside its own retry
		return nil
	}
	var objects []ident.Key
	for _, o := range prior.Record.Objects {
		objects = append(objects, o.ID)
	}
	return e.patches.add(patch.Footprint{Name: prior.Config.Name, Role: patch.Leaving, Objects: objects})
}

// previewPatch warns of all that an apply would change, and returns what it would refuse.
func (e *Engine) previewPatch(ctx context.Context, targets []patch.Target, w *report.Warnings) []*report.Problem {
	return slices.Concat(parallel.Map(e.Cluster.Parallelism(), targets, func(t patch.Target) []*report.Problem {
		o, err := e.observePatch(ctx, t)
		switch {
		case api.IsConnection(err):
			return []*report.Problem{patchFailure(o.Target, change.Unreadable, err)}
		case err != nil:
			w.Add(o.Failure(patchUnchecked, err))
			return nil
		case o.Live == nil:
			return e.previewMissing(ctx, o, w)
		default:
			return e.previewFields(ctx, o, w)
		}
	})...)
}

func (e *Engine) previewMissing(ctx context.Context, o observedPatch, w *report.Warnings) []*report.Problem {
	switch {
	case o.Document == nil:
		w.Addf(targetGone, "%s", o)
	case !o.unserved:
		w.Addf(targetMissing, "%s", o)
	default:
		why := e.Cluster.WhyNotServed(ctx, o.Key().GroupKind().WithVersion(o.Version()))
		if why.Mistaken {
			return []*report.Problem{patchInvalid.Errorf("%s: %w", o, why)}
		}
		w.Addf(targetMissing, "%s: %w", o, why)
	}
	return nil
}

func (e *Engine) previewFields(ctx context.Context, o observedPatch, w *report.Warnings) []*report.Problem {
	d := patch.Decide(o.Target)
	if len(d.Refusals) > 0 {
		return d.Refusals
	}
	err := o.rejection(d)
	if err == nil && d.Edited != nil {
		_, err = e.Cluster.PredictUpdate(ctx, o.writer.Ref, o.Live, d.Edited, o.writer.Manager)
	}
	isInconclusive := api.IsNotAuthorised(err) || api.IsStale(err) || api.LacksPrerequisite(err)
	switch {
	case err == nil:
	case isInconclusive || !api.IsRefusal(err):
		w.Add(o.Failure(patchUnchecked, err))
	case o.Document == nil:
		return []*report.Problem{o.Failure(restoreFailed, err)}
	default:
		return []*report.Problem{o.Failure(patchInvalid, err)}
	}
	if wasReplaced := o.Recorded.UID != "" && o.Recorded.UID != d.After.UID; wasReplaced && o.Document != nil {
		w.Addf(targetReplaced, "%s", d.After.ID)
	}
	w.Add(slices.Concat(d.Describe(), d.Warnings)...)
	return nil
}
