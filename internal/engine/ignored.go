package engine

import (
	"context"
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/change"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/openapi"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// checkIgnoredPaths warns of each path of ignore_fields that none of its objects has or could have.
func (e *Engine) checkIgnoredPaths(ctx context.Context, set change.Set, warnings *report.Warnings) {
	for _, rule := range set.Policy.Config.Ignored {
		picked := change.Where(set.Declared, func(c change.Change) bool { return rule.Target.Matches(c.PatternKey) })
		for _, text := range rule.Paths {
			if fault := e.whyPathIsUnknown(ctx, picked, fieldpath.MustParse(text)); fault != "" {
				warning := ignoresNothing.Errorf("%s, for %q: %s", text, rule.Target, fault)
				warnings.Add(warning.At(report.Argument{Name: "ignore_fields"}))
			}
		}
	}
}

// whyPathIsUnknown returns "" if any of the objects has the path or may have it.
func (e *Engine) whyPathIsUnknown(ctx context.Context, objects []change.Change, path fieldpath.Path) string {
	isDeclared := func(c change.Change) bool { return len(path.Find(c.Desired.Content)) > 0 }
	if slices.ContainsFunc(objects, isDeclared) { // which spares fetching a schema
		return ""
	}
	var closest *openapi.UnknownField
	var kind string
	for _, c := range objects {
		unknown := e.schemaOf(ctx, c).Follow(path)
		if unknown == nil {
			return ""
		} else if closest == nil || len(unknown.Parent) > len(closest.Parent) {
			closest, kind = unknown, c.ID.Kind
		}
	}
	if closest == nil {
		return ""
	}
	return closest.Describe(kind)
}

// schemaOf returns nil, which allows anything, if the schema cannot be had.
func (e *Engine) schemaOf(ctx context.Context, c change.Change) *openapi.Schema {
	switch {
	case c.DefinedBy != nil && c.DefinedBy.Key.GroupKind() == kinds.CRD:
		return openapi.OfCRD(c.DefinedBy.Content, c.Desired.Version)
	case !c.Live.Served():
		return nil
	default:
		schema, _ := e.Cluster.Schema(ctx, c.Live.Ref.Resource)
		return schema
	}
}
