package engine

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/change"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/dependents"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// Why all objects are released and none deleted.
const (
	leftAfterFailure = "it left the body after a create that failed"
	leftBySuccessor  = "a newer bundle of this name carries on"
)

// Delete destroys a bundle. With an error, the state is what remains, or nil if nothing has changed.
func (e *Engine) Delete(ctx context.Context, prior State, warnings *report.Warnings) (*State, error) {
	ctx, cancel := within(ctx, "delete", prior.Config.Timeouts.Delete)
	defer cancel()
	policy := change.Policy{
		Config: prior.Config, Prior: prior.WithEntries(), Verb: change.Destroying, Phase: change.Applying,
	}
	journal := e.newJournal(policy, warnings)
	if prior.Inventory.Fresh != nil {
		return nil, e.handOver(ctx, policy, journal)
	}

	ctx, leave := e.joinDestroys(ctx, prior)
	defer leave()
	policy, objects, err := e.observeDestroy(ctx, policy, warnings)
	if err != nil {
		return nil, err
	}
	err = parallel.Recover(func() error { return e.prune(ctx, policy, objects, journal) })
	hasBegun := slices.ContainsFunc(journal.outcomes, func(outcome change.Outcome) bool {
		return outcome.Result == change.Removed || outcome.Live.Terminating()
	})
	if err == nil || !hasBegun {
		return nil, err
	}
	return e.nextState(change.Decide(policy, objects), journal, nil, false), err
}

// observeDestroy finds all that a destroy is about, and whether a newer instance of the bundle carries on.
func (e *Engine) observeDestroy(
	ctx context.Context, policy change.Policy, warnings *report.Warnings,
) (change.Policy, []change.Object, error) {
	recorded, err := e.observeInventory(ctx, policy.Prior)
	if err != nil {
		return policy, nil, err
	}
	e.warnIfWrongCluster(policy, recorded, warnings)
	wasReplaced := e.resumes.hasSuccessor(policy.Config.Name, policy.Prior.ID)
	if wasReplaced || slices.ContainsFunc(recorded, policy.HasSuccessor) {
		policy.ReleaseAll = leftBySuccessor
		return policy, recorded, nil
	}

	labelled, err := e.findByID(ctx, policy)
	unrecorded, copied := policy.Unrecorded(recorded, labelled)
	for _, o := range copied {
		warnings.Addf(copies, "%s", o.Name())
	}
	return policy, slices.Concat(recorded, unrecorded), err
}

// findByID lists every kind for the objects that carry a bundle's id. Terraform plans a destroy again just before
// it applies it, and that search serves both: each object is observed again before anything is done to it.
func (e *Engine) findByID(ctx context.Context, policy change.Policy) ([]api.Observation, error) {
	if found, wasPlanned := e.searches.LoadAndDelete(policy.Prior.ID); wasPlanned {
		return found.([]api.Observation), nil
	}
	found, err := dependents.FindLabelled(ctx, e.Cluster, policy.Owner().Selector(), policy.Config.Namespace)
	if err == nil && policy.Phase == change.Planning {
		e.searches.Store(policy.Prior.ID, found)
	}
	return found, err
}

// handOver is the delete with which Terraform starts the retry of a failed
// create. It deletes nothing, and leaves the objects for the create that follows.
func (e *Engine) handOver(ctx context.Context, policy change.Policy, journal *journal) error {
	failed, fresh := policy.Prior, policy.Prior.Inventory.Fresh
	if fresh.KeysKnown { // what has left the body is released now rather than in the create, which may never come
		var staying []*input.Object
		for _, key := range fresh.Keys {
			staying = append(staying, &input.Object{Key: key})
		}
		objects := change.Pair(failed.Config.Namespace, staying, failed.Inventory.Entries)
		policy.ReleaseAll = leftAfterFailure
		objects, err := e.observeRemoved(ctx, objects) // which may show that one of them stays after all
		if err = cmp.Or(err, e.prune(ctx, policy, objects, journal)); err != nil {
			return err
		}
		failed.Objects = maps.Clone(failed.Objects)
		for _, o := range objects {
			if isRemoved(o) {
				delete(failed.Objects, o.Recorded.Key.String())
			}
		}
	}
	e.resumes.handOver(cmp.Or(fresh.Name, failed.Config.Name), failed)
	return nil
}
