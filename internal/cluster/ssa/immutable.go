package ssa

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan"
)

// explain completes the result of an update that was refused for changing immutable fields.
func (o Object) explain(ctx context.Context, result plan.WriteResult) plan.WriteResult {
	if fields := api.ImmutableFields(result.Err); len(fields) > 0 && o.Live != nil {
		result.Immutable, result.CreateErr = fields, o.couldCreate(ctx)
	}
	return result
}

// refuseIgnoredChange refuses the one change that the server accepts and then ignores:
// removing clusterIP: None from a Service, to give it an address.
func (o Object) refuseIgnoredChange(ctx context.Context, content map[string]any) error {
	spec := fieldpath.Map(content, "spec")
	namesAddress := fieldpath.Text(spec, "clusterIP") != "" || spec["clusterIPs"] != nil
	if o.Ref.GroupKind() != kinds.Service || o.Live == nil || namesAddress || spec["type"] == "ExternalName" {
		return nil
	}
	if o.FieldsThatAre(plan.Merged, o.Live.ManagedFields).Field("spec").Field("clusterIP").Empty() {
		return nil
	}
	live, err := o.Cluster.Get(ctx, o.Ref)
	if fieldpath.Text(live, "spec", "clusterIP") != corev1.ClusterIPNone {
		return err
	}
	refusal := field.Forbidden(field.NewPath("spec", "clusterIP"), "field is immutable")
	return apierrors.NewInvalid(kinds.Service, o.Ref.Name, field.ErrorList{refusal})
}

// couldCreate tries to create the object, without the ports and addresses that the live one holds and would give up.
func (o Object) couldCreate(ctx context.Context) error {
	content, err := o.contentOver(ctx, nil)
	if err != nil {
		return err
	}
	if kinds.Allocations[o.Ref.GroupKind()] != nil {
		live, err := o.Cluster.Get(ctx, o.Ref)
		if err != nil {
			return err
		}
		content = o.withoutHeldValues(content, append(slices.Clip(o.Displaced), live))
	}
	return o.Cluster.CouldCreate(ctx, o.Ref, content)
}

// withoutHeldValues returns a document without the ports and addresses that some objects hold.
func (o Object) withoutHeldValues(content map[string]any, holders []map[string]any) map[string]any {
	for _, text := range kinds.Allocations[o.Ref.GroupKind()] {
		path := fieldpath.MustParse(text)
		for _, holder := range holders {
			content = path.Rewrite(content, func(f fieldpath.Found) any {
				isSame := func(held fieldpath.Found) bool { return held.Value == f.Value }
				if kinds.IsAllocated(f.Value) && slices.ContainsFunc(path.Find(holder), isSame) {
					return fieldpath.Remove
				}
				return f.Value
			})
		}
	}
	return content
}
