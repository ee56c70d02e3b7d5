package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
)

// Each API server of a control plane learns of a CRD by itself, so for a while one serves a kind and another answers
// 404, in discovery too. But they all read the CRD itself from etcd. So a kind has gone only if no CRD defines it.

// lagTolerance paces the wait for the API servers to agree.
type lagTolerance struct {
	ctx      context.Context
	deadline time.Time // zero for the context's own
	backoff  Backoff
}

// tolerateLag waits as long as the client retries other passing faults.
func (c *Client) tolerateLag(ctx context.Context) *lagTolerance {
	if c.retries == untilDeadline {
		return &lagTolerance{ctx: ctx}
	}
	return &lagTolerance{ctx: ctx, deadline: time.Now().Add(patience)}
}

// tolerateLagOf hardly waits for Kubernetes' own groups. No server lags on those, so their 404 comes from a proxy.
func (c *Client) tolerateLagOf(ctx context.Context, group string) *lagTolerance {
	if kinds.BuiltIn(group) {
		return &lagTolerance{ctx: ctx, deadline: time.Now().Add(time.Second)}
	}
	return c.tolerateLag(ctx)
}

// wait returns false when it is time to give up.
func (l *lagTolerance) wait() bool {
	expired := !l.deadline.IsZero() && time.Now().After(l.deadline)
	return !expired && l.backoff.Sleep(l.ctx) == nil
}

// doIfPresent is do for a request about existing objects. found is false if it is proven that there is none.
// A 404 that names no object is about the URL, and proves that only if the kind has gone.
func (c *Client) doIfPresent(ctx context.Context, resource api.Resource, send request) (found bool, err error) {
	lag := c.tolerateLagOf(ctx, resource.Group)
	for {
		if err = c.do(ctx, send); api.IsUnserved(err) {
			err = c.do(ctx, send) // it may reach another server, which saves asking about the kind
		}
		switch {
		case apierrors.IsNotFound(err) && !api.IsUnserved(err):
			return false, nil
		case !api.IsUnserved(err):
			return err == nil, err
		}

		c.ForgetKinds(resource.GroupVersion())
		switch current, lookupErr := c.AnyVersion(ctx, resource.GroupVersionKind); {
		case errors.Is(lookupErr, ErrNotServed):
			return false, nil
		case lookupErr != nil:
			return false, lookupErr
		case !haveSameURLs(current, resource):
			return false, api.ErrStale
		case !lag.wait():
			return false, fmt.Errorf("the cluster has the kind %s, and keeps answering 404 for it: %s",
				resource.Kind, err.Error())
		}
	}
}

// lookUp asks discovery about a kind. Before it believes that a custom kind, or its version, is not served,
// it asks the CRDs.
func (c *Client) lookUp(ctx context.Context, gvk schema.GroupVersionKind, discover kindFinder) (api.Resource, error) {
	for lag := c.tolerateLagOf(ctx, gvk.Group); ; {
		resource, err := discover(ctx, gvk)
		inOtherVersion := err == nil && gvk.Version != "" && resource.Version != gvk.Version
		answer := discovered{resource, err, inOtherVersion || errors.Is(err, ErrNotServed)}
		isFinal := !errors.Is(err, errListedOnly)
		if kinds.BuiltIn(gvk.Group) || (isFinal && !answer.saysNotServed) {
			c.unservedSince.Delete(gvk)
		} else {
			answer, isFinal = c.checkAgainstCRDs(ctx, gvk, answer)
		}
		if isFinal {
			return answer.resource, answer.err
		}
		if !lag.wait() {
			return resource, cmp.Or(context.Cause(ctx), err)
		}
	}
}

// discovered is what discovery said of a kind.
type discovered struct {
	resource api.Resource
	err      error
	// saysNotServed is true if it has no such kind in the version that was asked for.
	saysNotServed bool
}

// longestLag is how long discovery must keep leaving a kind out, for a user who may not read CRDs to believe it.
// Kubernetes itself allows its servers five seconds to learn of a CRD.
const longestLag = 6 * time.Second

// checkAgainstCRDs corrects what discovery said of a custom kind. isFinal is false if only waiting can tell.
func (c *Client) checkAgainstCRDs(
	ctx context.Context, gvk schema.GroupVersionKind, answer discovered,
) (corrected discovered, isFinal bool) {
	switch defined, err := c.definedByCRD(ctx, gvk); {
	case apierrors.IsForbidden(err):
		since, _ := c.unservedSince.LoadOrStore(gvk, time.Now())
		return answer, answer.saysNotServed && time.Since(since.(time.Time)) > longestLag
	case !errors.Is(err, ErrNotServed):
		return discovered{resource: defined, err: err}, true
	case answer.saysNotServed:
		return answer, true
	default: // its API version is listed and answers 404, which is a fault only if another server is behind it
		return discovered{err: ErrNotServed}, !c.isAggregated(ctx, gvk.GroupVersion())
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
	return findKind(defined, gvk.Kind)
}

// resourcesOfCRDs returns the resources that are defined by the CRDs with wanted names.
func (c *Client) resourcesOfCRDs(
	ctx context.Context, version string, wanted func(schema.GroupResource) bool,
) ([]api.Resource, error) {
	names, err := c.crdNames.get(ctx, struct{}{}, onlyFresh, func() (names []string, err error) {
		listed, err := c.listMeta(ctx, crds.In(""), Filter{})
		for _, crd := range listed.items {
			names = append(names, crd.Name)
		}
		return names, err
	})
	if err != nil {
		return nil, fmt.Errorf("listing CRDs: %w", err)
	}
	var resources []api.Resource
	for _, name := range names {
		if !wanted(schema.ParseGroupResource(name)) {
			continue
		}
		crd, err := c.Get(ctx, crds.In("").Named(name))
		if err != nil {
			return nil, fmt.Errorf("reading the CRD %s: %w", name, err)
		}
		if resource := api.ResourceOfCRD(crd, version); resource.Kind != "" && resource.Version != "" {
			resources = append(resources, resource)
		}
	}
	return resources, nil
}
