package kinds

import (
	"cmp"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

// autoscalers holds the kinds that have a spec.scaleTargetRef, each with the kind that it scales if that names none.
var autoscalers = map[schema.GroupKind]string{
	HorizontalPodAutoscaler:                  "",
	{Group: "keda.sh", Kind: "ScaledObject"}: Deployment.Kind, // KEDA makes a HorizontalPodAutoscaler from it
}

// ScaleTarget returns the kind and the name of what an object scales in its namespace, or "" if it is no autoscaler.
func ScaleTarget(kind schema.GroupKind, object map[string]any) (targetKind, name string) {
	fallback, isAutoscaler := autoscalers[kind]
	if !isAutoscaler {
		return "", ""
	}
	target := fieldpath.Map(object, "spec", "scaleTargetRef")
	return cmp.Or(fieldpath.Text(target, "kind"), fallback), fieldpath.Text(target, "name")
}
