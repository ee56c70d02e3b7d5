package dependents

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan"
)

// UnfinishedJobs lists those of a namespace. It finds none if that is forbidden, which a Survey reports as a gap.
func UnfinishedJobs(ctx context.Context, cluster *kube.Client, namespace string) ([]plan.UnfinishedJob, error) {
	var jobs []plan.UnfinishedJob
	scope := kube.Jobs.In(namespace)
	err := cluster.Each(ctx, scope, func(whole map[string]any) {
		if job, isUnfinished := plan.AsUnfinishedJob(scope, whole); isUnfinished {
			jobs = append(jobs, job)
		}
	})
	if apierrors.IsForbidden(err) {
		return nil, nil
	}
	return jobs, err
}
