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
)

// Comparison is a live object beside its document.
type Comparison struct {
	// Live is nil if the object has gone.
	Live map[string]any
	// Predicted is the live object as an apply would leave it, or nil with a Refusal.
	Predicted map[string]any
	// Projected is the document, with the live values wherever an apply would change them.
	Projected map[string]any
	// Refusal is why no dry run could be had. Projected is then an estimate.
	Refusal error
}

var maskedMark = fieldpath.Path{}.Field("metadata").Field("annotations").Field(marks.MaskedAnnotation)

// Compare finds out what applying the document would change.
func (o Object) Compare(ctx context.Context) (Comparison, error) {
	live, err := o.Cluster.Get(ctx, o.Ref)
	if live == nil || err != nil {
		return Comparison{}, err
	}
	content, err := o.contentOver(ctx, live)
	if err != nil {
		return Comparison{}, err
	}
	declared := o.Content
	predicted, err := o.Cluster.Predict(ctx, o.Ref, content, o.Managers.Name)
	if collision := o.collisionBehind(ctx, content, err); collision != nil {
		declared = collision.withLiveValues(declared)
		predicted, err = o.Cluster.Predict(ctx, o.Ref, collision.withLiveValues(content), o.Managers.Name)
	}
	if err != nil && !api.IsRefusal(err) {
		return Comparison{}, err
	}
	projected := diff.Project(declared, withoutPassingMarks(live), predicted, o.Managers.Name)
	for _, placeholder := range kinds.Placeholders(o.Ref.GroupKind(), declared) { // any value is as declared
		projected = fieldset.PlaceOf(declared, placeholder.Path).Copy(declared, projected)
	}
	return Comparison{Live: live, Predicted: predicted, Projected: projected, Refusal: err}, nil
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
