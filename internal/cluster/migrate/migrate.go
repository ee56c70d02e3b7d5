// Package migrate moves the objects of a CRD to another storage version. Package plan decides whether that is safe.
package migrate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan"
)

// CRD is a live CRD and its migration. Its methods return the CRD's metadata as they have last seen it.
// If the CRD has changed since Live, their error is api.IsStale.
type CRD struct {
	Cluster  *kube.Client
	Ref      api.Ref
	Live     *api.Meta
	Manager  string
	Progress func(message string)

	*plan.Migration
}

// MoveStorage has the API servers store what is written from now on in the new version.
func (c CRD) MoveStorage(ctx context.Context) (*api.Meta, error) {
	live, err := c.Cluster.Patch(ctx, c.Ref, c.Live, fieldpath.With(nil, c.Interim, "spec", "versions"), c.Manager)
	if err != nil {
		return live, err
	}
	return live, c.awaitStorage(ctx)
}

// Migrate writes each object again and, once all are stored in the new version, says so in the CRD's status.
func (c CRD) Migrate(ctx context.Context) (*api.Meta, error) {
	if err := c.awaitStorage(ctx); err != nil {
		return c.Live, err
	}
	// What is created from now on is stored in the new version. The second list is for a create that was already
	// under way, such as one that an admission webhook has held up.
	rewritten := map[types.UID]bool{}
	for range 2 {
		if err := c.rewriteAll(ctx, rewritten); err != nil {
			return c.Live, err
		}
	}
	// If the CRD's spec has changed meanwhile, objects may have been stored in any version.
	return c.Cluster.SetStoredVersion(ctx, c.Ref, c.Live, c.Resource.Version, c.Manager)
}

func (c CRD) awaitStorage(ctx context.Context) error {
	what := fmt.Sprintf("waiting for the API servers to store %s as %s", c.Resource.Kind, c.Resource.Version)
	c.Progress(what)
	if err := c.Cluster.AwaitStorage(ctx, c.Resource); err != nil {
		return fmt.Errorf("%s: %w", what, err)
	}
	return nil
}

// rewriteAll writes the objects that are not among the rewritten ones, and adds them to those.
func (c CRD) rewriteAll(ctx context.Context, rewritten map[types.UID]bool) error {
	objects, err := c.Cluster.ListMeta(ctx, c.Resource.In(""), kube.Filter{})
	if err != nil {
		return failure("its objects cannot be listed", c.Resource.Kind, err)
	}
	objects = slices.DeleteFunc(objects, func(object *api.Meta) bool { return rewritten[object.UID] })
	const batchSize = 100 // a failure ends the migration after its batch
	for batch := range slices.Chunk(objects, batchSize) {
		c.Progress(fmt.Sprintf("migrating %s to %s: %d done", c.Resource.Kind, c.Resource.Version, len(rewritten)))
		errs := parallel.Map(c.Cluster.Parallelism(), batch, func(o *api.Meta) error { return c.rewrite(ctx, o) })
		for i, object := range batch {
			if errs[i] != nil {
				return failure(c.refOf(object).Identity().String()+" cannot be migrated", c.Resource.Kind, errs[i])
			}
			rewritten[object.UID] = true
		}
	}
	return nil
}

func (c CRD) refOf(object *api.Meta) api.Ref {
	return c.Resource.In(object.Namespace).Named(object.Name)
}

// rewrite tries again until it wins the race with an object's other writers, or the object has gone.
func (c CRD) rewrite(ctx context.Context, object *api.Meta) error {
	var backoff kube.Backoff
	for ref := c.refOf(object); object != nil; {
		err := c.rewriteOnce(ctx, ref, object)
		if !api.IsStale(err) {
			return err
		}
		if err := backoff.Sleep(ctx); err != nil {
			return err
		}
		if object, err = c.Cluster.GetMeta(ctx, ref); err != nil {
			return err
		}
	}
	return nil
}

// rewriteOnce sends none of an object's values, so it cannot undo what someone else writes.
func (c CRD) rewriteOnce(ctx context.Context, ref api.Ref, object *api.Meta) error {
	// For a patch that changes nothing, the server converts the object in etcd anew. For any other, it
	// starts from its cache, which may hold what an earlier and faulty conversion webhook has made of it.
	object, err := c.Cluster.Patch(ctx, ref, object, nil, c.Manager)
	if err != nil {
		return err
	}
	// An entry of a dropped version would fail every later apply, whoever makes it.
	var dropped []string
	for _, entry := range object.ManagedFields {
		if !slices.Contains(c.Kept, entry.APIVersion) {
			dropped = append(dropped, entry.APIVersion)
		}
	}
	if entries := api.MovedToVersion(object.ManagedFields, ref.GroupVersion().String(), dropped...); entries != nil {
		fields := fieldpath.With(nil, entries, "metadata", "managedFields")
		_, err = c.Cluster.Patch(ctx, ref, object, fields, c.Manager)
	}
	return err
}

// failure quotes nothing of the objects, which need not be the bundle's, so that their secrets are not known.
// Errors that the loop acts on stay as they are.
func failure(what, kind string, err error) error {
	_, isWebhookDown := api.DownWebhook(err)
	switch {
	case api.IsConversionDown(err):
		return errors.New(what + ": the conversion webhook fails; kubectl get tells more")
	case isWebhookDown, api.IsConnection(err), api.IsStale(err):
		return fmt.Errorf("%s: %w", what, err)
	default:
		return errors.New(what + ": " + api.WithoutDenialReason(api.Explain(err, kind, true)))
	}
}
