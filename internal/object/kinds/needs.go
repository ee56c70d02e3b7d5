package kinds

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
)

// reference is a field that names an object of a kind, in the same namespace if that kind has any.
type reference struct {
	kind schema.GroupKind
	path string
}

// podNeeds are what a Pod cannot start without, besides its ServiceAccount and what ConfigurationOf finds.
var podNeeds = []reference{
	{priorityClass, "priorityClassName"}, // admission refuses a Pod that names a missing class
	{runtimeClass, "runtimeClassName"},
	{Secret, "imagePullSecrets[*].name"}, // the kubelet cannot pull or mount without these
	{Secret, "volumes[*].csi.nodePublishSecretRef.name"},
	{PersistentVolumeClaim, "volumes[*].persistentVolumeClaim.claimName"}, // the scheduler waits for storage
	{StorageClass, "volumes[*].ephemeral.volumeClaimTemplate.spec.storageClassName"},
}

// otherNeeds are what the objects that a Pod needs depend on in turn.
var otherNeeds = map[schema.GroupKind][]reference{
	ServiceAccount: {{Secret, "imagePullSecrets[*].name"}}, // admission copies these to its Pods
	// A claim stays unbound without its class or its volume.
	PersistentVolumeClaim: {{StorageClass, "spec.storageClassName"}, {PersistentVolume, "spec.volumeName"}},
	StatefulSet:           {{StorageClass, "spec.volumeClaimTemplates[*].spec.storageClassName"}},
}

var clusterScopedNeeds = []schema.GroupKind{priorityClass, runtimeClass, StorageClass, PersistentVolume, ClusterRole}

// NeedsOf returns the objects that a document names and cannot work without. It may repeat one.
func NeedsOf(id ident.Key, object map[string]any) []ident.Key {
	kind := id.GroupKind()
	keys := referenced(id.Namespace, object, "", otherNeeds[kind])
	if IsRoleBinding(kind) {
		role := schema.GroupKind{Group: rbacGroup, Kind: fieldpath.Text(object, "roleRef", "kind")}
		keys = append(keys, keyOf(role, id.Namespace, fieldpath.Text(object, "roleRef", "name")))
	}
	if !IsWorkload(kind) {
		return keys
	}
	return slices.Concat(keys, referenced(id.Namespace, object, PodSpecs[kind], podNeeds),
		ConfigurationOf(id, object), []ident.Key{ServiceAccountOf(id, object)})
}

// referenced returns the objects that the references name below a path of a document.
func referenced(namespace string, object map[string]any, below string, references []reference) (keys []ident.Key) {
	for _, r := range references {
		for _, found := range fieldpath.MustParse(below + "." + r.path).Find(object) {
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
		{ConfigMap, "env[*].valueFrom.configMapKeyRef.name"},
		{Secret, "env[*].valueFrom.secretKeyRef.name"},
		{ConfigMap, "envFrom[*].configMapRef.name"},
		{Secret, "envFrom[*].secretRef.name"},
	}
	volumeReferences = []reference{
		{ConfigMap, "configMap.name"},
		{Secret, "secret.secretName"},
		{ConfigMap, "projected.sources[*].configMap.name"},
		{Secret, "projected.sources[*].secret.name"},
	}
)

// ConfigurationOf returns the ConfigMaps and Secrets that a workload's Pods read. It may repeat one.
func ConfigurationOf(id ident.Key, workload map[string]any) []ident.Key {
	var keys []ident.Key
	for _, containers := range Containers(id.GroupKind()) {
		keys = append(keys, referenced(id.Namespace, workload, containers, containerReferences)...)
	}
	volumes := PodSpecs[id.GroupKind()] + ".volumes[*]"
	return append(keys, referenced(id.Namespace, workload, volumes, volumeReferences)...)
}
