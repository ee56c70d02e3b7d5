package ssa

import (
	"reflect"
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/diff"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/marks"
)

// withAdditions returns content with what controllers have added to its atomic values, and the mark that says so.
func (o Object) withAdditions(content, live map[string]any) map[string]any {
	var extended []string
	for _, e := range o.Extensions {
		declared := e.Place.Value(content)
		if declared == nil { // it is ignored
			continue
		}
		value := diff.KeepAdditions(e.Applied, declared, e.Place.Value(live))
		if e.Attempted != nil { // what that has added is the bundle's own
			value = diff.KeepAdditions(e.Attempted, declared, value)
		}
		if !reflect.DeepEqual(value, declared) {
			content, extended = e.Place.With(content, value), append(extended, e.Place.String())
		}
	}
	slices.Sort(extended)
	return marks.WithExtended(content, extended)
}

// withoutExtended leaves out the conflicts over values in which content keeps all that the controller has added.
func withoutExtended(conflicts []api.Conflict, content map[string]any) []api.Conflict {
	if len(conflicts) == 0 {
		return nil
	}
	extended := marks.Extended(api.MetaOf(content))
	return slices.DeleteFunc(conflicts, func(conflict api.Conflict) bool {
		return slices.Contains(extended, conflict.Field) && !kinds.IsPeoplesTool(conflict.Manager)
	})
}

// asDeclaredWhereExtended corrects a projection, which without a dry run takes an addition for drift.
func (o Object) asDeclaredWhereExtended(projected, content, live map[string]any) map[string]any {
	for _, e := range o.Extensions {
		if reflect.DeepEqual(e.Place.Value(content), e.Place.Value(live)) {
			projected = e.Place.Copy(o.Content, projected)
		}
	}
	return projected
}
