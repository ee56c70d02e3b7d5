package marks

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldset"
)

// OwnedBy reports whether a managedFields entry owns one of the marks.
func OwnedBy(entry metav1.ManagedFieldsEntry) bool {
	meta := fieldset.Of(entry).Field("metadata")
	owns := func(fields fieldset.Set, name string) bool { return !fields.Whole() && fields.Field(name).Whole() }
	return owns(meta.Field("labels"), IDLabel) || owns(meta.Field("annotations"), NameAnnotation)
}

// WereApplied tells a bundle's object from one onto which a controller has copied the marks.
func WereApplied(object metav1.Object) bool {
	return slices.ContainsFunc(object.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Operation == metav1.ManagedFieldsOperationApply && OwnedBy(entry)
	})
}
