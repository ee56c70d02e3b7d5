package patch

import (
	"cmp"
	"context"
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan/patch"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/run"
)

// previewPatch warns of all that an apply would change. It returns what that would refuse, and the data that would go.
func (res *Resources) previewPatch(
	ctx context.Context, targets []patch.Target, foresight plan.Foresight, w *report.Warnings,
) (refusals []*report.Problem, namedData []ident.Key) {
	observed := run.ObservePatch(ctx, res.Cluster, targets...)
	verdicts := parallel.Map(res.Cluster.Parallelism(), observed, func(t patch.Target) plan.Verdict {
		switch {
		case api.IsConnection(t.Err):
			return plan.Verdict{Refusals: []*report.Problem{t.Failure(plan.Unreadable, t.Err)}}
		case t.Err != nil:
			return plan.Verdict{Warnings: []*report.Problem{t.Failure(patchUnchecked, t.Err)}}
		case t.Live == nil:
			return plan.Verdict{Refusals: res.previewMissing(ctx, t, w)}
		default:
			return res.previewWrite(ctx, t, foresight, w)
		}
	})
	for _, verdict := range verdicts {
		w.Add(verdict.Warnings...)
		refusals, namedData = append(refusals, verdict.Refusals...), append(namedData, verdict.NamedData...)
	}
	return refusals, namedData
}

func (res *Resources) previewWrite(
	ctx context.Context, t patch.Target, foresight plan.Foresight, w *report.Warnings,
) plan.Verdict {
	d := patch.Decide(t)
	refusals := previewFields(t, d, w)
	edit, changesValues := d.Edit()
	if len(refusals) > 0 || !changesValues {
		return plan.Verdict{Refusals: refusals}
	}
	edit.Foresight = foresight
	return run.JudgeEdit(ctx, res.Cluster, edit)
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

func previewFields(o patch.Target, d patch.Decision, w *report.Warnings) []*report.Problem {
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
