package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubeyaml/terraform-provider-kubeyaml/diff"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/bundle"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/inventory"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// item is all that a run knows of one object: what the body declares, what the
// inventory recorded and what the cluster holds. One goroutine at a time works on it.
type item struct {
	// id is the identity. Until the kind is found to be served, it assumes a namespace.
	id      ident.Key
	version string

	object   *bundle.Object // nil for a leftover
	entry    inventory.Entry
	recorded bool // whether there is an entry

	served bool
	ref    kube.Ref   // if served; in any version
	live   *kube.Meta // nil if absent
	unseen error      // why it is not known whether it is absent

	written   time.Time // when this run applied it
	settled   bool      // it is as declared or, for a leftover, no longer the bundle's
	keptLate  bool      // it was about to be deleted, and turned out to have to stay
	destroyed bool      // it went away during this run, with whatever it held
}

func (it *item) String() string {
	if it.object != nil {
		return it.object.String()
	}
	return it.entry.Key.String()
}

// name is the identity as far as it is certain.
func (it *item) name() string {
	switch {
	case it.served:
		return it.id.String()
	case it.object != nil:
		return it.object.Key.String()
	default:
		return it.entry.Key.String()
	}
}

func (it *item) gvk() schema.GroupVersionKind { return it.id.GroupKind().WithVersion(it.version) }

func (it *item) is(kind schema.GroupKind) bool { return it.id.GroupKind() == kind }

func (it *item) terminating() bool { return it.live != nil && it.live.DeletionTimestamp != nil }

func (it *item) locate(resource kube.Resource) {
	it.served, it.ref = true, resource.In(it.id.Namespace).Named(it.id.Name)
	it.id = it.ref.Identity()
}

// redact takes the object's secrets out of something that the cluster said about it.
func (it *item) redact(message string) string {
	if it.object == nil {
		return message
	}
	return it.object.View.Redact(message, it.object.Content)
}

// patternKey is what patterns are matched against.
func (r *run) patternKey(it *item) ident.Key {
	if it.object != nil {
		return it.object.Key.In(r.config.Namespace)
	}
	return it.entry.Key.In(it.entry.Namespace).In(r.config.Namespace)
}

// failure reports a request's error, without the object's secrets.
func (r *run) failure(topic report.Topic, it *item, err error) error {
	_, isPanic := errors.AsType[*parallel.Panic](err)
	_, isReported := errors.AsType[*report.Problem](err)
	switch {
	case err == nil, isPanic, isReported:
		return err
	case kube.IsConnection(err):
		return unreachable.Errorf("%w", err)
	}
	discreet := it.object != nil && (it.object.WriteOnly || diff.HasMask(r.planned[it.object.Key.String()]))
	return topic.Errorf("%s: %s", it, it.redact(kube.Explain(err, it.id.Kind, discreet)))
}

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

	r.definers = filter(r.declared, func(it *item) bool { return it.is(ident.CRD) || it.is(ident.APIService) })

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
	kinds := map[schema.GroupVersionKind][]*item{}
	for _, it := range items {
		kinds[it.gvk()] = append(kinds[it.gvk()], it)
	}
	return errors.Join(parallel.Each(r.Cluster.Parallelism(), slices.Collect(maps.Values(kinds)), func(items []*item) error {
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
	if ident.BuiltIn(it.id.Group) {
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
	case err == nil && ident.BuiltIn(gvk.Group):
		return reason + ", nor in any other version; check the spelling, and whether this version of Kubernetes has it", true
	default:
		return reason, false
	}
}
