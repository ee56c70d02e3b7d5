package kinds

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// VolumeProtection is the finalizer that holds a PersistentVolume for as long as it is bound.
const VolumeProtection = "kubernetes.io/pv-protection"

// controlPlaneFinalizers are removed by Kubernetes itself, as are those that start with kubernetes.io/.
// That of a load balancer is not among them, since a cloud's controller may be one of a bundle's workloads.
var controlPlaneFinalizers = []string{
	metav1.FinalizerOrphanDependents, metav1.FinalizerDeleteDependents,
	"batch.kubernetes.io/job-tracking",
	"customresourcecleanup.apiextensions.k8s.io",
	"networking.k8s.io/service-cidr-finalizer",
	"resource.kubernetes.io/delete-protection",
}

// IsControllersFinalizer reports whether it takes a controller outside the control plane to remove a finalizer.
func IsControllersFinalizer(name string) bool {
	return !strings.HasPrefix(name, "kubernetes.io/") && !slices.Contains(controlPlaneFinalizers, name)
}

// MayStopController reports whether deleting an object of the kind can stop a controller, or take its permissions.
func MayStopController(kind schema.GroupKind) bool {
	return IsWorkload(kind) || ContainsObjects(kind) || kind == ServiceAccount || kind.Group == rbacGroup
}
