package ssa

import (
	"context"
	"errors"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldset"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan"
)

// A managedFields entry keeps the API version that it was written in, where the same values may have other names:
// a HorizontalPodAutoscaler's spec.metrics are a number and an annotation in autoscaling/v1. An apply puts back
// whatever it cannot tell to be unowned in each such version, so these fields have to be removed by a patch.

// renamedFields are fields to remove that have another name in the version of some managedFields entry.
type renamedFields struct {
	live   map[string]any
	places []fieldset.Place
	// taken is what other managers would lose with them, under those other names.
	taken []api.Conflict
}

func (o Object) isInOtherVersion(entry metav1.ManagedFieldsEntry) bool {
	return entry.APIVersion != o.Ref.GroupVersion().String()
}

func (o Object) renamedRemovals(ctx context.Context) (renamed renamedFields, err error) {
	if len(o.Remove) == 0 || o.Live == nil || !slices.ContainsFunc(o.Live.ManagedFields, o.isInOtherVersion) {
		return renamed, nil
	}
	renamed.live, err = o.Cluster.Get(ctx, o.Ref)
	if renamed.live == nil {
		return renamed, err
	}
	var candidates []fieldset.Place
	for _, entry := range o.Live.ManagedFields {
		found, err := o.renamedIn(ctx, entry, renamed.live)
		if err != nil {
			return renamed, err
		}
		for _, place := range found {
			if !slices.ContainsFunc(candidates, place.Equal) {
				candidates = append(candidates, place)
			}
		}
	}
	for _, place := range candidates {
		if err := o.addIfRemovable(ctx, &renamed, place); err != nil {
			return renamed, err
		}
	}
	return renamed, nil
}

// renamedIn returns the fields that may have to go, and that the version of an entry lacks.
func (o Object) renamedIn(
	ctx context.Context, entry metav1.ManagedFieldsEntry, live map[string]any,
) ([]fieldset.Place, error) {
	if !o.isInOtherVersion(entry) {
		return nil, nil
	}
	resource, err := o.Cluster.Resource(ctx, schema.FromAPIVersionAndKind(entry.APIVersion, o.Ref.Kind))
	if errors.Is(err, kube.ErrNotServed) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	there, err := o.Cluster.Get(ctx, resource.In(o.Ref.Namespace).Named(o.Ref.Name))
	if there == nil {
		return nil, err
	}
	places := slices.Clone(o.Remove)
	if o.FateOf(entry) == plan.Merged { // the document has changed its version, and o.Remove has the old names
		places = fieldset.OnlyIn(live, there)
	}
	return slices.DeleteFunc(places, func(place fieldset.Place) bool {
		isIgnored := slices.ContainsFunc(o.Ignored, place.IsWithin) || slices.ContainsFunc(o.Ignored, place.Holds)
		return !place.In(live) || place.In(there) || place.In(o.Content) || isIgnored
	}), nil
}

// addIfRemovable removes a field in a dry run. Whoever loses something by that owns the field, under whatever name.
func (o Object) addIfRemovable(ctx context.Context, renamed *renamedFields, place fieldset.Place) error {
	without := fieldset.RemoveFrom(renamed.live, []fieldset.Place{place})
	after, err := o.Cluster.PredictUpdate(ctx, o.Ref, renamed.live, without, o.Managers.Name)
	if api.IsRefusal(err) || (err == nil && keepsValue(place, renamed.live, after)) {
		return nil
	} else if err != nil {
		return err
	}
	var taken []api.Conflict
	wasDeclared, wasOursThere := slices.ContainsFunc(o.Remove, place.Equal), false
	for _, entry := range o.Live.ManagedFields {
		lost := lostBy(entry, fieldset.Entries(after))
		switch {
		case len(lost) == 0:
		case o.FateOf(entry) != plan.Stays:
			wasOursThere = true
		case kinds.IsController(entry), !wasDeclared: // The field is the other manager's, and stays.
			return nil
		case o.isInOtherVersion(entry):
			for _, field := range lost {
				name := field.String() + " in " + entry.APIVersion
				taken = append(taken, api.Conflict{Field: name, Manager: entry.Manager})
			}
		}
	}
	if wasDeclared || wasOursThere { // A field that nobody owns, as after a takeover, was never declared.
		renamed.places, renamed.taken = append(renamed.places, place), append(renamed.taken, taken...)
	}
	return nil
}

// lostBy returns what an entry owns, and no longer does among the later entries.
func lostBy(entry metav1.ManagedFieldsEntry, later []metav1.ManagedFieldsEntry) []fieldset.Place {
	still := fieldset.Of(slices.DeleteFunc(later, func(other metav1.ManagedFieldsEntry) bool {
		return other.Manager != entry.Manager || other.APIVersion != entry.APIVersion
	})...)
	return slices.DeleteFunc(fieldset.Of(entry).Leaves(nil), still.Has)
}

// inOneVersion returns the managedFields as if all had been written in the document's version. That is safe because
// only a CRD without a conversion webhook is api.FailsInOtherVersion, and its field names are the same in all versions.
func (o Object) inOneVersion() []metav1.ManagedFieldsEntry {
	entries := slices.Clone(o.Live.ManagedFields)
	for i := range entries {
		entries[i].APIVersion = o.Ref.GroupVersion().String()
	}
	return api.WithOwners(nil, entries)
}
