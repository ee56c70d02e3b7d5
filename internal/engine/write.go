package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/inventory"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/kube"
)

// schemaLag is how long after a CRD's write the server may still judge its objects by the old schema.
const schemaLag = 3 * time.Second

// errAgain asks for another try on a fresh look at the object.
var errAgain = errors.New("the object keeps changing")

// persist repeats a write that loses races, looking at the object anew each time.
func (r *run) persist(ctx context.Context, it *item, try func() error) error {
	var backoff kube.Backoff
	for tries := 0; ; tries++ {
		err := try()
		if !kube.IsStale(err) && !errors.Is(err, errAgain) {
			return err
		}
		if tries > 0 {
			if cause := backoff.Sleep(ctx); cause != nil {
				return fmt.Errorf("%w; the last try said: %s", cause, err.Error())
			}
		}
		if err := r.refresh(ctx, it); err != nil {
			return err
		}
	}
}

// write applies one object. Every request carries the version that its
// ownership was judged on, so nobody can slip an object in between.
func (r *run) write(ctx context.Context, it *item) error {
	if it.withheld() {
		return errors.New("it must be applied again, and yaml_body_wo is null; take that out of ignore_changes for one apply")
	}
	if err := r.awaitServed(ctx, it); err != nil {
		return err
	}
	var former string // whose the object was, which the handover of its fields hides
	err := r.persist(ctx, it, func() error {
		if it.terminating() {
			if err := r.awaitGone(ctx, []*item{it}); err != nil {
				return err
			}
		}
		if err := r.refuseForeign([]*item{it}); err != nil {
			return err
		}
		if standing := r.standingOf(it); standing == namesake || standing == adoptable && !r.comesWithNamespace(it) {
			former = cmp.Or(former, describeOwner(it.live))
		}
		if err := r.handOverFields(ctx, it); err != nil {
			return err
		}
		err := r.send(ctx, it)
		switch definer := r.definerOf(it); {
		case len(kube.Conflicts(err)) > 0:
			return cmp.Or(r.judgeConflicts(it, kube.Conflicts(err)), err)
		case len(kube.ImmutableFields(err)) > 0 && it.live != nil:
			return r.recreate(ctx, it, err)
		case kube.IsUnserved(err):
			return cmp.Or(r.Cluster.Refresh(ctx, it.ref.Resource), r.awaitServed(ctx, it), errAgain)
		case kube.IsRefusal(err) && definer != nil && time.Since(definer.written) < schemaLag:
			return errAgain
		default:
			return err
		}
	})
	if err == nil && former != "" {
		r.warnOnce(tookOver.Errorf("%s: %s", it.name(), former))
	}
	return err
}

func (r *run) send(ctx context.Context, it *item) error {
	content, err := r.contentFor(ctx, it)
	if err = cmp.Or(err, r.unheeded(it)); err != nil {
		return err
	}
	apply := kube.Apply{Object: content, Manager: r.config.FieldManager, Force: r.config.ForceConflicts, Over: it.live}
	live, said, err := r.Cluster.Apply(ctx, it.ref, apply)
	if clash := r.clashBehind(ctx, it, content, err); clash != nil {
		if err := r.claimRivals(ctx, it, clash); err != nil {
			return err
		}
		apply.Over = it.live
		live, said, err = r.Cluster.Apply(ctx, it.ref, apply)
	}
	r.passOn(it, said)
	it.entry.Namespace = it.id.Namespace
	if err != nil {
		// The write may have arrived though its answer did not. Then the object carries the id, and this entry finds it.
		it.recorded = it.recorded || !kube.IsRefusal(err) || kube.IsStale(err)
		return err
	}
	it.live, it.recorded, it.written = live, true, time.Now()
	it.entry = inventory.Entry{
		Key: it.entry.Key, Namespace: it.id.Namespace, Version: it.version, Keep: it.entry.Keep, DependsOn: it.entry.DependsOn,
		UID: live.UID, Stamp: inventory.Stamp(live, r.config.FieldManager),
	}
	return nil
}

// awaitServed waits until the cluster serves the item's kind in its version.
func (r *run) awaitServed(ctx context.Context, it *item) error {
	var backoff kube.Backoff
	for tries := 0; ; tries++ {
		resource, err := r.Cluster.Resource(ctx, it.gvk())
		if err == nil {
			it.id = it.object.Key.In(r.config.Namespace)
			it.locate(resource)
			return nil
		}
		if !errors.Is(err, kube.ErrNotServed) && ctx.Err() == nil {
			return err
		}
		if tries == 0 && kinds.BuiltIn(it.id.Group) { // no CRD can supply it
			reason, _ := r.whyNotServed(ctx, it.gvk())
			return errors.New(reason)
		}
		if err := backoff.Sleep(ctx); err != nil {
			return fmt.Errorf("%w waiting for the cluster to serve %s in %s; check that its CRD is installed and established", err, it.id.Kind, it.gvk().GroupVersion())
		}
	}
}

// remark updates a write-only object's marks and field manager without sending its values.
func (r *run) remark(ctx context.Context, it *item) error {
	return r.persist(ctx, it, func() error {
		if r.standingOf(it) != ours {
			return errors.New("it was deleted or replaced during the apply")
		}
		if err := r.handOverFields(ctx, it); err != nil {
			return err
		}
		return r.patch(ctx, it, r.owner.Mark(nil))
	})
}

// patch sends a merge patch, on condition that the object is as it was last seen.
func (r *run) patch(ctx context.Context, it *item, patch map[string]any) error {
	live, err := r.Cluster.Patch(ctx, it.ref, it.live, r.config.FieldManager, patch)
	if err == nil {
		it.live = live
	}
	return err
}
