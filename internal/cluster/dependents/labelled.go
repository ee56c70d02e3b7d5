package dependents

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan"
)

// kindsWithData returns each kind that can hold someone's data, in one version.
func kindsWithData(catalog kube.Catalog) []api.Resource {
	return slices.DeleteFunc(kube.PreferredVersions(catalog.Resources), func(resource api.Resource) bool {
		return !resource.Listable || !resource.Deletable || kinds.IsEvent(resource.GroupKind())
	})
}

// Search is what FindLabelled has found, and where it could not look.
type Search struct {
	Found []api.Observation
	// Unsearched names the kinds that the user may not list, and the aggregated APIs that do not name their kinds.
	Unsearched []string
	// Broken has an error for each custom kind whose list has failed, as one does while its conversion webhook is down.
	Broken []error
}

// FindLabelled searches the whole cluster for the objects that match a label selector.
// Where the user may not list across the cluster, it searches one namespace.
func FindLabelled(ctx context.Context, cluster *kube.Client, selector, namespace string) (Search, error) {
	catalog, err := cluster.EveryKind(ctx)
	if err != nil {
		return Search{}, err
	}
	filter := kube.Filter{Labels: selector}
	parts, err := parallel.Collect(cluster.Parallelism(), kindsWithData(catalog), func(r api.Resource) (Search, error) {
		var part Search
		var err error
		part.Found, err = listPatiently(ctx, cluster, r.In(""), filter)
		if apierrors.IsForbidden(err) && r.Namespaced {
			part.Unsearched = []string{fmt.Sprintf("%s outside the namespace %s", r.GroupKind(), namespace)}
			part.Found, err = listPatiently(ctx, cluster, r.In(namespace), filter)
		}
		switch {
		case err == nil:
		case apierrors.IsForbidden(err):
			part.Unsearched = []string{r.GroupKind().String()}
		case isFatal(ctx, err):
			return part, err
		case kinds.BuiltIn(r.Group):
			return part, plan.Unreadable.Errorf("Listing %s: %w", r.GroupKind(), err)
		default:
			part.Broken = []error{plan.Unreadable.Errorf("Listing %s: %s", r.GroupKind(), plan.WhyUnlisted(err))}
		}
		return part, nil
	})
	var all Search
	for _, part := range parts {
		all.Found, all.Broken = append(all.Found, part.Found...), append(all.Broken, part.Broken...)
		all.Unsearched = append(all.Unsearched, part.Unsearched...)
	}
	for _, down := range catalog.Down {
		all.Unsearched = append(all.Unsearched, fmt.Sprintf("the kinds of %s, which is down", down))
	}
	return all, err
}
