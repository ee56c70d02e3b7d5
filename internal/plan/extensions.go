package plan

import (
	"slices"

	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldset"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/marks"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/state/inventory"
)

// The server gives an atomic mapping or list, such as a Service's selector, to whoever wrote any of it last, and an
// apply replaces all of it. So where a controller has added to one, the bundle applies the addition with its own part.

// Extension is a declared atomic value that a controller may have added to.
type Extension struct {
	Place fieldset.Place
	// Applied is the value as the bundle last declared it. What the live one has beyond that is the controller's.
	Applied any
	// Attempted is the value in a later update that failed, or nil. Its write may have arrived without an answer.
	Attempted any
}

// extensionsOf leaves out the values whose earlier declaration is not known, as in a write-only object. What
// has left the document would pass for an addition and stay for ever, while a controller writes its own again.
func extensionsOf(run *Run, c Change) []Extension {
	var extensions []Extension
	for _, place := range extendedPlaces(c) {
		extension := Extension{Place: place, Applied: lastApplied(run, c, place)}
		if previous := run.Previous[c.entry().Key]; previous != nil && c.entry().Pending {
			extension.Attempted = place.Value(previous.Content)
		}
		if extension.Applied != nil {
			extensions = append(extensions, extension)
		}
	}
	return extensions
}

// extendedPlaces returns the declared mappings and lists that a controller owns in one piece,
// and those that the bundle has applied with an addition and still owns.
func extendedPlaces(c Change) []fieldset.Place {
	if !c.Live.Exists() || c.Desired.Withheld() {
		return nil
	}
	var candidates []fieldset.Place
	marked := marks.Extended(c.Live.Meta)
	for _, entry := range c.Live.Meta.ManagedFields {
		switch {
		case kinds.MayExtend(entry):
			candidates = append(candidates, fieldset.Of(entry).Leaves(nil)...)
		case len(marked) > 0 && marks.OwnedBy(entry):
			isUnmarked := func(place fieldset.Place) bool { return !slices.Contains(marked, place.String()) }
			candidates = append(candidates, slices.DeleteFunc(fieldset.Of(entry).Leaves(nil), isUnmarked)...)
		}
	}
	var places []fieldset.Place
	for _, place := range candidates {
		value := place.Value(c.Desired.Content)
		isCollection := fieldpath.Map(value) != nil || fieldpath.List(value) != nil
		if !isCollection || place.IsEntry() || slices.ContainsFunc(places, place.Equal) {
			continue
		}
		if isLeaf(fieldset.Of(c.Live.Meta.ManagedFields...), place) {
			places = append(places, place)
		}
	}
	return places
}

// lastApplied returns what the bundle declared at a place when it last wrote the object, or nil if that is not known.
func lastApplied(run *Run, c Change, place fieldset.Place) (value any) {
	entry := c.entry()
	switch previous := run.Previous[entry.Key]; {
	case c.Recorded == nil, entry.Imported, c.wasWritten():
		return place.Value(c.Desired.Content)
	case entry.Pending: // the state has the document of an update that never wrote the object
		for _, remembered := range entry.Extended {
			if remembered.Place.Equal(place) {
				_ = kjson.Unmarshal(remembered.Value, &value) // what cannot be read is not known
			}
		}
		return value
	case !c.ContentChanged:
		return place.Value(c.Desired.Content)
	case previous != nil && !entry.WriteOnly:
		return place.Value(previous.Content)
	default:
		return nil
	}
}

// extensionsToRemember returns what the retry of an update needs to find the additions. Private state holds no secret.
func extensionsToRemember(run *Run, c Change) []inventory.AppliedValue {
	hasSecrets := func(document *input.Object) bool { return document != nil && document.HasSecrets }
	if hasSecrets(c.Desired) || hasSecrets(run.Previous[c.entry().Key]) {
		return nil
	}
	var values []inventory.AppliedValue
	for _, extension := range extensionsOf(run, c) {
		text, _ := kjson.Marshal(extension.Applied) // it is JSON data
		values = append(values, inventory.AppliedValue{Place: extension.Place, Value: text})
	}
	return values
}
