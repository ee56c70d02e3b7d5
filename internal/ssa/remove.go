package ssa

import (
	"context"
	"errors"
	"reflect"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/fieldset"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/kube"
)

// An apply removes a field only if its manager is the field's one owner. Becoming that changes no value,
// and the apply that follows removes the field in the same write as all else, so no Pod runs half of an update.

var errOthersFields = errors.New("fields that have left the document belong to other managers")

// ownership is an object's managedFields on their way to being rewritten.
type ownership struct {
	entries []metav1.ManagedFieldsEntry
	changed bool
	// taken is what others lose in API versions other than the document's.
	taken []kube.Conflict
}

func (w *ownership) set(i int, fields fieldset.Set) {
	w.entries[i].FieldsV1, w.changed = fields.FieldsV1(), true
}

// soleOwner returns the managedFields with the places owned by us alone, or also by the managers that are spared.
func (o Object) soleOwner(places []fieldset.Place, isSpared func(metav1.ManagedFieldsEntry) bool) ownership {
	w, all := ownership{entries: slices.Clone(o.Live.ManagedFields)}, fieldset.OfPlaces(places...)
	for i, entry := range w.entries {
		fields, isOurs := fieldset.Of(entry), o.successionOf(entry) == merged
		lacks := func(place fieldset.Place) bool { return !fields.Has(place) }
		switch {
		case isOurs && slices.ContainsFunc(places, lacks):
			w.set(i, fields.Union(all))
		case !isOurs && !isSpared(entry) && slices.ContainsFunc(places, fields.Has):
			w.set(i, fields.Without(all))
		}
	}
	return w
}

func (o Object) rewriteOwnership(ctx context.Context, w ownership) (*kube.Meta, error) {
	if !w.changed {
		return o.Live, nil
	}
	return o.patch(ctx, fieldpath.With(nil, w.entries, "metadata", "managedFields"))
}

// ownershipForRemoval returns the managedFields under which an apply removes o.Remove.
func (o Object) ownershipForRemoval(ctx context.Context) (ownership, error) {
	if len(o.Remove) == 0 || o.Live == nil {
		return ownership{}, nil
	}
	w := o.soleOwner(o.Remove, kinds.IsController)
	for i, entry := range w.entries {
		if entry.APIVersion == o.Ref.GroupVersion().String() || kinds.IsController(entry) {
			continue
		}
		if err := o.acrossVersions(ctx, &w, i); err != nil {
			return w, err
		}
	}
	return w, nil
}

// acrossVersions sees to an entry that was written in another API version, where the same values may have other
// names: a HorizontalPodAutoscaler's spec.metrics are a number and an annotation in autoscaling/v1. The server
// keeps whatever anyone owns in any version, and only the object as it reads in both tells what corresponds.
func (o Object) acrossVersions(ctx context.Context, w *ownership, i int) error {
	entry := w.entries[i]
	version := schema.FromAPIVersionAndKind(entry.APIVersion, o.Ref.Kind)
	resource, err := o.Cluster.Resource(ctx, version)
	if errors.Is(err, kube.ErrNotServed) {
		return nil
	} else if err != nil {
		return err
	}
	here, hereErr := o.Cluster.Get(ctx, o.Ref)
	there, thereErr := o.Cluster.Get(ctx, resource.In(o.Ref.Namespace).Named(o.Ref.Name))
	if here == nil || there == nil {
		return errors.Join(hereErr, thereErr)
	}
	here, there = status.Without(here), status.Without(there)

	fields := fieldset.Of(entry)
	hasOtherNameThere := func(place fieldset.Place) bool { return place.In(here) && !place.In(there) }
	if o.successionOf(entry) == merged { // the document has changed its version, and so must what we own
		w.entries[i].APIVersion = o.Ref.GroupVersion().String()
		w.set(i, fields.Union(fieldset.OfPlaces(fieldset.OnlyIn(here, there)...)))
	} else if slices.ContainsFunc(o.Remove, hasOtherNameThere) {
		for _, place := range fieldset.OnlyIn(there, here) {
			if fields.Has(place) {
				fields = fields.Without(fieldset.OfPlaces(place))
				w.set(i, fields)
				w.taken = append(w.taken, kube.Conflict{
					Field: place.String() + " in " + entry.APIVersion, Manager: entry.Manager,
				})
			}
		}
	}
	return nil
}

var status = fieldpath.MustParse("status")

// dryRunRemoval corrects the verdict on an apply, which was tried while the fields to remove still had other owners.
func (o Object) dryRunRemoval(ctx context.Context, content map[string]any, verdict error) error {
	if apierrors.IsInvalid(verdict) && len(kube.ImmutableFields(verdict)) == 0 {
		return o.couldCreate(ctx) // one of those fields may be all that was wrong
	} else if verdict != nil {
		return verdict
	}
	live, err := o.Cluster.Get(ctx, o.Ref)
	if live == nil {
		return err
	}
	predicted, err := o.Cluster.Predict(ctx, o.Ref, content, o.Managers.Name)
	if err == nil {
		_, err = o.Cluster.PredictUpdate(ctx, o.Ref, live, fieldset.RemoveFrom(predicted, o.Remove), o.Managers.Name)
	}
	return err
}

// Removable returns the places that would be gone, or have another value, after their removal. The others
// hold a default, or what a webhook puts there. With a refusal, it returns the places that the live object has.
func (o Object) Removable(ctx context.Context, places []fieldset.Place) (_ []fieldset.Place, refused bool, _ error) {
	live, err := o.Cluster.Get(ctx, o.Ref)
	if live == nil {
		return nil, false, err
	}
	after, err := o.Cluster.PredictUpdate(ctx, o.Ref, live, fieldset.RemoveFrom(live, places), o.Managers.Name)
	if err != nil && !kube.IsRefusal(err) {
		return nil, false, err
	}
	return slices.DeleteFunc(slices.Clone(places), func(place fieldset.Place) bool {
		was, _ := place.Find(live)
		is, _ := place.Find(after)
		return reflect.DeepEqual(was.Value, is.Value)
	}), err != nil, nil
}
