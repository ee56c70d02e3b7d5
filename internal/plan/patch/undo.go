package patch

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldset"
)

// view is a live object, together with what the patch has done to it. Only managedFields, and never the value,
// say whether a field is still the patch's, because whoever changes a field takes it from its owner.
type view struct {
	Target
	ours   fieldset.Set
	others []entry
	// claimed is what other managers own, apart from firstApplyManager.
	claimed fieldset.Set
	// known are the recorded fields that apply to this object, and the patch's own that the record lacks.
	known []Field
	// effects are the recorded side effects, if they apply to this object.
	effects []SideEffect
}

func (t Target) uid() types.UID { return types.UID(fieldpath.Text(t.Live, "metadata", "uid")) }

func (t Target) view() view {
	v := view{Target: t}
	v.ours, v.others = t.split(fieldset.Entries(t.Live))
	isMadeUp := func(e entry) bool { return e.Manager == firstApplyManager }
	v.claimed = fieldset.Of(slices.DeleteFunc(slices.Clone(v.others), isMadeUp)...)
	for _, f := range t.Recorded.Fields {
		// An object that was restored from a backup has another UID, and the same managedFields.
		if t.Recorded.UID == t.uid() || v.ours.Has(f.Place) {
			v.known = append(v.known, f)
		}
	}
	if t.Recorded.UID == t.uid() || len(v.known) > 0 {
		v.effects = t.Recorded.SideEffects
	}
	v.known = append(v.known, v.unrecorded()...)
	return v
}

// unrecorded returns the fields that a killed apply has written.
func (v view) unrecorded() []Field {
	var lost []Field
	applied, _ := fieldset.Split(v.Live, v.Config.Manager())
	for _, place := range v.ours.Values() {
		isRecorded := slices.ContainsFunc(v.known, func(f Field) bool {
			isDefaultInOurs := f.root().Contains(place) && !applied.Has(place) // a merge patch owns the defaults
			return f.Place.Overlaps(place) || isDefaultInOurs
		})
		isRecorded = isRecorded || (isWithin(fieldsOf(v.effects))(place) && !applied.Has(place))
		isRecorded = isRecorded || place.Contains(v.Recorded.sealedAt())
		if !isRecorded && !v.claimed.Has(place) { // A shared value is the other manager's too, and so is not lost.
			lost = append(lost, Field{Place: place, Lost: true})
		}
	}
	return lost
}

// isIntact reports whether a field is as the patch left it, and nobody else has a say in it.
func (v view) isIntact(f Field) bool {
	switch {
	case v.claimed.Has(f.Place):
		return false
	case !f.Removed: // without a dry run, a part of an atomic value may have been recorded as a field
		return v.ours.Covers(f.Place)
	default: // A value that nobody owns is only a default.
		return !v.hasLostEntryOf(f.Place)
	}
}

// hasLostEntryOf reports whether a list entry that held the place has gone, so that no value can return there.
func (v view) hasLostEntryOf(place fieldset.Place) bool {
	missing := place.Missing(v.Live)
	for at := place.Parent(); missing != nil && missing.Contains(at); at = at.Parent() {
		if at.IsEntry() {
			return true
		}
	}
	return false
}

func (v view) canRestore(f Field) bool { return !f.Lost && v.isIntact(f) }

// undo returns the live object with the earlier values of some fields. It keeps the parents of the staying places.
func (v view) undo(fields []Field, staying, order []fieldset.Place) map[string]any {
	object := v.Live
	for _, f := range slices.Backward(fields) { // so that a list entry returns after its Next, and a side effect last
		if f.Earlier != nil {
			object = f.putBack(object, order)
			continue
		}
		for depth := len(f.root()); depth <= len(f.Place); depth++ {
			if added := f.Place[:depth]; !v.claimed.Has(added) && !slices.ContainsFunc(staying, added.Contains) {
				object = added.Without(object)
				break
			}
		}
	}
	return object
}

// original is an object as it would be without the patch, as far as that is known.
type original struct {
	object map[string]any
	owners []entry
	// shape tells which values are atomic, and how lists are merged.
	shape fieldset.Set
}

func (v view) original() original {
	var restorable []Field
	var lost []fieldset.Place
	owners := v.others
	for _, e := range v.effects {
		if v.isAsLeft(e) {
			restorable, owners = append(restorable, e.Field), api.WithOwners(owners, e.Owners)
		}
	}
	for _, f := range v.known {
		if v.canRestore(f) {
			restorable, owners = append(restorable, f), api.WithOwners(owners, f.Owners)
		} else if f.Lost {
			lost = append(lost, f.Place)
		}
	}
	return original{v.undo(restorable, lost, v.Recorded.Order), owners, fieldset.Of(owners...).Union(v.ours)}
}
