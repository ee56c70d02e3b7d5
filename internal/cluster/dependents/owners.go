package dependents

import (
	"cmp"
	"context"
	"errors"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan"
)

// ownerGraph follows ownerReferences, and fetches each owner that it does not know once.
type ownerGraph struct {
	cluster reader
	known   sync.Map // of types.UID to owner
}

// owner is the answer to an ownerReference.
type owner struct {
	meta *api.Meta // nil if it has gone, or with err
	err  error
}

// know saves fetching objects that have just been observed.
func (g *ownerGraph) know(objects ...api.Observation) {
	for _, live := range objects {
		if live.Exists() {
			g.known.Store(live.UID(), owner{meta: live.Meta})
		}
	}
}

func (g *ownerGraph) of(ctx context.Context, object *api.Meta) plan.Owners {
	var owners plan.Owners
	orphaned := map[types.UID]bool{} // an owner counts as false until it is judged, which ends a cycle
	var isOrphaned func(*api.Meta) bool
	isOrphaned = func(object *api.Meta) bool {
		allGone := len(object.OwnerReferences) > 0
		for _, reference := range object.OwnerReferences {
			if _, visited := orphaned[reference.UID]; !visited {
				orphaned[reference.UID], owners.UIDs = false, append(owners.UIDs, reference.UID)
				found := g.find(ctx, object.Namespace, reference)
				owners.Err = cmp.Or(owners.Err, found.err)
				orphaned[reference.UID] = found.err == nil && (found.meta == nil || isOrphaned(found.meta))
			}
			allGone = allGone && orphaned[reference.UID]
		}
		return allGone
	}
	owners.Orphaned = isOrphaned(object)
	return owners
}

func (g *ownerGraph) find(ctx context.Context, namespace string, reference metav1.OwnerReference) owner {
	if known, found := g.known.Load(reference.UID); found {
		return known.(owner)
	}
	fetched := g.fetch(ctx, namespace, reference)
	g.known.Store(reference.UID, fetched)
	return fetched
}

func (g *ownerGraph) fetch(ctx context.Context, namespace string, reference metav1.OwnerReference) owner {
	resource, err := g.cluster.AnyVersion(ctx, schema.FromAPIVersionAndKind(reference.APIVersion, reference.Kind))
	switch {
	case errors.Is(err, kube.ErrNotServed), resource.Namespaced && namespace == "":
		// The garbage collector leaves an object whose owner it cannot resolve, as it does one whose owner exists.
		return owner{meta: &api.Meta{}}
	case err != nil:
		return owner{err: err}
	}
	meta, err := g.cluster.GetMeta(ctx, resource.In(namespace).Named(reference.Name))
	if meta == nil || meta.UID != reference.UID {
		return owner{err: err}
	}
	return owner{meta: meta}
}
