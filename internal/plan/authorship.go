package plan

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldset"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/openapi"
)

// liveObject is a custom resource whose CRD changes, with what tells who wants its values.
type liveObject struct {
	id      ident.Key
	content map[string]any
	version openapi.Version // the version that it was listed in
	// isConverted is true if its fields may have other paths in other versions.
	isConverted bool
	own         Change // the zero Change for an object outside the bundle
	run         *Run
	namer       namer
}

// author is who put a value into an object.
type author int

const (
	somebody      author = iota
	perhapsNobody        // it equals the default, and nothing tells whether it was also written
	nobody               // the schema's default put it there
)

// authorOf reads managedFields. An apply owns only what it sent, but a create or an update also owns the defaults
// that were filled in on its way, and the owner of an atomic list owns those inside it.
func (o liveObject) authorOf(path fieldpath.Path) author {
	if !o.version.IsDefault(o.content, path) {
		return somebody
	}
	var lastApplied any
	text := fieldpath.Text(o.content, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	if kjson.Unmarshal([]byte(text), &lastApplied) == nil && len(path.ByName(o.content).Find(lastApplied)) > 0 {
		return somebody
	}
	entries := fieldset.Entries(o.content)
	if len(entries) == 0 {
		return perhapsNobody
	}
	verdict := nobody
	for _, entry := range entries {
		_, version := ident.SplitAPIVersion(entry.APIVersion)
		switch fields := fieldset.Of(entry); {
		case o.isConverted && version != o.version.Name:
			verdict = perhapsNobody
		case entry.Operation == metav1.ManagedFieldsOperationApply && o.isNamedIn(fields, path):
			return somebody
		case !fields.Follow(o.content, path).Empty():
			verdict = perhapsNobody
		}
	}
	return verdict
}

// isNamedIn reports whether a field set has the path itself, and not only something that holds it.
func (o liveObject) isNamedIn(fields fieldset.Set, path fieldpath.Path) bool {
	return !fields.Follow(o.content, path).Empty() && !fields.Follow(o.content, path[:len(path)-1]).Whole()
}

// isRemovedByApply reports whether the bundle's own document gives up a value, and all that is below it.
func (o liveObject) isRemovedByApply(value fieldpath.Found) bool {
	if !o.own.Intent().Applies() {
		return false
	}
	desired := o.own.Desired
	isKept := func(declared fieldpath.Found) bool {
		replacesNull := value.Value == nil && declared.Value != nil
		return !replacesNull
	}
	if slices.ContainsFunc(sameInAnyElement(value.Path, desired.Content), isKept) {
		return false
	}
	ignored, anyRemoved := fieldpath.FindAll(desired.Ignored, o.content), false
	for _, leaf := range leavesOf(value) {
		switch {
		case liesIn(leaf.Path, ignored):
			return false
		case o.wasDeclared(leaf.Path):
			anyRemoved = true
		case o.authorOf(leaf.Path) == somebody:
			return false
		}
	}
	return anyRemoved
}

// wasDeclared reports whether a value came from the bundle's document. There is no previous one to tell
// for a write-only object, or after a failed apply, so managedFields count too.
func (o liveObject) wasDeclared(path fieldpath.Path) bool {
	previous := o.run.Previous[o.own.entry().Key]
	if o.own.Ownership == Owned && previous != nil && len(path.ByName(o.content).Find(previous.Content)) > 0 {
		return true
	}
	ours, others := fieldset.Split(o.content, cmp.Or(o.run.Prior.Config.FieldManager, o.run.Config.FieldManager))
	// A map that was applied empty looks like an atomic one, so only a list's owner is taken to own what is in it.
	isInList := slices.ContainsFunc(path, func(step fieldpath.Step) bool { return step.Kind == fieldpath.Index })
	isOurs := o.isNamedIn(ours, path) || (isInList && ours.Follow(o.content, path).Whole())
	return isOurs && others.Follow(o.content, path).Empty()
}

// leavesOf is fieldpath.Leaves with the empty maps and lists, which can be settings too.
func leavesOf(value fieldpath.Found) []fieldpath.Found {
	var leaves []fieldpath.Found
	for _, child := range (fieldpath.Step{Kind: fieldpath.Every}).Children(value) {
		leaves = append(leaves, leavesOf(child)...)
	}
	if len(leaves) == 0 {
		return []fieldpath.Found{value}
	}
	return leaves
}

// sameInAnyElement finds a path in another version of an object, whose lists may be in another order.
// Where that has a map in place of a list, it finds nothing.
func sameInAnyElement(path fieldpath.Path, object map[string]any) []fieldpath.Found {
	return slices.DeleteFunc(path.AnyElement().Find(object), func(found fieldpath.Found) bool {
		return !slices.Equal(found.Path.AnyElement(), path.AnyElement())
	})
}
