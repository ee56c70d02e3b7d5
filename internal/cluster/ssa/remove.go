package ssa

import (
	"context"
	"errors"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldset"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan"
)

// An apply removes a field only if its manager is the field's one owner. Becoming that changes no value,
// and the apply that follows removes the field in the same write as all else, so no Pod runs half of an update.

// soleOwner returns managedFields in which we alone own the places, or we and the managers that are spared.
// It returns nil if that is so already.
func (o Object) soleOwner(
	places []fieldset.Place, isSpared func(metav1.ManagedFieldsEntry) bool,
) []metav1.ManagedFieldsEntry {
	if len(places) == 0 || o.Live == nil {
		return nil
	}
	entries, all, changed := slices.Clone(o.Live.ManagedFields), fieldset.OfPlaces(places...), false
	isOurs := func(entry metav1.ManagedFieldsEntry) bool { return o.FateOf(entry) == plan.Merged }
	if !slices.ContainsFunc(entries, isOurs) { // as after a restore from a dump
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
func (o Object) setManagedFields(ctx context.Context, entries []metav1.ManagedFieldsEntry) (*api.Meta, error) {
	if entries == nil {
		return o.Live, nil
	}
	return o.patch(ctx, fieldpath.With(nil, entries, "metadata", "managedFields"))
}

var errOthersFields = errors.New("fields that have left the document belong to other managers")

// prepareRemoval sees to it that the next apply leaves none of o.Remove, and all of o.Leave.
func (o Object) prepareRemoval(ctx context.Context) plan.WriteResult {
	renamed, err := o.renamedRemovals(ctx)
	if len(renamed.taken) > 0 && !o.Force {
		return plan.WriteResult{Live: o.Live, Err: errOthersFields, Conflicts: renamed.taken}
	}
	if err == nil && len(renamed.places) > 0 {
		o.Live, err = o.removeByPatch(ctx, renamed.live, fieldset.RemoveFrom(renamed.live, renamed.places))
	}
	if err == nil {
		o.Live, err = o.removeFromEmptied(ctx)
	}
	if err == nil {
		o.Live, err = o.setManagedFields(ctx, o.soleOwner(o.Remove, kinds.IsController))
	}
	if err == nil {
		o.Live, err = o.setManagedFields(ctx, o.disowning(o.Leave))
	}
	return plan.WriteResult{Live: o.Live, Err: err}
}

func (o Object) removeFromEmptied(ctx context.Context) (*api.Meta, error) {
	emptied, err := o.findEmptied(ctx)
	if emptied == nil {
		return o.Live, err
	}
	return o.removeByPatch(ctx, emptied.before, emptied.after)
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

// removeByPatch is for what no apply can remove. The defaults that come in its place must not stay ours.
func (o Object) removeByPatch(ctx context.Context, before, after map[string]any) (_ *api.Meta, err error) {
	if o.Live, err = o.patch(ctx, kube.PatchBetween(before, after)); err != nil {
		return o.Live, err
	}
	return o.handOverFields(ctx)
}

// Removable tells the places that hold something from those that hold a default, or what a webhook puts there.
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
