package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/bundle"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
)

// pair gives each declared object its entry. What remains are the leftovers.
func (r *run) pair() error {
	var errs []error
	r.byID = make(map[ident.Key]*item, len(r.declared))
	r.declared = filter(r.declared, func(it *item) bool {
		first := r.byID[it.id]
		if first == nil {
			r.byID[it.id] = it
		} else if !first.object.Equal(it.object) {
			errs = append(errs, bundle.Twice(first.object, it.object))
		}
		return first == nil
	})

	r.definers = filter(r.declared, func(it *item) bool { return it.is(kinds.CRD) || it.is(kinds.APIService) })

	// An entry without a namespace is of a cluster-scoped kind, whatever namespace its document has.
	anywhere := map[ident.Key]*item{}
	for _, it := range r.declared {
		anywhere[it.id.Unplaced()] = it
	}
	r.leftovers = filter(r.leftovers, func(leftover *item) bool {
		it := cmp.Or(r.byID[leftover.id], anywhere[leftover.id])
		if it != nil && !it.recorded {
			it.entry, it.recorded = leftover.entry, true
		}
		return it == nil
	})
	return errors.Join(errs...)
}

// find returns the declared object that a reference means, or nil.
func (r *run) find(key ident.Key) *item {
	return cmp.Or(r.byID[key], r.byID[key.In(r.config.Namespace)])
}

// look resolves every item's kind and fetches its metadata.
func (r *run) look(ctx context.Context) error {
	if err := r.resolve(ctx, r.items()); err != nil {
		return err
	}
	if err := r.pair(); err != nil {
		return err
	}
	return r.survey(ctx, r.items())
}

func (r *run) resolve(ctx context.Context, items []*item) error {
	byKind := map[schema.GroupVersionKind][]*item{}
	for _, it := range items {
		byKind[it.gvk()] = append(byKind[it.gvk()], it)
	}
	return errors.Join(parallel.Each(r.Cluster.Parallelism(), slices.Collect(maps.Values(byKind)), func(items []*item) error {
		ctx := ctx
		if r.definerOf(items[0]) != nil { // the run may be about to repair an API that is down
			ctx = kube.Briefly(ctx)
		}
		resource, err := r.Cluster.AnyVersion(ctx, items[0].gvk())
		for _, it := range items {
			switch {
			case errors.Is(err, kube.ErrNotServed):
			case err != nil:
				it.unseen = err
			case !resource.Namespaced || it.id.Namespace != "": // else its CRD has been replaced by one of another scope
				it.locate(resource)
			}
		}
		return nil
	})...)
}

func (r *run) survey(ctx context.Context, items []*item) error {
	items = filter(items, func(it *item) bool { return it.served })
	refs := make([]kube.Ref, len(items))
	for i, it := range items {
		refs[i] = it.ref
	}
	sightings, err := r.Cluster.Survey(ctx, refs)
	for _, it := range items {
		if it.unseen = sightings[it.ref].Err; it.unseen == nil {
			it.live = sightings[it.ref].Meta
		}
	}
	return err
}

// refresh fetches one item's metadata again.
func (r *run) refresh(ctx context.Context, it *item) error {
	live, err := r.Cluster.GetMeta(ctx, it.ref)
	if err == nil {
		it.live, it.unseen = live, nil
	}
	return err
}

// allSeen fails for every item of which it is not known whether it exists.
func (r *run) allSeen(items []*item) error {
	var errs []error
	for _, it := range items {
		errs = append(errs, r.failure(unreadable, it, it.unseen))
	}
	return errors.Join(errs...)
}

// definerOf returns the declared CRD or APIService that makes the cluster serve an item's kind, or nil.
func (r *run) definerOf(it *item) *item {
	if kinds.BuiltIn(it.id.Group) {
		return nil
	}
	if i := slices.IndexFunc(r.definers, func(d *item) bool { return d.object.Defines(it.id) }); i >= 0 {
		return r.definers[i]
	}
	return nil
}

const servedInstead = "; it serves "

// whyNotServed explains a kind that the cluster does not serve. hopeless is
// true if it is surely a mistake, and not a CRD that has yet to be installed.
func (e *Engine) whyNotServed(ctx context.Context, gvk schema.GroupVersionKind) (reason string, hopeless bool) {
	reason = fmt.Sprintf("the cluster does not serve %s in %s", gvk.Kind, gvk.GroupVersion())
	alternatives, err := e.Cluster.Alternatives(ctx, gvk)
	switch {
	case len(alternatives) > 0:
		return reason + servedInstead + strings.Join(alternatives, " and "), true
	case err == nil && kinds.BuiltIn(gvk.Group):
		return reason + ", nor in any other version; check the spelling, and whether this version of Kubernetes has it", true
	default:
		return reason, false
	}
}
