package kube

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

// AwaitStorage waits until the API servers store a custom kind in the resource's version. One that has not seen the
// CRD's change still writes the old one, and no answer about an object shows that. So this allows them the time that
// Kubernetes itself does, and then asks until several answers in a row agree, as each may come from another server.
func (c *Client) AwaitStorage(ctx context.Context, resource api.Resource) error {
	const allowedLag, answersInARow = 5 * time.Second, 5
	var backoff Backoff
	select {
	case <-time.After(allowedLag):
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	for agreed := 0; agreed < answersInARow; {
		isStored, err := c.saysStored(ctx, resource)
		if err != nil {
			return err
		}
		if agreed++; !isStored {
			agreed = 0
			if err := backoff.Sleep(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

// saysStored reads a kind's storageVersionHash in discovery. A server that publishes none is believed.
func (c *Client) saysStored(ctx context.Context, resource api.Resource) (bool, error) {
	var list metav1.APIResourceList
	if err := c.getJSON(ctx, apiPath(resource.GroupVersion()), &list); !apierrors.IsNotFound(err) && err != nil {
		return false, err
	}
	sum := sha256.Sum256([]byte(resource.GroupVersion().String() + "/" + resource.Kind))
	hash := base64.StdEncoding.EncodeToString(sum[:8])
	return slices.ContainsFunc(list.APIResources, func(r metav1.APIResource) bool {
		return r.Name == resource.Plural && (r.StorageVersionHash == hash || r.StorageVersionHash == "")
	}), nil
}

// PredictRewrite returns an object as it would be read after a write that changes nothing.
// If the cluster holds anything but over, the error is api.IsStale, or a 404.
func (c *Client) PredictRewrite(ctx context.Context, ref api.Ref, over *api.Meta) (map[string]any, error) {
	body, _ := json.Marshal(fieldpath.With(nil, over.ResourceVersion, "metadata", "resourceVersion")) // it is text
	return c.predict(ctx, ref, types.MergePatchType, body, metav1.PatchOptions{DryRun: dryRun})
}

// SetStoredVersion makes a version the only one in a CRD's status.storedVersions. It returns as Patch does.
func (c *Client) SetStoredVersion(
	ctx context.Context, crd api.Ref, over *api.Meta, version, manager string,
) (*api.Meta, error) {
	return c.patch(ctx, crd, over, fieldpath.With(nil, []any{version}, "status", "storedVersions"), manager, "status")
}
