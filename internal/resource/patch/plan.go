package patch

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan/patch"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/run"
)

// Proposal is a patch's configuration to be planned. Its fields are those of a bundle's Proposal.
type Proposal struct {
	Config               patch.Config
	Prior                *State
	Replacing, Unchanged bool
	SourceKnown, Known   bool
}

func (p Proposal) role() patch.Role {
	switch {
	case p.Prior == nil, p.Prior.Config.Name != p.Config.Name:
		return patch.Arriving
	case p.Unchanged:
		return patch.Unchanged
	default:
		return patch.Edited
	}
}

// Plan returns the objects attribute, or nil if that is unknown. The cluster adds only errors and warnings.
func (res *Resources) Plan(ctx context.Context, p Proposal, w *report.Warnings) (map[string]string, error) {
	footprint := patch.Footprint{Name: p.Config.Name, Role: p.role(), BodyUnknown: !p.SourceKnown}
	if !p.SourceKnown {
		w.Addf(patchUnchecked, "Its content is not known until apply, so this plan cannot list the fields.")
		return nil, errors.Join(p.Config.Source.CheckSyntax(), res.addFootprint(p, footprint))
	}
	b, err := p.Config.Build()
	if err != nil {
		return nil, err
	}
	for _, o := range b.Objects {
		footprint.Objects = append(footprint.Objects, o.Key.In(p.Config.Source.Namespace))
	}

	prior, isRetry := res.runs.failedCreate(p.Config.Name, footprint.Objects)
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
	if err := res.addFootprint(p, footprint); err != nil || isSettled || p.Replacing {
		return objects, err
	}
	if err := checkPatch(p, b, stored, w); err != nil {
		return nil, err
	}
	if res.Cluster == nil || !p.Known {
		w.Addf(patchUnchecked, "The provider's configuration or an argument is not known until apply, "+
			"so this plan cannot show the values that it replaces.")
		return objects, nil
	}

	refusals := res.previewPatch(ctx, p.Config.Targets(b.Objects, prior.Record, prior.Config.Source.Sensitive), w)
	isUnreachable := func(refusal *report.Problem) bool { return api.IsConnection(refusal) }
	isEdited := !p.Unchanged && (!isRetry || !prior.Config.Source.Declares(p.Config.Source))
	if isEdited || slices.ContainsFunc(refusals, isUnreachable) {
		return objects, report.Join(refusals)
	}
	w.Add(plan.AsWarnings(refusals...)...) // an error would also stop a destroy
	return objects, nil
}

func (res *Resources) addFootprint(p Proposal, footprint patch.Footprint) error {
	if p.Replacing { // Terraform has just had the same resource planned as an update
		return nil
	}
	return res.runs.add(footprint)
}

// checkPatch needs no cluster.
func checkPatch(p Proposal, b, stored *input.Bundle, w *report.Warnings) error {
	warnings, err := p.Config.Check(b)
	known, fresh := b.CheckMasking(stored)
	w.Add(slices.Concat(warnings, known)...)
	return errors.Join(err, report.Join(fresh))
}

// PlanDestroy reports what destroying a patch will do. It fails only if another resource takes the patch's place.
func (res *Resources) PlanDestroy(ctx context.Context, prior State, w *report.Warnings) error {
	if res.Cluster != nil {
		w.Add(plan.AsWarnings(res.previewPatch(ctx, res.runs.succeeded(prior.ToUndo(false)), w)...)...)
	}
	if prior.Record.CreateFailed { // create_before_destroy can leave it deposed, beside its own retry
		return nil
	}
	var objects []ident.Key
	for _, o := range prior.Record.Objects {
		objects = append(objects, o.ID)
	}
	return res.runs.add(patch.Footprint{Name: prior.Config.Name, Role: patch.Leaving, Objects: objects})
}

// previewPatch warns of all that an apply would change, and returns what it would refuse.
func (res *Resources) previewPatch(ctx context.Context, targets []patch.Target, w *report.Warnings) []*report.Problem {
	observed := run.ObservePatch(ctx, res.Cluster, targets...)
	return slices.Concat(parallel.Map(res.Cluster.Parallelism(), observed, func(t patch.Target) []*report.Problem {
		switch {
		case api.IsConnection(t.Err):
			return []*report.Problem{t.Failure(plan.Unreadable, t.Err)}
		case t.Err != nil:
			w.Add(t.Failure(patchUnchecked, t.Err))
			return nil
		case t.Live == nil:
			return res.previewMissing(ctx, t, w)
		default:
			return previewFields(t, w)
		}
	})...)
}

func (res *Resources) previewMissing(ctx context.Context, o patch.Target, w *report.Warnings) []*report.Problem {
	switch {
	case o.Document == nil:
		w.Addf(targetGone, "%s", o)
	case o.Observation().Served():
		w.Addf(targetMissing, "%s", o)
	default:
		why := res.Cluster.WhyNotServed(ctx, o.Key().GroupKind().WithVersion(o.Version()))
		if why.Mistaken {
			return []*report.Problem{patchInvalid.Errorf("%s: %w", o, why)}
		}
		w.Addf(targetMissing, "%s: %w", o, why)
	}
	return nil
}

func previewFields(o patch.Target, w *report.Warnings) []*report.Problem {
	d := patch.Decide(o)
	if len(d.Refusals) > 0 {
		return d.Refusals
	}
	err := cmp.Or(d.Rejection(), o.EditErr)
	isInconclusive := api.IsNotAuthorised(err) || api.IsStale(err) || api.LacksPrerequisite(err)
	switch {
	case err == nil:
	case isInconclusive:
		w.Add(o.Failure(patchUnchecked, err))
	case o.Document == nil:
		return []*report.Problem{o.Failure(patch.RestoreFailed, err)}
	default:
		return []*report.Problem{o.Failure(patchInvalid, err)}
	}
	if wasReplaced := o.Recorded.UID != "" && o.Recorded.UID != d.After.UID; wasReplaced && o.Document != nil {
		w.Addf(targetReplaced, "%s", d.After.ID)
	}
	w.Add(slices.Concat(d.Describe(), d.Warnings)...)
	return nil
}
