package kinds

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

// PodSpecs holds the field path at which each kind has a Pod's spec.
var PodSpecs = map[schema.GroupKind]string{
	Pod:                   "spec",
	Deployment:            "spec.template.spec",
	StatefulSet:           "spec.template.spec",
	DaemonSet:             "spec.template.spec",
	ReplicaSet:            "spec.template.spec",
	ReplicationController: "spec.template.spec",
	Job:                   "spec.template.spec",
	CronJob:               "spec.jobTemplate.spec.template.spec",
	PodTemplate:           "template.spec",
}

// IsWorkload reports whether a kind runs containers. A PodTemplate only describes them.
func IsWorkload(kind schema.GroupKind) bool { return PodSpecs[kind] != "" && kind != PodTemplate }

// Containers returns the field paths of a kind's containers and init containers, or nil if it has none.
func Containers(kind schema.GroupKind) []string {
	spec := PodSpecs[kind]
	if spec == "" {
		return nil
	}
	return []string{spec + ".containers[*]", spec + ".initContainers[*]"}
}

// DefaultProtocol is that of a port which names none.
const DefaultProtocol = "TCP"

// Selects reports whether a Service's selector picks the Pods of a workload in its namespace.
func Selects(service map[string]any, kind schema.GroupKind, workload map[string]any) bool {
	template := strings.TrimSuffix(PodSpecs[kind], "spec")
	labels := fieldpath.Map(workload, strings.Split(template+"metadata.labels", ".")...)
	selector := fieldpath.Map(service, "spec", "selector")
	for name, value := range selector {
		if labels[name] != value {
			return false
		}
	}
	return len(selector) > 0
}

// customPodSpecs are where custom kinds have a Pod's spec, by the convention of the built-in ones.
var customPodSpecs = []fieldpath.Path{
	fieldpath.MustParse("spec.template.spec"),                  // Argo Rollouts, Knative, OpenKruise, OpenShift
	fieldpath.MustParse("spec.jobTemplate.spec.template.spec"), // kinds that copy the CronJob
	fieldpath.MustParse("spec.jobTargetRef.template.spec"),     // KEDA's ScaledJob
}

// FindPodSpec returns the path to an object's Pod spec. That of a custom kind is known by its list of containers.
func FindPodSpec(kind schema.GroupKind, object map[string]any) (path fieldpath.Path, found bool) {
	if PodSpecs[kind] != "" {
		path = fieldpath.MustParse(PodSpecs[kind])
		specs := path.Find(object)
		return path, len(specs) > 0 && fieldpath.Map(specs[0].Value) != nil
	}
	for _, path := range customPodSpecs {
		if len(path.Field("containers").Index(0).Find(object)) > 0 {
			return path, true
		}
	}
	return nil, false
}

func podSpecOf(kind schema.GroupKind, workload map[string]any) map[string]any {
	return fieldpath.Map(workload, strings.Split(PodSpecs[kind], ".")...)
}
