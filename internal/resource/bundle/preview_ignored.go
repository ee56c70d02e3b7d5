package bundle

import (
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/openapi"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// ignoredPaths warns of each path of ignore_fields that none of its objects has or could have.
func (v preview) ignoredPaths(p *plan.Plan) {
	for _, rule := range p.Run.Config.Ignored {
		picked := plan.Where(p.Declared, func(c plan.Change) bool { return rule.Target.Matches(c.PatternKey) })
		for _, text := range rule.Paths {
			if fault := v.whyPathIsUnknown(picked, fieldpath.MustParse(text)); fault != "" {
				warning := ignoresNothing.Errorf("%s, for %q: %s", text, rule.Target, fault)
				v.w.Add(warning.At(report.Argument{Name: "ignore_fields"}))
			}
		}
	}
}

// whyPathIsUnknown returns "" if any of the objects has the path or may have it.
func (v preview) whyPathIsUnknown(objects []plan.Change, path fieldpath.Path) string {
	isDeclared := func(c plan.Change) bool { return len(path.Find(c.Desired.Content)) > 0 }
	if slices.ContainsFunc(objects, isDeclared) { // which spares fetching a schema
		return ""
	}
	var closest *openapi.UnknownField
	var kind string
	for _, c := range objects {
		unknown := v.schemaOf(c).Follow(path)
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
func (v preview) schemaOf(c plan.Change) *openapi.Schema {
	switch {
	case c.DefinedBy != nil && c.DefinedBy.Key.GroupKind() == kinds.CRD:
		return openapi.OfCRD(c.DefinedBy.Content, c.Desired.Version)
	case !c.Live.Served():
		return nil
	default:
		schema, _ := v.cluster.Schema(v.ctx, c.Live.Ref.Resource)
		return schema
	}
}
