package kinds

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

// namespaceDefaults names what controllers put into every new Namespace, racing a bundle that declares both.
var namespaceDefaults = map[schema.GroupKind]string{ServiceAccount: "default", ConfigMap: "kube-root-ca.crt"}

// ComesWithNamespace reports whether every Namespace gets an object of this kind and name.
func ComesWithNamespace(kind schema.GroupKind, name string) bool {
	return namespaceDefaults[kind] == name
}

// IsSystemNamespace reports whether a Namespace is Kubernetes' own, and so is never deleted.
func IsSystemNamespace(name string) bool {
	return name == metav1.NamespaceDefault || strings.HasPrefix(name, "kube-")
}

// IsStorage reports whether deleting an object of the kind can delete the data on a disk.
func IsStorage(kind schema.GroupKind) bool {
	return kind == PersistentVolumeClaim || kind == PersistentVolume
}

// ContainsObjects reports whether the server deletes other objects with one of this kind, whoever owns them.
func ContainsObjects(kind schema.GroupKind) bool { return kind == Namespace || kind == CRD }

// MayOwnClaims reports whether an object of the kind may own PersistentVolumeClaims that are meant to last.
// Those that the Pods of other workloads own are ephemeral volumes.
func MayOwnClaims(kind schema.GroupKind) bool { return kind == StatefulSet || !BuiltIn(kind.Group) }

// IsEvent reports whether a kind is Event, which two groups serve, and which holds nobody's data.
func IsEvent(kind schema.GroupKind) bool { return kind.Kind == Event.Kind && BuiltIn(kind.Group) }

// Allocations are the fields whose values no two objects can hold at once.
var Allocations = map[schema.GroupKind][]string{
	Service: {"spec.ports[*].nodePort", "spec.healthCheckNodePort", "spec.clusterIP", "spec.clusterIPs[*]"},
	// A cluster has one default.
	priorityClass: {"globalDefault"},
}

// IsAllocated reports whether a value at one of those fields holds anything.
func IsAllocated(value any) bool {
	return value != nil && value != "" && value != "None" && value != int64(0) && value != false
}

// IsWebhookConfiguration reports whether a kind registers admission webhooks.
func IsWebhookConfiguration(kind schema.GroupKind) bool {
	return kind == MutatingWebhook || kind == ValidatingWebhook
}

// HoldsData reports whether deleting an object of the kind can lose data that no document brings back.
func HoldsData(kind schema.GroupKind) bool {
	return IsStorage(kind) || ContainsObjects(kind) || MayOwnClaims(kind)
}

// MutationRules holds the kinds that change others' objects before those are validated,
// and the path to the rules that say which. A rule has apiGroups and resources.
var MutationRules = map[schema.GroupKind]fieldpath.Path{
	// An operator's defaulting webhook may fill in what its CRD requires.
	MutatingWebhook: fieldpath.MustParse("webhooks[*].rules[*]"),
	// The same, written in CEL.
	{Group: admissionGroup, Kind: "MutatingAdmissionPolicy"}: fieldpath.MustParse(
		"spec.matchConstraints.resourceRules[*]"),
}
