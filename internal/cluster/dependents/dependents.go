// Package dependents finds what depends on an object: what its deletion would take with it, and what a CRD's new
// schema would erase. It only reads. Package plan decides what to make of that.
package dependents

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan"
)

// reader is the part of a kube.Client that an inspection needs.
type reader interface {
	Get(context.Context, api.Ref) (map[string]any, error)
	GetMeta(context.Context, api.Ref) (*api.Meta, error)
	ObserveAll(context.Context, api.Scope, kube.Filter) ([]api.Observation, error)
	AnyVersion(context.Context, schema.GroupVersionKind) (api.Resource, error)
	EveryKind(context.Context) (kube.Catalog, error)
	Parallelism() int
}

// Inspect adds the costs of some of a plan's deletions. Every list is made anew, unless the client shares those of
// a kube.Gathering. The error is for losing the cluster; others are part of the costs.
func Inspect(
	ctx context.Context, cluster *kube.Client, p *plan.Plan, deletions []plan.Change, costs map[ident.Key]plan.Cost,
) error {
	namespaces := map[string]bool{} // those to be looked into
	for _, c := range deletions {
		checks := plan.ChecksFor(p.Run, c)
		if checks.Contents && c.Kind() == kinds.Namespace {
			namespaces[c.ID.Name] = true
		}
		if checks.Claims {
			namespaces[checks.ClaimsIn] = true
		}
	}
	cluster = cluster.ListingWidely(len(namespaces))
	in := inspection{cluster: cluster, brief: cluster.Briefly()}
	found, err := in.costsOf(ctx, p, deletions)
	for i, c := range deletions {
		costs[c.ID] = found[i]
	}
	return err
}

func (in *inspection) costsOf(ctx context.Context, p *plan.Plan, deletions []plan.Change) ([]plan.Cost, error) {
	in.owners, in.claims = &ownerGraph{cluster: in.brief}, map[string]listing{}
	in.catalog = sync.OnceValues(func() (kube.Catalog, error) { return in.cluster.EveryKind(ctx) })
	for _, c := range p.Changes {
		if c.IsFreshlyObserved() { // what an earlier round has seen may have gone since
			in.owners.know(c.Live)
		}
	}
	for _, c := range deletions {
		namespace := plan.ChecksFor(p.Run, c).ClaimsIn
		in.claims[namespace] = sync.OnceValues(func() ([]plan.Dependent, error) { return in.claimsIn(ctx, namespace) })
	}
	return parallel.Collect(in.cluster.Parallelism(), deletions, func(c plan.Change) (plan.Cost, error) {
		cost, err := in.costOf(ctx, p.Run, c)
		return cost, c.Failure(plan.Unreadable, err)
	})
}

// inspection shares lists between the deletions of one call of Inspect.
type inspection struct {
	// brief reads kinds that may have a conversion webhook. One that is down should be reported, not waited for.
	cluster, brief reader

	owners  *ownerGraph
	catalog func() (kube.Catalog, error)
	claims  map[string]listing // by namespace
}

type listing func() ([]plan.Dependent, error)

func (in *inspection) costOf(ctx context.Context, r *plan.Run, c plan.Change) (plan.Cost, error) {
	var cost plan.Cost
	var boundErr error
	ref, checks := c.Live.Ref, plan.ChecksFor(r, c)
	if checks.Contents {
		cost.Contents, cost.ContentsErr = in.contentsOf(ctx, ref)
		for i, content := range cost.Contents {
			if plan.MayBlock(r, c, content.Observation) {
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
		// force_destroy excuses a list that is refused or broken. It must not excuse one that may work the next time.
		if isFatal(ctx, err) || (r.Config.ForceDestroy && errors.Is(err, errBuiltInList)) {
			return cost, err
		}
	}
	return cost, nil
}

func isFatal(ctx context.Context, err error) bool {
	return err != nil && (api.IsConnection(err) || ctx.Err() != nil)
}

// contentsOf lists the objects of a CRD, or in a Namespace.
func (in *inspection) contentsOf(ctx context.Context, ref api.Ref) ([]plan.Dependent, error) {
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
	catalog, err := in.catalog()
	if err != nil {
		return nil, err
	}
	var scopes []api.Scope
	for _, resource := range kindsWithData(catalog) {
		if resource.Namespaced {
			scopes = append(scopes, resource.In(ref.Name))
		}
	}
	return in.dependentsIn(ctx, scopes...)
}

// claimsIn does not hold up a user who may not list claims: they could never prune otherwise.
func (in *inspection) claimsIn(ctx context.Context, namespace string) ([]plan.Dependent, error) {
	claims, err := in.dependentsIn(ctx, kube.PersistentVolumeClaims.In(namespace))
	if apierrors.IsForbidden(err) {
		return nil, nil
	}
	for i, claim := range claims {
		claims[i].Owners = in.owners.of(ctx, claim.Meta)
	}
	return claims, err
}

func (in *inspection) claimBoundTo(ctx context.Context, ref api.Ref) (*plan.Dependent, error) {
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
	return &plan.Dependent{Observation: ref.Observed(claim), Owners: in.owners.of(ctx, claim)}, nil
}

var errBuiltInList = errors.New("listing")

// dependentsIn lists objects, and leaves finding their owners to the caller.
// With an error it still returns what the other lists have, since a kept object among them keeps its Namespace.
func (in *inspection) dependentsIn(ctx context.Context, scopes ...api.Scope) ([]plan.Dependent, error) {
	builtInErrs := make([]error, len(scopes))
	lists, err := parallel.Collect(in.cluster.Parallelism(), scopes, func(s api.Scope) ([]api.Observation, error) {
		listed, err := in.brief.ObserveAll(ctx, s, kube.Filter{})
		if err != nil && kinds.BuiltIn(s.Group) && !apierrors.IsForbidden(err) && !isFatal(ctx, err) {
			builtInErrs[slices.Index(scopes, s)] = fmt.Errorf("%w %s: %w", errBuiltInList, s.Plural, err)
		}
		return listed, err
	})
	listed := slices.Concat(lists...)
	in.owners.know(listed...)
	dependents := make([]plan.Dependent, len(listed))
	for i, live := range listed {
		dependents[i] = plan.Dependent{Observation: live}
	}
	return dependents, cmp.Or(cmp.Or(builtInErrs...), err)
}

// kindsWithData returns each kind that can hold someone's data, in one version.
func kindsWithData(catalog kube.Catalog) []api.Resource {
	return slices.DeleteFunc(kube.PreferredVersions(catalog.Resources), func(resource api.Resource) bool {
		return !resource.Listable || !resource.Deletable || kinds.IsEvent(resource.GroupKind())
	})
}

// Search is what FindLabelled has found, and where it could not look.
type Search struct {
	Found []api.Observation
	// Unsearched names the kinds that the user may not list, and the aggregated APIs that do not name their kinds.
	Unsearched []string
	// Broken has an error for each custom kind whose list has failed, as one does while its conversion webhook is down.
	Broken []error
}

// FindLabelled searches the whole cluster for the objects that match a label selector.
// Where the user may not list across the cluster, it searches one namespace.
func FindLabelled(ctx context.Context, cluster *kube.Client, selector, namespace string) (Search, error) {
	// The watch cache of a kind whose conversion is broken answers "try again" for ever.
	const patience = 10*time.Second + kube.WideListPatience
	catalog, err := cluster.EveryKind(ctx)
	if err != nil {
		return Search{}, err
	}
	cluster, filter := cluster.Briefly(), kube.Filter{Labels: selector}
	parts, err := parallel.Collect(cluster.Parallelism(), kindsWithData(catalog), func(r api.Resource) (Search, error) {
		bounded, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		var part Search
		var err error
		part.Found, err = cluster.ObserveAll(bounded, r.In(""), filter)
		if apierrors.IsForbidden(err) && r.Namespaced {
			part.Unsearched = []string{fmt.Sprintf("%s outside the namespace %s", r.GroupKind(), namespace)}
			part.Found, err = cluster.ObserveAll(bounded, r.In(namespace), filter)
		}
		switch {
		case err == nil:
		case apierrors.IsForbidden(err):
			part.Unsearched = []string{r.GroupKind().String()}
		case isFatal(ctx, err):
			return part, err
		case kinds.BuiltIn(r.Group):
			return part, plan.Unreadable.Errorf("Listing %s: %w", r.GroupKind(), err)
		default:
			part.Broken = []error{plan.Unreadable.Errorf("Listing %s: %s", r.GroupKind(), plan.WhyUnlisted(err))}
		}
		return part, nil
	})
	var all Search
	for _, part := range parts {
		all.Found, all.Broken = append(all.Found, part.Found...), append(all.Broken, part.Broken...)
		all.Unsearched = append(all.Unsearched, part.Unsearched...)
	}
	for _, down := range catalog.Down {
		all.Unsearched = append(all.Unsearched, fmt.Sprintf("the kinds of %s, which is down", down))
	}
	return all, err
}
