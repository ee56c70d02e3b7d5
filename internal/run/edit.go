package run

import (
	"context"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/dependents"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// JudgeEdit finds out what a patch's write would lose. It sends no request for a write that can lose nothing.
// If the evidence cannot be gathered, the write is refused.
func JudgeEdit(ctx context.Context, cluster *kube.Client, edit plan.Edit) plan.Verdict {
	p := edit.Plan(observeOwners(ctx, cluster, edit.OwnersInDoubt(), edit.Ref.Namespace))
	evidence, upgrade := plan.NoEvidence(), edit.Upgrade(p)
	var err error
	if len(p.Needs) > 0 {
		err = gatherer{cluster, p, &evidence}.answer(ctx, p.Needs)
	}
	if err == nil && upgrade != nil {
		err = p.Changes[0].Failure(plan.Unreadable, dependents.VisitObjects(ctx, cluster, edit.Before, upgrade))
	}
	if err != nil {
		return plan.Verdict{Refusals: report.Problems(err, plan.Unreadable)}
	}
	return plan.JudgeEdit(p, evidence.Survey, upgrade)
}

// observeOwner looks where the garbage collector does. The namespace is that of the owned object.
func observeOwner(
	ctx context.Context, cluster *kube.Client, owner metav1.OwnerReference, namespace string,
) api.Observation {
	resource, err := cluster.AnyVersion(ctx, schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind))
	if errors.Is(err, kube.ErrNotServed) {
		return api.Observation{Presence: api.NotServed}
	} else if err != nil {
		return api.Observation{Err: err}
	}
	ref := resource.In(namespace).Named(owner.Name)
	if resource.Namespaced && namespace == "" {
		return ref.Observed(nil)
	}
	meta, err := cluster.GetMeta(ctx, ref)
	if err != nil {
		return api.Observation{Ref: ref, Err: err}
	}
	return ref.Observed(meta)
}

func observeOwners(
	ctx context.Context, cluster *kube.Client, references []metav1.OwnerReference, namespace string,
) []plan.Owner {
	return parallel.Map(cluster.Parallelism(), references, func(o metav1.OwnerReference) plan.Owner {
		return plan.Owner{Reference: o, Live: observeOwner(ctx, cluster, o, namespace)}
	})
}
