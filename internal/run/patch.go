package run

import (
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/ssa"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input/vars"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldset"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan/patch"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// ApplyPatch brings a patch's objects to their documents, and restores those that have none.
// It returns the targets as it has left them, also with an error.
func ApplyPatch(
	ctx context.Context, cluster Cluster, targets []patch.Target, foresight plan.Foresight, wasAwaited bool,
	warnings *report.Warnings,
) ([]patch.Target, error) {
	errs := make([]error, len(targets))
	parallel.For(len(targets), targets, func(i int, _ patch.Target) {
		j := &patchJob{cluster: cluster.Client, target: &targets[i], foresight: foresight, warnings: warnings}
		errs[i] = loop(ctx, cluster, j)
	})
	if err := errors.Join(errs...); err != nil {
		return targets, err
	}
	outcomes := Execute(ctx, cluster, patch.Waits(targets, wasAwaited))
	for _, o := range outcomes {
		warnings.Add(o.PodWarnings()...)
	}
	return targets, patch.Failures(targets, outcomes)
}

type patchJob struct {
	cluster   *kube.Client
	target    *patch.Target
	foresight plan.Foresight
	warnings  *report.Warnings
	plan      *patch.Plan
}

func (j *patchJob) next(ctx context.Context) (_ plan.Schedule, err error) {
	j.plan, err = patch.Make(ObservePatch(ctx, j.cluster, *j.target)[0])
	if err != nil {
		return nil, err
	}
	edit, changesValues := j.plan.Edit()
	if !changesValues {
		return j.plan.Schedule, nil
	}
	edit.Applying, edit.Foresight = true, j.foresight
	return j.plan.Schedule, report.Join(JudgeEdit(ctx, j.cluster, edit).Refusals)
}

func (j *patchJob) record(outcomes []plan.Outcome) (err error) {
	*j.target, err = j.plan.After(outcomes, j.warnings)
	return err
}

// ObservePatch fetches a patch's objects, and has the server try their documents.
func ObservePatch(ctx context.Context, cluster *kube.Client, targets ...patch.Target) []patch.Target {
	return parallel.Map(cluster.Parallelism(), targets, func(t patch.Target) patch.Target {
		const mostLooks = 5 // a controller may write the status at any time
		for range mostLooks {
			t.Sight = patch.Sight{}
			t.Err = observeTarget(ctx, cluster, &t)
			if !t.IsTorn() {
				break
			}
		}
		return t
	})
}

func observeTarget(ctx context.Context, cluster *kube.Client, t *patch.Target) error {
	lookUp := cluster.Resource
	if t.Document == nil {
		lookUp = cluster.AnyVersion
	}
	resource, err := lookUp(ctx, t.Key().GroupKind().WithVersion(t.Version()))
	if errors.Is(err, kube.ErrNotServed) {
		return nil
	} else if err != nil {
		return err
	}
	t.Ref = resource.In(t.Key().Namespace).Named(t.Key().Name)
	t.Live, err = cluster.Get(ctx, t.Ref)
	if t.Live == nil {
		return err
	}
	t.Inherit()
	if err := tryDocument(ctx, cluster, t); err != nil {
		return err
	}
	return tryEdit(ctx, cluster, t)
}

func tryDocument(ctx context.Context, cluster *kube.Client, t *patch.Target) error {
	if t.Document == nil {
		return nil
	}
	if typed := t.Document.TypedVars(); len(typed) > 0 {
		kindSchema, err := cluster.Schema(ctx, t.Ref.Resource)
		if err != nil {
			return err
		}
		t.Document = new(*t.Document)
		t.Document.Content = vars.AsSchemaWants(t.Document.Content, typed, kindSchema)
	}
	writer := ssa.Partial{Cluster: cluster, Ref: t.Ref, Manager: t.Config.Manager(), Live: t.Observation().Meta}
	t.Applied, t.DryRunErr = writer.Predict(ctx, t.Content())
	return unlessRefusal(t.DryRunErr)
}

// tryEdit has the server try what is restored and removed. If that is invalid, it may be too early or too late to
// revert some side effect. They are then all withheld, and let in one by one as far as the server takes them.
func tryEdit(ctx context.Context, cluster *kube.Client, t *patch.Target) error {
	reverted := patch.Decide(*t).Reverted()
	*t = withholding(ctx, cluster, *t, nil)
	if !apierrors.IsInvalid(t.EditErr) || len(reverted) == 0 {
		return unlessRefusal(t.EditErr)
	}
	best := withholding(ctx, cluster, *t, reverted)
	for _, place := range reverted {
		trial := withholding(ctx, cluster, *t, slices.DeleteFunc(slices.Clone(best.Withheld), place.Equal))
		if trial.EditErr == nil {
			best = trial
		} else if !apierrors.IsInvalid(trial.EditErr) { // a fault that may pass is no reason to give up a value
			return unlessRefusal(trial.EditErr)
		}
	}
	if best.EditErr == nil {
		*t = best
	}
	t.EditErr = best.EditErr
	return unlessRefusal(t.EditErr)
}

// withholding returns the target with the server's answer to an edit that leaves some side effects as they are.
func withholding(ctx context.Context, cluster *kube.Client, t patch.Target, withheld []fieldset.Place) patch.Target {
	t.Withheld, t.Stored, t.EditErr = withheld, nil, nil
	if edited := patch.Decide(t).Edited; edited != nil {
		t.Stored, t.EditErr = cluster.PredictUpdate(ctx, t.Ref, t.Live, edited, t.Config.Manager())
	}
	return t
}

func unlessRefusal(err error) error {
	if api.IsRefusal(err) {
		return nil
	}
	return err
}
