package fieldset

import (
	"maps"
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

// Lists returns the entries, in order, of each list in an object that the set shows to be merged by key or by value.
// A list comes before those that are inside it.
func (s Set) Lists(object map[string]any) [][]Place { return s.lists(nil, object) }

func (s Set) lists(at Place, value any) (lists [][]Place) {
	if s.Whole() {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(fieldpath.Map(value))) {
		lists = append(lists, s.Field(name).lists(at.field(name), fieldpath.Get(value, name))...)
	}
	entries, isKeyed := s.entries(at, fieldpath.List(value))
	if !isKeyed {
		return lists
	}
	lists = append(lists, entries)
	for i, entry := range entries {
		lists = append(lists, s.descend(entry[len(at)]).lists(entry, fieldpath.List(value)[i])...)
	}
	return lists
}

// entries returns the place of each element of the list here, if there are some and each has a key.
func (s Set) entries(at Place, list []any) (entries []Place, isKeyed bool) {
	for _, element := range list {
		key, hasKey := s.keyFor(element)
		if !hasKey {
			return nil, false
		}
		entries = append(entries, at.then(key.element))
	}
	return entries, len(entries) > 0
}

// FindAll is like Find, but returns every entry with the place's key. A list such as env may repeat one.
func (p Place) FindAll(object map[string]any) (all []fieldpath.Found) {
	first, exists := p.Find(object)
	if !exists {
		return nil
	}
	if !p.IsEntry() {
		return []fieldpath.Found{first}
	}
	list, _ := p.Parent().Find(object)
	for i, element := range fieldpath.List(list.Value) {
		if (Key{p[len(p)-1]}).PicksOnceDefaulted(element) {
			all = append(all, fieldpath.Found{Path: list.Path.Index(i), Value: element})
		}
	}
	return all
}

// Values returns the values of FindAll.
func (p Place) Values(object map[string]any) (values []any) {
	for _, found := range p.FindAll(object) {
		values = append(values, found.Value)
	}
	return values
}

// Position returns the index of the first list entry with the place's key, or -1.
func (p Place) Position(object map[string]any) int {
	if found, exists := p.Find(object); exists {
		return found.Path[len(found.Path)-1].Index
	}
	return -1
}

// WithEntries returns an object in which these are the list entries with the place's key. order has the entries of
// another version of the list. Each value goes before the nearest entry that follows it there, or else to the end.
func (p Place) WithEntries(object map[string]any, values []any, order []Place) map[string]any {
	order = slices.DeleteFunc(slices.Clone(order), func(entry Place) bool { return !entry.Parent().Equal(p.Parent()) })
	object = p.Without(object)
	at := 0
	for _, value := range values {
		for at < len(order) && !order[at].Equal(p) {
			at++
		}
		at++
		list := slices.Clone(fieldpath.List(p.Parent().Value(object)))
		position, isFollowed := firstPresent(order, at, object)
		if !isFollowed {
			position = len(list)
		}
		object = p.Parent().With(object, slices.Insert(list, position, value))
	}
	return object
}

// firstPresent returns the index in an object's list of the first entry of order[from:] that it has.
func firstPresent(order []Place, from int, object map[string]any) (position int, isFound bool) {
	for i := from; i < len(order); i++ {
		repeat := 0
		for _, earlier := range order[:i] {
			if earlier.Equal(order[i]) {
				repeat++
			}
		}
		if all := order[i].FindAll(object); repeat < len(all) {
			path := all[repeat].Path
			return path[len(path)-1].Index, true
		}
	}
	return 0, false
}
