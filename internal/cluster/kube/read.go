package kube

import (
	"cmp"
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
)

const pageSize = 500

// Get returns an object, or nil if the cluster has none.
func (c *Client) Get(ctx context.Context, ref api.Ref) (map[string]any, error) {
	var object *unstructured.Unstructured
	_, err := c.doIfPresent(ctx, ref.Resource, func(ctx context.Context, conn *connection) (err error) {
		object, err = conn.objectsOf(ref.Scope).Get(ctx, ref.Name, metav1.GetOptions{})
		return err
	})
	return contentOf(object), err
}

func contentOf(object *unstructured.Unstructured) map[string]any {
	if object == nil {
		return nil
	}
	return object.Object
}

// GetMeta is Get for metadata alone.
func (c *Client) GetMeta(ctx context.Context, ref api.Ref) (meta *api.Meta, err error) {
	_, err = c.doIfPresent(ctx, ref.Resource, func(ctx context.Context, conn *connection) (err error) {
		meta, err = conn.metadataOf(ref.Scope).Get(ctx, ref.Name, metav1.GetOptions{})
		return err
	})
	return meta, err
}

// Filter narrows a list.
type Filter struct {
	Labels, Fields string
	Limit          int // 0 for all
}

func (f Filter) options() metav1.ListOptions {
	return metav1.ListOptions{LabelSelector: f.Labels, FieldSelector: f.Fields}
}

type page[T any] struct {
	items           []T
	resourceVersion string
	continueToken   string
	// notFound is true if the server answered 404 instead of a list.
	notFound bool
}

type pageFetcher[T any] func(context.Context, *connection, metav1.ListOptions) (page[T], error)

// List returns the objects of a scope, in the server's order.
func (c *Client) List(ctx context.Context, scope api.Scope, filter Filter) ([]map[string]any, error) {
	all, err := c.listObjects(ctx, scope, filter)
	return all.items, err
}

func (c *Client) listObjects(ctx context.Context, scope api.Scope, filter Filter) (page[map[string]any], error) {
	return listPages(ctx, c, scope, filter, objectPages(scope))
}

// Each visits the objects of a scope, and holds only one page of them at a time.
// If the server's snapshot expires on the way, it goes on in a newer one.
func (c *Client) Each(ctx context.Context, scope api.Scope, visit func(map[string]any)) error {
	// The watch cache of a kind whose conversion is broken answers "try again" for ever.
	const pagePatience = 30 * time.Second
	options := metav1.ListOptions{Limit: pageSize}
	for {
		var next page[map[string]any]
		bounded, cancel := context.WithTimeout(ctx, pagePatience)
		found, err := c.doIfPresent(bounded, scope.Resource, func(ctx context.Context, conn *connection) (err error) {
			next, err = objectPages(scope)(ctx, conn, options)
			return err
		})
		cancel()
		if token := api.StatusOf(err).Continue; apierrors.IsResourceExpired(err) && token != "" {
			next.continueToken = token
		} else if !found {
			return err
		}
		for _, object := range next.items {
			visit(object)
		}
		if options.Continue = next.continueToken; options.Continue == "" {
			return nil
		}
	}
}

func objectPages(scope api.Scope) pageFetcher[map[string]any] {
	return func(ctx context.Context, conn *connection, options metav1.ListOptions) (page[map[string]any], error) {
		listed, err := conn.objectsOf(scope).List(ctx, options)
		if err != nil {
			return page[map[string]any]{}, err
		}
		objects := make([]map[string]any, len(listed.Items))
		for i, item := range listed.Items {
			objects[i] = item.Object
		}
		return page[map[string]any]{
			items: objects, resourceVersion: listed.GetResourceVersion(), continueToken: listed.GetContinue(),
		}, nil
	}
}

// ListMeta is List for metadata alone. If the client is ListingWidely, the objects are shared with others.
func (c *Client) ListMeta(ctx context.Context, scope api.Scope, filter Filter) ([]*api.Meta, error) {
	if metas, ok := c.filterWideList(ctx, scope, filter); ok {
		return metas, nil
	}
	all, err := c.listMeta(ctx, scope, filter)
	return all.items, err
}

func (c *Client) listMeta(ctx context.Context, scope api.Scope, filter Filter) (page[*api.Meta], error) {
	fetch := func(ctx context.Context, conn *connection, options metav1.ListOptions) (page[*api.Meta], error) {
		listed, err := conn.metadataOf(scope).List(ctx, options)
		if err != nil {
			return page[*api.Meta]{}, err
		}
		metas := make([]*api.Meta, len(listed.Items))
		for i := range listed.Items {
			metas[i] = &listed.Items[i]
		}
		return page[*api.Meta]{items: metas, resourceVersion: listed.ResourceVersion, continueToken: listed.Continue}, nil
	}
	return listPages(ctx, c, scope, filter, fetch)
}

// listPages pages through a scope. If the server's snapshot expires on the way, it
// starts again without pages, so that the result is of one moment.
func listPages[T any](
	ctx context.Context, c *Client, scope api.Scope, filter Filter, fetch pageFetcher[T],
) (page[T], error) {
	var items []T
	options := filter.options()
	options.Limit = int64(cmp.Or(min(filter.Limit, pageSize), pageSize))
	for {
		var next page[T]
		found, err := c.doIfPresent(ctx, scope.Resource, func(ctx context.Context, conn *connection) (err error) {
			next, err = fetch(ctx, conn, options)
			return err
		})
		if expired := apierrors.IsResourceExpired(err) || apierrors.IsGone(err); expired && options.Limit > 0 {
			items, options = nil, filter.options()
			continue
		} else if !found {
			return page[T]{notFound: err == nil}, err
		}
		items, options.Continue = append(items, next.items...), next.continueToken
		if filter.Limit > 0 && len(items) >= filter.Limit {
			return page[T]{items: items[:filter.Limit], resourceVersion: next.resourceVersion}, nil
		}
		if options.Continue == "" {
			return page[T]{items: items, resourceVersion: next.resourceVersion}, nil
		}
	}
}
