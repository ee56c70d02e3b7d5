package ssa

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldset"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/marks"
)

// Managers says under which field manager an object is applied, and which others that one succeeds.
// A field leaves the cluster only when its last owner drops it, so those must lose their managedFields entries.
type Managers struct {
	Name string
	// Previous is the name that it had at the last apply.
	Previous string
	// TakeOver succeeds whoever installed the object. Installer is that manager's name, if it is known.
	TakeOver  bool
	Installer string
}

// succession is what becomes of one managedFields entry.
type succession int

const (
	stays succession = iota
	// dropped leaves the manager's fields in place and unowned, until the apply takes those that it declares.
	// Merging it into ours, as client-go's csaupgrade does, would have that apply remove all the others,
	// defaults included, which no plan has shown.
	dropped
	// merged is for our own entries, under this name or an earlier one.
	merged
)

func (o Object) successionOf(entry metav1.ManagedFieldsEntry) succession {
	// A user's `kubectl apply --server-side` of an export owns the marks too, and is not us under another name.
	mayBeUs := entry.Manager == o.Managers.Previous || !kinds.IsReplacedInTakeover(entry.Manager)
	_, isPatch := kinds.PatchOf(entry.Manager)
	switch {
	case entry.Subresource != "", isPatch:
		return stays
	case fieldset.AppliedBy(entry, o.Managers.Name): // also in a takeover, whose dry run shows what that removes
		return merged
	case entry.Manager == o.Managers.Name: // left by one of our own patches
		return dropped
	case o.Managers.TakeOver && o.installedBy(entry):
		return dropped
	case entry.Operation == metav1.ManagedFieldsOperationApply && mayBeUs && marks.OwnedBy(entry):
		return merged
	default:
		return stays
	}
}

func (o Object) fieldsThatAre(wanted succession, entries []metav1.ManagedFieldsEntry) fieldset.Set {
	return fieldset.Of(slices.DeleteFunc(slices.Clone(entries), func(entry metav1.ManagedFieldsEntry) bool {
		return o.successionOf(entry) != wanted
	})...)
}

// installedBy reports whether a manager is known to install objects or, whatever its name,
// wrote most of what the document declares.
func (o Object) installedBy(entry metav1.ManagedFieldsEntry) bool {
	if kinds.IsReplacedInTakeover(entry.Manager) || entry.Manager == o.Managers.Installer || marks.OwnedBy(entry) {
		return true
	}
	if !o.Force {
		return false
	}
	fields, declared, written := fieldset.Of(entry), 0, 0
	for _, leaf := range fieldpath.Leaves(fieldpath.Found{Value: o.Content}) {
		if ident.IsIdentity(leaf.Path) {
			continue
		}
		if declared++; !fields.Follow(o.Content, leaf.Path).Empty() {
			written++
		}
	}
	return 2*written > declared
}

// lasting returns the conflicts with managers that will still be there when the document is sent.
func (o Object) lasting(conflicts []api.Conflict) []api.Conflict {
	return slices.DeleteFunc(conflicts, func(conflict api.Conflict) bool {
		return o.Live != nil && slices.ContainsFunc(o.Live.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
			return entry.Manager == conflict.Manager && o.successionOf(entry) != stays
		})
	})
}

// handOverFields rewrites the managedFields for the apply that follows. It changes no declared
// field and sets no mark, so if that apply fails, the object is no more ours than it was.
func (o Object) handOverFields(ctx context.Context) (*api.Meta, error) {
	if o.Live == nil {
		return nil, nil
	}
	var kept, own []metav1.ManagedFieldsEntry
	changed := o.Managers.TakeOver || len(o.Live.ManagedFields) == 0
	for _, entry := range o.Live.ManagedFields {
		switch o.successionOf(entry) {
		case stays:
			kept = append(kept, entry)
		case merged:
			own, changed = append(own, entry), changed || entry.Manager != o.Managers.Name
		case dropped:
			changed = true
		}
	}
	if !changed {
		return o.Live, nil
	}
	patch := fieldpath.With(nil, append(kept, o.mergedEntry(own)), "metadata", "managedFields")
	if _, has := o.Live.Annotations[corev1.LastAppliedConfigAnnotation]; has {
		patch = fieldpath.With(patch, nil, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	}
	if successor := marks.Successor(o.Live); o.Managers.TakeOver && successor != "" && successor != o.Marks.Owner.ID {
		patch = fieldpath.With(patch, nil, "metadata", "labels", marks.SuccessorLabel) // it was the former owner's
	}
	return o.patch(ctx, patch)
}

// mergedEntry always claims the label. If no entry were left, the server would make one up that owns everything.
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

// UndeclaredEntries returns the containers, variables and other named entries of live that the installer wrote and
// the document lacks. They stay, which surprises whoever renames one during a takeover.
func (o Object) UndeclaredEntries(live map[string]any) []fieldpath.Path {
	var paths []fieldpath.Path
	installed := o.fieldsThatAre(dropped, fieldset.Entries(live))
	for _, leaf := range fieldpath.Leaves(fieldpath.Found{Value: live}) {
		last := len(leaf.Path) - 1
		if last < 2 || leaf.Path[last].Name != "name" || leaf.Path[last-1].Kind != fieldpath.Index {
			continue
		}
		entry, owned := leaf.Path[:last].ByName(live), installed.Follow(live, leaf.Path[:last])
		isMergedByName := !owned.Empty() && !owned.Whole()
		isDeclared, listIsDeclared := len(entry.Find(o.Content)) > 0, len(entry[:last-1].Find(o.Content)) > 0
		if isMergedByName && listIsDeclared && !isDeclared {
			paths = append(paths, entry)
		}
	}
	return paths
}
