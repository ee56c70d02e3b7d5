package plan

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldset"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/marks"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/state/inventory"
)

// A manual change is a field that the document lacks, and that only people's tools own. A refresh
// records those in the inventory, and so an apply reverts none that its plan did not name.

// isByHand reports whether a managedFields entry is what a person has written.
func isByHand(run *Run, entry metav1.ManagedFieldsEntry) bool {
	// Whoever restores an object from a dump owns all of it, with what controllers had written.
	isRestore := entry.Operation == metav1.ManagedFieldsOperationUpdate && marks.OwnedBy(entry)
	isPersons := kinds.IsPeoplesTool(entry.Manager) && !isOurManager(run, entry)
	return isPersons && entry.Subresource != "status" && !isRestore
}

// splitByHand returns the entries that people have written, and what everybody else owns.
func splitByHand(run *Run, o Object) (byHand []metav1.ManagedFieldsEntry, others fieldset.Set) {
	isPersons := func(entry metav1.ManagedFieldsEntry) bool { return isByHand(run, entry) }
	if !slices.ContainsFunc(o.Live.Meta.ManagedFields, isPersons) {
		return nil, others
	}
	for _, entry := range o.Live.Meta.ManagedFields {
		if isByHand(run, entry) {
			byHand = append(byHand, entry)
		} else {
			others = others.Union(fieldset.Of(entry))
		}
	}
	return byHand, others
}

// neverManual reports whether a field is left alone whoever wrote it.
func neverManual(place fieldset.Place) bool {
	isLifecycle := place.IsWithin(finalizers) || place.IsWithin(ownerReferences)
	isEmptyMapping := place.Name() == "metadata" || place.Parent().Name() == "metadata"
	return isLifecycle || isEmptyMapping || isBookkeeping(place) || kinds.IsToolsNote(place.Name())
}

// manualStampOf condenses all that an object's manual changes depend on. It is "" if its metadata shows there are none.
func manualStampOf(run *Run, o Object) string {
	if ownershipOf(run, o) != Owned || o.entry().WriteOnly || o.entry().Skipped || o.Live.Terminating() {
		return ""
	}
	byHand, others := splitByHand(run, o)
	suspects := slices.DeleteFunc(fieldset.Of(byHand...).Leaves(nil), func(leaf fieldset.Place) bool {
		return others.Has(leaf) || neverManual(leaf)
	})
	if len(suspects) == 0 {
		return ""
	}
	for i, suspect := range suspects {
		suspects[i] = concealedPlace(run, o, suspect)
	}
	return inventory.Digest(map[string]string{
		"suspects": fmt.Sprint(suspects),
		"object":   inventory.Stamp(o.Live.Meta, run.Config.FieldManager),
		"ignored":  fmt.Sprint(run.Config.Ignored.Of(o.PatternKey)),
	})
}

// ManualCandidates returns an object's manual changes, and among them any defaults that a person's tool owns.
func ManualCandidates(run *Run, o Object) []inventory.ManualField {
	var fields []inventory.ManualField
	byHand, others := splitByHand(run, o)
	for _, entry := range byHand {
		owned := fieldset.Of(entry)
		splits := func(mapping fieldset.Place) bool {
			isWhollyTheirs := owned.HasItself(mapping) && !others.Has(mapping) && !holdsIgnored(o.Desired, mapping)
			return isShared(mapping) || !isWhollyTheirs
		}
		for _, place := range owned.Undeclared(o.Desired.Content, splits) {
			// Such as a container that a webhook has injected, or that a takeover has left.
			isOthersEntry := place.Name() == "" && !owned.HasItself(place)
			if !isOthersEntry && !others.Has(place) && !neverManual(place) && countsAsManual(o.Desired, place) {
				fields = append(fields, inventory.ManualField{Place: place, Manager: entry.Manager})
			}
		}
	}
	return fields
}

func countsAsManual(desired *input.Object, place fieldset.Place) bool {
	isPartlyIgnored := place.Name() != "" && holdsIgnored(desired, place)
	return !isDeclared(desired, place) && !isIgnored(desired, place) && !isPartlyIgnored
}

// isCertainlyManual reports whether a candidate counts even if the server cannot be asked which are defaults.
// Whoever applies an exported object owns all its defaults, and those are never labels or annotations.
func isCertainlyManual(o Object, field inventory.ManualField) bool {
	appliedAnExport := slices.ContainsFunc(o.Live.Meta.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == field.Manager && marks.OwnedBy(entry)
	})
	return !appliedAnExport || field.Place.IsWithin(metadata)
}

// ManualChanges returns what the last refresh found, less what the configuration has declared or ignored since.
func ManualChanges(o Object) []inventory.ManualField {
	if o.Desired == nil || o.Desired.WriteOnly {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(o.entry().Manual), func(field inventory.ManualField) bool {
		return !countsAsManual(o.Desired, field.Place)
	})
}

// revertedFields returns the manual changes that an apply removes: those that are still as the refresh found them.
func revertedFields(run *Run, o Object) []inventory.ManualField {
	if run.Config.ManualChanges != input.RevertManualChanges || len(o.entry().Manual) == 0 {
		return nil
	}
	found := ManualChanges(o)
	if len(found) == 0 || !o.Live.Exists() {
		return found
	}
	return slices.DeleteFunc(ManualCandidates(run, o), func(field inventory.ManualField) bool {
		recorded := concealedPlace(&Run{Config: run.Prior.Config}, o, field.Place)
		return !slices.ContainsFunc(found, func(f inventory.ManualField) bool { return f.Place.Equal(recorded) })
	})
}

var (
	metadata        = fieldpath.MustParse("metadata")
	finalizers      = metadata.Field("finalizers")
	ownerReferences = metadata.Field("ownerReferences")
)
