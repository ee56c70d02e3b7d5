package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/marks"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
)

// remove prunes the leftovers: all checks first, then releases, then deletes in waves.
func (r *run) remove(ctx context.Context) error {
	if len(r.leftovers) == 0 {
		return nil
	}
	if err := cmp.Or(r.survey(ctx, r.leftovers), r.allSeen(r.leftovers)); err != nil {
		return err
	}
	fates := r.fates()
	instances, err := r.guard(ctx, &fates)
	if err != nil {
		return err
	}

	for _, it := range slices.Concat(fates.gone, fates.lost) {
		it.settled = true
	}
	for _, it := range fates.lost {
		if !r.hasGoneToSuccessor(it) {
			r.warnings.Addf(notDeleted, "%s: %s", it.name(), describeOwner(it.live))
		}
	}
	err = errors.Join(parallel.Each(r.Cluster.Parallelism(), fates.spared, func(s spared) error {
		return r.failure(deleteFailed, s.item, r.persist(ctx, s.item, func() error { return r.release(ctx, s.item, s.reason) }))
	})...)
	if err != nil {
		return err
	}

	// The other objects of a doomed CRD go with the first wave, while the operator can still finalise them.
	for _, wave := range r.deleteOrder(slices.Concat(fates.doomed, instances)) {
		if err := r.each(wave, func(it *item) error { return r.failure(deleteFailed, it, r.deleteOne(ctx, it)) }); err != nil {
			return err
		}
		if slices.ContainsFunc(wave, func(it *item) bool { return it.keptLate }) {
			for _, it := range wave {
				it.keptLate = false
			}
			return r.remove(ctx) // what it needs may have to stay too
		}
		err := r.awaitGone(ctx, filter(wave, func(it *item) bool { return !it.settled }))
		for _, it := range wave {
			it.settled = it.settled || it.destroyed
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// deleteOne judges the object again whenever it has changed since the last look.
func (r *run) deleteOne(ctx context.Context, it *item) error {
	uid := it.live.UID
	return r.persist(ctx, it, func() error {
		switch {
		case it.live == nil, it.live.UID != uid && !it.recorded:
			it.settled = true
		case it.terminating() && it.live.UID == uid:
		case !it.recorded: // its CRD is going, and the guard has allowed that
			return r.Cluster.Delete(ctx, it.ref, it.live)
		case r.standingOf(it) != ours, r.reasonToSpare(it) != "":
			it.keptLate = true
		default:
			return r.Cluster.Delete(ctx, it.ref, it.live)
		}
		return nil
	})
}

// release removes the id and leaves the name.
func (r *run) release(ctx context.Context, it *item, reason string) error {
	if r.standingOf(it) == ours && marks.Of(it.live).ID != "" {
		if err := r.patch(ctx, it, fieldpath.With(nil, nil, "metadata", "labels", marks.IDLabel)); err != nil {
			return err
		}
	}
	it.settled = true
	r.warnOnce(released.Errorf("%s: %s", it.name(), reason))
	return nil
}
