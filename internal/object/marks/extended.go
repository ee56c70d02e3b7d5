package marks

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

// ExtendedAnnotation names the atomic values that were applied together with what a controller had added to them.
// An apply that changes such a value becomes its only owner, so managedFields no longer tell.
const ExtendedAnnotation = "kubeyaml/extended"

const extendedSeparator = "; "

// Extended returns the fields that an object's ExtendedAnnotation names.
func Extended(object metav1.Object) []string {
	if text := object.GetAnnotations()[ExtendedAnnotation]; text != "" {
		return strings.Split(text, extendedSeparator)
	}
	return nil
}

// WithExtended returns an object with an ExtendedAnnotation, if there are fields to name.
func WithExtended(object map[string]any, fields []string) map[string]any {
	if len(fields) == 0 {
		return object
	}
	text := strings.Join(fields, extendedSeparator)
	return fieldpath.With(object, text, "metadata", "annotations", ExtendedAnnotation)
}
