package kube

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/marks"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
)

// Observe fetches the metadata of many objects: with one list for each kind where that
// is allowed and worth it, and otherwise with one for each namespace, or with one get each.
func (c *Client) Observe(ctx context.Context, targets ...api.Target) map[api.Target]api.Observation {
	return c.observe(ctx, targets, nil)
}

// ObserveNew is Observe for objects that have never been seen. If one of them is an absent Namespace, the objects in
// it count as absent without a request. That would be wrong for an object that did exist, since it outlives its
// Namespace if someone removes the Namespace's finalizer.
func (c *Client) ObserveNew(ctx context.Context, targets ...api.Target) map[api.Target]api.Observation {
	c = c.ForBundle("") // No new object carries the bundle's id.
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

// sought is a target, and what has been found out about it so far.
type sought struct {
	target api.Target
	api.Observation
}

func (c *Client) observe(
	ctx context.Context, targets []api.Target, absentNamespaces map[string]bool,
) map[api.Target]api.Observation {
	var pending []*sought
	for _, target := range targets {
		pending = append(pending, &sought{target: target})
	}
	observed := make(map[api.Target]api.Observation, len(targets))
	for wait := c.tolerateLag(ctx, false); ; {
		byKind := parallel.GroupBy(pending, func(o *sought) schema.GroupVersionKind { return o.target.GVK() })
		parallel.For(c.Parallelism(), byKind, func(_ int, objects []*sought) {
			c.resolve(ctx, objects, absentNamespaces)
		})
		unknown := slices.DeleteFunc(slices.Clone(pending), func(o *sought) bool { return !o.Served() || o.Gone() })
		byKind = parallel.GroupBy(unknown, func(o *sought) api.Resource { return o.Ref.Resource })
		parallel.For(c.Parallelism(), byKind, func(_ int, objects []*sought) { c.fetchKind(ctx, objects) })
		for _, o := range pending {
			observed[o.target] = o.Observation
		}
		// A CRD that changes its versions or its scope leaves discovery out of date for a moment.
		pending = slices.DeleteFunc(pending, func(o *sought) bool { return !api.IsStale(o.Err) })
		if len(pending) == 0 || !wait() {
			return observed
		}
	}
}

// resolve finds out where some objects of one kind are served.
func (c *Client) resolve(ctx context.Context, objects []*sought, absentNamespaces map[string]bool) {
	resource, err := c.AnyVersion(ctx, objects[0].target.GVK())
	for _, o := range objects {
		ref := resource.In(o.target.Key.Namespace).Named(o.target.Key.Name)
		switch scopeHasChanged := resource.Namespaced && ref.Namespace == ""; {
		case errors.Is(err, ErrNotServed), scopeHasChanged:
			o.Observation = api.Observation{Presence: api.NotServed}
		case err != nil:
			o.Observation = api.Observation{Err: err}
		case absentNamespaces[ref.Namespace]:
			o.Observation = ref.Observed(nil)
		default:
			o.Observation = api.Observation{Ref: ref}
		}
	}
}

// A list must replace this many requests, because the server reads its whole scope whatever the selector.
const (
	worthAList            = 3
	worthAClusterWideList = 5
)

// limitFor keeps a list from going far past the number of objects that it is for.
func limitFor(wanted int) int { return 4*wanted + 200 }

// fetchKind observes objects of one kind. It tries the widest request first, and narrower ones for what is left.
func (c *Client) fetchKind(ctx context.Context, objects []*sought) {
	resource := objects[0].Ref.Resource
	s := &search{Client: c, unknown: objects}
	// CRDs are not listed: they run to megabytes, and the server decodes each one whole even to list its metadata.
	if resource.Listable && resource.GroupKind() != kinds.CRD {
		selectors := []string{""}
		if c.bundleID != "" {
			selectors = []string{marks.Owner{ID: c.bundleID}.Selector(), ""}
		}
		s.learn("", c.wideList(ctx, resource))
		s.listWithGroup(ctx, resource)
		for _, selector := range selectors {
			if s.narrowRequests() >= worthAClusterWideList {
				s.learn("", c.tryList(ctx, resource.In(""), Filter{Labels: selector, Limit: limitFor(len(s.unknown))}))
			}
		}
		for _, selector := range selectors {
			s.listEachScope(ctx, selector)
		}
	}
	parallel.For(c.Parallelism(), s.unknown, func(_ int, o *sought) { o.Observation = c.fetchOne(ctx, o.Ref) })
}

// search holds the objects of one kind that no list has told about yet.
type search struct {
	*Client
	unknown []*sought
}

// learn records what a list of one namespace, or of all, tells. Only a complete list proves that an object is absent.
func (s *search) learn(namespace string, listed partialList) {
	byName := make(map[types.NamespacedName]*api.Meta, len(listed.items))
	for _, meta := range listed.items {
		byName[types.NamespacedName{Namespace: meta.Namespace, Name: meta.Name}] = meta
	}
	for _, o := range s.unknown {
		meta := byName[types.NamespacedName{Namespace: o.Ref.Namespace, Name: o.Ref.Name}]
		isInScope := namespace == "" || namespace == o.Ref.Namespace
		if isInScope && (meta != nil || listed.complete) {
			o.Observation = o.Ref.Observed(meta)
		}
	}
	s.unknown = slices.DeleteFunc(s.unknown, func(o *sought) bool { return o.Presence != api.Unknown })
}

func (s *search) unknownByScope() [][]*sought {
	return parallel.GroupBy(s.unknown, func(o *sought) string { return o.Ref.Namespace })
}

// narrowRequests returns how many requests the unknown objects would take without a list across the cluster.
func (s *search) narrowRequests() (count int) {
	for _, objects := range s.unknownByScope() {
		if len(objects) >= worthAList {
			count++
		} else {
			count += len(objects)
		}
	}
	return count
}

// listWithGroup makes one list for the whole group. It assumes that each member needs about as many objects.
func (s *search) listWithGroup(ctx context.Context, resource api.Resource) {
	m := s.sharingMember()
	if m == nil || len(m.bundleIDs) < 2 || len(m.bundleIDs)*s.narrowRequests() < worthAClusterWideList {
		return
	}
	ofAnyMember := marks.IDLabel + " in (" + strings.Join(m.bundleIDs, ",") + ")"
	filter := Filter{Labels: ofAnyMember, Limit: limitFor(len(m.bundleIDs) * len(s.unknown))}
	s.learn("", s.listForGroup(ctx, m.group, resource, filter))
}

func (s *search) listEachScope(ctx context.Context, selector string) {
	byScope := slices.DeleteFunc(s.unknownByScope(), func(objects []*sought) bool { return len(objects) < worthAList })
	lists := parallel.Map(s.Parallelism(), byScope, func(objects []*sought) partialList {
		return s.tryList(ctx, objects[0].Ref.Scope, Filter{Labels: selector, Limit: limitFor(len(objects))})
	})
	for i, listed := range lists {
		s.learn(byScope[i][0].Ref.Namespace, listed)
	}
}

func (c *Client) fetchOne(ctx context.Context, ref api.Ref) (live api.Observation) {
	unconverted, err := c.InAnyVersion(ctx, ref.Resource, func(c *Client, resource api.Resource) error {
		meta, err := c.GetMeta(ctx, resource.In(ref.Namespace).Named(ref.Name))
		live = resource.In(ref.Namespace).Named(ref.Name).Observed(meta)
		return err
	})
	if err != nil {
		return api.Observation{Ref: ref, Err: err}
	}
	live.Unconverted = unconverted
	return live
}
