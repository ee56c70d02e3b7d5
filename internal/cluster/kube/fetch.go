package kube

import (
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/marks"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
)

// How many requests a list must replace. The server goes through all of a list's scope, whatever its selector.
const (
	worthAList            = 3
	worthAClusterWideList = 5
)

// limitFor keeps a list from going far past the number of objects that it is for.
func limitFor(wanted int) int { return 4*wanted + 200 }

// fetchMetadata observes objects whose kinds are served.
func (c *Client) fetchMetadata(ctx context.Context, refs []api.Ref) map[api.Ref]api.Observation {
	observed := make(map[api.Ref]api.Observation, len(refs))
	byKind := parallel.GroupBy(refs, func(ref api.Ref) api.Resource { return ref.Resource })
	for _, ofKind := range parallel.Map(c.Parallelism(), byKind, func(refs []api.Ref) map[api.Ref]api.Observation {
		return c.fetchKind(ctx, refs)
	}) {
		maps.Copy(observed, ofKind)
	}
	return observed
}

// fetchKind goes from the widest request to the narrowest. Each is only for the objects that are still unknown.
func (c *Client) fetchKind(ctx context.Context, refs []api.Ref) map[api.Ref]api.Observation {
	resource := refs[0].Resource
	s := &search{Client: c, unknown: refs, observed: make(map[api.Ref]api.Observation, len(refs))}
	// Even for metadata, the server decodes each object whole and in turn.
	// CRDs run to megabytes, and most are other people's.
	if resource.Listable && resource.GroupKind() != kinds.CRD {
		selectors := []string{""}
		if c.bundleID != "" {
			selectors = []string{marks.Owner{ID: c.bundleID}.Selector(), ""}
		}
		s.learn(resource.In(""), c.wideList(ctx, resource))
		s.listWithGroup(ctx, resource)
		for _, selector := range selectors {
			s.listAcrossNamespaces(ctx, resource, selector)
		}
		for _, selector := range selectors {
			s.listEachScope(ctx, selector)
		}
	}
	fetched := parallel.Map(c.Parallelism(), s.unknown, func(ref api.Ref) api.Observation { return c.fetchOne(ctx, ref) })
	for i, ref := range s.unknown {
		s.observed[ref] = fetched[i]
	}
	return s.observed
}

// search is the way to the metadata of some objects of one kind.
type search struct {
	*Client
	unknown  []api.Ref
	observed map[api.Ref]api.Observation
}

// learn records what a list of a scope tells. An object that it lacks stays unknown, unless the list is complete.
func (s *search) learn(scope api.Scope, listed partialList) {
	byName := make(map[types.NamespacedName]*api.Meta, len(listed.items))
	for _, meta := range listed.items {
		byName[types.NamespacedName{Namespace: meta.Namespace, Name: meta.Name}] = meta
	}
	s.unknown = slices.DeleteFunc(s.unknown, func(ref api.Ref) bool {
		if scope.Namespace != "" && scope.Namespace != ref.Namespace {
			return false
		}
		meta := byName[types.NamespacedName{Namespace: ref.Namespace, Name: ref.Name}]
		isKnown := meta != nil || listed.complete
		if isKnown {
			s.observed[ref] = ref.Observed(meta)
		}
		return isKnown
	})
}

func (s *search) unknownByScope() [][]api.Ref {
	return parallel.GroupBy(s.unknown, func(ref api.Ref) api.Scope { return ref.Scope })
}

// narrowRequests returns how many requests the unknown objects would take without a list across the cluster.
func (s *search) narrowRequests() (count int) {
	for _, refs := range s.unknownByScope() {
		if len(refs) >= worthAList {
			count++
		} else {
			count += len(refs)
		}
	}
	return count
}

// listWithGroup takes the other members to need about as much of the kind as this one.
func (s *search) listWithGroup(ctx context.Context, resource api.Resource) {
	m := s.sharingMember()
	if m == nil || len(m.bundleIDs) < 2 || len(m.bundleIDs)*s.narrowRequests() < worthAClusterWideList {
		return
	}
	filter := Filter{Labels: m.selector(), Limit: limitFor(len(m.bundleIDs) * len(s.unknown))}
	s.learn(resource.In(""), s.listForGroup(ctx, m.group, resource, filter))
}

func (s *search) listAcrossNamespaces(ctx context.Context, resource api.Resource, selector string) {
	if s.narrowRequests() >= worthAClusterWideList {
		everywhere := resource.In("")
		s.learn(everywhere, s.tryList(ctx, everywhere, Filter{Labels: selector, Limit: limitFor(len(s.unknown))}))
	}
}

func (s *search) listEachScope(ctx context.Context, selector string) {
	byScope := slices.DeleteFunc(s.unknownByScope(), func(refs []api.Ref) bool { return len(refs) < worthAList })
	lists := parallel.Map(s.Parallelism(), byScope, func(refs []api.Ref) partialList {
		return s.tryList(ctx, refs[0].Scope, Filter{Labels: selector, Limit: limitFor(len(refs))})
	})
	for i, listed := range lists {
		s.learn(byScope[i][0].Scope, listed)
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
