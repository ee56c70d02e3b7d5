// Package ready tells from an object's status whether it is ready. It needs no cluster.
package ready

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/kinds"
)

// Status is an object's readiness. The zero Status is ready.
type Status struct {
	// Reason says why the object is not ready.
	Reason string
	// Failed means that waiting will not help.
	Failed bool
}

// Ready reports whether there is nothing left to wait for.
func (s Status) Ready() bool { return s.Reason == "" }

func waiting(format string, args ...any) Status { return Status{Reason: fmt.Sprintf(format, args...)} }

// TakesTime reports whether a declared object can be stored and yet not ready.
func TakesTime(object map[string]any) bool {
	kind := ident.Of(object).GroupKind()
	if kind == kinds.Service {
		return !service(object).Ready()
	}
	return !kinds.BuiltIn(kind.Group) || kinds.Readiness[kind] != kinds.ReadyOnceStored
}

// Check judges a live object.
func Check(object map[string]any) Status {
	kind := ident.Of(object).GroupKind()
	if !kinds.BuiltIn(kind.Group) {
		return custom(object)
	}
	switch kinds.Readiness[kind] {
	case kinds.ReadyByKstatus:
		return kstatus(object)
	case kinds.ReadyByKstatusOrPaused:
		return deployment(object)
	case kinds.ReadyByKstatusAllowingOnDelete:
		return daemonSet(object)
	case kinds.ReadyWhenJobCompletes:
		return job(object)
	case kinds.ReadyWhenPodIsReadyOrDone:
		return pod(object)
	case kinds.ReadyWhenLoadBalancerHasAddress:
		return service(object)
	case kinds.ReadyWhenAvailable:
		return apiService(object)
	default:
		return Status{}
	}
}

func kstatus(object map[string]any) Status {
	result, err := status.Compute(&unstructured.Unstructured{Object: object})
	switch {
	case err != nil:
		return waiting("its status cannot be read: %v", err)
	case result.Status == status.CurrentStatus:
		return Status{}
	default:
		reason := cmp.Or(result.Message, result.Status.String())
		return Status{Reason: reason, Failed: result.Status == status.FailedStatus}
	}
}

func deployment(object map[string]any) Status {
	if fieldpath.Get(object, "spec", "paused") == true {
		return Status{}
	}
	return kstatus(object)
}

func daemonSet(object map[string]any) Status {
	onDelete := fieldpath.Text(object, "spec", "updateStrategy", "type") == "OnDelete"
	if desired := fieldpath.Get(object, "status", "desiredNumberScheduled"); onDelete && desired != nil {
		object = fieldpath.With(object, desired, "status", "updatedNumberScheduled")
	}
	return kstatus(object)
}

func job(object map[string]any) Status {
	switch {
	case conditionOf(object, "Failed").is("True"):
		return Status{Reason: conditionOf(object, "Failed").String(), Failed: true}
	case conditionOf(object, "Complete").is("True"), fieldpath.Get(object, "spec", "suspend") == true:
		return Status{}
	default:
		return waiting("has not completed")
	}
}

func pod(object map[string]any) Status {
	switch phase := fieldpath.Text(object, "status", "phase"); {
	case phase == "Succeeded", conditionOf(object, "Ready").is("True"):
		return Status{}
	default:
		return Status{Reason: podTrouble(object), Failed: phase == "Failed"}
	}
}

func podTrouble(pod map[string]any) string {
	if scheduled := conditionOf(pod, "PodScheduled"); scheduled.is("False") {
		return joinText(scheduled.reason, scheduled.message)
	}
	for _, list := range []string{"initContainerStatuses", "containerStatuses"} {
		for _, container := range fieldpath.List(pod, "status", list) {
			state := fieldpath.Map(container, "state", "waiting")
			if code := fieldpath.Get(container, "state", "terminated", "exitCode"); code != nil && code != int64(0) {
				state = fieldpath.Map(container, "state", "terminated")
			}
			if reason := fieldpath.Text(state, "reason"); reason != "" && reason != "PodInitializing" {
				name := fieldpath.Text(container, "name")
				return joinText("container "+name, reason, fieldpath.Text(state, "message"))
			}
		}
	}
	return joinText(cmp.Or(fieldpath.Text(pod, "status", "phase"), "Pending")+" and not ready",
		fieldpath.Text(pod, "status", "reason"), conditionOf(pod, "Ready").message)
}

func service(object map[string]any) Status {
	hasAddress := len(fieldpath.List(object, "status", "loadBalancer", "ingress")) > 0
	if fieldpath.Text(object, "spec", "type") == "LoadBalancer" && !hasAddress {
		return waiting("its load balancer has no address")
	}
	return Status{}
}

func apiService(object map[string]any) Status {
	return Goal{Condition: "Available", Status: "True"}.Check(object)
}

// custom follows the conventions that controllers share. An object with no
// status is ready, since many kinds never get one.
func custom(object map[string]any) Status {
	if lagging := lags(object, fieldpath.Get(object, "status", "observedGeneration")); !lagging.Ready() {
		return lagging
	}
	if stalled := conditionOf(object, "Stalled"); stalled.is("True") {
		return Status{Reason: stalled.String(), Failed: lags(object, stalled.generation).Ready()}
	}
	if reconciling := conditionOf(object, "Reconciling"); reconciling.is("True") {
		return Status{Reason: reconciling.String()}
	}
	for _, name := range []string{"Ready", "Available"} {
		if conditionOf(object, name).status != "" {
			return Goal{Condition: name, Status: "True"}.Check(object)
		}
	}
	return Status{}
}

// lags reports a status that describes an older spec. Some controllers write the generation as text, or as a hash.
func lags(object map[string]any, observed any) Status {
	seen, isNumber := observed.(int64)
	if generation, _ := fieldpath.Get(object, "metadata", "generation").(int64); isNumber && seen < generation {
		return waiting("its controller has seen generation %d, not yet %d", seen, generation)
	}
	return Status{}
}

type condition struct {
	name, status, reason, message string
	generation                    any
}

func conditionOf(object map[string]any, name string) condition {
	for _, c := range fieldpath.List(object, "status", "conditions") {
		if strings.EqualFold(fieldpath.Text(c, "type"), name) {
			return condition{
				name:       fieldpath.Text(c, "type"),
				status:     fmt.Sprint(fieldpath.Get(c, "status")),
				reason:     fieldpath.Text(c, "reason"),
				message:    fieldpath.Text(c, "message"),
				generation: fieldpath.Get(c, "observedGeneration"),
			}
		}
	}
	return condition{name: name}
}

func (c condition) is(status string) bool { return strings.EqualFold(c.status, status) }

func (c condition) String() string {
	if c.status == "" {
		return "it has no " + c.name + " condition yet"
	}
	return joinText(c.name+"="+c.status, c.reason, c.message)
}

func joinText(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": ")
}
