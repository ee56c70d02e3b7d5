// Package ssa writes one object by server-side apply, and makes up for where that alone falls short.
// It knows nothing of bundles, and decides nothing about ownership.
package ssa

import (
	"context"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan"
)

// Object is a document and the place that it is applied to.
type Object struct {
	Cluster *kube.Client
	Ref     api.Ref
	// Live is the object to update, or nil if there is to be none. Every write carries its resourceVersion,
	// so if the cluster holds anything else, the error is one that api.IsStale.
	Live *api.Meta

	*plan.Write
}

// Apply writes the document.
func (o Object) Apply(ctx context.Context) plan.WriteResult {
	var err error
	if o.Live, err = o.handOverFields(ctx); err != nil {
		return plan.WriteResult{Live: o.Live, Err: err}
	}
	prepared := o.prepareRemoval(ctx)
	if o.Live = prepared.Live; prepared.Err != nil {
		return o.explain(ctx, prepared)
	}
	content, err := o.content(ctx)
	if err == nil {
		err = o.refuseIgnoredChange(ctx, content)
	}
	if err != nil {
		return o.explain(ctx, plan.WriteResult{Live: o.Live, Err: err})
	}

	result := o.send(ctx, content)
	if api.FailsInOtherVersion(result.Err) && o.Live != nil {
		if o.Live, err = o.setManagedFields(ctx, o.inOneVersion()); err != nil {
			return plan.WriteResult{Live: o.Live, Err: err}
		}
		result = o.send(ctx, content)
	}
	if collision := o.collisionBehind(ctx, content, result.Err); collision != nil {
		if result.Conflicts = o.lasting(collision.conflicts()); len(result.Conflicts) > 0 && !o.Force {
			return result
		}
		if o.Live, err = o.takeObstacles(ctx, collision); err != nil {
			return plan.WriteResult{Live: o.Live, Err: err}
		}
		result = o.send(ctx, content)
	}
	return o.explain(ctx, result)
}

func (o Object) send(ctx context.Context, content map[string]any) plan.WriteResult {
	apply := kube.Apply{Object: content, Manager: o.Managers.Name, Force: o.Force, Over: o.Live}
	live, warnings, err := o.Cluster.Apply(ctx, o.Ref, apply)
	if err == nil {
		return plan.WriteResult{Live: live, Warnings: warnings}
	}
	return plan.WriteResult{
		Live: o.Live, Warnings: warnings, Err: err, Conflicts: o.lasting(api.Conflicts(err)),
		// A conflict can also be the answer to the retry of a write that did arrive.
		MayHaveArrived: !api.IsRefusal(err) || api.IsStale(err),
	}
}

// Relabel updates the marks and the field manager, and sends nothing of the document.
func (o Object) Relabel(ctx context.Context) (live *api.Meta, err error) {
	if o.Live, err = o.handOverFields(ctx); err != nil {
		return o.Live, err
	}
	return o.patch(ctx, withMarks(nil, o.Marks))
}

// SetLabels changes labels and nothing else. A nil value removes one.
func (o Object) SetLabels(ctx context.Context, labels map[string]any) (*api.Meta, error) {
	return o.patch(ctx, fieldpath.With(nil, labels, "metadata", "labels"))
}

// patch sends a merge patch. With an error it returns the object as it was.
func (o Object) patch(ctx context.Context, fields map[string]any) (*api.Meta, error) {
	live, err := o.Cluster.Patch(ctx, o.Ref, kube.MergePatch{Fields: fields, Manager: o.Managers.Name, Over: o.Live})
	if err != nil {
		return o.Live, err
	}
	return live, nil
}
