package engine

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/bundle"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

const (
	leftAfterFailure = "it left the body after a create that failed"
	leftBySuccessor  = "a new instance of this bundle has taken over the rest"
)

// Delete destroys a bundle. With an error, the state is what remains, or nil if nothing has changed.
func (e *Engine) Delete(ctx context.Context, prior State, warnings *report.Warnings) (*State, error) {
	ctx, cancel := within(ctx, "delete", prior.Config.Timeouts.Delete)
	defer cancel()
	if prior.Inventory.Fresh != nil {
		return nil, e.handOver(ctx, prior, warnings)
	}

	r := e.newRun(prior.Config, prior, nil, warnings)
	if err := r.look(ctx); err != nil {
		return nil, err
	}
	if err := r.allSeen(r.leftovers); err != nil {
		return nil, err
	}
	if r.vanished() && (prior.Complete || prior.Inventory.Host != e.Cluster.Host()) {
		r.warnOfWrongCluster()
	}
	if e.memory.hasSuccessor(prior.Config.Name, prior.ID) || slices.ContainsFunc(r.leftovers, r.hasGoneToSuccessor) {
		r.spareAll = leftBySuccessor
	} else if err := r.findStrays(ctx); err != nil {
		return nil, err
	}

	err := parallel.Recover(func() error { return r.remove(ctx) })
	if err == nil || !slices.ContainsFunc(r.leftovers, func(it *item) bool { return it.settled || it.terminating() }) {
		return nil, err
	}
	return r.state(false), err
}

// hasGoneToSuccessor recognises the destroy that follows a create under create_before_destroy.
func (r *run) hasGoneToSuccessor(it *item) bool {
	return r.standingOf(it) == namesake && it.live.UID == it.entry.UID
}

// handOver is the delete with which Terraform starts the retry of a failed
// create. It deletes nothing, and leaves the objects for the create that follows.
func (e *Engine) handOver(ctx context.Context, prior State, warnings *report.Warnings) error {
	fresh := prior.Inventory.Fresh
	if fresh.KeysKnown { // now rather than in the create, which may never come
		var staying []*bundle.Object
		for _, key := range fresh.Keys {
			version, _ := bundle.Recall(prior.Objects[key.String()])
			staying = append(staying, &bundle.Object{Key: key, Version: version})
		}
		r := e.newRun(prior.Config, prior, staying, warnings)
		r.spareAll = leftAfterFailure
		if err := r.resolve(ctx, r.leftovers); err != nil {
			return err
		}
		if err := cmp.Or(r.pair(), r.remove(ctx)); err != nil {
			return err
		}
		prior.Objects = maps.Clone(prior.Objects)
		for _, it := range r.leftovers {
			delete(prior.Objects, it.entry.Key.String())
		}
	}
	e.memory.handOver(cmp.Or(fresh.Name, prior.Config.Name), prior)
	return nil
}
