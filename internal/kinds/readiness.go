package kinds

import "k8s.io/apimachinery/pkg/runtime/schema"

// ReadinessRule says how package ready judges an object of a built-in kind.
type ReadinessRule int

// The rules. kstatus is the status library of cli-utils, which Flux and kpt use.
const (
	ReadyOnceStored ReadinessRule = iota
	ReadyByKstatus
	ReadyByKstatusOrPaused
	ReadyByKstatusAllowingOnDelete
	ReadyWhenJobCompletes
	ReadyWhenPodIsReadyOrDone
	ReadyWhenLoadBalancerHasAddress
	ReadyWhenAvailable
)

// Readiness lists the built-in kinds that take time. All others are ready once stored.
var Readiness = map[schema.GroupKind]ReadinessRule{
	StatefulSet: ReadyByKstatus, // its Pods must start
	ReplicaSet:  ReadyByKstatus, // its Pods must start
	CRD:         ReadyByKstatus, // it must be established
	// It must be bound. The caller excepts those that bind on first use, which only their StorageClass tells.
	PersistentVolumeClaim: ReadyByKstatus,

	Deployment: ReadyByKstatusOrPaused,          // kstatus waits for a paused rollout
	DaemonSet:  ReadyByKstatusAllowingOnDelete,  // kstatus waits for Pods that OnDelete leaves to the user
	Job:        ReadyWhenJobCompletes,           // kstatus calls a running Job ready
	Service:    ReadyWhenLoadBalancerHasAddress, // kstatus does not wait for that address
	APIService: ReadyWhenAvailable,              // kstatus does not read Available
	// kstatus calls a failed Pod ready, and gives up on one that may yet be scheduled.
	Pod: ReadyWhenPodIsReadyOrDone,
}
