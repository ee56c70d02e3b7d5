package ssa

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldset"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/marks"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan"
)

// lasting returns the conflicts with managers that will still be there when the document is sent.
func (o Object) lasting(conflicts []api.Conflict) []api.Conflict {
	return slices.DeleteFunc(conflicts, func(conflict api.Conflict) bool {
		return o.Live != nil && slices.ContainsFunc(o.Live.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
			return entry.Manager == conflict.Manager && o.FateOf(entry) != plan.Stays
		})
	})
}

// handOverFields rewrites the managedFields for the apply that follows. It changes no declared
// field and sets no mark, so if that apply fails, the object is no more ours than it was.
func (o *Object) handOverFields(ctx context.Context) error {
	if o.Live == nil {
		return nil
	}
	var kept, own []metav1.ManagedFieldsEntry
	changed := o.Managers.TakeOver || len(o.Live.ManagedFields) == 0
	for _, entry := range o.Live.ManagedFields {
		switch o.FateOf(entry) {
		case plan.Stays:
			kept = append(kept, entry)
		case plan.Merged:
			own, changed = append(own, entry), changed || entry.Manager != o.Managers.Name
		case plan.Dropped:
			changed = true
		}
	}
	if !changed {
		return nil
	}
	patch := fieldpath.With(nil, append(kept, o.mergedEntry(own)), "metadata", "managedFields")
	if _, has := o.Live.Annotations[corev1.LastAppliedConfigAnnotation]; has {
		patch = fieldpath.With(patch, nil, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	}
	if successor := marks.Successor(o.Live); o.Managers.TakeOver && successor != "" && successor != o.Marks.Owner.ID {
		patch = fieldpath.With(patch, nil, "metadata", "labels", marks.SuccessorLabel) // The former owner set it.
	}
	return o.patch(ctx, patch)
}

// mergedEntry always claims the id label: if no entry were left, the server would make one up that owns everything.
func (o Object) mergedEntry(own []metav1.ManagedFieldsEntry) metav1.ManagedFieldsEntry {
	entry := metav1.ManagedFieldsEntry{
		Manager:    o.Managers.Name,
		Operation:  metav1.ManagedFieldsOperationApply,
		APIVersion: o.Ref.GroupVersion().String(),
		FieldsType: "FieldsV1",
		FieldsV1:   metav1.NewFieldsV1(`{"f:metadata":{"f:labels":{"f:` + marks.IDLabel + `":{}}}}`),
	}
	if len(own) > 0 {
		entry.APIVersion = own[0].APIVersion
	}
	entry.FieldsV1 = fieldset.Of(append(own, entry)...).FieldsV1()
	return entry
}
