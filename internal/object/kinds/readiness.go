package kinds

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

// StateRow says how to read a kind for which the conventions fall short. Any other value tells nothing.
type StateRow struct {
	Fields                  []fieldpath.Path
	Ready, NotReady, Failed []string
	// Ends is true if the kind runs to an end like a Job, so that a hook is done only when it is Ready.
	Ends bool
}

var tektonRun = StateRow{
	Fields: fieldpath.MustParseAll("status.conditions[type=Succeeded].status"),
	Ready:  []string{"True"}, Failed: []string{"False"}, Ends: true,
}

// gloo reports once for each installation, or in older versions by number: pending, accepted, rejected and warning.
var gloo = StateRow{
	Fields: fieldpath.MustParseAll("status.state", "status.statuses[*].state"),
	Ready:  []string{"Accepted", "1"}, NotReady: []string{"Pending", "Rejected", "Warning", "0", "2", "3"},
}

// States holds the rows of much-used kinds. One with no Kind is for a whole group.
var States = map[schema.GroupKind]StateRow{
	{Group: "argoproj.io", Kind: "Workflow"}: { // Running is no good sign here
		Fields: fieldpath.MustParseAll("status.phase"), Ends: true,
		Ready: []string{"Succeeded"}, NotReady: []string{"Pending", "Running"}, Failed: []string{"Failed", "Error"},
	},
	{Group: "operators.coreos.com", Kind: "Subscription"}: { // UpgradePending then lasts until a person approves
		Fields: fieldpath.MustParseAll("spec.installPlanApproval"), Ready: []string{"Manual"},
	},
	{Group: "tekton.dev", Kind: "PipelineRun"}: tektonRun,
	{Group: "tekton.dev", Kind: "TaskRun"}:     tektonRun,
	{Group: "gateway.solo.io"}:                 gloo,
	{Group: "gloo.solo.io"}:                    gloo,
}

// StateOf returns a kind's row, or the zero row.
func StateOf(kind schema.GroupKind) StateRow {
	if row, found := States[kind]; found {
		return row
	}
	return States[schema.GroupKind{Group: kind.Group}]
}

// silentKinds have a status in their CRD that is written seldom or never. "*" stands for every kind of a group.
var silentKinds = map[string]string{
	// Their operators write a status only behind a feature gate, or to report a fault.
	"monitoring.coreos.com": "ServiceMonitor PodMonitor Probe PrometheusRule ScrapeConfig AlertmanagerConfig",
	"networking.istio.io":   "*",
	"security.istio.io":     "*",
	"telemetry.istio.io":    "*",
	"extensions.istio.io":   "*",
	// These only configure something else.
	"argoproj.io":                "AppProject",
	"metallb.io":                 "IPAddressPool L2Advertisement BGPAdvertisement BGPPeer BFDProfile Community",
	"cilium.io":                  "CiliumNetworkPolicy CiliumClusterwideNetworkPolicy",
	"configuration.konghq.com":   "KongPlugin KongClusterPlugin",
	"elbv2.k8s.aws":              "IngressClassParams",
	"cloud.google.com":           "BackendConfig",
	"networking.gke.io":          "FrontendConfig",
	"secrets-store.csi.x-k8s.io": "SecretProviderClass",
}

// StaysSilent reports whether it is no use to wait for the first status of a kind's objects.
func StaysSilent(kind schema.GroupKind) bool {
	names := strings.Fields(silentKinds[kind.Group])
	return slices.Contains(names, "*") || slices.Contains(names, kind.Kind)
}

// UsuallyOwned are the kinds that operators make most, which are looked for before any other.
var UsuallyOwned = []schema.GroupKind{Deployment, StatefulSet, DaemonSet, Job}

// NeverOwned reports whether a kind is not worth listing in search of what an object owns.
func NeverOwned(kind schema.GroupKind) bool {
	return kind == Event || kind.Group == "events.k8s.io" || // they are many, and point at objects in another way
		kind.Group == "metrics.k8s.io" // they are computed for each request
}

// OperatorRule says when an object runs, for a kind whose status does not tell. Its strings are field paths.
type OperatorRule struct {
	// Child is the kind of which the object owns as many as Count says. Each must be ready.
	Child schema.GroupKind
	Count string
	// Step is not empty while the operator is at work, and TimedOut is true when it has given that step up.
	Step, TimedOut string
	// Copies stand in for observedGeneration: a child that lacks one of them still has an old spec.
	Copies []Copy
}

// Copy is a field of an object that its operator copies to each child.
type Copy struct {
	From, To string
	// Exact is true if the child has nothing else there, so that a removal shows too.
	Exact bool
}

const (
	templateSpec   = "spec.template.spec"
	firstContainer = templateSpec + ".containers[0]"
)

// WellKnown holds the rules of the kinds that are judged by their children.
var WellKnown = map[schema.GroupKind]OperatorRule{
	// Kubegres has no conditions and no observedGeneration, and enforcedReplicas counts what was made. It changes one
	// StatefulSet after another. Before the first and between two, all are ready and there may be no operationId.
	{Group: "kubegres.reactive-tech.io", Kind: "Kubegres"}: {
		Child: StatefulSet, Count: "spec.replicas",
		Step: "status.blockingOperation.operationId", TimedOut: "status.blockingOperation.hasTimedOut",
		// These are the fields that it rolls out. It does not update env or database.size in an existing StatefulSet.
		Copies: []Copy{
			{From: "spec.image", To: firstContainer + ".image"},
			{From: "spec.port", To: firstContainer + ".ports[0].containerPort"},
			{From: "spec.resources", To: firstContainer + ".resources", Exact: true},
			{From: "spec.containerSecurityContext", To: firstContainer + ".securityContext", Exact: true},
			{From: "spec.probe.livenessProbe", To: firstContainer + ".livenessProbe"},
			{From: "spec.probe.readinessProbe", To: firstContainer + ".readinessProbe"},
			{From: "spec.volume.volumeMounts", To: firstContainer + ".volumeMounts"},
			{From: "spec.volume.volumes", To: templateSpec + ".volumes"},
			{From: "spec.customConfig", To: templateSpec + ".volumes[*].configMap.name"},
			{From: "spec.scheduler.affinity", To: templateSpec + ".affinity", Exact: true},
			{From: "spec.scheduler.tolerations", To: templateSpec + ".tolerations", Exact: true},
			{From: "spec.securityContext", To: templateSpec + ".securityContext", Exact: true},
			{From: "spec.serviceAccountName", To: templateSpec + ".serviceAccountName", Exact: true},
		},
	},
}
