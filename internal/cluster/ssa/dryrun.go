package ssa

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldset"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan"
)

// DryRun finds out what Apply would run into. A dry run cannot follow another, so where Apply
// makes two writes, each is tried on the live object with the other's part left out.
func (o Object) DryRun(ctx context.Context) plan.WriteResult {
	content, err := o.content(ctx)
	if err != nil {
		return plan.WriteResult{Live: o.Live, Err: err}
	}
	renamed, err := o.renamedRemovals(ctx)
	if err != nil {
		return plan.WriteResult{Live: o.Live, Err: err}
	}
	emptied, err := o.findEmptied(ctx)
	if err != nil {
		return plan.WriteResult{Live: o.Live, Err: err}
	} else if emptied != nil {
		content = emptied.withLiveValues(content)
	}
	content = o.withoutHeldValues(content, o.Displaced)

	result := plan.WriteResult{Live: o.Live, Conflicts: renamed.taken}
	try := func(content map[string]any, force bool) {
		apply := kube.Apply{Object: content, Manager: o.Managers.Name, Force: force, DryRun: true, Regardless: true}
		_, result.Warnings, result.Err = o.Cluster.Apply(ctx, o.Ref, apply)
	}
	try(content, false) // forcing would hide whose fields are taken
	if conflicts := api.Conflicts(result.Err); len(conflicts) > 0 {
		result.Conflicts = append(result.Conflicts, o.lasting(conflicts)...)
		try(content, true)
	}

	switch collision := o.collisionBehind(ctx, content, result.Err); {
	case collision != nil:
		result.Conflicts = append(result.Conflicts, o.lasting(collision.conflicts())...)
		if try(collision.withLiveValues(content), true); result.Err == nil {
			_, result.Err = o.Cluster.PredictUpdate(ctx, o.Ref, collision.live, collision.resolved(), o.Managers.Name)
		}
	case api.FailsInOtherVersion(result.Err) && o.Live != nil:
		result.Err = o.couldCreate(ctx)
	case emptied != nil && result.Err == nil:
		_, result.Err = o.Cluster.PredictUpdate(ctx, o.Ref, emptied.before, emptied.after, o.Managers.Name)
	case o.soleOwner(o.Remove, kinds.IsController) != nil:
		result.Err = o.dryRunRemoval(ctx, content, result.Err)
	}
	if result.Err == nil {
		result.Err = o.refuseIgnoredChange(ctx, content)
	}
	return o.explain(ctx, result)
}

// dryRunRemoval corrects the verdict on an apply, which was tried while the fields to remove still had other owners.
func (o Object) dryRunRemoval(ctx context.Context, content map[string]any, verdict error) error {
	if apierrors.IsInvalid(verdict) && len(api.ImmutableFields(verdict)) == 0 {
		return o.couldCreate(ctx) // one of those fields may be all that was wrong
	} else if verdict != nil {
		return verdict
	}
	live, err := o.Cluster.Get(ctx, o.Ref)
	if live == nil {
		return err
	}
	predicted, err := o.Cluster.Predict(ctx, o.Ref, content, o.Managers.Name)
	if err == nil {
		_, err = o.Cluster.PredictUpdate(ctx, o.Ref, live, fieldset.RemoveFrom(predicted, o.Remove), o.Managers.Name)
	}
	return err
}
