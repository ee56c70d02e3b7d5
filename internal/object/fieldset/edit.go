package fieldset

import (
	"slices"

	smd "sigs.k8s.io/structured-merge-diff/v4/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v4/value"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

// IsEntry reports whether the place is an entry of a list.
func (p Place) IsEntry() bool { return len(p) > 0 && p[len(p)-1].FieldName == nil }

// isKey reports whether the place is a field by which its list entry is known, such as a container's name.
func (p Place) isKey() bool {
	if !p.Parent().IsEntry() || p[len(p)-2].Key == nil {
		return false
	}
	return slices.ContainsFunc(*p[len(p)-2].Key, func(part value.Field) bool { return part.Name == p.Name() })
}

// Overlaps reports whether either place contains the other.
func (p Place) Overlaps(other Place) bool { return p.Contains(other) || other.Contains(p) }

// Value returns the place's value in an object, or nil.
func (p Place) Value(object map[string]any) any {
	found, _ := p.Find(object)
	return found.Value
}

// Missing returns the outermost place on the way here that an object lacks, or nil if it has this one.
func (p Place) Missing(object map[string]any) Place {
	for i := range p {
		if !p[:i+1].In(object) {
			return p[:i+1]
		}
	}
	return nil
}

// Without returns an object without the place. Unlike RemoveFrom, it leaves a mapping that is then empty.
func (p Place) Without(object map[string]any) map[string]any {
	for _, found := range slices.Backward(p.FindAll(object)) {
		object = found.Path.Without(object)
	}
	return object
}

// With returns an object with a value at the place, and with the mappings and list entries that lead there.
func (p Place) With(object map[string]any, content any) map[string]any {
	return fieldpath.Map(p.with(object, content))
}

func (p Place) with(at, content any) any {
	if len(p) == 0 {
		return content
	}
	next := child(fieldpath.Found{Value: at}, p[0])
	switch list := slices.Clone(fieldpath.List(at)); {
	case p[0].FieldName != nil:
		return fieldpath.With(fieldpath.Map(at), p[1:].with(next.Value, content), *p[0].FieldName)
	case next.Value == nil:
		return append(list, p[1:].with(keyFields(p[0]), content))
	default:
		list[next.Path[0].Index] = p[1:].with(next.Value, content)
		return list
	}
}

func keyFields(entry smd.PathElement) map[string]any {
	fields := map[string]any{}
	if entry.Key != nil {
		for _, part := range *entry.Key {
			fields[part.Name] = part.Value.Unstructured()
		}
	}
	return fields
}

// Copy returns the target with the source's value at the place, if the source has one.
// A list entry on the way that the target lacks is copied whole.
func (p Place) Copy(source, target map[string]any) map[string]any {
	if !p.In(source) {
		return target
	}
	for i := range p {
		if entry := p[:i+1]; entry.IsEntry() && !entry.In(target) {
			return entry.With(target, entry.Value(source))
		}
	}
	return p.With(target, p.Value(source))
}

// MovedBefore returns an object in which this list entry comes just before another one, if it has both.
func (p Place) MovedBefore(object map[string]any, other Place) map[string]any {
	if len(other) == 0 || !p.In(object) || !other.In(object) {
		return object
	}
	entry, rest := p.Value(object), p.Without(object)
	found, _ := other.Find(rest)
	list := slices.Clone(fieldpath.List(p.Parent().Value(rest)))
	return p.Parent().With(rest, slices.Insert(list, found.Path[len(found.Path)-1].Index, entry))
}

// Covers is like Has, and is also true of a part of a value that the set owns in one piece.
func (s Set) Covers(place Place) bool {
	for _, step := range place {
		s = s.descend(step)
	}
	return !s.Empty()
}

// Members returns every place that the set owns, be it a value, a mapping or a list entry.
func (s Set) Members() []Place {
	var places []Place
	if s.below != nil {
		s.below.Iterate(func(path smd.Path) { places = append(places, Place(path.Copy())) })
	}
	return places
}

// Select returns the members that are wanted.
func (s Set) Select(isWanted func(Place) bool) Set {
	places := slices.DeleteFunc(s.Members(), func(place Place) bool { return !isWanted(place) })
	if len(places) == 0 {
		return Set{}
	}
	return OfPlaces(places...)
}

// Values returns the innermost places of the set, without the keys that only name a list entry.
// An entry of which the set has nothing but its key is one value.
func (s Set) Values() []Place {
	var places []Place
	for _, leaf := range s.Leaves(nil) {
		if leaf.isKey() {
			leaf = leaf.Parent()
			hasValues := slices.ContainsFunc(s.Leaves(leaf), func(other Place) bool {
				return !other.isKey() || !other.Parent().Equal(leaf)
			})
			if hasValues || slices.ContainsFunc(places, leaf.Equal) {
				continue
			}
		}
		places = append(places, leaf)
	}
	return places
}

// Locate returns the place of what fieldpath has found in an object, given all that the object's managers own.
// If that lies inside an atomic list or mapping, the place is of that whole value, and is shorter than the path.
func (s Set) Locate(object map[string]any, path fieldpath.Path) Place {
	var place Place
	var at any = object
	for _, step := range path {
		if s.Whole() {
			return place
		}
		at = step.Children(fieldpath.Found{Value: at})[0].Value
		if step.Kind == fieldpath.Field {
			place, s = place.field(step.Name), s.Field(step.Name)
			continue
		}
		key, isKeyed := s.keyFor(at)
		if !isKeyed {
			return place
		}
		place, s = place.then(key.element), s.At(key)
	}
	return place
}
