package engine

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/kubeyaml/terraform-provider-kubeyaml/diff"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/fieldset"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/marks"
)

var maskedMark = fieldpath.Path{}.Field("metadata").Field("annotations").Field(marks.MaskedAnnotation)

// showLive renders the live object as the declared one, which was rendered as
// shown. exact is false if no dry run could be had. An object that has gone is "".
func (r *run) showLive(ctx context.Context, it *item, shown string) (text string, exact bool, err error) {
	live, err := r.Cluster.Get(ctx, it.ref)
	if live == nil || err != nil {
		return "", false, err
	}
	content, err := r.contentOver(ctx, it, live)
	if err != nil {
		return "", false, err
	}
	declared, manager := it.object.Content, r.config.FieldManager
	predicted, err := r.Cluster.Predict(ctx, it.ref, content, manager)
	if clash := r.clashBehind(ctx, it, content, err); clash != nil {
		declared = clash.sidestep(declared)
		predicted, err = r.Cluster.Predict(ctx, it.ref, clash.sidestep(content), manager)
	}
	switch {
	case err == nil:
	case !kube.IsRefusal(err):
		return "", false, err
	case !apierrors.IsInvalid(err): // the plan's own dry run reports an invalid change
		r.warnings.Addf(estimated, "%v", r.failure(estimated, it, err))
	}
	projected := diff.Project(declared, maskedMark.Without(live), predicted, manager)
	if len(maskedMark.Find(live)) > 0 {
		projected = concealed(projected, unrecorded(it, live, shown, it.entry.Pending || r.standingOf(it) != ours))
	}
	return it.object.View.ShowLive(projected, it.object.Content, shown), predicted != nil, nil
}

// unrecorded returns the values that another configuration's sensitive_fields may have masked, and that are neither
// declared nor in the rendering: those that a bundle has applied or, if it is known not to be this configuration, all.
func unrecorded(it *item, live map[string]any, shown string, all bool) map[any]bool {
	values, applied := map[any]bool{}, fieldset.Of(filter(fieldset.Entries(live), ownsMarks)...)
	for _, leaf := range fieldpath.Leaves(fieldpath.Found{Value: live}) {
		if all || !applied.Follow(live, leaf.Path).Empty() {
			values[leaf.Value] = true
		}
	}
	var rendered any
	_ = json.Unmarshal([]byte(shown), &rendered) // with no rendering, no value has been shown
	for _, leaf := range fieldpath.Leaves(fieldpath.Found{Value: []any{it.object.Content, rendered}}) {
		delete(values, leaf.Value)
	}
	return values
}

func concealed(object map[string]any, values map[any]bool) map[string]any {
	for _, leaf := range fieldpath.Leaves(fieldpath.Found{Value: object}) {
		if values[leaf.Value] {
			object = leaf.Path.Rewrite(object, func(fieldpath.Found) any { return "(not shown, as it may be sensitive)" })
		}
	}
	return object
}
