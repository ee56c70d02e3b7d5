package kinds

import "k8s.io/apimachinery/pkg/runtime/schema"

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
