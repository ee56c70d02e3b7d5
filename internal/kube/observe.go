package kube

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
)

// Presence says whether an object exists.
type Presence int

// The zero Presence is Unknown.
const (
	Unknown   Presence = iota // the cluster was not asked, or gave no answer
	NotServed                 // the cluster has no such kind, and so no such object
	Absent
	Present
)

// Observation is what the cluster said about one object.
type Observation struct {
	Presence Presence
	// Ref is set if the kind is known to be served. It may be in another version than was asked for.
	Ref Ref
	// Meta is set if the object is Present.
	Meta *Meta
	// Err says why the Presence is Unknown, if the cluster was asked.
	Err error
	// Unconverted says why Ref is in the stored version, if that is because the kind's conversion webhook is down.
	Unconverted error
}

// Observed returns the Observation of an object that has the given metadata, or is absent if that is nil.
func (r Ref) Observed(meta *Meta) Observation {
	if meta == nil {
		return Observation{Presence: Absent, Ref: r}
	}
	return Observation{Presence: Present, Ref: r, Meta: meta}
}

// Served reports whether Ref is set.
func (o Observation) Served() bool { return o.Ref.Plural != "" }

// Exists reports whether the object is known to exist.
func (o Observation) Exists() bool { return o.Presence == Present }

// Gone reports whether the object is known not to exist.
func (o Observation) Gone() bool { return o.Presence == Absent || o.Presence == NotServed }

// Terminating reports whether the object exists and is being deleted.
func (o Observation) Terminating() bool { return o.Exists() && o.Meta.DeletionTimestamp != nil }

// UID returns the object's UID, or "" unless it exists.
func (o Observation) UID() types.UID {
	if !o.Exists() {
		return ""
	}
	return o.Meta.UID
}

// Target is an object to observe. Its namespace is ignored if its kind has none.
type Target struct {
	Key     ident.Key
	Version string // the preferred one, or ""
}

// Target returns the object as something to observe again.
func (r Ref) Target() Target { return Target{r.Identity(), r.Version} }

func (t Target) gvk() schema.GroupVersionKind { return t.Key.GroupKind().WithVersion(t.Version) }

// Observe fetches the metadata of many objects, with one list for each kind and
// namespace where that is allowed and worth it, and otherwise with one get each.
func (c *Client) Observe(ctx context.Context, targets ...Target) map[Target]Observation {
	observed := make(map[Target]Observation, len(targets))
	for lag := tolerateLag(ctx); ; {
		c.resolve(ctx, targets, observed)
		c.fetchMetadata(ctx, targets, observed)
		// A CRD that changes its versions or its scope leaves discovery out of date for a moment.
		targets = slices.DeleteFunc(slices.Clone(targets), func(t Target) bool { return !IsStale(observed[t].Err) })
		if len(targets) == 0 || !lag.wait() {
			return observed
		}
	}
}

// resolve finds out where each target is served.
func (c *Client) resolve(ctx context.Context, targets []Target, observed map[Target]Observation) {
	type lookup struct {
		resource Resource
		err      error
	}
	byKind := parallel.GroupBy(targets, Target.gvk)
	lookups := parallel.Map(c.Parallelism(), byKind, func(targets []Target) (l lookup) {
		l.resource, l.err = c.AnyVersion(ctx, targets[0].gvk())
		return l
	})
	for i, l := range lookups {
		for _, target := range byKind[i] {
			switch scopeHasChanged := l.resource.Namespaced && target.Key.Namespace == ""; {
			case errors.Is(l.err, ErrNotServed), scopeHasChanged:
				observed[target] = Observation{Presence: NotServed}
			case l.err != nil:
				observed[target] = Observation{Err: l.err}
			default:
				observed[target] = Observation{Ref: l.resource.In(target.Key.Namespace).Named(target.Key.Name)}
			}
		}
	}
}

// fetchMetadata completes the observations of the targets that are served.
func (c *Client) fetchMetadata(ctx context.Context, targets []Target, observed map[Target]Observation) {
	targets = slices.DeleteFunc(slices.Clone(targets), func(t Target) bool { return !observed[t].Served() })
	byScope := parallel.GroupBy(targets, func(t Target) Scope { return observed[t].Ref.Scope })
	lists := parallel.Map(c.Parallelism(), byScope, func(targets []Target) partialList {
		return c.listSome(ctx, observed[targets[0]].Ref.Scope, len(targets))
	})

	var unlisted []Target
	for i, listed := range lists {
		for _, target := range byScope[i] {
			if meta := listed.byName[target.Key.Name]; meta != nil || listed.complete {
				observed[target] = observed[target].Ref.Observed(meta)
			} else {
				unlisted = append(unlisted, target)
			}
		}
	}
	fetched := parallel.Map(c.Parallelism(), unlisted, func(target Target) Observation {
		return c.fetchOne(ctx, observed[target].Ref)
	})
	for i, target := range unlisted {
		observed[target] = fetched[i]
	}
}

func (c *Client) fetchOne(ctx context.Context, ref Ref) (live Observation) {
	unconverted, err := c.InAnyVersion(ctx, ref.Resource, func(ctx context.Context, resource Resource) error {
		meta, err := c.GetMeta(ctx, resource.In(ref.Namespace).Named(ref.Name))
		live = resource.In(ref.Namespace).Named(ref.Name).Observed(meta)
		return err
	})
	if err != nil {
		return Observation{Ref: ref, Err: err}
	}
	live.Unconverted = unconverted
	return live
}

type partialList struct {
	byName   map[string]*Meta
	complete bool
}

// listSome lists a scope for some of its objects, but not far past their number.
// What goes wrong is left for the gets to report.
func (c *Client) listSome(ctx context.Context, scope Scope, wanted int) partialList {
	const worthAList = 3
	// Even for metadata, the server decodes each object whole and in turn.
	// CRDs run to megabytes, and most are other people's.
	if wanted < worthAList || !scope.Listable || scope.GroupKind() == kinds.CRD {
		return partialList{}
	}
	limit := 4*wanted + 200
	items, err := c.ListMeta(GivingUpOn(ctx, anyWebhook), scope, Filter{Limit: limit})
	listed := partialList{byName: make(map[string]*Meta, len(items)), complete: err == nil && len(items) < limit}
	for _, item := range items {
		listed.byName[item.Name] = item
	}
	return listed
}
