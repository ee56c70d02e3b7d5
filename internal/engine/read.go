package engine

import (
	"cmp"
	"context"
	"maps"
	"sync"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/bundle"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/inventory"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/marks"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// Read writes drift into the objects attribute: the live value of a field that
// an apply would change, and no key for an object that is missing. It never
// drops an inventory entry, since it may be looking at the wrong cluster.
func (e *Engine) Read(ctx context.Context, prior State, warnings *report.Warnings) (State, error) {
	if prior.Inventory.CreateFailed {
		e.memory.noteFailedCreate(prior)
	}
	state := prior
	state.Inventory.Entries = prior.entries()
	if e.Cluster == nil {
		state.Complete = false // the cluster may be about to be replaced; an update in this run refills it
		return state, nil
	}

	r := e.newRun(prior.Config, prior, nil, warnings)
	if err := r.look(ctx); err != nil {
		return prior, err
	}
	items := r.leftovers
	if err := r.allSeen(items); err != nil {
		return prior, err
	}
	vanished := r.vanished()
	if vanished {
		r.warnOfWrongCluster()
	}

	shown := map[*item]string{}
	var suspects []*item
	for _, it := range items {
		text, suspect := r.glance(it, vanished)
		if shown[it] = text; suspect {
			suspects = append(suspects, it)
		}
		if r.standingOf(it) == ours && marks.Of(it.live) != r.owner {
			state.Complete = false
		}
	}
	if err := r.compareAll(ctx, suspects, shown); err != nil {
		return prior, err
	}

	state.Objects = maps.Clone(prior.Objects)
	state.Inventory.Format, state.Inventory.Entries = inventory.Format, nil
	for _, it := range items { // of two entries with one key, the later is the declared one
		if state.Objects[it.entry.Key.String()] = shown[it]; shown[it] == "" {
			it.entry.Stamp = ""
			delete(state.Objects, it.entry.Key.String())
		}
		state.Inventory.Entries = append(state.Inventory.Entries, it.entry)
	}
	return state, nil
}

// glance judges an item by its metadata. It returns how to show it ("" for
// missing), and whether its fields need comparing.
func (r *run) glance(it *item, vanished bool) (shown string, suspect bool) {
	entry := &it.entry
	shown = r.prior.Objects[entry.Key.String()]
	switch standing := r.standingOf(it); {
	case (standing == absent || standing == ours && it.terminating()) && entry.SelfDeleting && !entry.Pending && !vanished:
		return shown, false
	case standing == absent:
		return "", false
	case standing != ours && standing != imported:
		r.warnings.Addf(lost, "%s: %s", it.name(), describeOwner(it.live))
		return "", false
	case it.terminating():
		r.warnings.Addf(leaving, "%s: %s", it.name(), describeFinalizers(it.live))
		return "", false
	}
	entry.UID, entry.Namespace = it.live.UID, it.id.Namespace
	switch {
	case entry.WriteOnly && !entry.Pending:
		return cmp.Or(shown, bundle.WriteOnlyStub(entry.Key, entry.Version, r.config.WriteOnlyVersion)), false
	case entry.WriteOnly, entry.Imported && r.standingOf(it) == imported:
		return cmp.Or(shown, bundle.Stub(entry.Key, entry.Version)), false
	default:
		unchanged := shown != "" && entry.Stamp == inventory.Stamp(it.live, r.config.FieldManager)
		return cmp.Or(shown, bundle.Stub(entry.Key, entry.Version)), !unchanged
	}
}

// compareAll compares items with the stored body, which is parsed only if there are any.
func (r *run) compareAll(ctx context.Context, items []*item, shown map[*item]string) error {
	if len(items) == 0 {
		return nil
	}
	b, err := bundle.Build(r.config.Source)
	if err != nil {
		r.warnings.Addf(unchecked, "The stored body cannot be read, so drift was not looked for: %v", err)
		return nil
	}
	declared := r.newRun(r.config, r.prior, b.Objects, r.warnings)
	r.definers, r.planned = declared.definers, r.prior.Objects
	objects := map[ident.Key]*bundle.Object{}
	for _, it := range declared.declared {
		objects[it.entry.Identity()] = it.object
	}

	var mu sync.Mutex
	return r.each(items, func(it *item) error {
		// Without a document it is waiting to be pruned. In another version it cannot be compared.
		if it.object = objects[it.id]; it.object == nil || it.object.Version != it.ref.Version {
			return nil
		}
		before := r.prior.Objects[it.entry.Key.String()]
		text, exact, err := r.showLive(ctx, it, before)
		if err != nil {
			return r.failure(unreadable, it, err)
		}
		if it.entry.Stamp = ""; exact && !it.entry.Pending && text == it.object.View.Show(it.object.Content, nil, before) {
			it.entry.Stamp = inventory.Stamp(it.live, r.config.FieldManager)
		}
		if exact || !it.entry.Pending { // an estimate takes what we own for what we declare, which is not so here
			mu.Lock()
			defer mu.Unlock()
			shown[it] = text
		}
		return nil
	})
}
