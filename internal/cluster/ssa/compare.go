package ssa

import (
	"context"
	"strings"

	"github.com/kubeyaml/terraform-provider-kubeyaml/diff"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldset"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/marks"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan"
)

var maskedMark = fieldpath.Path{}.Field("metadata").Field("annotations").Field(marks.MaskedAnnotation)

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
	for _, placeholder := range kinds.Placeholders(o.Ref.GroupKind(), declared) { // any value is as declared
		projected = fieldset.PlaceOf(declared, placeholder.Path).Copy(declared, projected)
	}
	return plan.Comparison{Live: live, Predicted: predicted, Projected: projected, Refusal: err}
}

// withoutPassingMarks hides the marks that an apply may remove, which are no part of any document.
func withoutPassingMarks(live map[string]any) map[string]any {
	for name := range fieldpath.Map(live, "metadata", "labels") {
		if strings.HasPrefix(name, marks.UnfinishedPrefix) {
			live = fieldpath.Path{}.Field("metadata").Field("labels").Field(name).Without(live)
		}
	}
	return maskedMark.Without(live)
}
