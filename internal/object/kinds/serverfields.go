package kinds

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/marks"
)

// ServerField is a field that a document may hold and must not apply.
type ServerField struct {
	Kind  schema.GroupKind // zero for every kind
	When  DropCondition
	Paths []fieldpath.Path
}

// AppliesTo reports whether the row is about a kind.
func (f ServerField) AppliesTo(kind schema.GroupKind) bool {
	return f.Kind == everyKind || f.Kind == kind
}

var everyKind schema.GroupKind

// DropCondition says when a ServerField is left out of a document.
type DropCondition int

// The conditions. Package diff evaluates them.
const (
	DropAlways                DropCondition = iota
	DropIfEmpty                             // the value is ""
	DropIfUnowned                           // no field manager owns the field
	DropIfAggregated                        // the ClusterRole has an aggregationRule
	DropIfPlaceholder                       // the CA bundle holds no certificate
	DropIfKubernetesFinalizer               // the finalizer is one of Kubernetes' own
	DropIfAllocatedAddress                  // the Service is not headless, and no field manager owns the field
	DropIfAllocatedPort                     // there are managedFields, and no field manager owns the field
	DropIfBoundByController                 // the PersistentVolumeClaim did not choose its volume
	DropIfServiceAccountToken               // the Secret is of that type
	DropIfUnfinishedLabel                   // the label marks a create that has not finished
	DropIfGeneratedSelector                 // the Job does not set manualSelector
)

// ServerFields are left out of every document.
var ServerFields = append([]ServerField{
	// The server's own bookkeeping.
	{everyKind, DropAlways, mustParsePaths(
		"status",
		"metadata.uid", "metadata.resourceVersion", "metadata.generation", "metadata.selfLink",
		"metadata.creationTimestamp", "metadata.deletionTimestamp", "metadata.deletionGracePeriodSeconds",
		"metadata.managedFields",
	)},
	// kubectl's copy of the object, secrets included.
	{everyKind, DropAlways, mustParsePaths(annotationPath(corev1.LastAppliedConfigAnnotation))},
	// The label and annotations of whichever bundle the object was exported from.
	{everyKind, DropAlways, mustParsePaths(
		annotationPath(marks.NameAnnotation), annotationPath(marks.MaskedAnnotation), labelPath(marks.IDLabel),
		labelPath(marks.SuccessorLabel),
	)},
	{everyKind, DropIfUnfinishedLabel, mustParsePaths("metadata.labels.*")},

	// A controller fills these in. Forcing a placeholder back would break the cluster until it does so again.
	{ClusterRole, DropIfAggregated, mustParsePaths("rules")},
	{MutatingWebhook, DropIfPlaceholder, mustParsePaths("webhooks[*].clientConfig.caBundle")},
	{ValidatingWebhook, DropIfPlaceholder, mustParsePaths("webhooks[*].clientConfig.caBundle")},
	{CRD, DropIfPlaceholder, mustParsePaths("spec.conversion.webhook.clientConfig.caBundle")},
	{APIService, DropIfPlaceholder, mustParsePaths("spec.caBundle")},
}, emptyProtocols()...)

// emptyProtocols are part of a port's key. The server stores them as TCP,
// and would take each later apply for a second port.
func emptyProtocols() []ServerField {
	fields := []ServerField{{Service, DropIfEmpty, mustParsePaths("spec.ports[*].protocol")}}
	for kind := range PodSpecs {
		for _, container := range Containers(kind) {
			fields = append(fields, ServerField{kind, DropIfEmpty, mustParsePaths(container + ".ports[*].protocol")})
		}
	}
	return fields
}

// BoundByControllerAnnotation is on a PersistentVolumeClaim or a PersistentVolume whose binding the cluster chose.
const BoundByControllerAnnotation = "pv.kubernetes.io/bound-by-controller"

// ExportedFields are left out of documents that were saved from a cluster.
var ExportedFields = []ServerField{
	// The owners' UIDs mean nothing in another cluster, whose garbage collector would delete the object at once.
	{everyKind, DropAlways, mustParsePaths("metadata.ownerReferences")},

	// Controllers' notes about the old object.
	{everyKind, DropIfKubernetesFinalizer, mustParsePaths("metadata.finalizers[*]")},
	{Deployment, DropAlways, mustParsePaths(annotationPath("deployment.kubernetes.io/revision"))},
	{DaemonSet, DropAlways, mustParsePaths(annotationPath("deprecated.daemonset.template.generation"))},
	{Namespace, DropAlways, mustParsePaths(labelPath("kubernetes.io/metadata.name"), "spec")},

	// Addresses, ports and nodes that the old cluster allocated. A port is often chosen, so it goes only on evidence.
	{Service, DropIfAllocatedAddress, mustParsePaths("spec.clusterIP", "spec.clusterIPs")},
	{Service, DropIfAllocatedPort, mustParsePaths("spec.ports[*].nodePort", "spec.healthCheckNodePort")},
	{Pod, DropIfUnowned, mustParsePaths("spec.nodeName")},

	// The old cluster's binding of a PersistentVolumeClaim to a PersistentVolume.
	{PersistentVolumeClaim, DropIfBoundByController, mustParsePaths("spec.volumeName")},
	{PersistentVolumeClaim, DropAlways, mustParsePaths(
		annotationPath("pv.kubernetes.io/bind-completed"),
		annotationPath(BoundByControllerAnnotation),
		annotationPath("volume.kubernetes.io/selected-node"),
		annotationPath("volume.kubernetes.io/storage-provisioner"),
		annotationPath("volume.beta.kubernetes.io/storage-provisioner"),
	)},
	{PersistentVolume, DropAlways, mustParsePaths(
		"spec.claimRef.uid", "spec.claimRef.resourceVersion", annotationPath(BoundByControllerAnnotation),
	)},

	// What the token controller wrote. It deletes a Secret that names the UID of another cluster's ServiceAccount.
	{Secret, DropIfServiceAccountToken, mustParsePaths(
		annotationPath(corev1.ServiceAccountUIDKey), "data.token", `data["ca.crt"]`, "data.namespace",
	)},

	// The selector that the server derives from a Job's UID, and the labels that go with it.
	{Job, DropIfGeneratedSelector, mustParsePaths("spec.selector", annotationPath("batch.kubernetes.io/job-tracking"))},
	{Job, DropIfGeneratedSelector, generatedJobLabels("metadata.labels")},
	{Job, DropIfGeneratedSelector, generatedJobLabels("spec.template.metadata.labels")},
}

func generatedJobLabels(labels string) []fieldpath.Path {
	return mustParsePaths(
		labels+".controller-uid", labels+`["batch.kubernetes.io/controller-uid"]`,
		labels+".job-name", labels+`["batch.kubernetes.io/job-name"]`,
	)
}

func annotationPath(name string) string { return `metadata.annotations["` + name + `"]` }
func labelPath(name string) string      { return `metadata.labels["` + name + `"]` }

func mustParsePaths(texts ...string) []fieldpath.Path {
	paths := make([]fieldpath.Path, len(texts))
	for i, text := range texts {
		paths[i] = fieldpath.MustParse(text)
	}
	return paths
}
