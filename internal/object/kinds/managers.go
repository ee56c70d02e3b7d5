package kinds

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// peoplesTools are the field managers behind which there is a person, by the start of their name in lower case.
// A client that names no manager is recorded under the first word of its User-Agent.
var peoplesTools = []string{
	"kubectl", // also kubectl-edit, kubectl-patch, kubectl-set, kubectl-client-side-apply and the rest
	"k9s",
	"lens", "openlens", "freelens",
	"node-fetch", // Lens, by the HTTP library that it uses
	"dashboard",  // the Kubernetes Dashboard, also as dashboard-api
	"headlamp",
	"mozilla",            // any console that sends requests from the browser, such as OpenShift's
	"googlecloudconsole", // GKE's pages for workloads
}

// IsPeoplesTool reports whether a field manager is a tool with which people edit objects by hand.
func IsPeoplesTool(manager string) bool {
	name := strings.ToLower(manager)
	isOpenShiftCLI := name == "oc"
	return isOpenShiftCLI || slices.ContainsFunc(peoplesTools, func(tool string) bool {
		return strings.HasPrefix(name, tool)
	})
}

// controllerWords are in the names of the field managers that keep writing what they own.
var controllerWords = []string{
	"controller", "operator", // as most are named, kube-controller-manager among them
	"kube-apiserver", "kube-scheduler", "kubelet",
	"k3s",             // which runs all of those in one program
	"cainjector",      // cert-manager's, which fills in CA bundles
	"pilot-discovery", // Istio, which does that for its own webhooks
	"keda", "autoscaler",
}

// PatchManagerPrefix and its name make the field manager of a kubeyaml_patch. This is a released format.
const PatchManagerPrefix = "kubeyaml-patch/v1/"

// PatchOf returns the name of the kubeyaml_patch that a field manager belongs to, if it does.
func PatchOf(manager string) (name string, isPatch bool) {
	return strings.CutPrefix(manager, PatchManagerPrefix)
}

// IsController reports whether a managedFields entry is known to be a controller's. Any other manager may have
// written its fields just once, as a restore from a backup does. If it is a controller, it writes them again.
func IsController(entry metav1.ManagedFieldsEntry) bool {
	if IsPeoplesTool(entry.Manager) {
		return false
	}
	if _, isPatch := PatchOf(entry.Manager); isPatch { // it repairs drift at every apply
		return true
	}
	name := strings.ToLower(entry.Manager)
	isKubebuilderDefault := name == "manager"
	scalesOrReports := entry.Subresource != ""
	return isKubebuilderDefault || scalesOrReports || slices.ContainsFunc(controllerWords, func(word string) bool {
		return strings.Contains(name, word)
	})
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

// replacedInTakeover starts the names of the managers that a takeover succeeds. Controllers are not among them.
var replacedInTakeover = []string{
	"kubectl", "before-first-apply", "HashiCorp", "Terraform", "terraform-provider-", "k8sconnect",
}

// IsReplacedInTakeover reports whether a field manager is a tool that installs objects and then leaves them alone.
func IsReplacedInTakeover(manager string) bool {
	hasPrefix := func(prefix string) bool { return strings.HasPrefix(manager, prefix) }
	return manager == "helm" || slices.ContainsFunc(replacedInTakeover, hasPrefix)
}
