package engine

import (
	"cmp"
	"context"
	"errors"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/change"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// Create applies a new bundle, or resumes a failed one. With an error, the state is nil if there is nothing to record.
func (e *Engine) Create(ctx context.Context, config input.Config, plan Plan, w *report.Warnings) (*State, error) {
	ctx, cancel := within(ctx, "create", config.Timeouts.Create)
	defer cancel()
	policy := change.Policy{Config: config, Prior: State{ID: newID()}, Verb: change.Creating}
	policy.PlannedRecreates = plan.Inventory.Recreate
	// A retry goes on under the failed create's id, so that its objects stay
	// this bundle's even if the cluster does not answer a single request.
	failed, isRetry := e.resumes.takeHandover(config.Name)
	if isRetry {
		// A create's plan starts every masked value at revision 1, so it cannot tell which have changed.
		failed.Complete = false
		policy.Prior, policy.ReleaseAll = failed.WithEntries(), leftAfterFailure
		policy.PlannedRecreates = policy.Prior.RecreatesOfRetry()
	}
	state, err := e.apply(ctx, policy, plan.Objects, w)
	if state == nil && isRetry {
		state = new(policy.Prior.Unapplied(config))
	}
	if state == nil || (err != nil && len(state.Inventory.Entries) == 0) {
		return nil, err
	}
	state.Inventory.CreateFailed = err != nil
	e.resumes.noteCreated(config.Name, state.ID)
	if err != nil {
		err = errors.Join(err, tainted.Errorf("Terraform now marks the resource as tainted."))
	}
	return state, err
}

// Update brings a bundle to its configuration. With an error, the state is nil if nothing has changed.
func (e *Engine) Update(
	ctx context.Context, config input.Config, prior State, plan Plan, w *report.Warnings,
) (*State, error) {
	ctx, cancel := within(ctx, "update", config.Timeouts.Update)
	defer cancel()
	if plan.Inventory.Withheld {
		config.WriteOnlyBody = nil
	}
	defer e.footprints.applied(prior.ID)
	policy := change.Policy{Config: config, Prior: prior.WithEntries(), PlannedRecreates: plan.Inventory.Recreate}
	return e.apply(ctx, policy, plan.Objects, w)
}

// apply returns no state if it fails before its first write.
func (e *Engine) apply(
	ctx context.Context, policy change.Policy, planned map[string]string, w *report.Warnings,
) (*State, error) {
	var set change.Set
	err := parallel.Recover(func() (err error) { // the retry of a create has a state to save even now
		policy.Phase, policy.Previous = change.Applying, policy.Prior.Config.Objects()
		policy.RestartID = newID()
		if set, err = e.decideApply(ctx, policy, w); err != nil {
			return err
		}
		return e.announceSuccessor(ctx, set)
	})
	if err != nil {
		return nil, err
	}

	journal := e.newJournal(policy, w)
	err = parallel.Recover(func() error { // from here on, even a panic must not lose the inventory
		if err := e.applySteps(ctx, set, journal); err != nil {
			return err
		}
		if err := e.prune(ctx, set.Policy, set.After(journal.outcomes), journal); err != nil {
			return err
		}
		e.removeTemporaryLabels(ctx, set, journal)
		return nil
	})
	if err != nil {
		for _, line := range set.Deletions(journal.outcomes) {
			w.Addf(deletedBeforeFailure, "%s", line)
		}
	}
	return e.nextState(set, journal, planned, err == nil), err
}

// decideApply makes the change set as the plan did, and fails if any of it is refused.
func (e *Engine) decideApply(ctx context.Context, policy change.Policy, w *report.Warnings) (change.Set, error) {
	previous := policy.Previous
	_, objects, err := declare(policy.Config, policy.Prior, func() map[ident.Key]*input.Object { return previous })
	if err == nil {
		objects, err = e.observe(kube.ForBundle(ctx, policy.Prior.ID), objects)
	}
	if err = cmp.Or(err, change.UnreadableAmong(objects)); err != nil {
		return change.Set{}, err
	}
	e.warnIfWrongCluster(policy, objects, w)
	if policy, err = e.withUnfinished(ctx, policy, objects); err != nil {
		return change.Set{}, err
	}
	set := change.Decide(policy, objects)
	// Only what a bundle of the same name has is dry-run again, because a refusal there must come before any write.
	isAnothers := func(c change.Change) bool {
		return c.Action == change.Succeed ||
			(policy.AdoptsFromSameName(c) && c.Ownership == change.Adoptable && policy.Config.Validate)
	}
	set, err = e.guarded(ctx, change.Refine(set, e.dryRunAll(ctx, set, isAnothers, &report.Warnings{})))
	_, cycle := set.ApplyOrder()
	refusals := set.Refusals()
	return set, cmp.Or(err, errors.Join(cycle, report.Join(refusals.StopPlan, refusals.StopApply, refusals.StopCreate)))
}

func (e *Engine) nextState(set change.Set, journal *journal, planned map[string]string, finished bool) *State {
	state := change.NextState(set, journal.outcomes, planned, finished)
	state.Inventory.Host = e.Cluster.Host()
	return &state
}
