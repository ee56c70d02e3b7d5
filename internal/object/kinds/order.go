package kinds

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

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

var stages = map[Stage][]string{
	StageDefinitions: {"CustomResourceDefinition", "Namespace"},
	StageReferenced: {
		"ServiceAccount",      // a token Secret without its ServiceAccount is deleted
		"Role", "ClusterRole", // a binding is checked against its role
		"ResourceQuota", "LimitRange", // these apply only to what is created after them
		// A Pod that names a missing class is refused, and a default class is filled in only at creation.
		"PriorityClass", "RuntimeClass", "IngressClass", "StorageClass",
		// A PersistentVolumeClaim that finds no volume may have another one provisioned.
		"CSIDriver", "PersistentVolume",
	},
	StageConfiguration: {
		"RoleBinding", "ClusterRoleBinding", "ConfigMap", "Secret", "PersistentVolumeClaim", "NetworkPolicy",
	},
	StageAdmission: {
		"APIService",
		"MutatingWebhookConfiguration", "ValidatingWebhookConfiguration",
		"ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding",
		"MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding",
	},
}

// StageOf returns the stage in which a kind is applied.
func StageOf(kind schema.GroupKind) Stage {
	if !BuiltIn(kind.Group) {
		return StageCustom
	}
	for stage, listed := range stages {
		if slices.Contains(listed, kind.Kind) {
			return stage
		}
	}
	return StageWorkloads
}
