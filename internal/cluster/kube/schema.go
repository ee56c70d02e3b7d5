package kube

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/openapi"
)

type kindSchemas = map[schema.GroupVersionKind]*openapi.Schema

// Schema returns a served kind's schema, or nil if the cluster has none or the user may not read it.
// It fetches only the kind's own group and version, once.
func (c *Client) Schema(ctx context.Context, r api.Resource) (*openapi.Schema, error) {
	if _, known := c.schemaless.Load(r.GroupVersionKind); known {
		return nil, nil
	}
	// A new CRD is served a moment before its schema is published.
	const tries = 9
	var backoff Backoff
	for try := 1; ; try++ {
		byKind, err := c.schemas.get(ctx, r.GroupVersion(),
			func(cached kindSchemas) bool { return cached[r.GroupVersionKind] != nil },
			func() (kindSchemas, error) { return c.fetchSchemas(ctx, r.GroupVersion()) })
		switch {
		case err != nil && !apierrors.IsForbidden(err):
			return nil, fmt.Errorf("fetching the schema of %s: %w", r.GroupVersion(), err)
		case byKind[r.GroupVersionKind] != nil:
			return byKind[r.GroupVersionKind], nil
		case apierrors.IsForbidden(err), try == tries, kinds.BuiltIn(r.Group):
			c.schemaless.Store(r.GroupVersionKind, true)
			return nil, nil
		}
		if err := backoff.Sleep(ctx); err != nil {
			return nil, err
		}
	}
}

func (c *Client) fetchSchemas(ctx context.Context, gv schema.GroupVersion) (kindSchemas, error) {
	document, err := c.getDocument(ctx, "openapi/v3/"+apiPath(gv))
	if apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return openapi.Kinds(document)
}
