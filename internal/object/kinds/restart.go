package kinds

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
)

// Rolls reports whether a kind replaces its Pods when their template changes. A ReplicaSet keeps those that it has.
func Rolls(kind schema.GroupKind) bool {
	return kind == Deployment || kind == StatefulSet || kind == DaemonSet
}

// CanRestart reports whether a kind rolls, or is a Job, which runs again by being created again.
func CanRestart(kind schema.GroupKind) bool { return Rolls(kind) || kind == Job }

// RunsToCompletion reports whether an object is a Job, or a Pod whose containers are not started again when they end.
func RunsToCompletion(object map[string]any) bool {
	kind, policy := ident.Of(object).GroupKind(), fieldpath.Text(object, "spec", "restartPolicy")
	return kind == Job || (kind == Pod && (policy == "Never" || policy == "OnFailure"))
}

// RolloutHeld says why a workload of a kind that Rolls keeps its Pods for now, or returns "".
func RolloutHeld(workload map[string]any) string {
	switch {
	case fieldpath.Get(workload, "spec", "paused") == true:
		return "it is paused, and keeps its Pods until it is resumed"
	case fieldpath.Text(workload, "spec", "updateStrategy", "type") == "OnDelete":
		return "its strategy is OnDelete, so it keeps its Pods until you delete them"
	default:
		return ""
	}
}
