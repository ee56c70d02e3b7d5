package change

import (
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/marks"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/state/inventory"
)

// Finding is what a refresh can tell from an object's metadata.
type Finding int

// The findings.
const (
	AsApplied    Finding = iota // or it cannot be compared
	MayDiffer                   // its fields must be compared
	JobCompleted                // it has deleted itself, which is no drift
	Deleted
	BeingDeleted
	TakenByOther
)

// QuickDriftCheck judges a recorded object by its metadata. emptied is what Emptied says of the bundle.
func (p Policy) QuickDriftCheck(o Object, emptied bool) Finding {
	entry, ownership := o.entry(), p.Ownership(o)
	isLeaving := o.Live.Gone() || (ownership == Owned && o.Live.Terminating())
	switch {
	case isLeaving && entry.SelfDeleting && !entry.Pending && !emptied:
		return JobCompleted
	case o.Live.Gone():
		return Deleted
	case !slices.Contains([]Ownership{Owned, Imported, Resumed, Predecessor}, ownership):
		return TakenByOther
	case o.Live.Terminating():
		return BeingDeleted
	case entry.WriteOnly, entry.PassedOver, ownership == Imported, ownership == Resumed:
		return AsApplied
	case entry.Stamp == inventory.Stamp(o.Live.Meta, p.Config.FieldManager):
		return AsApplied
	default:
		return MayDiffer
	}
}

// WrongMarks says how an object's labels and its annotation differ from what a finished apply leaves.
func (p Policy) WrongMarks(o Object) []string {
	if p.Ownership(o) != Owned {
		return nil
	}
	var faults []string
	owner := marks.Of(o.Live.Meta)
	if owner.ID != p.Prior.ID {
		faults = append(faults, "the label "+marks.IDLabel+" has been removed")
	}
	if owner.Name != p.Config.Name {
		faults = append(faults, "the annotation "+marks.NameAnnotation+" has been removed or changed")
	}
	for _, label := range marks.Temporary(o.Live.Meta) {
		faults = append(faults, "it still has the temporary label "+label)
	}
	return faults
}
