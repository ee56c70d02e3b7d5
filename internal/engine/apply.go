package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/bundle"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/inventory"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/marks"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// Create applies a new bundle, or resumes a failed one. planned is the plan's
// objects attribute. With an error, the state is nil if there is nothing to record.
func (e *Engine) Create(ctx context.Context, config bundle.Config, planned map[string]string, warnings *report.Warnings) (*State, error) {
	ctx, cancel := within(ctx, "create", config.Timeouts.Create)
	defer cancel()
	// A retry goes on under the failed create's id, so that its objects stay
	// this bundle's even if the cluster does not answer a single request.
	prior, resuming := e.memory.takeHandover(config.Name)
	if !resuming {
		prior = State{ID: newID()}
	}
	prior.Complete = false // a create's plan starts every masked value at revision 1, so it cannot tell which have changed
	state, err := e.apply(ctx, config, prior, planned, warnings)
	if state == nil && resuming {
		entries := prior.entries()
		for i := range entries {
			entries[i].Pending = !entries[i].WriteOnly
		}
		state = &State{ID: prior.ID, Config: config, Objects: prior.Objects, Inventory: inventory.Inventory{Entries: entries}}
	}
	if state == nil || err != nil && len(state.Inventory.Entries) == 0 {
		return nil, err
	}
	state.Inventory.CreateFailed = err != nil
	e.memory.noteCreated(config.Name, state.ID)
	return state, err
}

// Update brings a bundle to its configuration. With an error, the state is nil if nothing has changed.
func (e *Engine) Update(ctx context.Context, config bundle.Config, prior State, planned map[string]string, warnings *report.Warnings) (*State, error) {
	ctx, cancel := within(ctx, "update", config.Timeouts.Update)
	defer cancel()
	if prior.Inventory.Withheld {
		config.WriteOnlyBody = nil
	}
	return e.apply(ctx, config, prior, planned, warnings)
}

// apply returns no state if it fails before its first write.
func (e *Engine) apply(ctx context.Context, config bundle.Config, prior State, planned map[string]string, warnings *report.Warnings) (*State, error) {
	r, _, err := e.declare(config, prior, warnings)
	if err != nil {
		return nil, err
	}
	r.planned = planned
	if prior.Inventory.Fresh != nil {
		r.spareAll = leftAfterFailure
	}
	if err := r.look(ctx); err != nil {
		return nil, err
	}
	order, cycle := r.applyOrder()
	// Objects of the bundle's own API are looked for again once that has been applied.
	visible := filter(r.items(), func(it *item) bool { return it.object == nil || r.definerOf(it) == nil })
	if err := errors.Join(cycle, r.allSeen(visible), r.refuseForeign(r.declared), r.refuseDataLoss(ctx, r.fates().doomed, r.declared)); err != nil {
		return nil, err
	}

	vanished := r.vanished()
	if vanished && prior.Inventory.Host != e.Cluster.Host() {
		r.warnOfWrongCluster()
	}
	for _, it := range r.declared {
		r.record(it, vanished)
	}
	err = parallel.Recover(func() error { // from here on, even a panic must not lose the inventory
		if err := r.writeAll(ctx, order, vanished); err != nil {
			return err
		}
		if err := r.wait(ctx, filter(r.declared, r.isAwaited)); err != nil {
			return err
		}
		return r.remove(ctx)
	})
	return r.state(err == nil), err
}

// record brings an item's entry up to date before anything is written, so that
// a failure at any later point loses nothing that an earlier try made.
func (r *run) record(it *item, vanished bool) {
	it.entry.Pending = r.contentChanged(it) || it.live == nil && r.needsWrite(it, vanished)
	if r.standingOf(it) == namesake && marks.Of(it.live).ID != "" {
		r.warnOnce(tookOver.Errorf("%s: %s", it.name(), describeOwner(it.live)))
		it.recorded, it.entry.UID, it.entry.TakenFrom = true, it.live.UID, marks.Of(it.live).ID
	}
	it.entry.Key = cmp.Or(it.entry.Key, it.object.Key)
	it.entry.Version = cmp.Or(it.entry.Version, it.version)
	it.entry.Namespace = it.id.Namespace
	it.entry.Keep = r.config.Keep.Matches(r.patternKey(it))
	it.entry.DependsOn = it.object.DependsOn
}

func (r *run) writeAll(ctx context.Context, order [][]*item, vanished bool) error {
	needed := map[*item]bool{}
	for _, it := range r.declared {
		for _, dependency := range r.dependenciesOf(it) {
			needed[dependency] = true
		}
	}
	done := 0
	for i, wave := range order {
		err := r.each(wave, func(it *item) (err error) {
			switch {
			case r.needsWrite(it, vanished):
				err = r.write(ctx, it)
			case it.live != nil && r.isMismarked(it):
				err = r.remark(ctx, it)
			}
			it.settled = err == nil
			return r.failure(applyFailed, it, err)
		})
		if err != nil {
			return err
		}
		done += len(wave)
		r.progressf(ctx, "%s: %d of %d applied", r.config.Name, done, len(r.declared))

		if slices.ContainsFunc(wave, func(it *item) bool { return it.destroyed && (it.is(kinds.Namespace) || it.is(kinds.CRD)) }) {
			if err := r.survey(ctx, slices.Concat(order[i+1:]...)); err != nil {
				return err
			}
		}
		if err := r.wait(ctx, filter(wave, func(it *item) bool { return needed[it] })); err != nil {
			return err
		}
	}
	return nil
}

// state records the truth: what is settled as planned, and everything else as it was.
func (r *run) state(complete bool) *State {
	state := &State{ID: r.owner.ID, Config: r.config, Complete: complete, Objects: map[string]string{}}
	state.Inventory = inventory.Inventory{Format: inventory.Format, Host: r.Cluster.Host()}
	for _, it := range slices.Concat(r.leftovers, r.declared) {
		entry := it.entry
		if !it.recorded || it.settled && it.object == nil {
			continue
		}
		shown := r.prior.Objects[entry.Key.String()]
		switch {
		case it.settled:
			entry.Key, entry.Version, entry.WriteOnly = it.object.Key, it.version, it.object.WriteOnly
			entry.SelfDeleting = it.object.SelfDeleting()
			shown = r.planned[entry.Key.String()]
		case it.live == nil && it.unseen == nil && !entry.SelfDeleting:
			shown = ""
		case shown == "" && r.standingOf(it) == ours:
			shown = bundle.Stub(entry.Key, entry.Version)
		}
		if entry.Pending {
			entry.Stamp = ""
		}
		if shown != "" {
			state.Objects[entry.Key.String()] = shown
		}
		state.Inventory.Entries = append(state.Inventory.Entries, entry)
	}
	if complete {
		state.Objects = r.planned // which also has any second key of a cluster-scoped object
		state.Inventory.Shown = inventory.Digest(state.Objects)
	}
	return state
}
