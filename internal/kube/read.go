package kube

import (
	"cmp"
	"context"
	"errors"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
)

// Meta is an object's metadata, which is all that most decisions need.
type Meta = metav1.PartialObjectMetadata

const (
	acceptObject   = "application/json"
	acceptMeta     = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json"
	acceptMetaList = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json"
	pageSize       = 500
)

// Get returns an object, or nil if the server says that there is none.
func (c *Client) Get(ctx context.Context, ref Ref) (object map[string]any, err error) {
	err = c.get(ctx, ref, acceptObject, &object)
	return object, err
}

// GetMeta is Get for metadata alone.
func (c *Client) GetMeta(ctx context.Context, ref Ref) (meta *Meta, err error) {
	err = c.get(ctx, ref, acceptMeta, &meta)
	return meta, err
}

func (c *Client) get(ctx context.Context, ref Ref, accept string, into any) error {
	result, err := c.do(ctx, func(r *rest.RESTClient) *rest.Request { return ref.address(r.Get()).SetHeader("Accept", accept) })
	if err != nil {
		return c.unlessAbsent(ctx, ref.Resource, err)
	}
	return c.decode(result, into)
}

// unlessAbsent returns nil if the error proves that there is no object. A 404
// that names none is about the URL, and proves it only if the kind has gone.
func (c *Client) unlessAbsent(ctx context.Context, resource Resource, err error) error {
	if !apierrors.IsNotFound(err) {
		return err
	}
	if !IsUnserved(err) {
		return nil
	}
	const tries = 8 // discovery lags a moment behind a deleted CRD
	var backoff Backoff
	for range tries {
		if err := c.Refresh(ctx, resource); err != nil {
			return err
		}
		if _, err := c.AnyVersion(ctx, resource.GroupVersionKind); errors.Is(err, ErrNotServed) {
			return nil
		}
		if err := backoff.Sleep(ctx); err != nil {
			return err
		}
	}
	return err
}

// Filter narrows a list.
type Filter struct {
	Labels, Fields string
	Limit          int // 0 for all
}

func (f Filter) narrow(request *rest.Request) *rest.Request {
	for name, selector := range map[string]string{"labelSelector": f.Labels, "fieldSelector": f.Fields} {
		if selector != "" {
			request = request.Param(name, selector)
		}
	}
	return request
}

type page[T any] struct {
	Metadata metav1.ListMeta `json:"metadata"`
	Items    []T             `json:"items"`
}

// List returns the objects of a scope, in the server's order.
func (c *Client) List(ctx context.Context, scope Scope, filter Filter) ([]map[string]any, error) {
	all, err := c.listObjects(ctx, scope, filter)
	return all.Items, err
}

func (c *Client) listObjects(ctx context.Context, scope Scope, filter Filter) (page[map[string]any], error) {
	all, err := list[map[string]any](ctx, c, scope, filter, acceptObject)
	for _, item := range all.Items { // the items of a built-in kind do not say
		item["apiVersion"], item["kind"] = scope.ToAPIVersionAndKind()
	}
	return all, err
}

// ListMeta is List for metadata alone.
func (c *Client) ListMeta(ctx context.Context, scope Scope, filter Filter) ([]*Meta, error) {
	all, err := list[*Meta](ctx, c, scope, filter, acceptMetaList)
	return all.Items, err
}

// list pages through a scope. If the server's snapshot expires on the way, it
// starts again without pages, so that the result is of one moment.
func list[T any](ctx context.Context, c *Client, scope Scope, filter Filter, accept string) (all page[T], err error) {
	size := pageSize
	for {
		result, err := c.do(ctx, func(r *rest.RESTClient) *rest.Request {
			request := filter.narrow(scope.address(r.Get())).SetHeader("Accept", accept)
			if size > 0 {
				request = request.Param("limit", strconv.Itoa(cmp.Or(min(filter.Limit, size), size)))
			}
			if all.Metadata.Continue != "" {
				request = request.Param("continue", all.Metadata.Continue)
			}
			return request
		})
		if (apierrors.IsResourceExpired(err) || apierrors.IsGone(err)) && size > 0 {
			all, size = page[T]{}, 0
			continue
		} else if err != nil {
			return page[T]{}, c.unlessAbsent(ctx, scope.Resource, err)
		}
		var next page[T]
		if err := c.decode(result, &next); err != nil {
			return page[T]{}, err
		}
		all = page[T]{next.Metadata, append(all.Items, next.Items...)}
		if filter.Limit > 0 && len(all.Items) >= filter.Limit {
			all.Items = all.Items[:filter.Limit]
			return all, nil
		}
		if all.Metadata.Continue == "" {
			return all, nil
		}
	}
}
