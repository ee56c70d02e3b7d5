package kinds

import "github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"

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
