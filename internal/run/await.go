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

func blocked(ctx context.Context, reason string) *plan.Blocker {
	return &plan.Blocker{Reason: reason, Interrupted: errors.Is(ctx.Err(), context.Canceled)}
}

// awaitReady returns when the objects are ready, or as soon as one has failed for good.
func (c Cluster) awaitReady(ctx context.Context, batch []plan.Outcome) []plan.Outcome {
	var targets []await.Target
	byRef := map[api.Ref]plan.Outcome{}
	for i, o := range batch {
		if o.After.Exists() && o.Op.Wait.IsNeeded() {
			targets = append(targets, await.Target{Ref: o.After.Ref, UID: o.After.UID(), Wait: o.Op.Wait})
			byRef[o.After.Ref] = o
		}
		batch[i].Done = true
	}
	blockers, err := await.Ready(ctx, c.Client, targets, func(waiting int, names string) {
		if waiting > 0 {
			names = "; waiting for " + names
		}
		c.Progress(fmt.Sprintf("%d of %d ready%s", c.Objects-waiting, c.Objects, names))
	})
	var failures []plan.Outcome
	if err != nil {
		failures = append(failures, byRef[targets[0].Ref])
		failures[0].Err = err
	}
	for _, blocker := range blockers {
		o := byRef[blocker.Target.Ref]
		o.Blocker = blocked(ctx, blocker.Reason)
		o.Blocker.Failed = blocker.Failed
		failures = append(failures, o)
	}
	if len(failures) > 0 {
		return failures
	}
	return batch
}

// awaitGone waits until objects that are being deleted have gone.
func (c Cluster) awaitGone(ctx context.Context, batch []plan.Outcome) []plan.Outcome {
	objects := make([]api.Observation, len(batch))
	for i, o := range batch {
		objects[i] = o.After
	}
	deletions := await.Deleted(ctx, c.Client, objects, func(_ int, names string) {
		c.Progress("waiting for the deletion of " + names)
	})
	for i, deletion := range deletions {
		o := &batch[i]
		o.After, o.Err, o.Done = deletion.Live, deletion.Err, deletion.Err == nil
		if _, isStuck := errors.AsType[*await.StuckError](deletion.Err); isStuck {
			o.Blocker = blocked(ctx, deletion.Err.Error())
		}
	}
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
		o.Blocker = blocked(ctx, fmt.Sprintf("%v, waiting for %s", context.Cause(ctx), ref.Identity()))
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
