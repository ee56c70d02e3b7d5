package plan

import (
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/marks"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/state/inventory"
)

// standing is what a refresh can tell from an object's metadata.
type standing int

const (
	unchanged    standing = iota // or it cannot be compared
	mayDiffer                    // its fields must be compared
	jobCompleted                 // it has deleted itself, which is no drift
	deleted
	beingDeleted
	takenByOther
)

// checkMetadata judges a recorded object by its metadata. emptied is what IsEmptied says of the bundle.
func checkMetadata(run *Run, o Object, emptied bool) standing {
	entry, ownership := o.entry(), ownershipOf(run, o)
	isLeaving := o.Live.Gone() || (ownership == Owned && o.Live.Terminating())
	switch {
	case isLeaving && entry.SelfDeleting && !entry.Pending && !emptied:
		return jobCompleted
	case o.Live.Gone():
		return deleted
	case !slices.Contains([]Ownership{Owned, Imported, Resumed, Predecessor}, ownership):
		return takenByOther
	case o.Live.Terminating():
		return beingDeleted
	case entry.WriteOnly, entry.Skipped, ownership == Imported, ownership == Resumed:
		return unchanged
	case entry.Stamp == inventory.Stamp(o.Live.Meta, run.Config.FieldManager):
		return unchanged
	default:
		return mayDiffer
	}
}

// WrongMarks says how an object's labels and its annotation differ from what a finished apply leaves.
func WrongMarks(run *Run, o Object) []string {
	if ownershipOf(run, o) != Owned {
		return nil
	}
	var faults []string
	owner := marks.Of(o.Live.Meta)
	if owner.ID != run.Prior.ID {
		faults = append(faults, "the label "+marks.IDLabel+" has been removed")
	}
	if owner.Name != run.Config.Name {
		faults = append(faults, "the annotation "+marks.NameAnnotation+" has been removed or changed")
	}
	for _, label := range marks.Temporary(o.Live.Meta) {
		faults = append(faults, "it still has the temporary label "+label)
	}
	return faults
}
