package ident

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The kinds that more than one package treats specially.
var (
	APIService  = schema.GroupKind{Group: "apiregistration.k8s.io", Kind: "APIService"}
	Claim       = schema.GroupKind{Kind: "PersistentVolumeClaim"}
	CRD         = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
	CronJob     = schema.GroupKind{Group: "batch", Kind: "CronJob"}
	DaemonSet   = schema.GroupKind{Group: "apps", Kind: "DaemonSet"}
	Deployment  = schema.GroupKind{Group: "apps", Kind: "Deployment"}
	Job         = schema.GroupKind{Group: "batch", Kind: "Job"}
	Namespace   = schema.GroupKind{Kind: "Namespace"}
	Pod         = schema.GroupKind{Kind: "Pod"}
	ReplicaSet  = schema.GroupKind{Group: "apps", Kind: "ReplicaSet"}
	Replication = schema.GroupKind{Kind: "ReplicationController"}
	Secret      = schema.GroupKind{Kind: "Secret"}
	Service     = schema.GroupKind{Kind: "Service"}
	StatefulSet = schema.GroupKind{Group: "apps", Kind: "StatefulSet"}
	Volume      = schema.GroupKind{Kind: "PersistentVolume"}

	MutatingWebhook   = schema.GroupKind{Group: "admissionregistration.k8s.io", Kind: "MutatingWebhookConfiguration"}
	ValidatingWebhook = schema.GroupKind{Group: "admissionregistration.k8s.io", Kind: "ValidatingWebhookConfiguration"}
)

// Workloads are the kinds that run containers.
var Workloads = []schema.GroupKind{Pod, Deployment, StatefulSet, DaemonSet, ReplicaSet, Replication, Job, CronJob}

// PodSpecs holds the field path at which each kind has a Pod's spec.
var PodSpecs = map[schema.GroupKind]string{
	Pod:                   "spec",
	Deployment:            "spec.template.spec",
	StatefulSet:           "spec.template.spec",
	DaemonSet:             "spec.template.spec",
	ReplicaSet:            "spec.template.spec",
	Replication:           "spec.template.spec",
	Job:                   "spec.template.spec",
	CronJob:               "spec.jobTemplate.spec.template.spec",
	{Kind: "PodTemplate"}: "template.spec",
}

// builtInGroups have the suffix .k8s.io. That alone does not tell: gateway.networking.k8s.io is made of CRDs.
var builtInGroups = []string{
	"admissionregistration", "apiextensions", "apiregistration", "authentication", "authorization", "certificates", "coordination",
	"discovery", "events", "flowcontrol.apiserver", "internal.apiserver", "networking", "node", "rbac.authorization", "resource",
	"scheduling", "storage", "storagemigration",
}

// BuiltIn reports whether a group belongs to Kubernetes itself. A CRD's group must have a dot.
func BuiltIn(group string) bool {
	name, found := strings.CutSuffix(group, ".k8s.io")
	return !strings.Contains(group, ".") || found && slices.Contains(builtInGroups, name)
}
