package bundle

import (
	"context"
	"fmt"
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/run"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/state/inventory"
)

// preview tells a user what an apply would do.
type preview struct {
	ctx      context.Context
	cluster  *kube.Client // nil while the provider's configuration is unknown
	proposal Proposal
	// failedCreate is the state that a failed create of the bundle's name has left, or nil.
	failedCreate *State
	planned      map[string]string // the objects attribute
	w            *report.Warnings
}

// check makes the plan that an apply would execute, and reports it. The plan is nil if none could be made.
func (v preview) check(r *plan.Run, objects []plan.Object) (*plan.Plan, error) {
	if err := checkArguments(plan.Decide(r, objects), v.w); err != nil {
		return nil, err
	}
	r.Offline = v.cluster == nil || !v.proposal.Known
	p, err := v.make(r, objects)
	if err != nil {
		return nil, err
	}
	v.changes(p)
	reportRestarts(p, v.proposal.Known, v.w)
	reportSkipped(p, v.w)
	v.review(p)
	reportManualChanges(p, v.w)
	v.status(p)
	switch {
	case !v.proposal.Known: // an unknown argument may lift the other refusals
		return p, report.Join(p.Problems(plan.StopsPlan, plan.StopsPlan))
	case r.Offline:
		return p, report.Join(p.Problems(plan.StopsEdit, plan.StopsPlan))
	}
	v.sideEffects(p)
	v.ignoredPaths(p)
	reportRemovals(p, v.w)
	findings := p.Findings()
	for _, problem := range report.Problems(v.takeovers(p), plan.Unreadable) {
		findings = append(findings, plan.Refusal(problem))
	}
	return p, v.refuse(findings)
}

func (v preview) make(r *plan.Run, objects []plan.Object) (*plan.Plan, error) {
	if r.Offline {
		return plan.Make(r, objects, plan.Evidence{}), nil
	}
	objects, err := run.Observe(v.ctx, v.cluster.ForBundle(r.Prior.ID), objects)
	if err != nil {
		return nil, err
	}
	for _, o := range objects {
		if err := o.Failure(plan.Unreadable, o.Live.Err); api.IsConnection(err) {
			return nil, err
		} else if err != nil {
			v.w.Addf(plan.Unchecked, "%v", err)
		}
	}
	if r.Unfinished, err = run.FindUnfinished(v.ctx, v.cluster, r, objects); err != nil {
		return nil, err
	}
	return run.Make(v.ctx, v.cluster, r, objects)
}

// refuse returns the refusals that fail the plan, and warns of those that are left to the apply.
func (v preview) refuse(findings []plan.Finding) error {
	var failures []*report.Problem
	mildestFailure := v.mildestFailure()
	for _, finding := range findings {
		switch {
		case finding.Severity == plan.Warning:
		case finding.Severity >= mildestFailure:
			failures = append(failures, finding.Problem)
		case finding.Severity == plan.StopsCreate:
			v.w.Addf(refusedUnlessTainted(finding.Topic), "%w", finding.Problem)
		default:
			v.w.Add(plan.AsWarnings(finding.Problem)...)
		}
	}
	return report.Join(failures)
}

// mildestFailure goes by whether the configuration was edited. One that a failed apply has already stored was not.
func (v preview) mildestFailure() plan.Severity {
	unfinished := v.failedCreate
	if prior := v.proposal.Prior; prior != nil {
		unfinished = nil
		isImport := slices.ContainsFunc(prior.Inventory.Entries, func(e inventory.Entry) bool { return e.Imported })
		if !prior.Complete && !isImport {
			unfinished = prior
		}
	}
	switch {
	case unfinished != nil && (v.proposal.Unchanged || unfinished.Config.Declares(v.proposal.Config.Source)):
		return plan.StopsPlan
	case v.proposal.Unchanged:
		return plan.StopsFinishedBundle
	default:
		return plan.StopsEdit
	}
}

// changes warns of all that Terraform would show as a mere update.
func (v preview) changes(p *plan.Plan) {
	w, resumes := v.w, v.failedCreate != nil
	w.Add(p.Problems(plan.Warning, plan.Warning)...)
	for _, c := range p.Changes {
		resumes = resumes || plan.Resumes(p.Run, c)
		for _, conflict := range c.TakesFields {
			w.Addf(willTakeFields, "%s: %s, from %s", c.Name(), conflict.Field, conflict.Manager)
		}
		switch {
		case c.Intent() == plan.Delete:
			w.Addf(willDelete, "%s", c.Name())
		case c.RunsAgain(): // reportRestarts names it
		case c.Action == plan.Recreate && c.RunsAsHook():
			w.Addf(willRunHooks, "%s: %s", c.Name(), c.Reason)
		case c.Action == plan.Recreate:
			w.Addf(willRecreate, "%s: %s", c.Name(), c.Reason)
		case c.MayRecreate:
			w.Addf(mayRecreate, "%s", c.Name())
		case c.Action == plan.Succeed && p.Run.Purpose == plan.Creating:
			w.Addf(willSucceed(p.Run), "%s: %s", c.Name(), plan.DescribeOwner(c.Live.Meta))
		}
		reportLeaving(c, w)
		for _, line := range dataThatGoesWith(c) {
			w.Addf(losesData, "%s", line)
		}
	}
	if resumes && p.Run.Purpose == plan.Creating {
		w.Addf(willResume(len(p.Recreates()) > 0), lastCreateFailed)
	}
}

// reportLeaving warns of an object that leaves the bundle and stays in the cluster.
func reportLeaving(c plan.Change, w *report.Warnings) {
	switch c.Action {
	case plan.Release:
		w.Addf(willRelease, "%s: %s", c.Name(), c.Reason)
	case plan.HandOver:
		w.Addf(willHandOver, "%s: %s", c.Name(), c.Reason)
	}
}

// dataThatGoesWith names the objects outside the bundle that hold data, and are deleted with one of its objects.
func dataThatGoesWith(c plan.Change) []string {
	var lines []string
	for _, key := range c.Losses {
		if kinds.HoldsData(key.GroupKind()) {
			lines = append(lines, fmt.Sprintf("%s, which goes with %s", key, c.Name()))
		}
	}
	return lines
}
