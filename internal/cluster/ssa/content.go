package ssa

import (
	"context"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/marks"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/openapi"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan"
)

// content returns what to send.
func (o Object) content(ctx context.Context) (map[string]any, error) {
	if o.Live == nil || len(o.Ignored) == 0 {
		return o.contentOver(ctx, nil)
	}
	live, err := o.Cluster.Get(ctx, o.Ref)
	if err != nil {
		return nil, err
	}
	return o.contentOver(ctx, live)
}

// contentOver returns what to send to update live, or to create the object if that is nil.
func (o Object) contentOver(ctx context.Context, live map[string]any) (map[string]any, error) {
	content := kinds.AsApplied(o.Ref.GroupKind(), o.Content)
	if !kinds.BuiltIn(o.Ref.Group) && openapi.HasNull(content) {
		kindSchema, err := o.schema(ctx)
		if err != nil {
			return nil, err
		}
		content = fieldpath.Map(kindSchema.WithoutForbiddenNulls(content))
	}
	if live != nil {
		content = kinds.FollowServiceAccountName(o.Ref.GroupKind(), o.View.Spare(content, live, o.Managers.Name))
	}
	if o.Marks.Masked {
		content = fieldpath.With(content, "true", "metadata", "annotations", marks.MaskedAnnotation)
	}
	return withMarks(content, o.Marks), nil
}

func (o Object) schema(ctx context.Context) (*openapi.Schema, error) {
	if o.CRD != nil {
		return openapi.OfCRD(o.CRD, o.Ref.Version), nil
	}
	return o.Cluster.Schema(ctx, o.Ref.Resource)
}

// withMarks returns an object with the marks, but for Masked, which goes only with the values that it is about.
func withMarks(object map[string]any, m plan.Marks) map[string]any {
	for _, id := range m.Unfinished {
		object = fieldpath.With(object, "true", "metadata", "labels", marks.UnfinishedPrefix+id)
	}
	if m.Restart != "" {
		object = marks.WithRestart(object, m.Restart)
	}
	return m.Owner.Mark(object)
}
