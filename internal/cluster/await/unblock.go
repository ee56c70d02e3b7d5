package await

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/pods"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan"
)

// unblocker deletes the outdated Pods that hold up a StatefulSet's update and never became ready.
// It acts only on targets: an operator's StatefulSet is left to the operator.
type unblocker struct {
	cluster *kube.Client
	// deletions are by name, so that a Pod which comes back as outdated as before is not deleted again and again.
	deletions map[api.Ref]plan.PodDeletion
}

func newUnblocker(cluster *kube.Client) unblocker {
	return unblocker{cluster, map[api.Ref]plan.PodDeletion{}}
}

func (u unblocker) unblock(ctx context.Context, s *observed) {
	if !pods.MayBeHeldUp(s.object) {
		return
	}
	// The StatefulSet is read after its Pods. An older copy would take a Pod of a newer revision for outdated.
	all := selectedBy(ctx, u.cluster, s.object, kube.Pods)
	if len(pods.HoldingUp(s.object, all)) == 0 {
		return
	}
	statefulSet, err := u.cluster.Get(ctx, s.Ref)
	if err != nil || uidOf(statefulSet) != string(s.UID()) {
		return
	}
	for _, pod := range pods.HoldingUp(statefulSet, all) {
		if pods.WasNeverReady(pod) && ctx.Err() == nil {
			u.delete(ctx, s.Ref, pod)
		}
	}
}

func (u unblocker) delete(ctx context.Context, statefulSet api.Ref, pod map[string]any) {
	ref := kube.Pods.In(statefulSet.Namespace).Named(ident.Of(pod).Name)
	earlier, wasTried := u.deletions[ref]
	if wasTried && earlier.Deletion != plan.MayBeDeleted {
		return
	}
	// The UID spares a successor of the same name, and the version a Pod that has become ready meanwhile.
	err := u.cluster.DeletePod(ctx, ref, metav1.Preconditions{
		UID: new(types.UID(uidOf(pod))), ResourceVersion: new(fieldpath.Text(pod, "metadata", "resourceVersion")),
	})
	deletion := plan.PodDeletion{StatefulSet: statefulSet.Identity(), Pod: ref.Name, Deletion: plan.WasDeleted}
	switch {
	case err == nil:
	case apierrors.IsConflict(err), apierrors.IsNotFound(err), apierrors.IsTooManyRequests(err):
		return // the next look decides again
	case api.IsRefusal(err):
		deletion.Deletion, deletion.Refusal = plan.NotDeleted, briefly(err)
	default:
		deletion.Deletion = plan.MayBeDeleted
	}
	u.deletions[ref] = deletion
}
