package patch

import (
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldset"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
)

// removals is the effect of remove_fields. Its paths are followed in the original object,
// so that they find the same after the apply as before it.
type removals struct {
	// places are the fields and list entries to take away.
	places []fieldset.Place
	// shortened are the atomic lists and mappings that lose a part, and so are written whole.
	shortened []fieldset.Place
	// content is the document with the shortened values added.
	content map[string]any
	// unmatched are the paths that lead to nothing.
	unmatched []fieldpath.Path
}

func (t Target) removals(o original) removals {
	if t.Document == nil {
		return removals{}
	}
	r := removals{content: kinds.AsPatched(t.Key().GroupKind(), t.Document.Content)}
	paths := t.Config.removals(t.Key())
	for _, path := range paths {
		if len(path.Find(o.object)) == 0 {
			r.unmatched = append(r.unmatched, path)
		}
	}
	var parts []fieldpath.Found
	for _, found := range fieldpath.FindAll(paths, o.object) { // a mapping comes before what is in it
		place := o.shape.Locate(o.object, found.Path)
		isCovered := slices.ContainsFunc(r.places, func(outer fieldset.Place) bool { return outer.Contains(place) })
		switch {
		case isCovered, place.In(r.content): // the document's own list replaces the whole of an atomic one
		case len(place) == len(found.Path):
			r.places = append(r.places, place)
		case slices.ContainsFunc(r.shortened, place.Equal):
			parts = append(parts, found)
		default:
			parts, r.shortened = append(parts, found), append(r.shortened, place)
		}
	}
	rest := o.object
	for _, part := range slices.Backward(parts) {
		rest = part.Path.Without(rest)
	}
	for _, place := range r.shortened {
		r.content = place.With(r.content, place.Value(rest))
	}
	return r
}

// Content returns what to apply to the live object, or nil if it has no document.
func (t Target) Content() map[string]any { return t.removals(t.view().original()).content }
