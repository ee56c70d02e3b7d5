package review

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
)

// difference is a value that comes, goes or changes. nil stands for absent.
type difference struct {
	path          fieldpath.Path
	before, after any
	// misleads is true within a list in which pairing by position would pair entries of different names.
	misleads bool
	// isOrder is true if before and after are the names of the entries that stay in a list.
	isOrder bool
}

// differences compares two values, and pairs the entries of lists by name where they have one.
func differences(before, after any) []difference {
	return difference{before: before, after: after}.split()
}

// split returns the smallest differences that d is made of.
func (d difference) split() []difference {
	oldFields, newFields := fieldpath.Map(d.before), fieldpath.Map(d.after)
	oldList, newList := fieldpath.List(d.before), fieldpath.List(d.after)
	var found []difference
	switch key := entryName(oldList, newList); {
	case reflect.DeepEqual(d.before, d.after):
	case oldFields != nil && newFields != nil:
		for _, name := range keysOfBoth(oldFields, newFields) {
			found = append(found, d.at(d.path.Field(name), oldFields[name], newFields[name])...)
		}
	case key != "":
		found = d.splitByName(key, oldList, newList)
	case len(oldList) > 0 && len(oldList) == len(newList) && fieldpath.Map(oldList[0]) != nil:
		for i := range oldList {
			found = append(found, d.at(d.path.Index(i), oldList[i], newList[i])...)
		}
	default:
		found = []difference{d}
	}
	return found
}

func (d difference) at(path fieldpath.Path, before, after any) []difference {
	return difference{path: path, before: before, after: after, misleads: d.misleads}.split()
}

func (d difference) splitByName(key string, before, after []any) []difference {
	oldNames, oldEntries := byName(key, before)
	newNames, newEntries := byName(key, after)
	paired := min(len(before), len(after))
	d.misleads = d.misleads || !slices.Equal(oldNames[:paired], newNames[:paired])

	var found []difference
	gone, come := without(oldNames, newNames), without(newNames, oldNames)
	oldOrder, newOrder := without(oldNames, gone), without(newNames, come)
	for _, name := range slices.Concat(gone, come, newOrder) {
		path := d.path.Then(fieldpath.Step{Kind: fieldpath.Match, Name: key, Value: fmt.Sprint(name)})
		found = append(found, d.at(path, oldEntries[name], newEntries[name])...)
	}
	if !slices.Equal(oldOrder, newOrder) {
		found = append(found, difference{
			path: d.path, before: oldOrder, after: newOrder, misleads: true, isOrder: true,
		})
	}
	return found
}

// entryName returns the field that names each entry of both lists, or "".
func entryName(before, after []any) string {
	if len(before)+len(after) == 0 {
		return ""
	}
	for _, key := range kinds.EntryNames {
		_, oldEntries := byName(key, before)
		_, newEntries := byName(key, after)
		if len(oldEntries) == len(before) && len(newEntries) == len(after) {
			return key
		}
	}
	return ""
}

// byName indexes the entries that have a name which can be shown.
func byName(key string, list []any) (names []any, entries map[any]any) {
	entries = map[any]any{}
	for _, entry := range list {
		switch name := fieldpath.Get(entry, key); name.(type) {
		case string, int64:
			if !isLong(name) {
				names, entries[name] = append(names, name), entry
			}
		}
	}
	return names, entries
}

// without returns the values of a list that another lacks. Each of the other's values cancels one.
func without(list, other []any) []any {
	rest := slices.Clone(list)
	for _, value := range other {
		if i := slices.IndexFunc(rest, func(v any) bool { return reflect.DeepEqual(v, value) }); i >= 0 {
			rest = slices.Delete(rest, i, i+1)
		}
	}
	return rest
}
