package engine

import (
	"context"
	"errors"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/kube"
)

// refuseDataLoss keeps an update from deleting storage, whether it is doomed
// itself or would go with something that is. staying are the bundle's other objects.
func (r *run) refuseDataLoss(ctx context.Context, doomed, staying []*item) error {
	if r.config.ForceDestroy {
		return nil
	}
	var errs []error
	for _, it := range filter(doomed, func(it *item) bool { return !it.terminating() }) {
		switch {
		case it.is(kinds.PersistentVolumeClaim), it.is(kinds.PersistentVolume):
			errs = append(errs, holdsData.Errorf("%s", it.name()))
		case it.live == nil:
		case it.is(kinds.Namespace): // the guard sees to the claims that are not the bundle's
			errs = append(errs, r.refuseClaimsOf(ctx, it, it.id.Name, staying))
		case kinds.IsWorkload(it.id.GroupKind()) && !it.is(kinds.StatefulSet): // its Pods' own volumes are ephemeral
		case it.is(kinds.StatefulSet), !kinds.BuiltIn(it.id.Group):
			errs = append(errs, r.refuseClaimsOf(ctx, it, it.id.Namespace, []*item{it}))
		}
	}
	return errors.Join(errs...)
}

// refuseClaimsOf fails for each claim in a namespace that one of the owners owns.
// A user who may not list claims is not held up: they could never prune otherwise.
func (r *run) refuseClaimsOf(ctx context.Context, doomed *item, namespace string, owners []*item) error {
	list, _ := r.claims.LoadOrStore(namespace, sync.OnceValues(func() ([]*item, error) {
		return r.listAll(ctx, []kube.Scope{kube.Claims.In(namespace)}, kube.Filter{}, apierrors.IsForbidden)
	}))
	listed, err := list.(func() ([]*item, error))()
	errs, family := []error{r.failure(unreadable, doomed, err)}, r.familyOf(owners)
	for _, claim := range listed {
		if kin, err := family.kinship(ctx, claim.live); err != nil && !apierrors.IsForbidden(err) {
			errs = append(errs, r.failure(unreadable, claim, err))
		} else if kin == descendant && !claim.terminating() {
			errs = append(errs, holdsData.Errorf("%s, which would go with %s", claim.name(), doomed.name()))
		}
	}
	return errors.Join(errs...)
}

// claimOf names the claim that a volume is bound to, unless that is doomed too.
// Deleting such a volume would leave it terminating for as long as the claim stays.
func (r *run) claimOf(ctx context.Context, volume *item, doomed []*item) (string, error) {
	object, err := r.Cluster.Get(ctx, volume.ref)
	bound := fieldpath.Map(object, "spec", "claimRef")
	if bound == nil {
		return "", err
	}
	ref := kube.Claims.In(fieldpath.Text(bound, "namespace")).Named(fieldpath.Text(bound, "name"))
	claim, err := r.Cluster.GetMeta(ctx, ref)
	if claim == nil || claim.DeletionTimestamp != nil || string(claim.UID) != fieldpath.Text(bound, "uid") {
		return "", err
	}
	family := r.familyOf(doomed)
	kin, err := family.kinship(ctx, claim)
	inDoomedNamespace := slices.ContainsFunc(doomed, func(it *item) bool { return it.is(kinds.Namespace) && it.id.Name == claim.Namespace })
	if err != nil || kin != unrelated || family.members[claim.UID] || inDoomedNamespace {
		return "", err
	}
	return ref.Identity().String(), nil
}
