package engine

import (
	"cmp"
	"context"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubeyaml/terraform-provider-kubeyaml/diff"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/kube"
)

// mayRecreate decides on an update that was refused for changing immutable
// fields, and names them. The live object is given up only for one that the
// server has just agreed to create.
func (r *run) mayRecreate(ctx context.Context, it *item, refusal error) (fields string, err error) {
	fields = r.nameImmutable(it, refusal)
	err = r.couldCreate(ctx, it)
	switch allowed := r.config.Recreate.Matches(r.patternKey(it)); {
	case !allowed:
		return fields, immutable.Errorf("%s: %s cannot change; allow it with recreate = [%q]", it, fields, it.object.Key)
	case err != nil:
		return fields, r.failure(invalid, it, err)
	case r.standingOf(it) != ours:
		return fields, immutable.Errorf("%s: %s cannot change, and only an object that this bundle has applied is ever deleted; "+
			"take it over as it is first", it, fields)
	case it.is(kinds.CRD) || it.is(kinds.Namespace):
		held, err := r.contentsOf(ctx, it)
		if len(held) > 0 {
			fields += " (so " + namesOf(held) + " would be deleted too)"
		}
		if (len(held) > 0 || err != nil) && !r.config.ForceDestroy {
			return fields, cmp.Or(r.failure(blocked, it, err), error(blocked.Errorf("%s: %s cannot change in place", it, fields)))
		}
		return fields, nil
	default:
		return fields, r.refuseDataLoss(ctx, []*item{it}, nil)
	}
}

// unheeded returns a refusal for the one change that the server takes and then ignores: a Service that is to be headless no longer.
func (r *run) unheeded(it *item) error {
	spec := fieldpath.Map(it.object.Content, "spec")
	if !it.is(kinds.Service) || it.live == nil || fieldpath.Text(spec, "clusterIP") != "" || spec["clusterIPs"] != nil || spec["type"] == "ExternalName" ||
		!strings.Contains(r.prior.Objects[it.entry.Key.String()], `"clusterIP":"None"`) {
		return nil
	}
	return apierrors.NewInvalid(kinds.Service, it.id.Name, field.ErrorList{field.Forbidden(field.NewPath("spec", "clusterIP"), "field is immutable")})
}

var allocations = []string{"spec.ports[*].nodePort", "spec.healthCheckNodePort", "spec.clusterIP", "spec.clusterIPs[*]"}

// couldCreate leaves out the ports and addresses that the live object holds now and will give up.
func (r *run) couldCreate(ctx context.Context, it *item) error {
	content, err := r.contentOver(ctx, it, nil)
	if err != nil {
		return err
	}
	if it.is(kinds.Service) {
		live, err := r.Cluster.Get(ctx, it.ref)
		if err != nil {
			return err
		}
		for _, text := range allocations {
			path := fieldpath.MustParse(text)
			content = path.Rewrite(content, func(f fieldpath.Found) any {
				if f.Value != "None" && slices.ContainsFunc(path.Find(live), func(held fieldpath.Found) bool { return held.Value == f.Value }) {
					return fieldpath.Remove
				}
				return f.Value
			})
		}
	}
	return r.Cluster.CouldCreate(ctx, it.ref, content)
}

// nameImmutable is more exact than the server, which for a StatefulSet or a Job names only "spec" or "spec.template".
func (r *run) nameImmutable(it *item, refusal error) string {
	changes := diff.Changes(r.prior.Objects[it.entry.Key.String()], r.planned[it.object.Key.String()])
	var names []string
	for _, name := range kube.ImmutableFields(refusal) {
		var below []string
		for _, change := range changes {
			if path, _, _ := strings.Cut(change, ": "); strings.HasPrefix(path, name+".") {
				below = append(below, path)
			}
		}
		if len(below) > 0 {
			name += " (changed here: " + strings.Join(below, ", ") + ")"
		}
		names = append(names, name)
	}
	return strings.Join(names, " and ")
}

// recreate deletes an object whose update was refused, and asks for the apply to be tried again.
func (r *run) recreate(ctx context.Context, it *item, refusal error) error {
	if _, err := r.mayRecreate(ctx, it, refusal); err != nil {
		return err
	}
	if err := r.Cluster.Delete(ctx, it.ref, it.live); err != nil {
		return err
	}
	it.destroyed = true
	return errAgain
}
