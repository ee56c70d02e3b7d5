package kinds

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// ConditionRule says what a condition of a custom resource tells about its readiness.
type ConditionRule struct {
	Type string
	// Bad is the status that means "not ready".
	Bad string
	// OnlyWaitFor is true if it holds up only a wait_for block, and not the default wait.
	OnlyWaitFor bool
}

// Conditions are read beside Ready, Available, Stalled and Reconciling. The default wait lets Unknown pass,
// since a Gateway's CRD defaults to that in a cluster that may have no controller for it.
var Conditions = []ConditionRule{
	{Type: "NotReady", Bad: "True"},    // Strimzi reports it in place of Ready
	{Type: "Accepted", Bad: "False"},   // Gateway API: the controller has refused the spec
	{Type: "Programmed", Bad: "False"}, // Gateway API: the data plane does not have it
	{Type: "Synced", Bad: "False"},     // Crossplane: Ready may still be true of the old spec

	{Type: "Progressing", Bad: "True", OnlyWaitFor: true}, // Available stays true during a rollout
	{Type: "Degraded", Bad: "True", OnlyWaitFor: true},    // Available stays true while some replicas are down
}

// StopsWhenSuspended reports whether spec.suspend stops a kind's controller. Flux then leaves the conditions
// at an old generation, and observedGeneration at -1 if the object was created suspended.
func StopsWhenSuspended(kind schema.GroupKind) bool {
	return strings.HasSuffix(kind.Group, ".toolkit.fluxcd.io")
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

// WellKnown holds the rules of a wait_for block that names only a target.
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
