package kube

import (
	"context"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
)

// Resources returns every kind in every version, preferred versions first.
// It leaves out aggregated APIs that are down.
func (c *Client) Resources(ctx context.Context) ([]api.Resource, error) {
	catalog, err := c.Catalog(ctx)
	return catalog.Resources, err
}

// PreferredVersions returns each kind among the Resources once, in its preferred version.
func PreferredVersions(resources []api.Resource) []api.Resource {
	var preferred []api.Resource
	for _, versions := range parallel.GroupBy(resources, api.Resource.GroupKind) {
		preferred = append(preferred, versions[0])
	}
	return preferred
}

// Catalog is all that a cluster serves.
type Catalog struct {
	// Resources holds every kind in every version, preferred versions first.
	Resources []api.Resource
	// Down holds the aggregated APIs that did not say which kinds they have.
	Down []schema.GroupVersion
}

// Catalog asks the cluster about every API version that it lists.
func (c *Client) Catalog(ctx context.Context) (Catalog, error) {
	listed, err := c.GroupVersions(ctx)
	if err != nil {
		return Catalog{}, err
	}
	builtIn := c.builtInResources(ctx)
	parts, err := parallel.Collect(c.Parallelism(), listed, func(gv schema.GroupVersion) (Catalog, error) {
		if resources, isKnown := builtIn[gv]; isKnown {
			return Catalog{Resources: resources}, nil
		}
		return c.catalogOf(ctx, gv)
	})
	if err != nil {
		return Catalog{}, err
	}

	var all Catalog
	for _, part := range parts {
		all.Resources, all.Down = append(all.Resources, part.Resources...), append(all.Down, part.Down...)
	}
	discovered := map[schema.GroupResource]bool{}
	for _, resource := range all.Resources {
		discovered[schema.GroupResource{Group: resource.Group, Resource: resource.Plural}] = true
	}
	// These are the kinds that a lagging server has left out.
	late, err := c.resourcesOfCRDs(ctx, "", func(name schema.GroupResource) bool { return !discovered[name] })
	if apierrors.IsForbidden(err) {
		return all, nil
	}
	all.Resources = append(all.Resources, late...)
	return all, err
}

func (c *Client) catalogOf(ctx context.Context, gv schema.GroupVersion) (Catalog, error) {
	resources, err := c.withoutRetries().resourcesOf(ctx, gv, onlyFresh)
	if err == nil {
		return Catalog{Resources: resources}, nil
	}
	if c.isAggregated(ctx, gv) {
		return Catalog{Down: []schema.GroupVersion{gv}}, nil
	}
	resources, err = c.resourcesOf(ctx, gv, onlyFresh)
	if !kinds.BuiltIn(gv.Group) && errors.Is(err, errListedOnly) {
		err = nil // its CRDs tell
	}
	return Catalog{Resources: resources}, err
}

// isAggregated reports whether another server than the API server may be behind a group.
func (c *Client) isAggregated(ctx context.Context, gv schema.GroupVersion) bool {
	if kinds.BuiltIn(gv.Group) {
		return false
	}
	service, err := c.Get(ctx, apiServices.In("").Named(gv.Version+"."+gv.Group))
	return apierrors.IsForbidden(err) || fieldpath.Get(service, "spec", "service") != nil
}

// WhyNotServed looks for the same name in another version or letter case, and for its plural.
// Kinds of other groups count only for Kubernetes' own, which have moved between groups.
func (c *Client) WhyNotServed(ctx context.Context, gvk schema.GroupVersionKind) *api.NotServedError {
	why := &api.NotServedError{Kind: gvk}
	resources, err := c.Resources(ctx)
	namesNoGroup := gvk.Group == "" && gvk.Version == ""
	for _, r := range resources {
		sameName := strings.EqualFold(r.Kind, gvk.Kind) || strings.EqualFold(r.Plural, gvk.Kind)
		mayHaveMoved := kinds.BuiltIn(gvk.Group) && kinds.BuiltIn(r.Group)
		groupFits := strings.EqualFold(r.Group, gvk.Group) || namesNoGroup || mayHaveMoved
		if r.GroupVersionKind == gvk { // it has been installed since
			return &api.NotServedError{Kind: gvk}
		} else if sameName && groupFits {
			why.Alternatives = append(why.Alternatives, fmt.Sprintf("%s in %s", r.Kind, r.GroupVersion()))
		}
	}
	why.Mistaken = len(why.Alternatives) > 0 || (err == nil && kinds.BuiltIn(gvk.Group))
	return why
}
