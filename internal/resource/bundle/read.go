package bundle

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/run"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/state/inventory"
)

// A refresh is one round trip, so it hardly waits for others to share its lists with.
var refreshPace = kube.Pace{Gap: 15 * time.Millisecond}

// Read looks for drift. Its state is that of a plan which is not executed.
func (res *Resources) Read(ctx context.Context, prior State, w *report.Warnings) (State, error) {
	res.resumes.sources.Store(prior.Config.Name, prior.Config.Source)
	if prior.Inventory.CreateFailed {
		res.resumes.failed.Store(prior.ID, prior)
	}
	state := prior.WithEntries()
	if res.Cluster == nil {
		state.Complete = false // the cluster may be about to be replaced; an update in this run refills it
		return state.WithStaleOutputs(), nil
	}
	state, _, err := res.readRelease(ctx, state, &report.Warnings{}) // the plan gives the warnings
	if err != nil {
		return prior, err
	}
	var checks map[int]inventory.APICheck
	var chartWarnings report.Warnings
	checked, checkErr := parallel.Start(func() error { // beside the rest, so that its requests add no time
		checks = checkAPIs(ctx, res.Cluster, prior, &chartWarnings)
		return nil
	})
	shared := res.Cluster.ForBundle(state.ID)
	if isFirst := !res.hasRefreshed.Swap(true); !isFirst { // the first may well be the only one
		var leave func()
		shared, leave = res.refreshes.Join(res.Cluster, state.ID, refreshPace)
		defer leave()
	}
	objects, err := run.Observe(ctx, shared, inventoryOf(state))
	// A conversion webhook that is down must not stop the plan that repairs it.
	others := slices.DeleteFunc(slices.Clone(objects), func(o plan.Object) bool { return o.WhyUnconverted() != nil })
	if err := cmp.Or(err, plan.UnreadableAmong(others)); err != nil {
		return prior, err
	}
	r := &plan.Run{Purpose: plan.Refreshing, Config: state.Config, Prior: state}
	res.warnIfWrongCluster(r, objects, w)
	run.ObserveSchemas(ctx, res.Cluster, r, objects)
	p, err := run.Make(ctx, res.Cluster, r, objects)
	if err != nil {
		return prior, err
	}
	w.Add(p.Problems(plan.Warning, plan.Warning)...)
	state = refreshOutputs(ctx, res.Cluster, p, plan.NextState(p, nil, nil, false), w)
	<-checked
	if err := checkErr(); err != nil {
		return prior, err
	}
	if p.Emptied {
		checks = nil // a cluster that is being rebuilt has yet to get its APIs back
	} else {
		state.Inventory.Home = run.HomeIn(res.Cluster) // the same cluster may have got another address or authority
	}
	w.Add(chartWarnings.All()...)
	state.Inventory.SeenAt, state.Inventory.APIChecks = res.now(), checks
	return state, nil
}
