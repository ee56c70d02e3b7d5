package run

import (
	"context"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// Result is the last plan of an apply, and what became of it.
type Result struct {
	// Plan is nil if none could be made.
	Plan     *plan.Plan
	Outcomes []plan.Outcome
	Warnings []*report.Problem
}

// HasBegun reports whether there is a state to save.
func (r Result) HasBegun() bool { return r.Plan != nil && r.Plan.HasBegun(r.Outcomes) }

// Apply brings a bundle's objects, which have just been observed, to what the run declares.
// A destroy is an apply that declares nothing.
func Apply(ctx context.Context, cluster Cluster, run *plan.Run, objects []plan.Object) (Result, error) {
	j := &bundleJob{cluster: cluster.Client, run: run, objects: objects}
	err := loop(ctx, cluster, j)
	return j.Result, err
}

type bundleJob struct {
	Result
	cluster *kube.Client
	run     *plan.Run
	objects []plan.Object
}

func (j *bundleJob) next(ctx context.Context) (plan.Schedule, error) {
	if j.Plan != nil {
		j.cluster = j.cluster.WithoutSharedLists()
		run, objects := j.Plan.After(j.Outcomes)
		objects, err := ObserveSome(ctx, j.cluster, objects, plan.Object.MustBeObserved)
		if err != nil {
			return nil, err
		}
		j.run, j.objects = run, objects
	}
	p, err := Make(ctx, j.cluster, j.run, j.objects)
	if err != nil {
		return nil, err
	}
	j.Plan, j.Outcomes = p, nil
	j.Warnings = append(j.Warnings, p.Problems(plan.Warning, plan.Warning)...)
	return p.Schedule, p.Refused()
}

func (j *bundleJob) record(outcomes []plan.Outcome) error {
	j.Outcomes = outcomes
	warnings, err := j.Plan.Report(outcomes)
	j.Warnings = append(j.Warnings, warnings...)
	return err
}
