package kinds

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/marks"
)

// peoplesTools are the field managers behind which there is a person, by their whole name in lower case.
// A client that names no manager is recorded under the first word of its User-Agent.
var peoplesTools = []string{
	"oc", "k9s", "lens", "openlens", "freelens", "headlamp", "headlamp-server",
	"node-fetch",                 // Lens, by the HTTP library that it uses
	"dashboard", "dashboard-api", // the Kubernetes Dashboard
	"mozilla",            // any console that sends requests from the browser, such as OpenShift's
	"googlecloudconsole", // GKE's pages for workloads
}

// IsPeoplesTool reports whether a field manager is a tool with which people edit objects by hand.
func IsPeoplesTool(manager string) bool {
	name := strings.TrimSuffix(strings.ToLower(manager), ".exe")
	// kubectl has a name for each command and plugin, such as kubectl-edit.
	return slices.Contains(peoplesTools, name) || (strings.HasPrefix(name, "kubectl") && !namesController(name))
}

// controllerWords are in the names of the field managers that keep writing what they own.
var controllerWords = []string{
	"controller", "operator", // as most are named, kube-controller-manager among them
	"kube-apiserver", "kube-scheduler", "kubelet",
	"k3s",                // which runs all of those in one program
	"cainjector",         // cert-manager's, which fills in CA bundles
	"pilot-discovery",    // Istio, which does that for its own webhooks
	"admissionsenforcer", // AKS, which adds to the namespaceSelector of webhooks
	"keda", "autoscaler",
}

func namesController(manager string) bool {
	name := strings.ToLower(manager)
	isKubebuilderDefault := name == "manager"
	return isKubebuilderDefault ||
		slices.ContainsFunc(controllerWords, func(word string) bool { return strings.Contains(name, word) })
}

// PatchManagerPrefix is followed by a kubeyaml_patch's name in its field manager. This is a released format.
const PatchManagerPrefix = "kubeyaml-patch/v1/"

// PatchOf returns the name of the kubeyaml_patch that a field manager belongs to, if it does.
func PatchOf(manager string) (name string, isPatch bool) {
	return strings.CutPrefix(manager, PatchManagerPrefix)
}

// IsController reports whether a managedFields entry is known to be a controller's. Any other manager may have
// written its fields just once, as a restore from a backup does. If it is a controller, it writes them again.
func IsController(entry metav1.ManagedFieldsEntry) bool {
	_, isPatch := PatchOf(entry.Manager) // a patch repairs drift at every apply
	scalesOrReports := entry.Subresource != ""
	return !IsPeoplesTool(entry.Manager) && (isPatch || scalesOrReports || namesController(entry.Manager))
}

// MayExtend reports whether what a managedFields entry has added to a declared value is a controller's addition.
// Flux and Argo CD are named like controllers, but write what people give them, as a patch does.
func MayExtend(entry metav1.ManagedFieldsEntry) bool {
	_, isPatch := PatchOf(entry.Manager)
	return entry.Subresource == "" && IsController(entry) && !isPatch && !installs(entry) && !marks.OwnedBy(entry)
}

// IsInjected reports whether a field is one that programs fill in once and for all, and that must not be taken
// from them whatever their name. A webhook without its CA bundle refuses every request.
func IsInjected(field string) bool { return field == "caBundle" }

// toolsNotes start the names of the annotations that kubectl and its like write for their own purposes.
var toolsNotes = []string{
	"kubectl.kubernetes.io/",     // rollout restart, and the copy that a client-side apply keeps
	"kubernetes.io/change-cause", // --record
	"deployment.kubernetes.io/",  // rollout undo
}

// IsToolsNote reports whether an annotation is no change that a person meant to make.
func IsToolsNote(annotation string) bool {
	return slices.ContainsFunc(toolsNotes, func(prefix string) bool { return strings.HasPrefix(annotation, prefix) })
}

// replacedInTakeover starts the names of the managers whose fields a bundle inherits when it takes an object over.
var replacedInTakeover = []string{
	"kubectl", "before-first-apply", "HashiCorp", "Terraform", "terraform-provider-", "k8sconnect",
}

// IsReplacedInTakeover reports whether a field manager is a tool that installs objects and then leaves them alone.
func IsReplacedInTakeover(manager string) bool {
	hasPrefix := func(prefix string) bool { return strings.HasPrefix(manager, prefix) }
	return manager == "helm" || (slices.ContainsFunc(replacedInTakeover, hasPrefix) && !namesController(manager))
}
