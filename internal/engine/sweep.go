package engine

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/inventory"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/marks"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
)

// listableKinds returns each kind that can hold someone's data, in one version.
func (r *run) listableKinds(ctx context.Context) ([]kube.Resource, error) {
	r.discovery.Do(func() { r.discovery.resources, r.discovery.err = r.Cluster.Resources(ctx) })
	seen := map[schema.GroupKind]bool{}
	return filter(r.discovery.resources, func(resource kube.Resource) bool {
		first := !seen[resource.GroupKind()]
		seen[resource.GroupKind()] = true
		return first && resource.Listable && resource.Deletable && (resource.Kind != "Event" || !kinds.BuiltIn(resource.Group))
	}), r.discovery.err
}

// listAll lists scopes as items that have no entry. It skips a scope whose error is tolerable.
func (e *Engine) listAll(ctx context.Context, scopes []kube.Scope, narrow kube.Filter, tolerable func(error) bool) ([]*item, error) {
	var (
		mu    sync.Mutex
		items []*item
	)
	errs := parallel.Each(e.Cluster.Parallelism(), scopes, func(scope kube.Scope) error {
		ctx := ctx
		if tolerable != nil { // the cache of a kind whose conversion is broken answers "try again" for ever
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, 10*time.Second)
			defer cancel()
		}
		// A conversion webhook that is down should be reported, not waited for.
		listed, err := e.Cluster.ListMeta(kube.Briefly(ctx), scope, narrow)
		if err != nil && (tolerable == nil || !tolerable(err)) {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		for _, live := range listed {
			ref := scope.Resource.In(live.Namespace).Named(live.Name)
			items = append(items, &item{
				id: ref.Identity(), version: ref.Version, served: true, ref: ref, live: live,
				entry: inventory.Entry{Key: ref.Identity(), Namespace: ref.Namespace, Version: ref.Version, UID: live.UID},
			})
		}
		return nil
	})
	if len(errs) > 0 {
		return nil, errs[0]
	}
	return items, nil
}

// findStrays adds the objects that an update made before it was killed, which no state recorded.
func (r *run) findStrays(ctx context.Context) error {
	byKind, err := r.listableKinds(ctx)
	if err != nil {
		return err
	}
	scopes := make([]kube.Scope, len(byKind))
	for i, kind := range byKind {
		scopes[i] = kind.In("")
	}
	// This is a search beyond the inventory, so what cannot be searched does not stop the destroy.
	marked, err := r.listAll(ctx, scopes, kube.Filter{Labels: r.owner.Selector()}, func(err error) bool { return !kube.IsConnection(err) && ctx.Err() == nil })
	if err != nil {
		return err
	}

	family, names := r.familyOf(r.leftovers), map[ident.Key]bool{}
	for _, it := range r.leftovers {
		names[it.id.Unplaced()] = true
	}
	for _, it := range marked {
		switch {
		case family.members[it.live.UID], len(it.live.OwnerReferences) > 0, !wasApplied(it.live), marks.Of(it.live).Name == "":
		case names[it.id.Unplaced()], r.isMismarked(it):
			r.warnings.Addf(copies, "%s", it.name())
		default:
			family.members[it.live.UID], it.recorded = true, true
			r.leftovers = append(r.leftovers, it)
		}
	}
	return nil
}
