package engine

import (
	"context"
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/change"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
)

// observeNeighbours adds what a few changes need to know besides metadata: the autoscaler of a workload whose replicas
// have left the body, and the ports and addresses of an object that is leaving. Most runs have no such change.
// What cannot be read is taken not to exist.
func (e *Engine) observeNeighbours(ctx context.Context, objects []change.Object) {
	pinsAllocations := slices.ContainsFunc(objects, func(o change.Object) bool {
		return o.Desired != nil && len(change.Allocations(o.ID, o.Desired.Content)) > 0
	})
	var scaled, leaving []*change.Object
	for i, o := range objects {
		switch {
		case o.DropsReplicas():
			scaled = append(scaled, &objects[i])
		case pinsAllocations && isRemoved(o) && o.Live.Exists() && kinds.Allocations[o.Kind()] != nil:
			leaving = append(leaving, &objects[i])
		}
	}

	byNamespace := parallel.GroupBy(scaled, func(o *change.Object) string { return o.ID.Namespace })
	autoscalers := parallel.Map(e.Cluster.Parallelism(), byNamespace, func(group []*change.Object) []map[string]any {
		listed, _ := e.Cluster.List(ctx, kube.HorizontalPodAutoscalers.In(group[0].ID.Namespace), kube.Filter{})
		return listed
	})
	for i, group := range byNamespace {
		for _, o := range group {
			o.Autoscaler = change.AutoscalerOf(*o, objects, autoscalers[i])
		}
	}
	wholes := parallel.Map(e.Cluster.Parallelism(), leaving, func(o *change.Object) map[string]any {
		whole, _ := e.Cluster.Get(ctx, o.Live.Ref)
		return whole
	})
	for i, o := range leaving {
		o.Whole = wholes[i]
	}
}

// pruneDisplaced deletes the objects whose ports or addresses a wave is to get. Decide has refused that unless allowed.
func (e *Engine) pruneDisplaced(ctx context.Context, set change.Set, wave []change.Change, journal *journal) error {
	var objects []change.Object
	for _, c := range wave {
		for _, old := range set.Displaced(c) {
			isListed := func(o change.Object) bool { return o.ID == old.ID }
			if isRemoved(old.Object) && !slices.ContainsFunc(objects, isListed) {
				objects = append(objects, old.Object)
			}
		}
	}
	if len(objects) == 0 {
		return nil
	}
	return e.prune(ctx, set.Policy, objects, journal)
}
