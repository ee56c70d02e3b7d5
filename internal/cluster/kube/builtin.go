package kube

import (
	"context"
	"slices"

	discoveryv2 "k8s.io/api/apidiscovery/v2"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
)

// A server before 1.27 has neither version, and answers with a plain list of groups. The two have the same fields.
const acceptAggregatedDiscovery = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList," +
	"application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList,application/json"

// builtInResources asks about all of Kubernetes' own groups in one request. It leaves out the others, since the server
// speaks for those from a cache. Whatever is left out, also by an error, must be asked about by itself.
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
