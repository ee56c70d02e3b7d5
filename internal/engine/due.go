package engine

import (
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/fieldset"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/inventory"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/marks"
)

// contentChanged reports whether what the item declares has yet to be applied.
func (r *run) contentChanged(it *item) bool {
	switch shown := r.prior.Objects[it.entry.Key.String()]; {
	case it.withheld():
		return false
	case !it.recorded, it.entry.Pending, shown == "":
		return true
	case shown == r.planned[it.object.Key.String()]:
		return false
	case it.entry.SelfDeleting && it.live == nil: // it must not run again because it is now masked or shown otherwise
		return !reflect.DeepEqual(r.earlier()[it.entry.Key], it.object.Content)
	default:
		return true
	}
}

func (r *run) needsWrite(it *item, vanished bool) bool {
	switch {
	case it.withheld() && r.planned[it.object.Key.String()] == "": // the plan has warned that it is missing
		return false
	case r.contentChanged(it), it.unseen != nil:
		return true
	case it.live == nil, it.terminating():
		return !it.object.SelfDeleting() || vanished
	case r.standingOf(it) != ours:
		return true
	case it.object.WriteOnly: // its values may be new on every run, and must not be applied for the sake of a mark
		return false
	default:
		// While a bundle is incomplete, Read may not have looked.
		return r.isMismarked(it) || !r.prior.Complete && it.entry.Stamp != inventory.Stamp(it.live, r.config.FieldManager)
	}
}

// isMismarked reports whether the bundle's name or field manager has changed, or its marks have been removed.
func (r *run) isMismarked(it *item) bool {
	// Older servers drop the managedFields of an object that they cannot merge, and then refuse every apply of it.
	return marks.Of(it.live) != r.owner || len(it.live.ManagedFields) > 0 &&
		!slices.ContainsFunc(it.live.ManagedFields, func(e metav1.ManagedFieldsEntry) bool { return fieldset.AppliedBy(e, r.config.FieldManager) })
}
