package engine

import (
	"context"
	"errors"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/kube"
)

// family is the bundle's objects and, through ownerReferences, all that they own.
type family struct {
	cluster *kube.Client
	members map[types.UID]bool
	owners  sync.Map // of UID to *kube.Meta, as fetched
}

func (r *run) family() *family {
	f := &family{cluster: r.Cluster, members: map[types.UID]bool{}}
	for _, it := range r.items() {
		if r.standingOf(it) == ours {
			f.members[it.live.UID] = true
		}
	}
	return f
}

// includes is also true of an object whose owners have all gone: the garbage collector is about to take it.
func (f *family) includes(ctx context.Context, it *item) (bool, error) {
	return f.ownedWithin(ctx, it.live, 0)
}

func (f *family) ownedWithin(ctx context.Context, live *kube.Meta, depth int) (bool, error) {
	const deepest = 16 // ownerReferences can form a cycle
	orphaned := len(live.OwnerReferences) > 0
	for _, reference := range live.OwnerReferences {
		if f.members[reference.UID] {
			return true, nil
		}
		owner, err := f.owner(ctx, live.Namespace, reference)
		if err != nil {
			return false, err
		}
		if owner == nil {
			continue
		}
		if orphaned = false; depth < deepest {
			if owned, err := f.ownedWithin(ctx, owner, depth+1); owned || err != nil {
				return owned, err
			}
		}
	}
	return orphaned, nil
}

// owner returns nil for an owner that has gone.
func (f *family) owner(ctx context.Context, namespace string, reference metav1.OwnerReference) (*kube.Meta, error) {
	if known, ok := f.owners.Load(reference.UID); ok {
		return known.(*kube.Meta), nil
	}
	resource, err := f.cluster.AnyVersion(ctx, schema.FromAPIVersionAndKind(reference.APIVersion, reference.Kind))
	if errors.Is(err, kube.ErrNotServed) || err == nil && resource.Namespaced && namespace == "" {
		return &kube.Meta{}, nil // the garbage collector leaves what it cannot resolve
	} else if err != nil {
		return nil, err
	}
	owner, err := f.cluster.GetMeta(ctx, resource.In(namespace).Named(reference.Name))
	if err != nil {
		return nil, err
	}
	if owner != nil && owner.UID != reference.UID {
		owner = nil
	}
	f.owners.Store(reference.UID, owner)
	return owner, nil
}
