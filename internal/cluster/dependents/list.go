package dependents

import (
	"context"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
)

// kindsWithData returns each kind that can hold someone's data, in one version.
func kindsWithData(ctx context.Context, cluster Reader) ([]api.Resource, error) {
	resources, err := cluster.EveryKind(ctx)
	return slices.DeleteFunc(kube.PreferredVersions(resources), func(resource api.Resource) bool {
		return !resource.Listable || !resource.Deletable || kinds.IsEvent(resource.GroupKind())
	}), err
}

func listScope(ctx context.Context, cluster Reader, scope api.Scope, filter kube.Filter) ([]api.Observation, error) {
	var listed []api.Observation
	// A conversion webhook that is down should be reported, not waited for.
	_, err := cluster.InAnyVersion(kube.Briefly(ctx), scope.Resource, func(ctx context.Context, r api.Resource) error {
		metas, err := cluster.ListMeta(ctx, r.In(scope.Namespace), filter)
		for _, meta := range metas {
			listed = append(listed, r.In(meta.Namespace).Named(meta.Name).Observed(meta))
		}
		return err
	})
	return listed, err
}

// FindLabelled searches the whole cluster for the objects that match a label selector.
// It is a search beyond any inventory, so it skips the kinds that it cannot list.
// Where the user may not list across the cluster, it searches one namespace.
func FindLabelled(ctx context.Context, cluster Reader, selector, namespace string) ([]api.Observation, error) {
	// The watch cache of a kind whose conversion is broken answers "try again" for ever.
	const patience = 10*time.Second + kube.WideListPatience
	resources, err := kindsWithData(ctx, cluster)
	if err != nil {
		return nil, err
	}
	lists, err := parallel.Collect(cluster.Parallelism(), resources, func(r api.Resource) ([]api.Observation, error) {
		bounded, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		listed, err := listScope(bounded, cluster, r.In(""), kube.Filter{Labels: selector})
		if apierrors.IsForbidden(err) && r.Namespaced {
			listed, err = listScope(bounded, cluster, r.In(namespace), kube.Filter{Labels: selector})
		}
		if isFatal(ctx, err) {
			return nil, err
		}
		return listed, nil
	})
	return slices.Concat(lists...), err
}
