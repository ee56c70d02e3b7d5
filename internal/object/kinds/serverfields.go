package kinds

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldset"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/marks"
)

// serverField is a field that a document may hold and must not apply.
type serverField struct {
	kind  schema.GroupKind // zero for every kind
	when  func(document map[string]any, field fieldpath.Found) bool
	paths []fieldpath.Path
}

var everyKind schema.GroupKind

// WithoutServerFields returns a document without what a server or a controller wrote.
func WithoutServerFields(document map[string]any, kind schema.GroupKind) map[string]any {
	rows, meta := serverFields, document["metadata"]
	wasExported := fieldpath.Text(meta, "uid") != "" || fieldpath.Text(meta, "resourceVersion") != ""
	if wasExported {
		rows = slices.Concat(serverFields, exportedFields)
	}
	object := document
	for _, row := range rows {
		if row.kind != everyKind && row.kind != kind {
			continue
		}
		for _, path := range row.paths {
			object = path.Rewrite(object, func(field fieldpath.Found) any {
				if row.when(document, field) {
					return fieldpath.Remove
				}
				return field.Value
			})
		}
	}
	return object
}

// serverFields are left out of every document.
var serverFields = append([]serverField{
	// The server's own bookkeeping.
	{everyKind, always, fieldpath.MustParseAll(
		"status",
		"metadata.uid", "metadata.resourceVersion", "metadata.generation", "metadata.selfLink",
		"metadata.creationTimestamp", "metadata.deletionTimestamp", "metadata.deletionGracePeriodSeconds",
		"metadata.managedFields",
	)},
	// kubectl's copy of the object, secrets included.
	{everyKind, always, fieldpath.MustParseAll(annotationPath(corev1.LastAppliedConfigAnnotation))},
	// The label and annotations of whichever bundle the object was exported from.
	{everyKind, always, fieldpath.MustParseAll(
		annotationPath(marks.NameAnnotation), annotationPath(marks.MaskedAnnotation), labelPath(marks.IDLabel),
		labelPath(marks.SuccessorLabel),
	)},
	{everyKind, ifUnfinishedLabel, fieldpath.MustParseAll("metadata.labels.*")},

	// A controller fills these in. Forcing a placeholder back would break the cluster until it does so again.
	{ClusterRole, ifAggregated, fieldpath.MustParseAll("rules")},
	{MutatingWebhook, ifPlaceholder, fieldpath.MustParseAll("webhooks[*].clientConfig.caBundle")},
	{ValidatingWebhook, ifPlaceholder, fieldpath.MustParseAll("webhooks[*].clientConfig.caBundle")},
	{CRD, ifPlaceholder, fieldpath.MustParseAll("spec.conversion.webhook.clientConfig.caBundle")},
	{APIService, ifPlaceholder, fieldpath.MustParseAll("spec.caBundle")},
}, emptyProtocols()...)

// emptyProtocols are part of a port's key. The server stores them as TCP,
// and would take each later apply for a second port.
func emptyProtocols() []serverField {
	fields := []serverField{{Service, ifEmpty, fieldpath.MustParseAll("spec.ports[*].protocol")}}
	for kind := range PodSpecs {
		for _, container := range Containers(kind) {
			protocols := fieldpath.MustParseAll(container + ".ports[*].protocol")
			fields = append(fields, serverField{kind, ifEmpty, protocols})
		}
	}
	return fields
}

// BoundByControllerAnnotation is on a PersistentVolumeClaim or a PersistentVolume whose binding the cluster chose.
const BoundByControllerAnnotation = "pv.kubernetes.io/bound-by-controller"

// exportedFields are left out of documents that were saved from a cluster.
var exportedFields = []serverField{
	// The owners' UIDs mean nothing in another cluster, whose garbage collector would delete the object at once.
	{everyKind, always, fieldpath.MustParseAll("metadata.ownerReferences")},

	// Controllers' notes about the old object.
	{everyKind, ifKubernetesFinalizer, fieldpath.MustParseAll("metadata.finalizers[*]")},
	{Deployment, always, fieldpath.MustParseAll(annotationPath("deployment.kubernetes.io/revision"))},
	{DaemonSet, always, fieldpath.MustParseAll(annotationPath("deprecated.daemonset.template.generation"))},
	{Namespace, always, fieldpath.MustParseAll(labelPath("kubernetes.io/metadata.name"), "spec")},

	// Addresses, ports and nodes that the old cluster allocated. A port is often chosen, so it goes only on evidence.
	{Service, ifAllocatedAddress, fieldpath.MustParseAll("spec.clusterIP", "spec.clusterIPs")},
	{Service, ifAllocatedPort, fieldpath.MustParseAll("spec.ports[*].nodePort", "spec.healthCheckNodePort")},
	{Pod, ifUnowned, fieldpath.MustParseAll("spec.nodeName")},

	// The old cluster's binding of a PersistentVolumeClaim to a PersistentVolume.
	{PersistentVolumeClaim, ifBoundByController, fieldpath.MustParseAll("spec.volumeName")},
	{PersistentVolumeClaim, always, fieldpath.MustParseAll(
		annotationPath("pv.kubernetes.io/bind-completed"),
		annotationPath(BoundByControllerAnnotation),
		annotationPath("volume.kubernetes.io/selected-node"),
		annotationPath("volume.kubernetes.io/storage-provisioner"),
		annotationPath("volume.beta.kubernetes.io/storage-provisioner"),
	)},
	{PersistentVolume, always, fieldpath.MustParseAll(
		"spec.claimRef.uid", "spec.claimRef.resourceVersion", annotationPath(BoundByControllerAnnotation),
	)},

	// What the token controller wrote. It deletes a Secret that names the UID of another cluster's ServiceAccount.
	{Secret, ifServiceAccountToken, fieldpath.MustParseAll(
		annotationPath(corev1.ServiceAccountUIDKey), "data.token", `data["ca.crt"]`, "data.namespace",
	)},

	// The selector that the server derives from a Job's UID, and the labels that go with it.
	{Job, ifGeneratedSelector, fieldpath.MustParseAll(
		"spec.selector", annotationPath("batch.kubernetes.io/job-tracking"),
	)},
	{Job, ifGeneratedSelector, generatedJobLabels("metadata.labels")},
	{Job, ifGeneratedSelector, generatedJobLabels("spec.template.metadata.labels")},
}

func ifEmpty(_ map[string]any, field fieldpath.Found) bool { return field.Value == "" }

func ifAggregated(role map[string]any, _ fieldpath.Found) bool { return role["aggregationRule"] != nil }

func ifUnowned(document map[string]any, field fieldpath.Found) bool {
	return fieldset.Of(fieldset.Entries(document)...).Follow(document, field.Path).Empty()
}

// ifPlaceholder picks a CA bundle that holds no certificate. kubebuilder writes a newline, which is Cg== in base64.
func ifPlaceholder(_ map[string]any, field fieldpath.Found) bool {
	return field.Value == "" || field.Value == "Cg==" || field.Value == "\n"
}

func ifUnfinishedLabel(_ map[string]any, label fieldpath.Found) bool {
	return strings.HasPrefix(nameOf(label), marks.UnfinishedPrefix)
}

func ifKubernetesFinalizer(_ map[string]any, finalizer fieldpath.Found) bool {
	return strings.Contains(fieldpath.Text(finalizer.Value), "kubernetes.io/")
}

func ifAllocatedAddress(service map[string]any, field fieldpath.Found) bool {
	return fieldpath.Text(service, "spec", "clusterIP") != "None" && ifUnowned(service, field)
}

func ifAllocatedPort(service map[string]any, field fieldpath.Found) bool {
	return len(fieldset.Entries(service)) > 0 && ifUnowned(service, field)
}

func ifBoundByController(claim map[string]any, _ fieldpath.Found) bool {
	return fieldpath.Text(claim, "metadata", "annotations", BoundByControllerAnnotation) != ""
}

func ifServiceAccountToken(secret map[string]any, _ fieldpath.Found) bool {
	return secret["type"] == string(corev1.SecretTypeServiceAccountToken)
}

func ifGeneratedSelector(job map[string]any, _ fieldpath.Found) bool {
	return fieldpath.Get(job, "spec", "manualSelector") != true
}

func generatedJobLabels(labels string) []fieldpath.Path {
	return fieldpath.MustParseAll(
		labels+".controller-uid", labels+`["batch.kubernetes.io/controller-uid"]`,
		labels+".job-name", labels+`["batch.kubernetes.io/job-name"]`,
	)
}

func annotationPath(name string) string { return `metadata.annotations["` + name + `"]` }
func labelPath(name string) string      { return `metadata.labels["` + name + `"]` }
