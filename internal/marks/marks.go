// Package marks reads and writes the label and the annotation that tie a
// cluster object to its bundle. Their names and meaning are a released format.
package marks

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/fieldpath"
)

const (
	// IDLabel holds the id of the bundle that owns the object.
	IDLabel = "kubeyaml/id"
	// NameAnnotation holds that bundle's name. It stays when the object is released.
	NameAnnotation = "kubeyaml/bundle"
)

// Owner is a bundle as its marks describe it.
type Owner struct{ ID, Name string }

// Of reads an object's marks.
func Of(object metav1.Object) Owner {
	return Owner{ID: object.GetLabels()[IDLabel], Name: object.GetAnnotations()[NameAnnotation]}
}

// Mark returns the object with the owner's marks on its own metadata. Templates
// get none: that would restart Pods on adoption.
func (o Owner) Mark(object map[string]any) map[string]any {
	object = fieldpath.With(object, o.ID, "metadata", "labels", IDLabel)
	return fieldpath.With(object, o.Name, "metadata", "annotations", NameAnnotation)
}

// Selector picks the objects that carry the owner's id.
func (o Owner) Selector() string { return IDLabel + "=" + o.ID }
