package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/change"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/state/inventory"
)

// preview is a plan that has yet to be checked.
type preview struct {
	bundle  *input.Bundle
	policy  change.Policy
	objects []change.Object
	planned map[string]string // the objects attribute
}

// check makes the change set that an apply would execute, and reports it.
func (e *Engine) check(ctx context.Context, p Proposal, v preview, warnings *report.Warnings) (change.Set, error) {
	set := change.Decide(v.policy, v.objects)
	if err := checkArguments(v.bundle, set, warnings); err != nil {
		return change.Set{}, err
	}
	if e.Cluster == nil || !p.Known {
		set = change.Refine(set, change.WithoutCluster(set))
		e.reportSet(ctx, p, v, set, warnings)
		if !p.Known { // an unknown argument may lift the refusals
			return set, nil
		}
		return set, report.Join(set.Refusals().StopPlan)
	}

	set, err := e.decideWithDryRuns(ctx, v, warnings)
	if err != nil {
		return change.Set{}, err
	}
	e.reportSet(ctx, p, v, set, warnings)
	e.reportSideEffects(ctx, set, warnings)
	e.checkIgnoredPaths(ctx, set, warnings)
	reportRemovals(set, warnings)
	unreadable := report.Problems(e.reportTakeovers(ctx, set, v.planned, warnings), change.Unreadable)
	refusals := set.Refusals()
	downgradeToWarnings(slices.Concat(refusals.StopApply, refusals.StopPrune), warnings)
	for _, refusal := range refusals.StopCreate {
		warnings.Addf(refusedUnlessTainted(refusal.Topic), "%w", refusal)
	}
	return set, e.failOnlyForEdits(p, slices.Concat(refusals.StopPlan, unreadable), warnings)
}

func (e *Engine) decideWithDryRuns(ctx context.Context, v preview, warnings *report.Warnings) (change.Set, error) {
	objects, err := e.observe(kube.ForBundle(ctx, v.policy.Prior.ID), v.objects)
	if err != nil {
		return change.Set{}, err
	}
	for _, o := range objects {
		if err := o.Failure(change.Unreadable, o.Live.Err); api.IsConnection(err) {
			return change.Set{}, err
		} else if err != nil {
			warnings.Addf(unchecked, "%v", err)
		}
	}
	policy, err := e.withUnfinished(ctx, v.policy, objects)
	if err != nil {
		return change.Set{}, err
	}
	set := change.Decide(policy, objects)
	// Even without validate, the plan must name what is recreated, and what another bundle has.
	isChecked := func(c change.Change) bool {
		mayBeRecreated := !c.Live.Gone() && policy.AllowsRecreate(c.Object)
		return policy.Config.Validate || mayBeRecreated || c.Action == change.Succeed
	}
	if set, err = e.guarded(ctx, change.Refine(set, e.dryRunAll(ctx, set, isChecked, warnings))); err != nil {
		return set, err
	}
	return e.guardSchemas(ctx, set, set.WrittenCRDs()...)
}

// reportSet gives the warnings that need no cluster.
func (e *Engine) reportSet(ctx context.Context, p Proposal, v preview, set change.Set, warnings *report.Warnings) {
	e.reportChanges(set, warnings)
	reportRestarts(set, p.Known, warnings)
	reportPassedOver(set, warnings)
	e.explainChanges(ctx, set, warnings)
	reportManualChanges(set, warnings)
	e.explainStatus(p, v, set, warnings)
}

// reportChanges warns of all that Terraform would show as a mere update.
func (e *Engine) reportChanges(set change.Set, warnings *report.Warnings) {
	_, resumes := e.resumes.failedCreate(set.Policy.Config.Name)
	for _, c := range set.All() {
		resumes = resumes || set.Policy.Resumes(c)
		warnings.Add(c.Warnings...)
		for _, conflict := range c.TakesFields {
			warnings.Addf(willTakeFields, "%s: %s, from %s", c.Name(), conflict.Field, conflict.Manager)
		}
		switch {
		case c.Intent() == change.Delete:
			warnings.Addf(willDelete, "%s", c.Name())
		case c.RunsAgain(): // reportRestarts names it
		case c.Action == change.Recreate && c.RunsAsHook():
			warnings.Addf(willRunHooks, "%s: %s", c.Name(), c.Reason)
		case c.Action == change.Recreate:
			warnings.Addf(willRecreate, "%s: %s", c.Name(), c.Reason)
		case c.MayRecreate:
			warnings.Addf(mayRecreate, "%s", c.Name())
		case c.Action == change.Succeed && set.Policy.Verb == change.Creating:
			warnings.Addf(willSucceed(set.Policy), "%s: %s", c.Name(), change.DescribeOwner(c.Live.Meta))
		}
		reportLeaving(c, warnings)
		for _, line := range dataThatGoesWith(c) {
			warnings.Addf(losesData, "%s", line)
		}
	}
	if resumes && set.Policy.Verb == change.Creating {
		warnings.Addf(willResume(len(set.Recreates()) > 0), lastCreateFailed)
	}
}

// reportLeaving warns of an object that leaves the bundle and stays in the cluster.
func reportLeaving(c change.Change, warnings *report.Warnings) {
	switch c.Action {
	case change.Release:
		warnings.Addf(willRelease, "%s: %s", c.Name(), c.Reason)
	case change.HandOver:
		warnings.Addf(willHandOver, "%s: %s", c.Name(), c.Reason)
	}
}

// dataThatGoesWith names the objects outside the bundle that hold data, and are deleted with one of its objects.
func dataThatGoesWith(c change.Change) []string {
	var lines []string
	for _, key := range c.Takes {
		if kinds.HoldsData(key.GroupKind()) {
			lines = append(lines, fmt.Sprintf("%s, which goes with %s", key, c.Name()))
		}
	}
	return lines
}

// failOnlyForEdits returns the refusals that stop the plan.
//
// Terraform plans before every destroy, and an error there stops the destroy. So what went wrong
// through no edit of the configuration is only a warning here. The apply refuses it all the same.
func (e *Engine) failOnlyForEdits(p Proposal, refusals []*report.Problem, warnings *report.Warnings) error {
	stored, unfinished := e.unfinishedApply(p)
	if isRetry := unfinished && stored.Config.Declares(p.Config.Source); !p.Unchanged && !isRetry {
		return report.Join(refusals)
	}
	var errs []error
	for _, refusal := range refusals {
		wasAskedFor := refusal.Topic == change.Conflicting && !unfinished // by force_conflicts = false
		if wasAskedFor || refusal.Topic == change.Unreachable {
			errs = append(errs, refusal)
		} else {
			downgradeToWarnings([]*report.Problem{refusal}, warnings)
		}
	}
	return errors.Join(errs...)
}

// unfinishedApply returns the state that a failed apply of the bundle has left, if there is one.
func (e *Engine) unfinishedApply(p Proposal) (State, bool) {
	if p.Prior == nil {
		return e.resumes.failedCreate(p.Config.Name)
	}
	isImport := slices.ContainsFunc(p.Prior.Inventory.Entries, func(e inventory.Entry) bool { return e.Imported })
	return *p.Prior, !p.Prior.Complete && !isImport
}

// downgradeToWarnings warns of the errors that an apply would give.
func downgradeToWarnings(problems []*report.Problem, warnings *report.Warnings) {
	for _, problem := range problems {
		warnings.Addf(report.Topic{Summary: willFail + problem.Summary, Advice: problem.Advice}, "%w", problem)
	}
}
