package diff

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/fieldset"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/marks"
)

// serverField is a field that a document may hold and must not apply.
type serverField struct {
	kind  schema.GroupKind // zero for every kind
	paths []fieldpath.Path
	when  func(document map[string]any, field fieldpath.Found) bool // nil for always
}

func annotation(name string) string { return `metadata.annotations["` + name + `"]` }

var (
	anyKind     schema.GroupKind
	clusterRole = schema.GroupKind{Group: "rbac.authorization.k8s.io", Kind: "ClusterRole"}
)

var serverFields = append([]serverField{
	// The server's own bookkeeping.
	{anyKind, paths("status", "metadata.uid", "metadata.resourceVersion", "metadata.generation", "metadata.selfLink",
		"metadata.creationTimestamp", "metadata.deletionTimestamp", "metadata.deletionGracePeriodSeconds", "metadata.managedFields"), nil},
	// kubectl's copy of the object, secrets included, and the marks of whichever bundle it was exported from.
	{anyKind, paths(annotation(corev1.LastAppliedConfigAnnotation), annotation(marks.NameAnnotation), annotation(marks.MaskedAnnotation),
		`metadata.labels["`+marks.IDLabel+`"]`), nil},

	// A controller fills these in. Forcing a placeholder back would break the cluster until it does so again.
	{clusterRole, paths("rules"), func(d map[string]any, _ fieldpath.Found) bool { return d["aggregationRule"] != nil }},
	{kinds.MutatingWebhook, paths("webhooks[*].clientConfig.caBundle"), isPlaceholder},
	{kinds.ValidatingWebhook, paths("webhooks[*].clientConfig.caBundle"), isPlaceholder},
	{kinds.CRD, paths("spec.conversion.webhook.clientConfig.caBundle"), isPlaceholder},
	{kinds.APIService, paths("spec.caBundle"), isPlaceholder},
}, emptyProtocols()...)

// emptyProtocols are part of a port's key. The server stores them as TCP, and would take each later apply for a second port.
func emptyProtocols() []serverField {
	isEmpty := func(_ map[string]any, f fieldpath.Found) bool { return f.Value == "" }
	rules := []serverField{{kinds.Service, paths("spec.ports[*].protocol"), isEmpty}}
	for kind, spec := range kinds.PodSpecs {
		rules = append(rules, serverField{kind, paths(spec+".containers[*].ports[*].protocol", spec+".initContainers[*].ports[*].protocol"), isEmpty})
	}
	return rules
}

// exportedFields are left out of documents that were saved from a cluster.
var exportedFields = []serverField{
	// The owners' UIDs mean nothing in another cluster, whose garbage collector would delete the object at once.
	{anyKind, paths("metadata.ownerReferences"), nil},
	// Controllers' notes about the old object.
	{anyKind, paths("metadata.finalizers[*]"), func(_ map[string]any, f fieldpath.Found) bool {
		return strings.Contains(fieldpath.Text(f.Value), "kubernetes.io/")
	}},
	{kinds.Deployment, paths(annotation("deployment.kubernetes.io/revision")), nil},
	{kinds.DaemonSet, paths(annotation("deprecated.daemonset.template.generation")), nil},
	{kinds.Namespace, paths(`metadata.labels["kubernetes.io/metadata.name"]`, "spec"), nil},

	// Addresses, ports and nodes that the old cluster allocated.
	{kinds.Service, paths("spec.clusterIP", "spec.clusterIPs"), func(d map[string]any, f fieldpath.Found) bool {
		return fieldpath.Text(d, "spec", "clusterIP") != "None" && isUnowned(d, f)
	}},
	{kinds.Service, paths("spec.ports[*].nodePort", "spec.healthCheckNodePort"), func(d map[string]any, f fieldpath.Found) bool {
		return len(fieldset.Entries(d)) > 0 && isUnowned(d, f) // a port is often chosen, so it goes only on evidence
	}},
	{kinds.Pod, paths("spec.nodeName"), isUnowned},

	// The old cluster's binding of a claim to a volume.
	{kinds.PersistentVolumeClaim, paths("spec.volumeName"), func(d map[string]any, _ fieldpath.Found) bool {
		return fieldpath.Text(d, "metadata", "annotations", "pv.kubernetes.io/bound-by-controller") != ""
	}},
	{kinds.PersistentVolumeClaim, paths(annotation("pv.kubernetes.io/bind-completed"), annotation("pv.kubernetes.io/bound-by-controller"),
		annotation("volume.kubernetes.io/selected-node"), annotation("volume.kubernetes.io/storage-provisioner"),
		annotation("volume.beta.kubernetes.io/storage-provisioner")), nil},
	{kinds.PersistentVolume, paths("spec.claimRef.uid", "spec.claimRef.resourceVersion", annotation("pv.kubernetes.io/bound-by-controller")), nil},

	// What the token controller wrote. It deletes a Secret that names the UID of another cluster's account.
	{kinds.Secret, paths(annotation(corev1.ServiceAccountUIDKey), "data.token", `data["ca.crt"]`, "data.namespace"), func(d map[string]any, _ fieldpath.Found) bool {
		return d["type"] == string(corev1.SecretTypeServiceAccountToken)
	}},

	// The selector that the server derives from a Job's UID.
	{kinds.Job, slices.Concat(paths("spec.selector", annotation("batch.kubernetes.io/job-tracking")), jobLabels("metadata"), jobLabels("spec.template.metadata")),
		func(d map[string]any, _ fieldpath.Found) bool {
			return fieldpath.Get(d, "spec", "manualSelector") != true
		}},
}

func jobLabels(at string) []fieldpath.Path {
	return paths(at+".labels.controller-uid", at+".labels.job-name",
		at+`.labels["batch.kubernetes.io/controller-uid"]`, at+`.labels["batch.kubernetes.io/job-name"]`)
}

// isPlaceholder knows the empty bundle and the base64 of a newline, which kubebuilder writes.
func isPlaceholder(_ map[string]any, f fieldpath.Found) bool {
	return f.Value == "" || f.Value == "Cg==" || f.Value == "\n"
}

func isUnowned(document map[string]any, f fieldpath.Found) bool {
	return fieldset.Of(fieldset.Entries(document)...).Follow(document, f.Path).Empty()
}

func withoutServerFields(document map[string]any, kind schema.GroupKind) map[string]any {
	rules := serverFields
	if fieldpath.Text(document, "metadata", "uid") != "" || fieldpath.Text(document, "metadata", "resourceVersion") != "" {
		rules = slices.Concat(serverFields, exportedFields)
	}
	object := document
	for _, rule := range rules {
		if rule.kind != anyKind && rule.kind != kind {
			continue
		}
		for _, path := range rule.paths {
			object = path.Rewrite(object, func(f fieldpath.Found) any {
				if rule.when == nil || rule.when(document, f) {
					return fieldpath.Remove
				}
				return f.Value
			})
		}
	}
	return object
}
