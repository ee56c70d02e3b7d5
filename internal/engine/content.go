package engine

import (
	"cmp"
	"context"
	"strings"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/marks"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/openapi"
)

// contentFor returns what to send for an item, given whether it exists.
func (r *run) contentFor(ctx context.Context, it *item) (map[string]any, error) {
	var live map[string]any
	if it.live != nil && len(r.config.Ignored.Of(r.patternKey(it))) > 0 {
		var err error
		if live, err = r.Cluster.Get(ctx, it.ref); err != nil {
			return nil, err
		}
	}
	return r.contentOver(ctx, it, live)
}

// contentOver returns what to send to update live, or to create the object if that is nil.
func (r *run) contentOver(ctx context.Context, it *item, live map[string]any) (map[string]any, error) {
	content := withBothAccountFields(it, it.object.Content)
	if !kinds.BuiltIn(it.id.Group) && openapi.HasNull(content) {
		schema, err := r.schemaOf(ctx, it)
		if err != nil {
			return nil, err
		}
		content = fieldpath.Map(schema.WithoutForbiddenNulls(content))
	}
	if live != nil {
		content = it.object.View.Spare(content, live, r.config.FieldManager)
	}
	if len(r.config.Sensitive.Of(r.patternKey(it))) > 0 || it.object.WriteOnly && !it.is(kinds.Secret) {
		content = fieldpath.With(content, "true", "metadata", "annotations", marks.MaskedAnnotation)
	}
	return r.owner.Mark(content), nil
}

// withBothAccountFields declares a Pod's account under its old name and its new one. The server
// copies each to the other, and a copy that nobody owns would undo every change or removal.
func withBothAccountFields(it *item, content map[string]any) map[string]any {
	path, runsPods := kinds.PodSpecs[it.id.GroupKind()]
	if !runsPods {
		return content
	}
	at := strings.Split(path, ".")
	spec := fieldpath.Map(content, at...)
	account := cmp.Or(fieldpath.Text(spec, "serviceAccountName"), fieldpath.Text(spec, "serviceAccount"))
	if account == "" {
		return content
	}
	return fieldpath.With(content, fieldpath.With(fieldpath.With(spec, account, "serviceAccountName"), account, "serviceAccount"), at...)
}

func (r *run) schemaOf(ctx context.Context, it *item) (*openapi.Schema, error) {
	if definer := r.definerOf(it); definer != nil && definer.is(kinds.CRD) {
		return openapi.OfCRD(definer.object.Content, it.version), nil
	}
	return r.Cluster.Schema(ctx, it.ref.Resource)
}
