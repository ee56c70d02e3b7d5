package ssa

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan"
)

// Partial writes some fields of an object that others own. It adds no marks, and merges no manager into its own.
// Every request carries the object's UID, so none can create it, and every write its resourceVersion too.
type Partial struct {
	Cluster *kube.Client
	Ref     api.Ref
	Manager string
	// Live is the object as it was last seen or written. If the cluster holds another, the error is api.IsStale.
	Live *api.Meta
}

func (p *Partial) withUID(fields map[string]any) map[string]any {
	return fieldpath.With(fields, string(p.Live.UID), "metadata", "uid")
}

// Predict returns the whole object as an apply would leave it.
func (p *Partial) Predict(ctx context.Context, content map[string]any) (map[string]any, error) {
	return p.Cluster.Predict(ctx, p.Ref, p.withUID(content), p.Manager)
}

// Write sends a patch. In its result, MayHaveArrived is true if anything was, or may have been, written.
// edited is true if the merge patch was made.
func (p *Partial) Write(ctx context.Context, patch *plan.Patch) (result plan.WriteResult, edited bool) {
	send := func(write func() error) {
		if result.Err == nil {
			result.Err = write()
			result.MayHaveArrived = result.MayHaveArrived || mayHaveArrived(result.Err)
		}
	}
	settleOwners := func() {
		if entries, differ := patch.Owners(p.Live.ManagedFields); differ {
			send(func() error { return p.setManagedFields(ctx, entries) })
		}
	}
	p.Live, result.Err = repairDroppedVersions(ctx, p.Cluster, p.Ref, p.Live, p.Manager)
	if patch.Edited != nil {
		send(func() error { return p.edit(ctx, patch.Before, patch.Edited) })
		edited = result.Err == nil
	}
	if patch.Owners != nil {
		settleOwners() // Otherwise the apply would remove the fields that the patch has given up but still owns.
	}
	if patch.Content != nil {
		send(func() (err error) {
			result.Warnings, err = p.apply(ctx, patch.Content)
			return err
		})
		settleOwners()
	}
	result.Live = p.Live
	return result, edited
}

// apply takes the fields from whoever owns them, and returns the server's warnings.
func (p *Partial) apply(ctx context.Context, content map[string]any) (warnings []string, err error) {
	apply := kube.Apply{Object: p.withUID(content), Manager: p.Manager, Force: true, Over: p.Live}
	p.Live, warnings, err = p.Cluster.Apply(ctx, p.Ref, apply)
	return warnings, err
}

// edit changes the object by a merge patch, which unlike an apply can remove what others own.
func (p *Partial) edit(ctx context.Context, before, after map[string]any) error {
	fields := kube.PatchBetween(before, after)
	if len(fields) == 0 {
		return nil
	}
	// In an object without managedFields, the server records no writer until the first apply.
	if len(p.Live.ManagedFields) == 0 {
		nothing := map[string]any{"apiVersion": before["apiVersion"], "kind": before["kind"]}
		if _, err := p.apply(ctx, fieldpath.With(nothing, p.Ref.Name, "metadata", "name")); err != nil {
			return err
		}
	}
	return p.patch(ctx, fields)
}

// setManagedFields needs a write of its own, since the server gives each value that changes to the writer.
func (p *Partial) setManagedFields(ctx context.Context, entries []metav1.ManagedFieldsEntry) error {
	if len(entries) == 0 { // The server ignores an empty list. One empty entry clears the field.
		entries = []metav1.ManagedFieldsEntry{{}}
	}
	return p.patch(ctx, fieldpath.With(nil, entries, "metadata", "managedFields"))
}

func (p *Partial) patch(ctx context.Context, fields map[string]any) (err error) {
	p.Live, err = p.Cluster.Patch(ctx, p.Ref, p.Live, p.withUID(fields), p.Manager)
	return err
}
