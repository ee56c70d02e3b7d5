package engine

import (
	"context"
	"errors"
	"maps"
	"sync"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/change"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/dependents"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// observe fetches the metadata of all the objects.
func (e *Engine) observe(ctx context.Context, objects []change.Object) ([]change.Object, error) {
	var recorded, unrecorded, ofOwnAPIs []api.Target
	for _, o := range objects {
		switch {
		case o.DefinedBy != nil:
			ofOwnAPIs = append(ofOwnAPIs, o.Target())
		case o.Recorded != nil:
			recorded = append(recorded, o.Target())
		default:
			unrecorded = append(unrecorded, o.Target())
		}
	}
	observed := e.Cluster.Observe(ctx, recorded...)
	maps.Copy(observed, e.Cluster.ObserveNew(ctx, unrecorded...))
	// The run may be about to repair an API of its own that is down, so it does not wait for that here.
	maps.Copy(observed, e.Cluster.Observe(kube.Briefly(ctx), ofOwnAPIs...))
	objects, err := change.Observed(objects, observed)
	e.observeNeighbours(ctx, objects)
	return objects, err
}

// observeRemoved is observe for only the objects that have left the body.
func (e *Engine) observeRemoved(ctx context.Context, objects []change.Object) ([]change.Object, error) {
	var targets []api.Target
	for _, o := range objects {
		if isRemoved(o) {
			targets = append(targets, o.Target())
		}
	}
	return change.Observed(objects, e.Cluster.Observe(ctx, targets...))
}

// observeInventory fetches the metadata of a state's objects. It fails unless it is known of each whether it exists.
func (e *Engine) observeInventory(ctx context.Context, state State) ([]change.Object, error) {
	objects, err := e.observe(ctx, inventoryOf(state))
	return objects, errors.Join(err, change.UnreadableAmong(objects))
}

func inventoryOf(state State) []change.Object {
	objects := change.Pair(state.Config.Namespace, nil, state.Inventory.Entries)
	return withStored(objects, sync.OnceValue(state.Config.Objects))
}

// guarded refines a set by what its deletions would cost now.
func (e *Engine) guarded(ctx context.Context, set change.Set) (change.Set, error) {
	evidence, err := dependents.Inspect(ctx, e.Cluster, set)
	return change.Refine(set, evidence), err
}

// warnIfWrongCluster is the one place that asks whether the provider points at the right cluster.
func (e *Engine) warnIfWrongCluster(policy change.Policy, objects []change.Object, warnings *report.Warnings) {
	was, host := policy.Prior.Inventory.Host, e.Cluster.Host()
	switch {
	case !policy.Emptied(objects):
	case was != "" && was != host:
		warnings.Addf(wrongCluster, "The bundle was applied to %s, and the provider now points at %s.", was, host)
	default:
		warnings.Addf(wrongCluster, "The provider points at %s.", host)
	}
}
