package diff

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldset"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/marks"
)

func withoutServerFields(document map[string]any, kind schema.GroupKind) map[string]any {
	rules := kinds.ServerFields
	if wasExported(document) {
		rules = slices.Concat(kinds.ServerFields, kinds.ExportedFields)
	}
	object := document
	for _, rule := range rules {
		if !rule.AppliesTo(kind) {
			continue
		}
		for _, path := range rule.Paths {
			object = path.Rewrite(object, func(field fieldpath.Found) any {
				if shouldDrop(rule.When, document, field) {
					return fieldpath.Remove
				}
				return field.Value
			})
		}
	}
	return object
}

// wasExported reports whether a document was saved from a cluster.
func wasExported(document map[string]any) bool {
	meta := document["metadata"]
	return fieldpath.Text(meta, "uid") != "" || fieldpath.Text(meta, "resourceVersion") != ""
}

func shouldDrop(when kinds.DropCondition, document map[string]any, field fieldpath.Found) bool {
	switch when {
	case kinds.DropAlways:
		return true
	case kinds.DropIfEmpty:
		return field.Value == ""
	case kinds.DropIfUnowned:
		return isUnowned(document, field)
	case kinds.DropIfAggregated:
		return document["aggregationRule"] != nil
	case kinds.DropIfPlaceholder: // kubebuilder writes a newline, which is Cg== in base64
		return field.Value == "" || field.Value == "Cg==" || field.Value == "\n"
	case kinds.DropIfUnfinishedLabel:
		return strings.HasPrefix(field.Path[len(field.Path)-1].Name, marks.UnfinishedPrefix)
	case kinds.DropIfKubernetesFinalizer:
		return strings.Contains(fieldpath.Text(field.Value), "kubernetes.io/")
	case kinds.DropIfAllocatedAddress:
		return fieldpath.Text(document, "spec", "clusterIP") != "None" && isUnowned(document, field)
	case kinds.DropIfAllocatedPort:
		return len(fieldset.Entries(document)) > 0 && isUnowned(document, field)
	case kinds.DropIfBoundByController:
		return fieldpath.Text(document, "metadata", "annotations", kinds.BoundByControllerAnnotation) != ""
	case kinds.DropIfServiceAccountToken:
		return document["type"] == string(corev1.SecretTypeServiceAccountToken)
	case kinds.DropIfGeneratedSelector:
		return fieldpath.Get(document, "spec", "manualSelector") != true
	default:
		panic(fmt.Sprintf("unknown drop condition %d", when))
	}
}

func isUnowned(document map[string]any, field fieldpath.Found) bool {
	return fieldset.Of(fieldset.Entries(document)...).Follow(document, field.Path).Empty()
}
