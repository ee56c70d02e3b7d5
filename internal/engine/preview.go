package engine

import (
	"context"
	"errors"
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/bundle"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/change"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/inventory"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// preview is a plan that has yet to be checked.
type preview struct {
	bundle  *bundle.Bundle
	policy  change.Policy
	objects []change.Object
	planned map[string]string // the objects attribute
}

// check makes the change set that an apply would execute, and reports it.
// It returns the documents' keys of the objects that it has said will or may be recreated.
func (e *Engine) check(ctx context.Context, p Proposal, v preview, warnings *report.Warnings) ([]ident.Key, error) {
	set := change.Decide(v.policy, v.objects)
	if err := checkArguments(v.bundle, set, warnings); err != nil {
		return nil, err
	}
	if _, isRetry := e.resumes.failedCreate(p.Config.Name); isRetry && p.Prior == nil {
		warnings.Addf(willResume, lastCreateFailed)
	}
	if e.Cluster == nil || !p.Known {
		set = change.Refine(set, change.WithoutCluster(set))
		recreates := reportChanges(set, warnings)
		if !p.Known { // an unknown argument may lift the refusals
			return recreates, nil
		}
		return recreates, report.Join(set.Refusals().Firm)
	}

	set, err := e.decideWithDryRuns(ctx, v, warnings)
	if err != nil {
		return nil, err
	}
	recreates := reportChanges(set, warnings)
	unreadable := report.Problems(e.reportTakeovers(ctx, set, v.planned, warnings), change.Unreadable)
	refusals := set.Refusals()
	downgradeToWarnings(slices.Concat(refusals.Lost, refusals.Blockers), warnings)
	return recreates, e.failOnlyForEdits(p, slices.Concat(refusals.Firm, unreadable), warnings)
}

func (e *Engine) decideWithDryRuns(ctx context.Context, v preview, warnings *report.Warnings) (change.Set, error) {
	objects, err := e.observe(ctx, v.objects)
	if err != nil {
		return change.Set{}, err
	}
	for _, o := range objects {
		if err := o.Failure(change.Unreadable, o.Live.Err); kube.IsConnection(err) {
			return change.Set{}, err
		} else if err != nil {
			warnings.Addf(unchecked, "%v", err)
		}
	}
	set := change.Decide(v.policy, objects)
	return e.guarded(ctx, change.Refine(set, e.dryRunAll(ctx, set, warnings)))
}

// reportChanges warns of all that Terraform would show as a mere update. It returns what check does.
func reportChanges(set change.Set, warnings *report.Warnings) (recreates []ident.Key) {
	for _, c := range set.All() {
		for _, conflict := range c.TakesFields {
			warnings.Addf(willTakeFields, "%s: %s, from %s", c.Name(), conflict.Field, conflict.Manager)
		}
		switch {
		case c.Intent() == change.Delete:
			warnings.Addf(willDelete, "%s", c.Name())
		case c.Action == change.Release:
			warnings.Addf(willRelease, "%s: %s", c.Name(), c.Reason)
		case c.Action == change.Recreate:
			warnings.Addf(willRecreate, "%s: %s", c.Name(), c.Reason)
			recreates = append(recreates, c.Desired.Key)
		case c.MayRecreate:
			warnings.Addf(mayRecreate, "%s", c.Name())
			recreates = append(recreates, c.Desired.Key)
		}
	}
	return recreates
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
