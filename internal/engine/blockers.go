package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kruntime "k8s.io/apimachinery/pkg/runtime"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/ready"
)

// explain names each object that is not ready, and why. If one has failed, the others only lacked the time.
func (w *waiter) explain(ctx context.Context, failed bool) error {
	cause := context.Cause(ctx)
	ctx, cancel := afterwards(ctx)
	defer cancel()
	return w.each(filter(w.blockers(), func(it *item) bool { return !failed || w.pending[it].status.Failed }), func(it *item) error {
		seen := w.pending[it]
		reason := fmt.Sprintf("%v: %s", cause, seen.status.Reason)
		if seen.status.Failed {
			reason = "failed: " + seen.status.Reason
		}
		reason = strings.Join(append([]string{reason}, w.details(ctx, it, seen.object)...), "\n    ")
		if seen.status.Failed && it.is(kinds.Job) && !it.object.SelfDeleting() {
			reason += "\n    A Job runs once. To run it again, delete it, or change it and name it in recreate."
		}
		return notReady.Errorf("%s: %s", it, it.redact(reason))
	})
}

// details looks below an object, as far as that is allowed: at a Pod that is not ready, and at the last warnings.
func (r *run) details(ctx context.Context, it *item, object map[string]any) []string {
	var lines []string
	if event := r.lastWarning(ctx, object); event != "" {
		lines = append(lines, "last warning: "+event)
	}
	if !kinds.IsWorkload(it.id.GroupKind()) || it.is(kinds.Pod) {
		return lines
	}
	for _, condition := range fieldpath.List(object, "status", "conditions") {
		if fieldpath.Text(condition, "type") == "ReplicaFailure" { // no Pod could be created
			lines = append(lines, fieldpath.Text(condition, "message"))
		}
	}

	var selector metav1.LabelSelector
	if kruntime.DefaultUnstructuredConverter.FromUnstructured(fieldpath.Map(object, "spec", "selector"), &selector) != nil {
		return lines
	}
	labels, err := metav1.LabelSelectorAsSelector(&selector)
	if err != nil || labels.Empty() {
		return lines
	}
	listed, _ := r.Cluster.List(ctx, kube.Pods.In(it.id.Namespace), kube.Filter{Labels: labels.String()})
	sick := filter(listed, func(pod map[string]any) bool { return !ready.Check(pod).Ready() })
	if len(sick) == 0 {
		return lines
	}
	newest := slices.MaxFunc(sick, func(a, b map[string]any) int {
		return strings.Compare(fieldpath.Text(a, "metadata", "creationTimestamp"), fieldpath.Text(b, "metadata", "creationTimestamp"))
	})
	lines = append(lines, fmt.Sprintf("Pod %s: %s", fieldpath.Text(newest, "metadata", "name"), ready.Check(newest).Reason))
	if event := r.lastWarning(ctx, newest); event != "" {
		lines = append(lines, "its last warning: "+event)
	}
	return lines
}

func (r *run) lastWarning(ctx context.Context, object map[string]any) string {
	if object == nil {
		return ""
	}
	scope := kube.Events.In(cmp.Or(fieldpath.Text(object, "metadata", "namespace"), metav1.NamespaceDefault))
	listed, _ := r.Cluster.List(ctx, scope, kube.Filter{Fields: "type=Warning,involvedObject.uid=" + fieldpath.Text(object, "metadata", "uid")})
	if len(listed) == 0 {
		return ""
	}
	when := func(event map[string]any) string {
		return cmp.Or(fieldpath.Text(event, "series", "lastObservedTime"), fieldpath.Text(event, "lastTimestamp"), fieldpath.Text(event, "eventTime"))
	}
	last := slices.MaxFunc(listed, func(a, b map[string]any) int { return strings.Compare(when(a), when(b)) })
	return fieldpath.Text(last, "reason") + ": " + fieldpath.Text(last, "message")
}
