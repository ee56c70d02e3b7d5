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

// family is some of the bundle's objects and, through ownerReferences, all that they own.
type family struct {
	cluster *kube.Client
	members map[types.UID]bool
	owners  sync.Map // of UID to *kube.Meta, as fetched
}

func (r *run) familyOf(items []*item) *family {
	f := &family{cluster: r.Cluster, members: map[types.UID]bool{}}
	for _, it := range items {
		if r.standingOf(it) == ours {
			f.members[it.live.UID] = true
		}
	}
	return f
}

type kinship int

const (
	unrelated  kinship = iota
	orphaned           // its owners have all gone, so the garbage collector is about to take it
	descendant         // a member owns it, directly or not
)

func (f *family) kinship(ctx context.Context, live *kube.Meta) (kinship, error) {
	const generations = 16 // ownerReferences can form a cycle
	return f.kinshipWithin(ctx, live, generations)
}

func (f *family) kinshipWithin(ctx context.Context, live *kube.Meta, generations int) (kinship, error) {
	if len(live.OwnerReferences) == 0 || generations == 0 {
		return unrelated, nil
	}
	kin := orphaned
	for _, reference := range live.OwnerReferences {
		if f.members[reference.UID] {
			return descendant, nil
		}
		owner, err := f.owner(ctx, live.Namespace, reference)
		theirs := orphaned
		if owner != nil {
			theirs, err = f.kinshipWithin(ctx, owner, generations-1)
		}
		if theirs == descendant || err != nil {
			return theirs, err
		}
		kin = min(kin, theirs)
	}
	return kin, nil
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
