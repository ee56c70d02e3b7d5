package run

import (
	"context"
	"errors"
	"fmt"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/await"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan"
)

// awaitReady returns when the objects are ready, or as soon as one has failed for good.
func (c Cluster) awaitReady(ctx context.Context, batch []plan.Outcome) []plan.Outcome {
	failures := await.Ready(ctx, c.Client, batch, func(waiting int, names string) {
		if waiting > 0 {
			names = "; waiting for " + names
		}
		c.Progress(fmt.Sprintf("%d of %d ready%s", c.Objects-waiting, c.Objects, names))
	})
	if len(failures) > 0 {
		return failures
	}
	for i := range batch {
		batch[i].Done = true
	}
	return batch
}

// awaitGone waits until objects that are being deleted have gone.
func (c Cluster) awaitGone(ctx context.Context, batch []plan.Outcome) []plan.Outcome {
	await.Deleted(ctx, c.Client, batch, func(_ int, names string) {
		c.Progress("waiting for the deletion of " + names)
	})
	return batch
}

func (c Cluster) awaitPresent(ctx context.Context, o *plan.Outcome) {
	c.Progress(fmt.Sprintf("waiting for %s to exist", o.Op.Change.Desired.Key))
	ref, err := c.awaitKind(ctx, o.Op.Change.Target())
	if err != nil {
		o.Err = err
		return
	}
	exists := func(_ string, object map[string]any) bool { return object != nil }
	o.Err = c.Follow(ctx, ref.Scope, []string{ref.Name}, "", exists)
	if o.Err != nil && ctx.Err() != nil {
		o.Blocker = await.Blocked(ctx, fmt.Sprintf("%v, waiting for %s", context.Cause(ctx), ref.Identity()))
	}
}

// awaitKind waits until the cluster serves an object's kind in the declared version.
func (c Cluster) awaitKind(ctx context.Context, target api.Target) (api.Ref, error) {
	gvk := target.GVK()
	resource, err := c.AwaitResource(ctx, gvk)
	switch {
	case !errors.Is(err, kube.ErrNotServed):
		return resource.In(target.Key.Namespace).Named(target.Key.Name), err
	case ctx.Err() == nil: // it is of a built-in group, which no CRD can add to
		return api.Ref{}, c.WhyNotServed(ctx, gvk)
	default:
		return api.Ref{}, fmt.Errorf("%w waiting for the cluster to serve %s in %s; "+
			"check that its CRD is installed and established", context.Cause(ctx), gvk.Kind, gvk.GroupVersion())
	}
}
