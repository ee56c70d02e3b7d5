package kinds

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

// AsApplied returns what to send for a document, so that server-side apply with a bundle's
// labels gives the object that a plain create of the document would. Plans show the document.
func AsApplied(kind schema.GroupKind, document map[string]any) map[string]any {
	document = fieldpath.WithoutAll(document, Placeholders(kind, document))
	return withTemplateLabels(kind, AsPatched(kind, document))
}

// filledIn are the fields in which an empty value asks the cluster to choose one.
var filledIn = map[schema.GroupKind][]fieldpath.Path{
	// The volume controller binds the two to each other.
	PersistentVolumeClaim: fieldpath.MustParseAll("spec.volumeName"),
	PersistentVolume:      fieldpath.MustParseAll("spec.claimRef.name", "spec.claimRef.namespace"),
	// The scheduler picks a node.
	Pod: fieldpath.MustParseAll("spec.nodeName"),
}

// Placeholders returns a document's empty values that the cluster fills in. Applying one again would undo that.
func Placeholders(kind schema.GroupKind, document map[string]any) []fieldpath.Found {
	isSet := func(field fieldpath.Found) bool { return field.Value != "" }
	return slices.DeleteFunc(fieldpath.FindAll(filledIn[kind], document), isSet)
}

// AsPatched is AsApplied for a partial document, which is applied to an object that exists.
// It declares a Pod's ServiceAccount under the field's old name and its new one.
// The server copies each to the other, and a copy that nobody owns would undo every change or removal.
func AsPatched(kind schema.GroupKind, document map[string]any) map[string]any {
	path, hasPodSpec := PodSpecs[kind]
	if !hasPodSpec {
		return document
	}
	at := strings.Split(path, ".")
	spec := fieldpath.Map(document, at...)
	name := cmp.Or(fieldpath.Text(spec, "serviceAccountName"), fieldpath.Text(spec, "serviceAccount"))
	if name == "" {
		return document
	}
	spec = fieldpath.With(fieldpath.With(spec, name, "serviceAccountName"), name, "serviceAccount")
	return fieldpath.With(document, spec, at...)
}

// FollowServiceAccountName makes the field's old name say what its new one does, once that has been ignored.
func FollowServiceAccountName(kind schema.GroupKind, applied map[string]any) map[string]any {
	path, hasPodSpec := PodSpecs[kind]
	if !hasPodSpec {
		return applied
	}
	return AsPatched(kind, fieldpath.MustParse(path+".serviceAccount").Without(applied))
}

// withTemplateLabels gives a Job or a ReplicationController without labels those of its Pods.
// The server does that only for an object that has none at all, and a bundle's objects have one.
func withTemplateLabels(kind schema.GroupKind, document map[string]any) map[string]any {
	if (kind != Job && kind != ReplicationController) || len(fieldpath.Map(document, "metadata", "labels")) > 0 {
		return document
	}
	labels := map[string]any{}
	if kind == Job && fieldpath.Get(document, "spec", "manualSelector") != true { // the server adds these to both
		name := fieldpath.Text(document, "metadata", "name")
		labels["job-name"], labels[batchv1.JobNameLabel] = name, name
	}
	maps.Copy(labels, fieldpath.Map(document, "spec", "template", "metadata", "labels"))
	return fieldpath.With(document, labels, "metadata", "labels")
}
