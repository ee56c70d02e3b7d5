package dependents

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan"
)

// visitRoundTrips shows an upgrade what its CRD's conversion webhook keeps of each object.
// The error is for losing the cluster.
func visitRoundTrips(ctx context.Context, cluster *kube.Client, live map[string]any, upgrade *plan.Upgrade) error {
	for _, version := range upgrade.RoundTrips() {
		err := tryRoundTrips(ctx, cluster.Briefly(), api.ResourceOfCRD(live, version), upgrade)
		if isFatal(ctx, err) {
			return err
		} else if err != nil {
			upgrade.NoRoundTrip(version, err)
		}
	}
	return nil
}

// tryRoundTrips relies on a dry run's answer having been converted to the storage version and back.
func tryRoundTrips(ctx context.Context, cluster *kube.Client, resource api.Resource, upgrade *plan.Upgrade) error {
	var objects []map[string]any
	if err := cluster.Each(ctx, resource.In(""), func(o map[string]any) { objects = append(objects, o) }); err != nil {
		return err
	}
	type trip struct {
		kept map[string]any
		err  error
	}
	for batch := range slices.Chunk(objects, cluster.Parallelism()) {
		trips := parallel.Map(len(batch), batch, func(object map[string]any) trip {
			meta := api.MetaOf(object)
			kept, err := cluster.PredictRewrite(ctx, resource.In(meta.Namespace).Named(meta.Name), meta)
			return trip{kept, err}
		})
		for i, t := range trips {
			hasGone := apierrors.IsNotFound(t.err) && !api.IsUnserved(t.err)
			switch {
			case hasGone, api.IsStale(t.err): // whoever has just written it has stored it in the new version
			case t.err != nil:
				return t.err
			default:
				upgrade.VisitRoundTrip(resource.Version, batch[i], t.kept)
			}
		}
	}
	return nil
}
