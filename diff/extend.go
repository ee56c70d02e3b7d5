package diff

import (
	"maps"
	"reflect"
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

// KeepAdditions is for a mapping or a list that the server replaces whole. It returns declared with the keys and
// elements that live has beyond before, which is the value as it was last applied. If live is anything but that value
// with additions, it has drifted, and the result is declared.
func KeepAdditions(before, declared, live any) any {
	switch {
	case extends(live, before):
		return withAdditions(before, declared, live)
	case extends(live, declared): // the update has been made already
		return withAdditions(declared, declared, live)
	default:
		return declared
	}
}

// extends reports whether live has all of a declared value, with the elements of each list in their order.
func extends(live, declared any) bool {
	switch declared := declared.(type) {
	case map[string]any:
		for name, value := range declared {
			if !extends(fieldpath.Get(live, name), value) {
				return false
			}
		}
		return live == nil || fieldpath.Map(live) != nil
	case []any:
		_, hasAll := positionsIn(fieldpath.List(live), declared)
		return hasAll && (live == nil || fieldpath.List(live) != nil)
	default:
		return declared == nil || alike(declared, live)
	}
}

// positionsIn finds each declared element in a live list.
func positionsIn(live, declared []any) (positions []int, hasAll bool) {
	next := 0
	for _, element := range declared {
		skipped := slices.IndexFunc(live[next:], func(l any) bool { return extends(l, element) })
		if skipped < 0 {
			return nil, false
		}
		positions = append(positions, next+skipped)
		next += skipped + 1
	}
	return positions, true
}

// withAdditions needs a live value that extends before.
func withAdditions(before, declared, live any) any {
	if before != nil && live != nil && reflect.DeepEqual(before, declared) {
		return live
	}
	switch declared := declared.(type) {
	case map[string]any:
		return withAddedFields(fieldpath.Map(before), declared, fieldpath.Map(live))
	case []any:
		return withAddedElements(fieldpath.List(before), declared, fieldpath.List(live))
	default:
		return declared
	}
}

func withAddedFields(before, declared, live map[string]any) map[string]any {
	fields := maps.Clone(declared)
	for name, value := range live {
		switch was, is := before[name], declared[name]; {
		case is != nil:
			fields[name] = withAdditions(was, is, value)
		case was == nil:
			fields[name] = value
		case fieldpath.List(was) != nil: // the list has left the document, but what was added to it stays
			if added := withAddedElements(fieldpath.List(was), []any{}, fieldpath.List(value)); len(added) > 0 {
				fields[name] = added
			}
		case fieldpath.Map(was) != nil:
			if added := withAddedFields(fieldpath.Map(was), map[string]any{}, fieldpath.Map(value)); len(added) > 0 {
				fields[name] = added
			}
		}
	}
	return fields
}

// withAddedElements puts the additions last, but for those that the document has come to declare.
func withAddedElements(before, declared, live []any) []any {
	ours, _ := positionsIn(live, before)
	elements := slices.Clone(declared)
	for i, element := range live {
		isDeclared := slices.ContainsFunc(declared, func(d any) bool { return extends(element, d) })
		if !slices.Contains(ours, i) && !isDeclared {
			elements = append(elements, element)
		}
	}
	return elements
}
