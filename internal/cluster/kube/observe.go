package kube

import (
	"context"
	"errors"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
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

// Observe fetches the metadata of many objects: with one list for each kind where that
// is allowed and worth it, and otherwise with one for each namespace, or with one get each.
func (c *Client) Observe(ctx context.Context, targets ...Target) map[Target]Observation {
	return c.observe(ctx, targets, nil)
}

// ObserveNew is Observe for objects that have never been seen. If one of them is a Namespace and is absent,
// those in it are not looked up. That will not do for an object that did exist, which outlives its Namespace
// if someone takes the finalizer off that.
func (c *Client) ObserveNew(ctx context.Context, targets ...Target) map[Target]Observation {
	ctx = ForBundle(ctx, "") // none is expected to carry the id
	var namespaces, others []Target
	for _, target := range targets {
		if target.Key.GroupKind() == kinds.Namespace {
			namespaces = append(namespaces, target)
		} else {
			others = append(others, target)
		}
	}
	observed, absentNamespaces := c.Observe(ctx, namespaces...), map[string]bool{}
	for namespace, live := range observed {
		absentNamespaces[namespace.Key.Name] = live.Presence == Absent
	}
	maps.Copy(observed, c.observe(ctx, others, absentNamespaces))
	return observed
}

func (c *Client) observe(
	ctx context.Context, targets []Target, absentNamespaces map[string]bool,
) map[Target]Observation {
	observed := make(map[Target]Observation, len(targets))
	for lag := tolerateLag(ctx); ; {
		c.resolve(ctx, targets, observed)
		var refs []Ref
		for _, target := range targets {
			if live := observed[target]; live.Served() && !absentNamespaces[live.Ref.Namespace] {
				refs = append(refs, live.Ref)
			}
		}
		fetched := c.fetchMetadata(ctx, refs)
		for _, target := range targets {
			if ref := observed[target].Ref; absentNamespaces[ref.Namespace] {
				observed[target] = ref.Observed(nil)
			} else if live, found := fetched[ref]; found {
				observed[target] = live
			}
		}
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
