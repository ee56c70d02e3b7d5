// Package dependents finds out what a deletion would cost: the objects that would go with it, and who owns them.
// It does the same for a CRD's new schema.
// It only reads. What to make of that is decided in package change.
package dependents

import (
	"context"
	"errors"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/change"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
)

// Reader is the part of a kube.Client that the guards need.
type Reader interface {
	Get(context.Context, api.Ref) (map[string]any, error)
	GetMeta(context.Context, api.Ref) (*api.Meta, error)
	ListMeta(context.Context, api.Scope, kube.Filter) ([]*api.Meta, error)
	AnyVersion(context.Context, schema.GroupVersionKind) (api.Resource, error)
	InAnyVersion(context.Context, api.Resource, func(context.Context, api.Resource) error) (unconverted, err error)
	EveryKind(context.Context) ([]api.Resource, error)
	Parallelism() int
}

// Inspect makes the checks that the set's deletions call for. Every list is made anew, so that it has what has
// appeared since the last call, unless the context shares the lists of a kube.Gathering.
// The error is for losing the cluster; others are part of the evidence.
func Inspect(ctx context.Context, cluster Reader, set change.Set) (change.Evidence, error) {
	in := inspection{cluster: cluster, owners: newOwnerGraph(cluster), claims: map[string]listing{}}
	in.kinds = sync.OnceValues(func() ([]api.Resource, error) { return kindsWithData(ctx, cluster) })
	var deletions []change.Change
	namespaces := map[string]bool{} // those to be looked into
	for _, c := range set.All() {
		in.owners.know(c.Live)
		checks := set.Policy.Checks(c)
		if checks != (change.Checks{}) {
			deletions = append(deletions, c)
		}
		if checks.Contents && c.Kind() == kinds.Namespace {
			namespaces[c.ID.Name] = true
		}
		if checks.Claims {
			namespaces[checks.ClaimsIn] = true
			in.claims[checks.ClaimsIn] = sync.OnceValues(func() ([]change.Dependent, error) {
				return in.claimsIn(ctx, checks.ClaimsIn)
			})
		}
	}

	ctx = kube.ListingWidely(ctx, len(namespaces))
	costs, err := parallel.Collect(cluster.Parallelism(), deletions, func(c change.Change) (change.Cost, error) {
		cost, err := in.costOf(ctx, set.Policy, c)
		return cost, c.Failure(change.Unreadable, err)
	})
	evidence := change.Evidence{Costs: map[ident.Key]change.Cost{}}
	for i, c := range deletions {
		evidence.Costs[c.ID] = costs[i]
	}
	return evidence, err
}

// inspection shares lists between the deletions of one call of Inspect.
type inspection struct {
	cluster Reader
	owners  *ownerGraph
	kinds   func() ([]api.Resource, error)
	claims  map[string]listing // by namespace
}

type listing func() ([]change.Dependent, error)

func (in *inspection) costOf(ctx context.Context, policy change.Policy, c change.Change) (change.Cost, error) {
	var cost change.Cost
	var boundErr error
	ref, checks := c.Live.Ref, policy.Checks(c)
	if checks.Contents {
		cost.Contents, cost.ContentsErr = in.contentsOf(ctx, ref)
		for i, content := range cost.Contents {
			if policy.MayBlock(c, content.Observation) {
				cost.Contents[i].Owners = in.owners.of(ctx, content.Meta)
			}
		}
	}
	if checks.Claims {
		cost.Claims, cost.ClaimsErr = in.claims[checks.ClaimsIn]()
	}
	if checks.BoundClaim {
		cost.BoundClaim, boundErr = in.claimBoundTo(ctx, ref)
	}
	for _, err := range []error{cost.ContentsErr, cost.ClaimsErr, boundErr} {
		if isFatal(ctx, err) {
			return cost, err
		}
	}
	return cost, nil
}

func isFatal(ctx context.Context, err error) bool {
	return err != nil && (api.IsConnection(err) || ctx.Err() != nil)
}

// contentsOf lists the objects of a CRD, or in a Namespace.
func (in *inspection) contentsOf(ctx context.Context, ref api.Ref) ([]change.Dependent, error) {
	if ref.GroupKind() == kinds.CRD {
		crd, err := in.cluster.Get(ctx, ref)
		switch resource := api.ResourceOfCRD(crd, ""); {
		case err != nil, resource.Kind == "": // one that has never been served has no objects
			return nil, err
		case resource.Version == "":
			return nil, errors.New("it serves no version")
		default:
			return in.dependentsIn(ctx, resource.In(""))
		}
	}
	resources, err := in.kinds()
	if err != nil {
		return nil, err
	}
	var scopes []api.Scope
	for _, resource := range resources {
		if resource.Namespaced {
			scopes = append(scopes, resource.In(ref.Name))
		}
	}
	return in.dependentsIn(ctx, scopes...)
}

// claimsIn does not hold up a user who may not list claims: they could never prune otherwise.
func (in *inspection) claimsIn(ctx context.Context, namespace string) ([]change.Dependent, error) {
	claims, err := in.dependentsIn(ctx, kube.PersistentVolumeClaims.In(namespace))
	if apierrors.IsForbidden(err) {
		return nil, nil
	}
	for i, claim := range claims {
		claims[i].Owners = in.owners.of(ctx, claim.Meta)
	}
	return claims, err
}

func (in *inspection) claimBoundTo(ctx context.Context, ref api.Ref) (*change.Dependent, error) {
	volume, err := in.cluster.Get(ctx, ref)
	bound := fieldpath.Map(volume, "spec", "claimRef")
	if bound == nil {
		return nil, err
	}
	ref = kube.PersistentVolumeClaims.In(fieldpath.Text(bound, "namespace")).Named(fieldpath.Text(bound, "name"))
	claim, err := in.cluster.GetMeta(ctx, ref)
	if claim == nil || string(claim.UID) != fieldpath.Text(bound, "uid") {
		return nil, err
	}
	return &change.Dependent{Observation: ref.Observed(claim), Owners: in.owners.of(ctx, claim)}, nil
}

// dependentsIn lists objects, and leaves finding their owners to the caller.
func (in *inspection) dependentsIn(ctx context.Context, scopes ...api.Scope) ([]change.Dependent, error) {
	lists, err := parallel.Collect(in.cluster.Parallelism(), scopes, func(s api.Scope) ([]api.Observation, error) {
		return listScope(ctx, in.cluster, s, kube.Filter{})
	})
	if err != nil {
		return nil, err
	}
	listed := slices.Concat(lists...)
	in.owners.know(listed...)
	dependents := make([]change.Dependent, len(listed))
	for i, live := range listed {
		dependents[i] = change.Dependent{Observation: live}
	}
	return dependents, nil
}
