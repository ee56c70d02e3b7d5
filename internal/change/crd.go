package change

import (
	"cmp"
	"reflect"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldset"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/openapi"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/state/inventory"
)

// WrittenCRDs returns the changes that send a CRD's document.
func (s Set) WrittenCRDs() []Change {
	return Where(s.Declared, func(c Change) bool {
		return c.Kind() == kinds.CRD && c.Action.Applies() && !c.Live.Terminating()
	})
}

// Around returns a set of one CRD and what bears on it, to be refined by itself:
// the bundle's objects of it, what may mutate those, and what leaves the bundle.
func (s Set) Around(crd Change) Set {
	around := s.Only(crd)
	around.Removed = s.Removed
	for _, c := range s.Declared {
		if c.DefinedBy == crd.Desired || kinds.MutationRules[c.Kind()] != nil {
			around.Declared = append(around.Declared, c)
		}
	}
	return around
}

// MayChangeSchema is false if it is known, without a request, that writing an existing CRD leaves its schemas alone.
func (p Policy) MayChangeSchema(crd Change) bool {
	entry := crd.entry()
	previous := p.Previous[entry.Key]
	wasApplied := previous != nil && crd.Ownership == Owned && !entry.Pending && !entry.Imported
	isUntouched := entry.Drift != inventory.Changed &&
		entry.Stamp == inventory.Stamp(crd.Live.Meta, p.Prior.Config.FieldManager)
	if !wasApplied || !isUntouched || !reflect.DeepEqual(previous.Ignored, crd.Desired.Ignored) {
		return true
	}
	before, after := previous.Content, crd.Desired.Content
	return !reflect.DeepEqual(before["spec"], after["spec"]) && !openapi.Define(before).Equal(openapi.Define(after))
}

// crdSettings are the fields besides spec.versions that decide what a CRD keeps.
var crdSettings = [][]string{{"spec", "conversion", "strategy"}, {"spec", "preserveUnknownFields"}}

// CRDAfter returns a CRD as the server would store it, as far as its schemas go.
// predicted is the answer to its dry run, or nil for a user who may not make one.
func (p Policy) CRDAfter(crd Change, live, predicted map[string]any) map[string]any {
	sent := crd.Desired.View.Spare(crd.Desired.Content, live, p.Config.FieldManager)
	after := predicted
	if after == nil {
		after = live
		if versions := fieldpath.Get(sent, "spec", "versions"); versions != nil { // an atomic list
			after = fieldpath.With(live, versions, "spec", "versions")
		}
	}
	// A dry run shows a setting unchanged where the apply must first take it, or its neighbours, from another manager.
	previous := cmp.Or(p.Previous[crd.entry().Key], &input.Object{})
	ours, _ := fieldset.Split(live, p.Config.FieldManager)
	for _, names := range crdSettings {
		owned := ours
		for _, name := range names {
			owned = owned.Field(name)
		}
		wasOurs := !owned.Empty() || fieldpath.Get(crd.Desired.Enforced(previous.Content), names...) != nil
		if value := fieldpath.Get(sent, names...); value != nil || wasOurs {
			after = fieldpath.With(after, value, names...)
		}
	}
	return after
}
