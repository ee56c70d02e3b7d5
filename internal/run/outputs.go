package run

import (
	"context"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan"
)

// FetchOutputs gets the objects that a reading needs. The reading judges those that cannot be had.
func FetchOutputs(ctx context.Context, cluster *kube.Client, reading *plan.Reading) {
	for needs := reading.Needs(); len(needs) > 0; needs = reading.Needs() {
		answers := parallel.Map(cluster.Parallelism(), needs, func(o plan.Object) plan.Fetched {
			content, err := cluster.Get(ctx, o.Live.Ref)
			return plan.Fetched{Content: content, Err: err}
		})
		for i, o := range needs {
			reading.Fetched[o.ID] = answers[i]
		}
	}
}
