package ssa

import (
	"context"
	"errors"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldset"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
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
func (o *Object) handOverFields(ctx context.Context) (err error) {
	o.Live, err = repairDroppedVersions(ctx, o.Cluster, o.Ref, o.Live, o.Managers.Name)
	if o.Live == nil || err != nil {
		return err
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

// An apply removes a field only if its manager is the field's only owner. So we first become that, which changes no
// value. The apply then removes the field in the same write as all else, and no Pod runs half of an update.

// soleOwner returns managedFields in which only we and the spared managers own the places, or nil if nothing changes.
func (o Object) soleOwner(
	places []fieldset.Place, isSpared func(metav1.ManagedFieldsEntry) bool,
) []metav1.ManagedFieldsEntry {
	if len(places) == 0 || o.Live == nil {
		return nil
	}
	entries, all, changed := slices.Clone(o.Live.ManagedFields), fieldset.OfPlaces(places...), false
	isOurs := func(entry metav1.ManagedFieldsEntry) bool { return o.FateOf(entry) == plan.Merged }
	if !slices.ContainsFunc(entries, isOurs) { // We have no entry after a restore from a dump.
		entries = append(entries, o.mergedEntry(nil))
	}
	for i, entry := range entries {
		fields := fieldset.Of(entry)
		lacks := func(place fieldset.Place) bool { return !fields.Has(place) }
		switch {
		case isOurs(entry) && slices.ContainsFunc(places, lacks):
			entries[i].FieldsV1, changed = fields.Union(all).FieldsV1(), true
		case !isOurs(entry) && !isSpared(entry) && slices.ContainsFunc(places, fields.Has):
			entries[i].FieldsV1, changed = fields.Without(all).FieldsV1(), true
		}
	}
	if !changed {
		return nil
	}
	return entries
}

// setManagedFields writes nothing for nil.
func (o *Object) setManagedFields(ctx context.Context, entries []metav1.ManagedFieldsEntry) error {
	if entries == nil {
		return nil
	}
	return o.patch(ctx, fieldpath.With(nil, entries, "metadata", "managedFields"))
}

var errOthersFields = errors.New("fields that have left the document belong to other managers")

// prepareRemoval makes sure that the next apply removes all of o.Remove, and none of o.Leave.
func (o *Object) prepareRemoval(ctx context.Context) ([]api.Conflict, error) {
	renamed, err := o.renamedRemovals(ctx)
	if len(renamed.taken) > 0 && !o.Force {
		return renamed.taken, errOthersFields
	}
	if err == nil && len(renamed.places) > 0 {
		err = o.removeByPatch(ctx, renamed.live, fieldset.RemoveFrom(renamed.live, renamed.places))
	}
	if err != nil {
		return nil, err
	}
	emptied, err := o.findEmptied(ctx)
	if emptied != nil {
		err = o.removeByPatch(ctx, emptied.before, emptied.after)
	}
	if err == nil {
		err = o.setManagedFields(ctx, o.soleOwner(o.Remove, kinds.IsController))
	}
	if err == nil {
		err = o.setManagedFields(ctx, o.disowning(o.Leave))
	}
	return nil, err
}

// disowning returns managedFields in which we own none of the places, or nil if that is so already.
func (o Object) disowning(places []fieldset.Place) []metav1.ManagedFieldsEntry {
	if len(places) == 0 {
		return nil
	}
	entries := slices.Clone(o.Live.ManagedFields)
	for i, entry := range entries {
		if fields := fieldset.Of(entry); o.FateOf(entry) == plan.Merged && slices.ContainsFunc(places, fields.Has) {
			entries[i].FieldsV1 = fields.Without(fieldset.OfPlaces(places...)).FieldsV1()
			return entries
		}
	}
	return nil
}

// removeByPatch removes what no apply can. It then gives up the defaults that the server has filled in instead.
func (o *Object) removeByPatch(ctx context.Context, before, after map[string]any) error {
	if err := o.patch(ctx, kube.PatchBetween(before, after)); err != nil {
		return err
	}
	return o.handOverFields(ctx)
}

// Removable returns the places whose removal has an effect. A default, or a webhook's value, would just come back.
func (o Object) Removable(ctx context.Context, places []fieldset.Place) (plan.Removable, error) {
	live, err := o.Cluster.Get(ctx, o.Ref)
	if live == nil {
		return plan.Removable{}, err
	}
	after, err := o.Cluster.PredictUpdate(ctx, o.Ref, live, fieldset.RemoveFrom(live, places), o.Managers.Name)
	if err != nil && !api.IsRefusal(err) {
		return plan.Removable{}, err
	}
	isDefault := func(place fieldset.Place) bool { return keepsValue(place, live, after) }
	return plan.Removable{Places: slices.DeleteFunc(slices.Clone(places), isDefault), IsGuess: err != nil}, nil
}

func keepsValue(place fieldset.Place, before, after map[string]any) bool {
	was, _ := place.Find(before)
	is, _ := place.Find(after)
	return reflect.DeepEqual(was.Value, is.Value)
}

// An apply that removes the last field of a mapping, or the last entry of a list, leaves null in its place, even where
// the document has {} or []. A built-in kind takes that for empty. A custom one refuses it, or stores it.

// emptied is an object whose document has given up all that was in some mappings or lists.
type emptied struct {
	containers []fieldset.Place
	// before is the live object, and after is that with the containers emptied.
	before, after map[string]any
}

// findEmptied returns nil if the document empties nothing.
func (o Object) findEmptied(ctx context.Context) (*emptied, error) {
	leaving := slices.DeleteFunc(slices.Clone(o.Remove), func(place fieldset.Place) bool {
		parent, isDeclared := place.Parent().Find(o.Content)
		isEmptied := isDeclared && len(fieldpath.Map(parent.Value))+len(fieldpath.List(parent.Value)) == 0
		return !isEmptied || (place.Name() != "" && o.hasController(place)) // A controller's field stays.
	})
	if len(leaving) == 0 || kinds.BuiltIn(o.Ref.Group) {
		return nil, nil
	}
	live, err := o.Cluster.Get(ctx, o.Ref)
	if live == nil {
		return nil, err
	}
	e := &emptied{before: live, after: fieldset.RemoveFrom(live, leaving)}
	for _, place := range leaving {
		if container := place.Parent(); !container.In(e.after) {
			e.after = container.Copy(o.Content, e.after)
		}
		e.containers = append(e.containers, place.Parent())
	}
	return e, nil
}

func (o Object) hasController(place fieldset.Place) bool {
	return o.Live != nil && slices.ContainsFunc(o.Live.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		return kinds.IsController(entry) && fieldset.Of(entry).Has(place)
	})
}
