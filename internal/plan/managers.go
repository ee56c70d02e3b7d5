package plan

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldset"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/marks"
)

// Managers says under which field manager an object is applied, and which others that one succeeds.
// A field leaves the cluster only when its last owner drops it, so those must lose their managedFields entries.
type Managers struct {
	Name string
	// Previous is the name that it had at the last apply.
	Previous string
	// TakeOver succeeds whoever installed the object. Installer is that manager's name, if it is known.
	TakeOver  bool
	Installer string
}

// Fate is what becomes of one managedFields entry.
type Fate int

// The fates.
const (
	Stays Fate = iota
	// Dropped leaves the manager's fields in place and unowned, until the apply takes those that it declares.
	// Merging it into ours, as client-go's csaupgrade does, would have that apply remove all the others,
	// defaults included, which no plan has shown.
	Dropped
	// Merged is for our own entries, under this name or an earlier one.
	Merged
)

// FateOf says what becomes of a managedFields entry when the object is written.
func (w *Write) FateOf(entry metav1.ManagedFieldsEntry) Fate {
	// A user's `kubectl apply --server-side` of an export owns the marks too, and is not us under another name.
	mayBeUs := entry.Manager == w.Managers.Previous || !kinds.IsReplacedInTakeover(entry.Manager)
	_, isPatch := kinds.PatchOf(entry.Manager)
	switch {
	case entry.Subresource != "", isPatch:
		return Stays
	case fieldset.AppliedBy(entry, w.Managers.Name): // also in a takeover, whose dry run shows what that removes
		return Merged
	case entry.Manager == w.Managers.Name: // left by one of our own patches
		return Dropped
	case w.Managers.TakeOver && w.installedBy(entry):
		return Dropped
	case entry.Operation == metav1.ManagedFieldsOperationApply && mayBeUs && marks.OwnedBy(entry):
		return Merged
	default:
		return Stays
	}
}

// installedBy reports whether a manager is known to install objects or, whatever its name,
// wrote most of what the document declares.
func (w *Write) installedBy(entry metav1.ManagedFieldsEntry) bool {
	if kinds.IsReplacedInTakeover(entry.Manager) || entry.Manager == w.Managers.Installer || marks.OwnedBy(entry) {
		return true
	}
	if !w.Force {
		return false
	}
	fields, declared, written := fieldset.Of(entry), 0, 0
	for _, leaf := range fieldpath.Leaves(fieldpath.Found{Value: w.Content}) {
		if ident.IsIdentity(leaf.Path) {
			continue
		}
		declared++
		if !fields.Follow(w.Content, leaf.Path).Empty() {
			written++
		}
	}
	return 2*written > declared
}

// FieldsThatAre returns what the entries with one fate own.
func (w *Write) FieldsThatAre(wanted Fate, entries []metav1.ManagedFieldsEntry) fieldset.Set {
	return fieldset.Of(slices.DeleteFunc(slices.Clone(entries), func(entry metav1.ManagedFieldsEntry) bool {
		return w.FateOf(entry) != wanted
	})...)
}

// UndeclaredEntries returns the containers, variables and other named entries of live that the installer wrote and
// the document lacks. They stay, which surprises whoever renames one during a takeover.
func (w *Write) UndeclaredEntries(live map[string]any) []fieldpath.Path {
	var paths []fieldpath.Path
	installed := w.FieldsThatAre(Dropped, fieldset.Entries(live))
	for _, leaf := range fieldpath.Leaves(fieldpath.Found{Value: live}) {
		last := len(leaf.Path) - 1
		if last < 2 || leaf.Path[last].Name != "name" || leaf.Path[last-1].Kind != fieldpath.Index {
			continue
		}
		entry, owned := leaf.Path[:last].ByName(live), installed.Follow(live, leaf.Path[:last])
		isMergedByName := !owned.Empty() && !owned.Whole()
		isDeclared, listIsDeclared := len(entry.Find(w.Content)) > 0, len(entry[:last-1].Find(w.Content)) > 0
		if isMergedByName && listIsDeclared && !isDeclared {
			paths = append(paths, entry)
		}
	}
	return paths
}
