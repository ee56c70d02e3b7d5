package ssa

import (
	"context"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kubeyaml/terraform-provider-kubeyaml/diff"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldset"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/marks"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan"
)

// DryRun finds out what Apply would run into. A dry run cannot follow another, so where Apply
// makes two writes, each is tried on the live object with the other's part left out.
func (o Object) DryRun(ctx context.Context) plan.WriteResult {
	content, err := o.content(ctx)
	if err != nil {
		return o.failure(err)
	}
	renamed, err := o.renamedRemovals(ctx)
	if err != nil {
		return o.failure(err)
	}
	emptied, err := o.findEmptied(ctx)
	if err != nil {
		return o.failure(err)
	} else if emptied != nil {
		for _, container := range emptied.containers { // A second dry run, below, tries to empty them.
			content = container.Copy(emptied.before, content)
		}
	}
	content = o.withoutHeldValues(content, o.Displaced)

	result := plan.WriteResult{Live: o.Live, Conflicts: renamed.taken}
	try := func(content map[string]any, force bool) {
		apply := kube.Apply{Object: content, Manager: o.Managers.Name, Force: force, DryRun: true, Regardless: true}
		_, result.Warnings, result.Err = o.Cluster.Apply(ctx, o.Ref, apply)
	}
	try(content, false) // A forced apply would not say whose fields it takes.
	if conflicts := api.Conflicts(result.Err); len(conflicts) > 0 {
		result.Conflicts = append(result.Conflicts, o.lasting(withoutExtended(conflicts, content))...)
		try(content, true)
	}

	switch collision := o.collisionBehind(ctx, content, result.Err); {
	case collision != nil:
		result.Conflicts = append(result.Conflicts, o.lasting(collision.conflicts())...)
		try(collision.withLiveValues(content), true)
		if result.Err == nil {
			_, result.Err = o.Cluster.PredictUpdate(ctx, o.Ref, collision.live, collision.resolved(), o.Managers.Name)
		}
	case api.FailsInOtherVersion(result.Err) && o.Live != nil, api.DroppedVersion(result.Err) != "":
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
		return o.couldCreate(ctx) // The fields that will be removed may be all that was wrong.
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

// DryRunIn tries to create the object in another namespace.
// Only an error that is api.IsInvalidField would occur in the object's own namespace too.
func (o Object) DryRunIn(ctx context.Context, namespace string) error {
	content, err := o.contentOver(ctx, nil)
	if err != nil {
		return err
	}
	apply := kube.Apply{Object: content, Manager: o.Managers.Name, DryRun: true} // Without Over, it can only create.
	_, _, err = o.Cluster.Apply(ctx, o.Ref.In(namespace).Named(o.Ref.Name), apply)
	return err
}

var annotations = fieldpath.MustParse("metadata.annotations")

// Compare finds out what applying the document would change.
func (o Object) Compare(ctx context.Context) plan.Comparison {
	live, err := o.Cluster.Get(ctx, o.Ref)
	if live == nil || err != nil {
		return plan.Comparison{Err: err}
	}
	content, err := o.contentOver(ctx, live)
	if err != nil {
		return plan.Comparison{Err: err}
	}
	declared := o.Content
	predicted, err := o.Cluster.Predict(ctx, o.Ref, content, o.Managers.Name)
	if collision := o.collisionBehind(ctx, content, err); collision != nil {
		declared = collision.withLiveValues(declared)
		predicted, err = o.Cluster.Predict(ctx, o.Ref, collision.withLiveValues(content), o.Managers.Name)
	}
	if err != nil && !api.IsRefusal(err) {
		return plan.Comparison{Err: err}
	}
	projected := diff.Project(declared, withoutPassingMarks(live), predicted, o.Managers.Name)
	for _, placeholder := range kinds.Placeholders(o.Ref.GroupKind(), declared) { // Any live value matches one.
		projected = fieldset.PlaceOf(declared, placeholder.Path).Copy(declared, projected)
	}
	projected = o.asDeclaredWhereExtended(projected, content, live)
	return plan.Comparison{Live: live, Predicted: predicted, Projected: projected, Refusal: err}
}

// withoutPassingMarks hides the marks that an apply may remove, which are no part of any document.
func withoutPassingMarks(live map[string]any) map[string]any {
	for name := range fieldpath.Map(live, "metadata", "labels") {
		if strings.HasPrefix(name, marks.UnfinishedPrefix) {
			live = fieldpath.Path{}.Field("metadata").Field("labels").Field(name).Without(live)
		}
	}
	live = annotations.Field(marks.ExtendedAnnotation).Without(live)
	return annotations.Field(marks.MaskedAnnotation).Without(live)
}
