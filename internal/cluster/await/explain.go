package await

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/pods"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ready"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// afterwards returns a short context in which to find out why a wait has timed out. After Ctrl-C it has ended already.
func afterwards(ctx context.Context) (context.Context, context.CancelFunc) {
	if errors.Is(ctx.Err(), context.Canceled) {
		return ctx, func() {}
	}
	return context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
}

// Blocked returns the Blocker of a wait that has ended with its context.
func Blocked(ctx context.Context, reason string) *plan.Blocker {
	return &plan.Blocker{Reason: reason, Interrupted: errors.Is(ctx.Err(), context.Canceled)}
}

// explain returns outcomes that say why each object is not ready, with a line for each detail.
// stuck is nil unless the monitor has ended the wait.
func (m *monitor) explain(waited context.Context, unready []*observed, stuck error) []plan.Outcome {
	cause := cmp.Or(stuck, context.Cause(waited))
	ctx, cancel := afterwards(waited)
	defer cancel()
	cluster := m.cluster
	return parallel.Map(cluster.Parallelism(), unready, func(s *observed) plan.Outcome {
		lines := []string{fmt.Sprintf("%v: %s", cause, s.status.Reason)}
		if s.status.Failed {
			lines[0] = "failed: " + s.status.Reason
		}
		lines = append(lines, lastWarning(ctx, cluster, s.object, "last warning")...)
		if child := s.status.Stuck; child != nil {
			lines = append(lines, lastWarning(ctx, cluster, child, "last warning of "+ready.Name(child))...)
		}
		details, pod := explainPods(ctx, cluster, s)
		failure := s.outcome
		failure.Blocker = Blocked(waited, strings.Join(append(lines, details...), report.Break+"    "))
		failure.Blocker.Failed = s.status.Failed
		failure.Blocker.Crash = crashOf(ctx, cluster, pod)
		if pod == nil {
			failure.Blocker.Crash = m.crashes[s.Ref]
		}
		return failure
	})
}

// explainPods describes the Pod that best explains why a target is not ready, and returns it if there is one.
// It leaves out what the user may not read.
func explainPods(ctx context.Context, cluster *kube.Client, s *observed) (lines []string, pod map[string]any) {
	var culprits []map[string]any
	for _, workload := range workloadsOf(ctx, newFinder(cluster), s) {
		for _, condition := range fieldpath.List(workload, "status", "conditions") {
			if fieldpath.Text(condition, "type") == "ReplicaFailure" { // no Pod could be created
				lines = append(lines, fieldpath.Text(condition, "message"))
			}
		}
		if culprit := culpritOf(ctx, cluster, workload); culprit != nil {
			culprits = append(culprits, culprit)
		}
	}
	pod = mostTelling(culprits)
	if pod == nil || uidOf(pod) == uidOf(s.object) || uidOf(pod) == uidOf(s.status.Stuck) { // it is described already
		return lines, pod
	}
	id := ident.Of(pod)
	lines = append(lines, fmt.Sprintf("Pod %s: %s", id.Name, ready.Check(pod).Reason))
	lines = append(lines, lastWarning(ctx, cluster, pod, "its last warning")...)
	if len(pods.HoldingUp(s.object, []map[string]any{pod})) > 0 {
		lines = append(lines, fmt.Sprintf("it is outdated, and the update waits until it is ready; "+
			"to replace it now: kubectl delete pod -n %s %s", id.Namespace, id.Name))
	}
	return lines, pod
}

// culpritOf returns a Pod of a workload that is not ready, if possible of the new revision. It may return nil.
func culpritOf(ctx context.Context, cluster *kube.Client, workload map[string]any) map[string]any {
	all, current := podsOf(ctx, cluster, workload)
	if pod := mostTelling(withoutReady(current)); pod != nil {
		return pod
	}
	return mostTelling(withoutReady(all))
}

// mostTelling returns the newest Pod that is stuck or has crashed, or else the newest, or nil.
func mostTelling(candidates []map[string]any) map[string]any {
	troubled := slices.DeleteFunc(slices.Clone(candidates), func(pod map[string]any) bool {
		_, hasCrashed := pods.LastExit(pod)
		return !hasCrashed && !pods.IsStuck(pod)
	})
	switch {
	case len(troubled) > 0:
		return latest(troubled, createdAt)
	case len(candidates) > 0:
		return latest(candidates, createdAt)
	default:
		return nil
	}
}

// lastWarning returns one line with the object's newest Warning event, or no line if there is none.
func lastWarning(ctx context.Context, cluster *kube.Client, object map[string]any, title string) []string {
	if object == nil {
		return nil
	}
	scope := kube.Events.In(cmp.Or(ident.Of(object).Namespace, metav1.NamespaceDefault))
	filter := kube.Filter{Fields: "type=Warning,involvedObject.uid=" + fieldpath.Text(object, "metadata", "uid")}
	events, _ := cluster.List(ctx, scope, filter)
	if len(events) == 0 {
		return nil
	}
	last := latest(events, func(event map[string]any) string {
		return cmp.Or(fieldpath.Text(event, "series", "lastObservedTime"),
			fieldpath.Text(event, "lastTimestamp"), fieldpath.Text(event, "eventTime"))
	})
	return []string{fmt.Sprintf("%s: %s: %s", title, fieldpath.Text(last, "reason"), fieldpath.Text(last, "message"))}
}

func latest(objects []map[string]any, timeOf func(map[string]any) string) map[string]any {
	return slices.MaxFunc(objects, func(a, b map[string]any) int { return strings.Compare(timeOf(a), timeOf(b)) })
}
