// Package ssa writes one object by server-side apply, and makes up for where that alone falls short.
// It knows nothing of bundles, and decides nothing about ownership.
package ssa

import (
	"context"

	"github.com/kubeyaml/terraform-provider-kubeyaml/diff"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldset"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/marks"
)

// Object is a document and the place that it is applied to.
type Object struct {
	Cluster *kube.Client
	Ref     api.Ref
	// Live is the object to update, or nil if there is to be none. Every write carries its resourceVersion,
	// so if the cluster holds anything else, the error is one that api.IsStale.
	Live *api.Meta

	Content map[string]any
	// Marks are labels and annotations to add, whatever is ignored.
	Marks Marks
	// View and Ignored both know the fields that an update leaves as they are.
	View    diff.View
	Ignored []fieldpath.Path
	// Remove holds fields that the document lacks, and that an update removes whoever else owns them.
	// Only what a controller owns stays.
	Remove []fieldset.Place
	// Leave holds fields that the document lacks, and that an update leaves in place even if we alone own them.
	Leave []fieldset.Place
	// Displaced holds the objects that will have given up their ports and addresses by the time of the apply.
	Displaced []map[string]any
	// CRD, if set, is the declared CRD whose schema counts in place of the cluster's.
	CRD map[string]any

	Managers Managers
	// Force takes fields from other managers.
	Force bool
}

// Marks tie an object to whoever applies it.
type Marks struct {
	Owner  marks.Owner
	Masked bool
	// Restart is the id of the last restart, or "" if there has been none.
	Restart string
	// Unfinished holds the ids of the creates to label as unfinished.
	Unfinished []string
}

// on returns an object with the marks, but for Masked, which goes only with the values that it is about.
func (m Marks) on(object map[string]any) map[string]any {
	for _, id := range m.Unfinished {
		object = fieldpath.With(object, "true", "metadata", "labels", marks.UnfinishedPrefix+id)
	}
	if m.Restart != "" {
		object = marks.WithRestart(object, m.Restart)
	}
	return m.Owner.Mark(object)
}

// Result is what became of an apply or a dry run.
type Result struct {
	// Live is the object as this package last saw or left it.
	Live *api.Meta
	// Err is nil if the document was, or would be, applied.
	Err error
	// MayHaveArrived is true if Err does not prove that the document was not applied.
	MayHaveArrived bool
	// Conflicts are the declared fields that other managers own. With Force, only a dry run finds them.
	Conflicts []api.Conflict
	// Immutable holds the fields that cannot change in place, if Err is about those.
	// CreateErr then says what would be wrong with the document as a new object.
	Immutable []string
	CreateErr error
	// Warnings are the server's.
	Warnings []string
}

// Apply writes the document.
func (o Object) Apply(ctx context.Context) Result {
	var err error
	if o.Live, err = o.handOverFields(ctx); err != nil {
		return Result{Live: o.Live, Err: err}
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
		return o.explain(ctx, Result{Live: o.Live, Err: err})
	}

	result := o.send(ctx, content)
	if api.FailsInOtherVersion(result.Err) && o.Live != nil {
		if o.Live, err = o.setManagedFields(ctx, o.inOneVersion()); err != nil {
			return Result{Live: o.Live, Err: err}
		}
		result = o.send(ctx, content)
	}
	if collision := o.collisionBehind(ctx, content, result.Err); collision != nil {
		if result.Conflicts = o.lasting(collision.conflicts()); len(result.Conflicts) > 0 && !o.Force {
			return result
		}
		if o.Live, err = o.takeObstacles(ctx, collision); err != nil {
			return Result{Live: o.Live, Err: err}
		}
		result = o.send(ctx, content)
	}
	return o.explain(ctx, result)
}

func (o Object) send(ctx context.Context, content map[string]any) Result {
	apply := kube.Apply{Object: content, Manager: o.Managers.Name, Force: o.Force, Over: o.Live}
	live, warnings, err := o.Cluster.Apply(ctx, o.Ref, apply)
	if err == nil {
		return Result{Live: live, Warnings: warnings}
	}
	return Result{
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
	return o.patch(ctx, o.Marks.on(nil))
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
