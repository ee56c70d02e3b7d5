package pods

import (
	"slices"
	"strconv"
	"strings"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
)

// Where Kubernetes' controllers note the revision of a workload and of what they make for it.
const (
	deploymentRevision   = "deployment.kubernetes.io/revision"
	daemonSetRevision    = "deprecated.daemonset.template.generation"
	daemonPodRevision    = "pod-template-generation"
	statefulPodsRevision = "controller-revision-hash"
)

// OfNewRevision returns those of some Pods that a workload has made from its present template.
// Only a Deployment needs replicaSets. While the controller has not seen the template, there are none.
func OfNewRevision(workload map[string]any, replicaSets, pods []map[string]any) []map[string]any {
	kind := ident.Of(workload).GroupKind()
	if kinds.Rolls(kind) && !isObserved(workload) {
		return nil
	}
	isNew := func(map[string]any) bool { return true }
	switch kind {
	case kinds.Deployment:
		for _, replicaSet := range ownedBy(workload, replicaSets) {
			if annotation(replicaSet, deploymentRevision) == annotation(workload, deploymentRevision) {
				return ownedBy(replicaSet, pods)
			}
		}
		return nil
	case kinds.StatefulSet:
		isNew = func(pod map[string]any) bool { return isUpdated(workload, pod) }
	case kinds.DaemonSet:
		revision := annotation(workload, daemonSetRevision)
		isNew = func(pod map[string]any) bool { return label(pod, daemonPodRevision) == revision }
	}
	return slices.DeleteFunc(ownedBy(workload, pods), func(pod map[string]any) bool { return !isNew(pod) })
}

// MayBeHeldUp reports whether an object is a StatefulSet whose rolling update has outdated Pods left.
func MayBeHeldUp(object map[string]any) bool {
	isRolling := ident.Of(object).GroupKind() == kinds.StatefulSet && kinds.RolloutHeld(object) == ""
	if !isRolling || !isObserved(object) || isTerminating(object) {
		return false
	}
	status := fieldpath.Map(object, "status")
	hasRevision := fieldpath.Text(status, "updateRevision") != ""
	return hasRevision && number(status, "updatedReplicas") < number(status, "replicas")
}

// HoldingUp returns the outdated Pods that a StatefulSet is to replace, and that are not ready. Its controller
// waits for such a Pod to become ready before it goes on, even if the new template is the Pod's only cure.
func HoldingUp(statefulSet map[string]any, pods []map[string]any) []map[string]any {
	if !MayBeHeldUp(statefulSet) {
		return nil
	}
	spec := fieldpath.Map(statefulSet, "spec")
	start := number(spec, "ordinals", "start")
	first, end := start+number(spec, "updateStrategy", "rollingUpdate", "partition"), start+number(spec, "replicas")
	return slices.DeleteFunc(ownedBy(statefulSet, pods), func(pod map[string]any) bool {
		ordinal, err := strconv.ParseInt(strings.TrimPrefix(ident.Of(pod).Name, ident.Of(statefulSet).Name+"-"), 10, 64)
		isToBeReplaced := err == nil && first <= ordinal && ordinal < end && !isUpdated(statefulSet, pod)
		return !isToBeReplaced || isTerminating(pod) || fieldpath.Text(readyCondition(pod), "status") == "True"
	})
}

// WasNeverReady is false whenever a Pod's status leaves any doubt.
func WasNeverReady(pod map[string]any) bool {
	condition, started := readyCondition(pod), fieldpath.Text(pod, "status", "startTime")
	if started == "" { // no kubelet has taken it yet
		return condition == nil && fieldpath.Text(pod, "status", "phase") == "Pending"
	}
	// The kubelet's first status has both times, and only a change of the condition moves the condition's.
	// They are whole seconds of UTC, which sort as text.
	changed := fieldpath.Text(condition, "lastTransitionTime")
	return fieldpath.Text(condition, "status") == "False" && changed != "" && changed <= started
}

func readyCondition(pod map[string]any) map[string]any {
	for _, condition := range fieldpath.List(pod, "status", "conditions") {
		if fieldpath.Text(condition, "type") == "Ready" {
			return fieldpath.Map(condition)
		}
	}
	return nil
}

func isObserved(workload map[string]any) bool {
	return number(workload, "status", "observedGeneration") >= number(workload, "metadata", "generation")
}

func isUpdated(statefulSet, pod map[string]any) bool {
	return label(pod, statefulPodsRevision) == fieldpath.Text(statefulSet, "status", "updateRevision")
}

func ownedBy(owner map[string]any, objects []map[string]any) []map[string]any {
	isOwner := func(reference any) bool {
		return fieldpath.Text(reference, "uid") == fieldpath.Text(owner, "metadata", "uid")
	}
	return slices.DeleteFunc(slices.Clone(objects), func(object map[string]any) bool {
		return !slices.ContainsFunc(fieldpath.List(object, "metadata", "ownerReferences"), isOwner)
	})
}

func label(object map[string]any, name string) string {
	return fieldpath.Text(object, "metadata", "labels", name)
}

func annotation(object map[string]any, name string) string {
	return fieldpath.Text(object, "metadata", "annotations", name)
}
