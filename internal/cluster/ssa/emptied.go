package ssa

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldset"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
)

// An apply that removes the last field of a mapping, or the last entry of a list, leaves null in its place, even where
// the document has {} or []. A built-in kind takes that for empty. A custom one refuses it, or stores it.

// emptied is an object whose document has given up all that was in some mappings or lists.
type emptied struct {
	containers []fieldset.Place
	// before is the live object, and after is that with the containers emptied.
	before, after map[string]any
}

// findEmptied returns nil if the document empties nothing.
func (o Object) findEmptied(ctx context.Context) (*emptied, error) {
	leaving := slices.DeleteFunc(slices.Clone(o.Remove), func(place fieldset.Place) bool {
		parent, isDeclared := place.Parent().Find(o.Content)
		isEmptied := isDeclared && len(fieldpath.Map(parent.Value))+len(fieldpath.List(parent.Value)) == 0
		return !isEmptied || (place.Name() != "" && o.hasController(place)) // whose part of a mapping stays
	})
	if len(leaving) == 0 || kinds.BuiltIn(o.Ref.Group) {
		return nil, nil
	}
	live, err := o.Cluster.Get(ctx, o.Ref)
	if live == nil {
		return nil, err
	}
	e := &emptied{before: live, after: fieldset.RemoveFrom(live, leaving)}
	for _, place := range leaving {
		if container := place.Parent(); !container.In(e.after) {
			e.after = container.Copy(o.Content, e.after)
		}
		e.containers = append(e.containers, place.Parent())
	}
	return e, nil
}

// withLiveValues returns a document that empties nothing, so that a dry run can judge the rest.
func (e *emptied) withLiveValues(content map[string]any) map[string]any {
	for _, container := range e.containers {
		content = container.Copy(e.before, content)
	}
	return content
}

func (o Object) hasController(place fieldset.Place) bool {
	return o.Live != nil && slices.ContainsFunc(o.Live.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		return kinds.IsController(entry) && fieldset.Of(entry).Has(place)
	})
}
