package patch

import (
	"cmp"
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldset"
)

// documentShape tells which of the document's lists are merged. The server's answer counts where there is one.
func (v view) documentShape(o original) fieldset.Set {
	if v.Applied == nil {
		return o.shape
	}
	applied, _ := fieldset.Split(v.Applied, v.Config.Manager())
	return applied
}

// inOrderOf returns a document whose lists are in an object's order, because an apply imposes the document's.
// A new entry stays behind all that it follows in the document, since it may refer to them.
func inOrderOf(object, document map[string]any, shape fieldset.Set) map[string]any {
	type ranked struct {
		value any
		rank  int
	}
	for _, entries := range shape.Lists(document) {
		list := entries[0].Parent()
		var sorted []ranked
		highest := -1
		for i, value := range fieldpath.List(list.Value(document)) {
			rank := entries[i].Position(object)
			if rank < 0 {
				rank = highest
			}
			sorted, highest = append(sorted, ranked{value, rank}), max(highest, rank)
		}
		slices.SortStableFunc(sorted, func(a, b ranked) int { return cmp.Compare(a.rank, b.rank) })
		values := make([]any, len(sorted))
		for i, entry := range sorted {
			values[i] = entry.value
		}
		document = list.With(document, values)
	}
	return document
}

// withEntriesOf returns an object with a document's list entries where an apply would put them.
// A new entry goes before the next one of the document, and a repeated one is replaced at its first position.
func withEntriesOf(document, object map[string]any, shape fieldset.Set) map[string]any {
	for _, entries := range shape.Lists(document) {
		for _, entry := range entries {
			switch all := entry.FindAll(object); {
			case len(all) == 0:
				object = entry.WithEntries(object, entry.Values(document), entries)
			case len(all) > 1:
				object = entry.With(fieldpath.WithoutAll(object, all[1:]), entry.Value(document))
			}
		}
	}
	return object
}

// orderAround returns the entries of the original lists to which some of the fields have entries to return.
func (o original) orderAround(fields []Field) (order []fieldset.Place) {
	fields = slices.DeleteFunc(slices.Clone(fields), func(f Field) bool { return !f.takesEntries() })
	if len(fields) == 0 {
		return nil
	}
	for _, entries := range o.shape.Lists(o.object) {
		isInList := func(f Field) bool { return f.Place.Parent().Equal(entries[0].Parent()) }
		if slices.ContainsFunc(fields, isInList) {
			order = append(order, entries...)
		}
	}
	return order
}

// takesEntries reports whether the patch has made the field's list shorter.
func (f Field) takesEntries() bool { return f.Place.IsEntry() && (f.Removed || len(f.Repeats) > 0) }

// putBack returns an object with the field's earlier value.
func (f Field) putBack(object map[string]any, order []fieldset.Place) map[string]any {
	if !f.takesEntries() {
		return f.Place.With(object, f.Earlier)
	}
	return f.Place.MovedBefore(f.Place.WithEntries(object, f.earlierValues(), order), f.Next)
}

func (f Field) earlierValues() []any { return append([]any{f.Earlier}, f.Repeats...) }
