package engine

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/kube"
)

// strategy is a field of spec whose rollingUpdate the server defaults. When its
// type changes, that default becomes invalid, and an apply cannot remove it
// because it never owned it.
type strategy struct{ field string }

var strategies = map[schema.GroupKind]*strategy{
	ident.Deployment:  {"strategy"},
	ident.StatefulSet: {"updateStrategy"},
}

// staleDefaultIn returns the strategy whose stale default caused an error, or nil.
func staleDefaultIn(it *item, err error) *strategy {
	s := strategies[it.id.GroupKind()]
	if s == nil || it.live == nil || !kube.Refuses(err, "spec."+s.field+".rollingUpdate") ||
		fieldpath.Get(it.object.Content, "spec", s.field, "rollingUpdate") != nil {
		return nil
	}
	return s
}

// sidestep leaves the change of type out, so that a dry run can check the rest.
func (s *strategy) sidestep(content map[string]any) map[string]any {
	return fieldpath.With(content, "RollingUpdate", "spec", s.field, "type")
}

// clear changes the type and removes the default in one patch, and asks for the apply to be tried again.
func (s *strategy) clear(ctx context.Context, r *run, it *item) error {
	value := map[string]any{"type": fieldpath.Get(it.object.Content, "spec", s.field, "type"), "rollingUpdate": nil}
	_, err := r.Cluster.Patch(ctx, it.ref, it.live, r.config.FieldManager, fieldpath.With(nil, value, "spec", s.field))
	return cmp.Or(err, errAgain)
}
