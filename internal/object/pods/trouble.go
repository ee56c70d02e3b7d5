// Package pods reads what Pods say of a rollout: which are stuck, why, and which hold it up. It needs no cluster.
package pods

import (
	"slices"
	"strings"
	"time"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

// stuckReasons are those of a waiting container that time alone is unlikely to mend.
var stuckReasons = []string{
	"CrashLoopBackOff", "RunContainerError", "PostStartHookError", // it does not stay up
	"ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName", "ImageInspectError", // it has no image
	"RegistryUnavailable", "SignatureValidationFailed",
	"CreateContainerConfigError", "CreateContainerError", // it cannot be configured
}

// IsStuck reports whether a container is in a crash loop, cannot pull its image or cannot be configured.
// A container in a crash loop runs now and then, and is not stuck at those moments.
func IsStuck(pod map[string]any) bool {
	phase := fieldpath.Text(pod, "status", "phase")
	if isTerminating(pod) || phase == "Failed" || phase == "Succeeded" {
		return false
	}
	return slices.ContainsFunc(containerStatuses(pod), func(container any) bool {
		hasCrashedAgain := number(container, "restartCount") > 0 && hasFailed(container)
		return hasCrashedAgain || slices.Contains(stuckReasons, fieldpath.Text(container, "state", "waiting", "reason"))
	})
}

// longestBackOff is the kubelet's five minutes, and a minute for the try that follows.
const longestBackOff = 6 * time.Minute

// NextTryWithin returns how long the kubelet may take to try a stuck Pod again. Its pauses double,
// so one is at most a little longer than all before it, which are part of the Pod's age.
func NextTryWithin(pod map[string]any, now time.Time) time.Duration {
	backsOff := func(container any) bool {
		reason := fieldpath.Text(container, "state", "waiting", "reason")
		return strings.HasSuffix(reason, "BackOff") || hasFailed(container)
	}
	started, err := time.Parse(time.RFC3339, fieldpath.Text(pod, "status", "startTime"))
	if err != nil || !slices.ContainsFunc(containerStatuses(pod), backsOff) {
		return 0
	}
	return min(2*now.Sub(started), longestBackOff)
}

// Restarts returns how often a Pod's containers have been started again.
func Restarts(pod map[string]any) (count int64) {
	for _, container := range containerStatuses(pod) {
		count += number(container, "restartCount")
	}
	return count
}

// Exit is how a container has ended.
type Exit struct {
	Container string
	Code      int64
	// Reason is the kubelet's word for it. Message is the termination message, which the container has written.
	Reason, Message string
	// Started is in whole seconds of UTC, and may be empty.
	Started string
	// IsPrevious is true if the container has been started again since, or is waiting for that.
	IsPrevious bool
}

// LastExit returns the end of the container that best explains why a Pod is not ready.
func LastExit(pod map[string]any) (exit Exit, found bool) {
	containers := containerStatuses(pod)
	if i := slices.IndexFunc(containers, hasFailed); i >= 0 {
		return exitOf(containers[i], "state"), true
	}
	for _, state := range []string{"waiting", "running"} {
		for _, container := range containers {
			hasEndedBefore := fieldpath.Map(container, "lastState", "terminated") != nil
			isReady := fieldpath.Get(container, "ready") == true
			if hasEndedBefore && !isReady && fieldpath.Map(container, "state", state) != nil {
				return exitOf(container, "lastState"), true
			}
		}
	}
	return Exit{}, false
}

func exitOf(container any, state string) Exit {
	ended := fieldpath.Map(container, state, "terminated")
	return Exit{
		Container:  fieldpath.Text(container, "name"),
		Code:       number(ended, "exitCode"),
		Reason:     fieldpath.Text(ended, "reason"),
		Message:    fieldpath.Text(ended, "message"),
		Started:    fieldpath.Text(ended, "startedAt"),
		IsPrevious: state == "lastState",
	}
}

func hasFailed(container any) bool { return number(container, "state", "terminated", "exitCode") != 0 }

func containerStatuses(pod map[string]any) []any {
	status := fieldpath.Map(pod, "status")
	return slices.Concat(fieldpath.List(status, "initContainerStatuses"), fieldpath.List(status, "containerStatuses"))
}

func isTerminating(object map[string]any) bool {
	return fieldpath.Get(object, "metadata", "deletionTimestamp") != nil
}

func number(value any, names ...string) int64 {
	n, _ := fieldpath.Get(value, names...).(int64)
	return n
}
