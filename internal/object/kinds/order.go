package kinds

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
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

// reference is a field that names an object of a kind, in the same namespace if that kind has any.
type reference struct {
	kind schema.GroupKind
	path fieldpath.Path
}

func refer(kind schema.GroupKind, path string) reference {
	return reference{kind, fieldpath.MustParse(path)}
}

// podNeeds are what a Pod cannot start without, besides its ServiceAccount and what ConfigurationOf finds.
var podNeeds = []reference{
	refer(priorityClass, "priorityClassName"), // admission refuses a Pod that names a missing class
	refer(runtimeClass, "runtimeClassName"),
	refer(Secret, "imagePullSecrets[*].name"), // the kubelet cannot pull or mount without these
	refer(Secret, "volumes[*].csi.nodePublishSecretRef.name"),
	refer(PersistentVolumeClaim, "volumes[*].persistentVolumeClaim.claimName"), // the scheduler waits for storage
	refer(StorageClass, "volumes[*].ephemeral.volumeClaimTemplate.spec.storageClassName"),
}

// otherNeeds are what the objects that a Pod needs depend on in turn.
var otherNeeds = map[schema.GroupKind][]reference{
	ServiceAccount: {refer(Secret, "imagePullSecrets[*].name")}, // admission copies these to its Pods
	// A claim stays unbound without its class or its volume.
	PersistentVolumeClaim: {refer(StorageClass, "spec.storageClassName"), refer(PersistentVolume, "spec.volumeName")},
	StatefulSet:           {refer(StorageClass, "spec.volumeClaimTemplates[*].spec.storageClassName")},
}

var clusterScopedNeeds = []schema.GroupKind{priorityClass, runtimeClass, StorageClass, PersistentVolume, ClusterRole}

// NeedsOf returns the objects that a document names and cannot work without. It may repeat one.
func NeedsOf(id ident.Key, object map[string]any) []ident.Key {
	kind := id.GroupKind()
	keys := referenced(id.Namespace, object, otherNeeds[kind])
	if IsRoleBinding(kind) {
		role := schema.GroupKind{Group: rbacGroup, Kind: fieldpath.Text(object, "roleRef", "kind")}
		keys = append(keys, keyOf(role, id.Namespace, fieldpath.Text(object, "roleRef", "name")))
	}
	if !IsWorkload(kind) {
		return keys
	}
	return slices.Concat(keys, referenced(id.Namespace, podSpecOf(kind, object), podNeeds),
		ConfigurationOf(id, object), []ident.Key{ServiceAccountOf(id, object)})
}

// referenced returns the objects that the references name in a document, or in a part of one.
func referenced(namespace string, part any, references []reference) (keys []ident.Key) {
	for _, r := range references {
		for _, found := range r.path.Find(part) {
			keys = append(keys, keyOf(r.kind, namespace, fieldpath.Text(found.Value)))
		}
	}
	return keys
}

func keyOf(kind schema.GroupKind, namespace, name string) ident.Key {
	if slices.Contains(clusterScopedNeeds, kind) {
		namespace = ""
	}
	return ident.Key{Group: kind.Group, Kind: kind.Kind, Namespace: namespace, Name: name}
}

// ServiceAccountOf returns the ServiceAccount that a workload's Pods run as.
func ServiceAccountOf(id ident.Key, workload map[string]any) ident.Key {
	name := fieldpath.Text(podSpecOf(id.GroupKind(), workload), "serviceAccountName")
	return ident.Key{Kind: ServiceAccount.Kind, Namespace: id.Namespace, Name: cmp.Or(name, "default")}
}

// backendFields name the Services that the API server calls for an object of each kind.
var backendFields = map[schema.GroupKind]string{
	MutatingWebhook:   "webhooks[*].clientConfig.service",
	ValidatingWebhook: "webhooks[*].clientConfig.service",
	APIService:        "spec.service",
}

// BackendsOf returns the Services behind a webhook configuration or an APIService.
func BackendsOf(kind schema.GroupKind, object map[string]any) []ident.Key {
	if backendFields[kind] == "" {
		return nil
	}
	var keys []ident.Key
	for _, found := range fieldpath.MustParse(backendFields[kind]).Find(object) {
		namespace, name := fieldpath.Text(found.Value, "namespace"), fieldpath.Text(found.Value, "name")
		keys = append(keys, ident.Key{Kind: Service.Kind, Namespace: namespace, Name: name})
	}
	return keys
}

// DataFields are the fields of a ConfigMap or a Secret that a Pod reads. Normalize has merged stringData into data.
var DataFields = []string{"data", "binaryData"}

// The ways in which a container gets to see a ConfigMap or a Secret. imagePullSecrets and the
// credentials of volume drivers are not among them: the kubelet reads those anew whenever it needs them.
var (
	containerReferences = []reference{
		refer(ConfigMap, "env[*].valueFrom.configMapKeyRef.name"),
		refer(Secret, "env[*].valueFrom.secretKeyRef.name"),
		refer(ConfigMap, "envFrom[*].configMapRef.name"),
		refer(Secret, "envFrom[*].secretRef.name"),
	}
	volumeReferences = []reference{
		refer(ConfigMap, "configMap.name"),
		refer(Secret, "secret.secretName"),
		refer(ConfigMap, "projected.sources[*].configMap.name"),
		refer(Secret, "projected.sources[*].secret.name"),
	}
)

// ConfigurationOf returns the ConfigMaps and Secrets that a workload's Pods read. It may repeat one.
func ConfigurationOf(id ident.Key, workload map[string]any) []ident.Key {
	var keys []ident.Key
	for _, path := range Containers(id.GroupKind()) {
		for _, container := range fieldpath.MustParse(path).Find(workload) {
			keys = append(keys, referenced(id.Namespace, container.Value, containerReferences)...)
		}
	}
	for _, volume := range fieldpath.List(podSpecOf(id.GroupKind(), workload), "volumes") {
		keys = append(keys, referenced(id.Namespace, volume, volumeReferences)...)
	}
	return keys
}
