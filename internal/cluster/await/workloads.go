package await

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kruntime "k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/pods"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ready"
)

// This file leads from a target to its Pods. Whatever cannot be read is left out, and so is never taken to be stuck.

// operatorsRun are the kinds in which an operator runs containers for a custom resource.
var operatorsRun = []schema.GroupKind{
	kinds.Deployment, kinds.StatefulSet, kinds.DaemonSet, kinds.Job, kinds.ReplicaSet, kinds.Pod,
}

// workloadsOf returns the target if it is a workload or a Pod. For a custom resource, it returns those that it owns
// and that are not ready.
func workloadsOf(ctx context.Context, owned *finder, s *observed) []map[string]any {
	var workloads []map[string]any
	switch kind := s.Ref.GroupKind(); {
	case s.object == nil:
		return nil
	case kinds.IsWorkload(kind):
		return []map[string]any{s.object}
	case !kinds.BuiltIn(kind.Group) && s.Ref.Namespace != "": // any other would take lists of the whole cluster
		owner := &observed{Observation: s.Observation, need: ready.Need{Kinds: operatorsRun}}
		around, _ := owned.find(ctx, []*observed{owner}, false)
		workloads = withoutReady(around.Children[string(s.UID())])
	}
	if child := s.status.Stuck; len(workloads) == 0 && child != nil && kinds.IsWorkload(ident.Of(child).GroupKind()) {
		return []map[string]any{child}
	}
	return workloads
}

func withoutReady(objects []map[string]any) []map[string]any {
	return slices.DeleteFunc(slices.Clone(objects), func(object map[string]any) bool {
		return ready.Check(object).Ready()
	})
}

// podsOf returns the Pods that a workload selects, and those of them that are of its new revision. A Pod is both.
func podsOf(ctx context.Context, cluster *kube.Client, workload map[string]any) (all, current []map[string]any) {
	kind := ident.Of(workload).GroupKind()
	if kind == kinds.Pod {
		return []map[string]any{workload}, []map[string]any{workload}
	}
	all = selectedBy(ctx, cluster, workload, kube.Pods)
	var replicaSets []map[string]any
	if kind == kinds.Deployment && len(all) > 0 {
		replicaSets = selectedBy(ctx, cluster, workload, kube.ReplicaSets)
	}
	return all, pods.OfNewRevision(workload, replicaSets, all)
}

func selectedBy(ctx context.Context, cluster *kube.Client, workload map[string]any, of api.Resource) []map[string]any {
	var selector metav1.LabelSelector
	declared := fieldpath.Map(workload, "spec", "selector")
	if kruntime.DefaultUnstructuredConverter.FromUnstructured(declared, &selector) != nil {
		return nil
	}
	labels, err := metav1.LabelSelectorAsSelector(&selector)
	if err != nil || labels.Empty() {
		return nil
	}
	objects, _ := cluster.List(ctx, of.In(ident.Of(workload).Namespace), kube.Filter{Labels: labels.String()})
	return objects
}

func uidOf(object map[string]any) string { return fieldpath.Text(object, "metadata", "uid") }

func createdAt(object map[string]any) string {
	return fieldpath.Text(object, "metadata", "creationTimestamp")
}
