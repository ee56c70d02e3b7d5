package kube

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	discoveryv2 "k8s.io/api/apidiscovery/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
)

// PreferredVersions returns each kind among a Catalog's Resources once, in its preferred version.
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

	// listed also has the aggregated APIs that are down, and those that have no kind at present.
	listed []schema.GroupVersion
}

// Kinds returns each that is served as group/version/Kind, sorted.
func (c Catalog) Kinds() []string {
	served := sets.New[string]()
	for _, resource := range c.Resources {
		served.Insert(resource.GroupVersion().String() + "/" + resource.Kind)
	}
	return sets.List(served)
}

// APIs returns all that is served as Helm lists it: the Kinds, and each group/version.
func (c Catalog) APIs() []string {
	apis := sets.New(c.Kinds()...)
	for _, resource := range c.Resources {
		apis.Insert(resource.GroupVersion().String())
	}
	for _, gv := range c.listed {
		apis.Insert(gv.String())
	}
	return sets.List(apis)
}

// SeemsToServe reports whether it is true of each API, named as in Catalog.APIs, that it is served or that it is not.
// It is quick and not sure: it takes earlier answers of discovery, and an error contradicts nothing.
func (c *Client) SeemsToServe(ctx context.Context, isServed map[string]bool) bool {
	if len(isServed) == 0 {
		return true
	}
	c = c.withoutRetries()
	listed, err := c.groupList.get(ctx, struct{}{}, anyCached, func() ([]schema.GroupVersion, error) {
		return c.GroupVersions(ctx)
	})
	// A chart may test for any text, so a name is matched whole: "apps/v1/Deployment/scale" is not served.
	isAsExpected := func(name string) bool {
		for _, gv := range listed {
			if name == gv.String() {
				return isServed[name]
			}
			if kind, isOfIt := strings.CutPrefix(name, gv.String()+"/"); isOfIt {
				resources, err := c.resourcesOf(ctx, gv, anyCached)
				_, notFound := findKind(resources, kind)
				return err != nil || isServed[name] == (notFound == nil)
			}
		}
		return !isServed[name]
	}
	names := slices.Collect(maps.Keys(isServed))
	return err != nil || !slices.Contains(parallel.Map(c.Parallelism(), names, isAsExpected), false)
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

	all := Catalog{listed: listed}
	for _, part := range parts {
		all.Resources, all.Down = append(all.Resources, part.Resources...), append(all.Down, part.Down...)
	}
	discovered := map[schema.GroupResource]bool{}
	for _, resource := range all.Resources {
		discovered[schema.GroupResource{Group: resource.Group, Resource: resource.Plural}] = true
	}
	// An API server may not know of a new CRD yet, so the CRDs that discovery left out are read directly.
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
		err = nil // Catalog reads the kinds from their CRDs instead.
	}
	return Catalog{Resources: resources}, err
}

// isAggregated reports whether another server than the API server may be behind a group.
func (c *Client) isAggregated(ctx context.Context, gv schema.GroupVersion) bool {
	hasService, err := c.hasService(ctx, gv)
	return hasService || apierrors.IsForbidden(err)
}

// hasService reports whether an APIService hands a group to another server.
func (c *Client) hasService(ctx context.Context, gv schema.GroupVersion) (bool, error) {
	if kinds.BuiltIn(gv.Group) {
		return false, nil
	}
	service, err := c.Get(ctx, apiServices.In("").Named(gv.Version+"."+gv.Group))
	return fieldpath.Get(service, "spec", "service") != nil, err
}

// WhyNotServed looks for what the user may have meant: the kind in another version or letter case, or its plural.
// It looks in other groups only for built-in kinds, since those have moved between groups.
func (c *Client) WhyNotServed(ctx context.Context, gvk schema.GroupVersionKind) *api.NotServedError {
	why := &api.NotServedError{Kind: gvk}
	catalog, err := c.Catalog(ctx)
	namesNoGroup := gvk.Group == "" && gvk.Version == ""
	for _, r := range catalog.Resources {
		sameName := strings.EqualFold(r.Kind, gvk.Kind) || strings.EqualFold(r.Plural, gvk.Kind)
		mayHaveMoved := kinds.BuiltIn(gvk.Group) && kinds.BuiltIn(r.Group)
		groupFits := strings.EqualFold(r.Group, gvk.Group) || namesNoGroup || mayHaveMoved
		if r.GroupVersionKind == gvk { // The kind has been installed in the meantime.
			return &api.NotServedError{Kind: gvk}
		} else if sameName && groupFits {
			why.Alternatives = append(why.Alternatives, fmt.Sprintf("%s in %s", r.Kind, r.GroupVersion()))
		}
	}
	why.Mistaken = len(why.Alternatives) > 0 || (err == nil && kinds.BuiltIn(gvk.Group))
	return why
}

// v2 and v2beta1 have the same fields. A server before 1.27 has neither, and answers with a plain list of groups.
const acceptAggregatedDiscovery = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList," +
	"application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList,application/json"

// builtInResources discovers all built-in groups in one request. It leaves out other groups, for which the server
// answers from a cache. The caller must ask about each group that is missing, as all are after an error.
func (c *Client) builtInResources(ctx context.Context) map[schema.GroupVersion][]api.Resource {
	var list discoveryv2.APIGroupDiscoveryList
	err := c.withoutRetries().do(ctx, func(ctx context.Context, conn *connection) error {
		document, err := conn.documents.Get().AbsPath("apis").SetHeader("Accept", acceptAggregatedDiscovery).DoRaw(ctx)
		if err != nil {
			return err
		}
		return json.Unmarshal(document, &list)
	})
	if err != nil {
		return nil
	}
	byVersion := map[schema.GroupVersion][]api.Resource{}
	for _, group := range list.Items {
		for _, version := range group.Versions {
			if !kinds.BuiltIn(group.Name) || version.Freshness == discoveryv2.DiscoveryFreshnessStale {
				continue
			}
			gv := schema.GroupVersion{Group: group.Name, Version: version.Version}
			for _, r := range version.Resources {
				if r.ResponseKind == nil || r.ResponseKind.Kind == "" { // it has only subresources
					continue
				}
				byVersion[gv] = append(byVersion[gv], api.Resource{
					GroupVersionKind: gv.WithKind(r.ResponseKind.Kind),
					Plural:           r.Resource,
					Namespaced:       r.Scope == discoveryv2.ScopeNamespace,
					Listable:         slices.Contains(r.Verbs, "list"),
					Deletable:        slices.Contains(r.Verbs, "delete"),
				})
			}
		}
	}
	return byVersion
}
