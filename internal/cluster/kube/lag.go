package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
)

// Each API server of a control plane learns of a CRD by itself, so for a while one serves a kind and another answers
// 404, in discovery too. But they all read the CRD itself from etcd. So a kind has gone only if no CRD defines it.

// tolerateLag returns a function that pauses for the API servers to agree, and returns false once it is time to give
// up. That is as for other passing faults, but after a second for a built-in group, whose 404 can only be a proxy's.
func (c *Client) tolerateLag(ctx context.Context, isBuiltIn bool) (wait func() bool) {
	var backoff Backoff
	start := time.Now()
	return func() bool {
		waited := time.Since(start)
		isOver := (isBuiltIn && waited > time.Second) || (c.retries != untilDeadline && waited > patience)
		return !isOver && backoff.Sleep(ctx) == nil
	}
}

// doIfPresent is do for a request about existing objects. found is false if it is proven that there is none.
// A 404 that names no object is about the URL, and proves absence only if the whole kind has gone.
func (c *Client) doIfPresent(ctx context.Context, resource api.Resource, send request) (found bool, err error) {
	wait := c.tolerateLag(ctx, kinds.BuiltIn(resource.Group))
	for {
		err := c.do(ctx, send)
		if api.IsUnserved(err) {
			err = c.do(ctx, send) // The second try may reach another server, which saves asking about the kind.
		}
		switch {
		case apierrors.IsNotFound(err) && !api.IsUnserved(err):
			return false, nil
		case !api.IsUnserved(err):
			return err == nil, err
		}

		c.resources.forget(resource.GroupVersion())
		switch current, lookupErr := c.AnyVersion(ctx, resource.GroupVersionKind); {
		case errors.Is(lookupErr, ErrNotServed):
			return false, nil
		case lookupErr != nil:
			return false, lookupErr
		case current.Version != resource.Version, current.Plural != resource.Plural,
			current.Namespaced != resource.Namespaced:
			return false, api.ErrStale
		case !wait():
			return false, fmt.Errorf("the cluster has the kind %s, and keeps answering 404 for it: %s",
				resource.Kind, err.Error())
		}
	}
}

// longestLag is how long discovery must keep leaving a kind out, for a user who may not read CRDs to believe it.
// Kubernetes itself allows its servers five seconds to learn of a CRD.
const longestLag = 6 * time.Second

// lookUp asks discovery about a kind. It believes that a custom kind or version is not served only if the CRDs agree.
func (c *Client) lookUp(ctx context.Context, gvk schema.GroupVersionKind, discover kindFinder) (api.Resource, error) {
	isBuiltIn := kinds.BuiltIn(gvk.Group)
	for wait := c.tolerateLag(ctx, isBuiltIn); ; {
		resource, err := discover(ctx, gvk)
		inOtherVersion := err == nil && gvk.Version != "" && resource.Version != gvk.Version
		isLeftOut, isListedOnly := inOtherVersion || errors.Is(err, ErrNotServed), errors.Is(err, errListedOnly)
		if !isListedOnly && (!isLeftOut || isBuiltIn) {
			c.unservedSince.Delete(gvk)
			return resource, err
		}
		if !isBuiltIn {
			switch defined, crdErr := c.definedByCRD(ctx, gvk); {
			case apierrors.IsForbidden(crdErr):
				since, _ := c.unservedSince.LoadOrStore(gvk, time.Now())
				if isLeftOut && time.Since(since.(time.Time)) > longestLag {
					return resource, err
				}
			case !errors.Is(crdErr, ErrNotServed):
				return defined, crdErr
			case isLeftOut:
				return resource, err
			case !c.isAggregated(ctx, gvk.GroupVersion()): // Only an aggregated API can be listed and down.
				return api.Resource{}, ErrNotServed
			}
		}
		if !wait() {
			return resource, cmp.Or(context.Cause(ctx), err)
		}
	}
}

// definedByCRD finds a kind without discovery, in the given version if its CRD serves that.
func (c *Client) definedByCRD(ctx context.Context, gvk schema.GroupVersionKind) (api.Resource, error) {
	defined, err := c.resourcesOfCRDs(ctx, gvk.Version, func(name schema.GroupResource) bool {
		return name.Group == gvk.Group
	})
	if err != nil {
		return api.Resource{}, err
	}
	inVersion := slices.DeleteFunc(slices.Clone(defined), func(r api.Resource) bool { return r.Version != gvk.Version })
	return findKind(slices.Concat(inVersion, defined), gvk.Kind)
}

// HasGone reports whether it is proven that the cluster does not serve an API, named as in Catalog.APIs.
func (c *Client) HasGone(ctx context.Context, name string) bool {
	gvk := parseAPI(name)
	if resources, _ := c.withoutRetries().resourcesOf(ctx, gvk.GroupVersion(), anyCached); len(resources) == 0 {
		// An aggregated API may be down, or its API server may just have started.
		hasService, err := c.hasService(ctx, gvk.GroupVersion())
		if hasService || (err != nil && !apierrors.IsForbidden(err)) {
			return false
		}
	}
	_, err := c.Resource(ctx, gvk)
	return errors.Is(err, ErrNotServed)
}

func parseAPI(name string) schema.GroupVersionKind {
	parts := strings.Split(name, "/")
	if parts[0] == "v1" {
		parts = slices.Insert(parts, 0, "")
	}
	parts = append(parts, anyKind, anyKind)
	return schema.GroupVersionKind{Group: parts[0], Version: parts[1], Kind: parts[2]}
}

// resourcesOfCRDs returns the resources that are defined by the CRDs with wanted names.
func (c *Client) resourcesOfCRDs(
	ctx context.Context, version string, wanted func(schema.GroupResource) bool,
) ([]api.Resource, error) {
	listed, err := c.crdList.get(ctx, struct{}{}, onlyFresh, func() (page[*api.Meta], error) {
		return listPages(ctx, c, CRDs.In(""), Filter{}, metaPage)
	})
	if err != nil {
		return nil, fmt.Errorf("listing CRDs: %w", err)
	}
	var resources []api.Resource
	for _, meta := range listed.items {
		if !wanted(schema.ParseGroupResource(meta.Name)) {
			continue
		}
		crd, err := c.Get(ctx, CRDs.In("").Named(meta.Name))
		if err != nil {
			return nil, fmt.Errorf("reading the CRD %s: %w", meta.Name, err)
		}
		if resource := api.ResourceOfCRD(crd, version); resource.Kind != "" && resource.Version != "" {
			resources = append(resources, resource)
		}
	}
	return resources, nil
}
