package kinds

import "k8s.io/apimachinery/pkg/runtime/schema"

// Stage orders an apply: all objects of a stage are written before any of the next.
type Stage int

// The stages, first to last.
const (
	StageDefinitions   Stage = iota // everything else lives in a Namespace, or is of a CRD's kind
	StageReferenced                 // admission or a controller looks these up when a later object names them
	StageConfiguration              // Pods read these when they start
	StageWorkloads                  // and every built-in kind that is not listed
	StageCustom                     // their operator should be running
	StageLateKinds                  // their CRD is still to come, perhaps from an earlier custom resource
	StageAdmission                  // until their backends run, these would refuse the rest of the bundle
)

var stages = map[string]Stage{
	"CustomResourceDefinition": StageDefinitions,
	"Namespace":                StageDefinitions,

	// A token Secret without its ServiceAccount is deleted.
	"ServiceAccount": StageReferenced,
	// A binding is checked against its role.
	"Role":        StageReferenced,
	"ClusterRole": StageReferenced,
	// These apply only to what is created after them.
	"ResourceQuota": StageReferenced,
	"LimitRange":    StageReferenced,
	// A Pod that names a missing class is refused, and a default class is filled in only at creation.
	"PriorityClass": StageReferenced,
	"RuntimeClass":  StageReferenced,
	"IngressClass":  StageReferenced,
	"StorageClass":  StageReferenced,
	// A PersistentVolumeClaim that finds no volume may have another one provisioned.
	"CSIDriver":        StageReferenced,
	"PersistentVolume": StageReferenced,

	"RoleBinding":           StageConfiguration,
	"ClusterRoleBinding":    StageConfiguration,
	"ConfigMap":             StageConfiguration,
	"Secret":                StageConfiguration,
	"PersistentVolumeClaim": StageConfiguration,
	"NetworkPolicy":         StageConfiguration,

	"APIService":                       StageAdmission,
	"MutatingWebhookConfiguration":     StageAdmission,
	"ValidatingWebhookConfiguration":   StageAdmission,
	"ValidatingAdmissionPolicy":        StageAdmission,
	"ValidatingAdmissionPolicyBinding": StageAdmission,
	"MutatingAdmissionPolicy":          StageAdmission,
	"MutatingAdmissionPolicyBinding":   StageAdmission,
}

// StageOf returns the stage in which a kind is applied.
func StageOf(kind schema.GroupKind) Stage {
	if !BuiltIn(kind.Group) {
		return StageCustom
	}
	if stage, listed := stages[kind.Kind]; listed {
		return stage
	}
	return StageWorkloads
}
