package ident

import (
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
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
)

// Workloads are the kinds that run containers.
var Workloads = []schema.GroupKind{Pod, Deployment, StatefulSet, DaemonSet, ReplicaSet, Replication, Job, CronJob}

// BuiltIn reports whether a group belongs to Kubernetes itself. The suffix does
// not tell: gateway.networking.k8s.io is made of CRDs.
func BuiltIn(group string) bool {
	return group == CRD.Group || group == APIService.Group || scheme.Scheme.IsGroupRegistered(group)
}
