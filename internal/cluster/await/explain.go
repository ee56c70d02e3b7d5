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
	kruntime "k8s.io/apimachinery/pkg/runtime"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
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
func explain(waited context.Context, cluster *kube.Client, unready []*observed) []plan.Outcome {
	cause := context.Cause(waited)
	ctx, cancel := afterwards(waited)
	defer cancel()
	cluster = cluster.Briefly()
	return parallel.Map(cluster.Parallelism(), unready, func(s *observed) plan.Outcome {
		lines := []string{fmt.Sprintf("%v: %s", cause, s.status.Reason)}
		if s.status.Failed {
			lines[0] = "failed: " + s.status.Reason
		}
		lines = append(lines, lastWarning(ctx, cluster, s.object, "last warning")...)
		workload := s.object
		if child := s.status.Stuck; child != nil {
			workload = child
			lines = append(lines, lastWarning(ctx, cluster, child, "last warning of "+ready.Name(child))...)
		}
		if kind := ident.Of(workload).GroupKind(); kinds.IsWorkload(kind) && kind != kinds.Pod {
			lines = append(lines, explainPods(ctx, cluster, workload)...)
		}
		failure := s.outcome
		failure.Blocker = Blocked(waited, strings.Join(lines, report.Break+"    "))
		failure.Blocker.Failed = s.status.Failed
		return failure
	})
}

// explainPods describes a workload's newest Pod that is not ready. It leaves out what the user may not read.
func explainPods(ctx context.Context, cluster *kube.Client, workload map[string]any) []string {
	var lines []string
	for _, condition := range fieldpath.List(workload, "status", "conditions") {
		if fieldpath.Text(condition, "type") == "ReplicaFailure" { // no Pod could be created
			lines = append(lines, fieldpath.Text(condition, "message"))
		}
	}
	isReady := func(pod map[string]any) bool { return ready.Check(pod).Ready() }
	unready := slices.DeleteFunc(podsOf(ctx, cluster, workload), isReady)
	if len(unready) == 0 {
		return lines
	}
	pod := latest(unready, func(pod map[string]any) string {
		return fieldpath.Text(pod, "metadata", "creationTimestamp")
	})
	lines = append(lines, fmt.Sprintf("Pod %s: %s", ident.Of(pod).Name, ready.Check(pod).Reason))
	return append(lines, lastWarning(ctx, cluster, pod, "its last warning")...)
}

func podsOf(ctx context.Context, cluster *kube.Client, workload map[string]any) []map[string]any {
	var selector metav1.LabelSelector
	declared := fieldpath.Map(workload, "spec", "selector")
	if kruntime.DefaultUnstructuredConverter.FromUnstructured(declared, &selector) != nil {
		return nil
	}
	labels, err := metav1.LabelSelectorAsSelector(&selector)
	if err != nil || labels.Empty() {
		return nil
	}
	pods, _ := cluster.List(ctx, kube.Pods.In(ident.Of(workload).Namespace), kube.Filter{Labels: labels.String()})
	return pods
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
