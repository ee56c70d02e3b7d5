package kinds

import (
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldset"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/marks"
)

// Addition is a field that the cluster or a tool adds to an object, and that nobody would write.
// An export leaves these out, beyond the serverFields and exportedFields that every document loses.
type Addition struct {
	Path fieldpath.Path
	// Is reports whether what the path has found in a live object was so added.
	Is func(live map[string]any, field fieldpath.Found) bool
}

// Additions returns the rows for a kind.
func Additions(kind schema.GroupKind) []Addition {
	rows := slices.Concat(additionsToAnyKind, additions[kind])
	if template, isTemplate := strings.CutSuffix(PodSpecs[kind], ".spec"); isTemplate {
		rows = append(rows, addition(template+".metadata.annotations.*", isRestartNote))
	}
	return rows
}

func addition(path string, is func(map[string]any, fieldpath.Found) bool) Addition {
	return Addition{fieldpath.MustParse(path), is}
}

var additionsToAnyKind = []Addition{
	addition("metadata.labels.*", isBookkeeping),
	addition("metadata.annotations.*", isBookkeeping),
	addition("metadata.labels.*", isFromControllers),
	addition("metadata.annotations.*", isFromControllers),
	// The server has already made a name from it.
	addition("metadata.generateName", always),
	// An operator adds its own finalizer. In a cluster without that operator, one would block every deletion.
	addition("metadata.finalizers[*]", func(live map[string]any, field fieldpath.Found) bool {
		return !slices.ContainsFunc(writersOf(live, field.Path), installs)
	}),
}

var additions = map[schema.GroupKind][]Addition{
	// The cluster gives a Service its own families, unless the document chose some.
	Service: {addition("spec.ipFamilies", func(live map[string]any, field fieldpath.Found) bool {
		return len(writersOf(live, field.Path)) == 0
	})},
	// Before Kubernetes 1.24, every ServiceAccount got a token Secret.
	ServiceAccount: {addition("secrets[*]", func(live map[string]any, field fieldpath.Found) bool {
		return slices.ContainsFunc(writersOf(live, field.Path), isControlPlane)
	})},
	// An injector fills in the CA of this cluster. A declared one would be put back after each rotation.
	MutatingWebhook:   {addition("webhooks[*].clientConfig.caBundle", isFromControllers)},
	ValidatingWebhook: {addition("webhooks[*].clientConfig.caBundle", isFromControllers)},
	CRD:               {addition("spec.conversion.webhook.clientConfig.caBundle", isFromControllers)},
	APIService:        {addition("spec.caBundle", isFromControllers)},
	Pod: {
		// Admission adds these to every Pod.
		addition("spec.priority", always),
		addition("spec.volumes[*]", isTokenVolume),
		addition("spec.containers[*].volumeMounts[*]", isTokenVolume),
		addition("spec.initContainers[*].volumeMounts[*]", isTokenVolume),
		addition("spec.tolerations[*]", isDefaultToleration),
		// kubectl debug adds these, and no Pod can be created with them.
		addition("spec.ephemeralContainers", always),
	},
}

// bookkeeping starts the names of the labels and annotations in which tools and controllers keep their notes.
var bookkeeping = []string{
	"meta.helm.sh/", "helm.sh/chart", // Helm's claim on an object
	"kubectl.kubernetes.io/last-applied-configuration", "kubernetes.io/change-cause", "applyset.kubernetes.io/",
	"kapp.k14s.io/app", "kapp.k14s.io/association", "kapp.k14s.io/identity", "kapp.k14s.io/original",
	"argocd.argoproj.io/tracking-id", "argocd.argoproj.io/instance",
	"kustomize.toolkit.fluxcd.io/name", "helm.toolkit.fluxcd.io/name", // and namespace
	"config.k8s.io/owning-inventory",                  // kpt and Config Sync
	"objectset.rio.cattle.io/",                        // Rancher and k3s, with a compressed copy of the object
	"field.cattle.io/publicEndpoints",                 // Rancher
	"banzaicloud.com/last-applied",                    // a compressed copy too
	"velero.io/backup-name", "velero.io/restore-name", // a restore
	"cloud.google.com/neg-status", "ingress.kubernetes.io/backends", // GKE's load balancers
	"volume.kubernetes.io/storage-resizer",
	"kubernetes.io/legacy-token-", // when a ServiceAccount's token was last used
	"endpoints.kubernetes.io/",
	"cni.projectcalico.org/podIP", "cni.projectcalico.org/containerID", "k8s.v1.cni.cncf.io/network-status",
}

func always(map[string]any, fieldpath.Found) bool { return true }

func nameOf(field fieldpath.Found) string { return field.Path[len(field.Path)-1].Name }

func isBookkeeping(_ map[string]any, field fieldpath.Found) bool {
	name := nameOf(field)
	isHelmsLabel := name == "app.kubernetes.io/managed-by" && field.Value == "Helm"
	return isHelmsLabel || marks.IsOurs(name) || slices.ContainsFunc(bookkeeping, func(prefix string) bool {
		return strings.HasPrefix(name, prefix)
	})
}

// isFromControllers picks what only controllers have written, on an object that someone else installed.
// Flux and Argo CD are named like controllers, and install objects themselves.
func isFromControllers(live map[string]any, field fieldpath.Found) bool {
	writers := writersOf(live, field.Path)
	mayBeAuthor := func(entry metav1.ManagedFieldsEntry) bool { return !IsController(entry) || installs(entry) }
	return len(writers) > 0 && !slices.ContainsFunc(writers, mayBeAuthor) && wasInstalled(live)
}

// isRestartNote picks the annotation of a past restart. An export needs none, as an apply does not remove it.
func isRestartNote(_ map[string]any, field fieldpath.Found) bool {
	return nameOf(field) == "kubectl.kubernetes.io/restartedAt" || nameOf(field) == marks.RestartAnnotation
}

var tokenVolumeName = regexp.MustCompile(`^kube-api-access-[a-z0-9]{5}$`)

func isTokenVolume(_ map[string]any, entry fieldpath.Found) bool {
	return tokenVolumeName.MatchString(fieldpath.Text(entry.Value, "name"))
}

func isDefaultToleration(_ map[string]any, entry fieldpath.Found) bool {
	toleration := fieldpath.Map(entry.Value)
	key := toleration["key"]
	isForLostNode := key == "node.kubernetes.io/not-ready" || key == "node.kubernetes.io/unreachable"
	return isForLostNode && toleration["operator"] == "Exists" && toleration["effect"] == "NoExecute" &&
		toleration["tolerationSeconds"] == int64(300)
}

// writersOf returns the managedFields entries that own something at a path of a live object.
func writersOf(live map[string]any, path fieldpath.Path) []metav1.ManagedFieldsEntry {
	return slices.DeleteFunc(fieldset.Entries(live), func(entry metav1.ManagedFieldsEntry) bool {
		return fieldset.Of(entry).Follow(live, path).Empty()
	})
}

// installers are the field managers that write whole documents which people have given them.
var installers = []string{
	"kubectl", "kubectl-client-side-apply", "kubectl-create", "kubectl-replace",
	"kubectl-run", "kubectl-expose", "kubectl-autoscale",
	"helm", "kapp", "Terraform", "HashiCorp",
	"kustomize-controller", "helm-controller", // Flux
	"argocd-controller", "argocd-application-controller",
}

func installs(entry metav1.ManagedFieldsEntry) bool {
	isBundle := entry.Operation == metav1.ManagedFieldsOperationApply && marks.OwnedBy(entry)
	isInstaller := slices.Contains(installers, entry.Manager) || strings.HasPrefix(entry.Manager, "terraform-provider-")
	return entry.Subresource == "" && (isBundle || isInstaller)
}

func wasInstalled(live map[string]any) bool {
	return slices.ContainsFunc(fieldset.Entries(live), installs)
}

// isControlPlane picks Kubernetes' own programs. k3s runs them all in one.
func isControlPlane(entry metav1.ManagedFieldsEntry) bool {
	return slices.Contains([]string{"kube-apiserver", "kube-controller-manager", "k3s"}, entry.Manager)
}
