package marks

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

// RestartAnnotation holds the random id of a workload's last restart, or of a Job's last rerun. A new id in the
// Pod template is what causes one. The object's own metadata has a copy, from which every later apply repeats it.
const RestartAnnotation = "kubeyaml/restart"

// LastRestart returns the id of an object's last restart, or "".
func LastRestart(object metav1.Object) string { return object.GetAnnotations()[RestartAnnotation] }

// WithRestart returns a workload or a Job with the id of a restart.
func WithRestart(object map[string]any, id string) map[string]any {
	object = fieldpath.With(object, id, "metadata", "annotations", RestartAnnotation)
	return fieldpath.With(object, id, "spec", "template", "metadata", "annotations", RestartAnnotation)
}
