package kube

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
)

// Observe fetches the metadata of many objects: with one list for each kind where that
// is allowed and worth it, and otherwise with one for each namespace, or with one get each.
func (c *Client) Observe(ctx context.Context, targets ...api.Target) map[api.Target]api.Observation {
	return c.observe(ctx, targets, nil)
}

// ObserveNew is Observe for objects that have never been seen. If one of them is a Namespace and is absent,
// those in it are not looked up. That will not do for an object that did exist, which outlives its Namespace
// if someone takes the finalizer off that.
func (c *Client) ObserveNew(ctx context.Context, targets ...api.Target) map[api.Target]api.Observation {
	c = c.ForBundle("") // none is expected to carry the id
	var namespaces, others []api.Target
	for _, target := range targets {
		if target.Key.GroupKind() == kinds.Namespace {
			namespaces = append(namespaces, target)
		} else {
			others = append(others, target)
		}
	}
	observed, absentNamespaces := c.Observe(ctx, namespaces...), map[string]bool{}
	for namespace, live := range observed {
		absentNamespaces[namespace.Key.Name] = live.Presence == api.Absent
	}
	maps.Copy(observed, c.observe(ctx, others, absentNamespaces))
	return observed
}

func (c *Client) observe(
	ctx context.Context, targets []api.Target, absentNamespaces map[string]bool,
) map[api.Target]api.Observation {
	observed := make(map[api.Target]api.Observation, len(targets))
	for lag := c.tolerateLag(ctx); ; {
		c.resolve(ctx, targets, observed)
		var refs []api.Ref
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
		targets = slices.DeleteFunc(slices.Clone(targets), func(t api.Target) bool { return !api.IsStale(observed[t].Err) })
		if len(targets) == 0 || !lag.wait() {
			return observed
		}
	}
}

// resolve finds out where each target is served.
func (c *Client) resolve(ctx context.Context, targets []api.Target, observed map[api.Target]api.Observation) {
	type lookup struct {
		resource api.Resource
		err      error
	}
	byKind := parallel.GroupBy(targets, api.Target.GVK)
	lookups := parallel.Map(c.Parallelism(), byKind, func(targets []api.Target) (l lookup) {
		l.resource, l.err = c.AnyVersion(ctx, targets[0].GVK())
		return l
	})
	for i, l := range lookups {
		for _, target := range byKind[i] {
			switch scopeHasChanged := l.resource.Namespaced && target.Key.Namespace == ""; {
			case errors.Is(l.err, ErrNotServed), scopeHasChanged:
				observed[target] = api.Observation{Presence: api.NotServed}
			case l.err != nil:
				observed[target] = api.Observation{Err: l.err}
			default:
				observed[target] = api.Observation{Ref: l.resource.In(target.Key.Namespace).Named(target.Key.Name)}
			}
		}
	}
}
