package engine

import (
	"context"
	"slices"
	"sync"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/change"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
)

// observeNeighbours adds what a few changes need to know besides metadata: the autoscaler of a workload whose replicas
// have left the body, and the ports and addresses of an object that is leaving. Most runs have no such change.
// What cannot be read is taken not to exist.
func (e *Engine) observeNeighbours(ctx context.Context, objects []change.Object) []change.Object {
	autoscalersIn, pinsAllocations := map[string]func() []map[string]any{}, false
	for _, o := range objects {
		autoscalersIn[o.ID.Namespace] = sync.OnceValue(func() []map[string]any {
			listed, _ := e.Cluster.List(ctx, kube.HorizontalPodAutoscalers.In(o.ID.Namespace), kube.Filter{})
			return listed
		})
		pinsAllocations = pinsAllocations || (o.Desired != nil && len(change.Allocations(o.ID, o.Desired.Content)) > 0)
	}
	return parallel.Map(e.Cluster.Parallelism(), objects, func(o change.Object) change.Object {
		switch {
		case o.DropsReplicas():
			o.Autoscaler = change.AutoscalerOf(o, objects, autoscalersIn[o.ID.Namespace]())
		case pinsAllocations && isRemoved(o) && o.Live.Exists() && kinds.Allocations[o.Kind()] != nil:
			o.Whole, _ = e.Cluster.Get(ctx, o.Live.Ref)
		}
		return o
	})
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
