// Package marks reads and writes the label and the annotations that tie a
// cluster object to its bundle. Their names and meaning are a released format.
package marks

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

const (
	// IDLabel holds the id of the bundle that owns the object.
	IDLabel = "kubeyaml/id"
	// NameAnnotation holds that bundle's name. It stays when the object is released.
	NameAnnotation = "kubeyaml/bundle"
	// MaskedAnnotation is on an object that was applied with values, besides a Secret's data, that no plan may show.
	// After an apply that failed or was killed, the arguments in state may not be those that masked them.
	MaskedAnnotation = "kubeyaml/masked"
)

// Owner is a bundle as an object's label and annotation describe it.
type Owner struct{ ID, Name string }

// Of reads the owner from an object's label and annotation.
func Of(object metav1.Object) Owner {
	return Owner{ID: object.GetLabels()[IDLabel], Name: object.GetAnnotations()[NameAnnotation]}
}

// Mark returns the object with the owner's label and annotation on its own metadata.
// Templates get neither: that would restart Pods on adoption.
func (o Owner) Mark(object map[string]any) map[string]any {
	object = fieldpath.With(object, o.ID, "metadata", "labels", IDLabel)
	return fieldpath.With(object, o.Name, "metadata", "annotations", NameAnnotation)
}

// Selector picks the objects that carry the owner's id.
func (o Owner) Selector() string { return IDLabel + "=" + o.ID }

// IsOurs reports whether a label or an annotation is one that kubeyaml writes.
func IsOurs(name string) bool {
	switch name {
	case IDLabel, NameAnnotation, MaskedAnnotation, RestartAnnotation, SuccessorLabel:
		return true
	default:
		return strings.HasPrefix(name, UnfinishedPrefix)
	}
}

// WasMasked reports whether a live object has the MaskedAnnotation.
func WasMasked(live map[string]any) bool {
	return fieldpath.Get(live, "metadata", "annotations", MaskedAnnotation) != nil
}
