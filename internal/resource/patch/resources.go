// Package patch has Terraform's verbs for kubeyaml_patch. They work on plain Go values.
package patch

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan/patch"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/run"
)

// Resources serves all the patches of one provider configuration, for one phase of one command.
type Resources struct {
	// Cluster is nil while the provider's configuration is unknown.
	Cluster *kube.Client
	// Progress receives news of long operations.
	Progress func(ctx context.Context, message string)

	runs runs
}

// State is a patch as Terraform stores it.
type State = patch.State

// clusterFor retries the passing faults of an apply for as long as its context lasts.
func (res *Resources) clusterFor(ctx context.Context, name string, objects int) run.Cluster {
	progress := func(message string) { res.Progress(ctx, name+": "+message) }
	return run.Cluster{Client: res.Cluster.Persistently(), Progress: progress, Objects: objects}
}

// runs links the calls about patches that Terraform makes to one process, and presents as unrelated.
type runs struct {
	mu         sync.Mutex // guards footprints
	footprints []patch.Footprint
	// failed holds what Read saw of failed creates. Terraform plans their retry as if they had never been.
	failed sync.Map // of State, by patchOn
	// created holds what creates have patched. Under create_before_destroy, a destroy is still to come.
	created sync.Map // of patch.Successor, by patchOn
	// deletes makes the instances of one name take turns, since each adds to what the last has handed over.
	deletes sync.Map // of *sync.Mutex, by patchOn
}

// patchOn tells patches apart. Two may have the same name, as under for_each, if they share no object.
type patchOn struct {
	name   string
	object ident.Key
}

// failedCreate returns the state of the failed create that a patch of these objects tries again.
func (r *runs) failedCreate(name string, objects []ident.Key) (State, bool) {
	for _, key := range objects {
		for _, id := range []ident.Key{key, key.Unplaced()} {
			if state, found := r.failed.Load(patchOn{name, id}); found {
				return state.(State), true
			}
		}
	}
	return State{}, false
}

// succeeded returns the targets of a destroy. Those that a create has just patched are handed over, and not undone.
func (r *runs) succeeded(targets []patch.Target) []patch.Target {
	for i, t := range targets {
		created, _ := r.created.Load(patchOn{t.Config.Name, t.Key()})
		successor, isFound := created.(patch.Successor)
		isSameInstance := successor.Recorded.HandoverKey == t.Recorded.HandoverKey
		if isFound && !isSameInstance {
			targets[i] = t.HandingOverTo(successor)
		}
	}
	return targets
}

// takeTurn waits until no other instance is being destroyed on any of a patch's objects.
func (r *runs) takeTurn(prior State) (done func()) {
	var keys []ident.Key
	for _, o := range prior.Record.Objects {
		keys = append(keys, o.ID)
	}
	slices.SortFunc(keys, func(a, b ident.Key) int { return strings.Compare(a.String(), b.String()) })
	var held []*sync.Mutex
	for _, key := range slices.Compact(keys) {
		stored, _ := r.deletes.LoadOrStore(patchOn{prior.Config.Name, key}, &sync.Mutex{})
		turn := stored.(*sync.Mutex)
		turn.Lock()
		held = append(held, turn)
	}
	return func() {
		for _, turn := range held {
			turn.Unlock()
		}
	}
}

// add records a resource's plan, and refuses it if it overlaps with one that came earlier.
func (r *runs) add(footprint patch.Footprint) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	var refusals []*report.Problem
	for _, earlier := range r.footprints {
		refusals = append(refusals, patch.Overlap(earlier, footprint)...)
	}
	r.footprints = append(r.footprints, footprint)
	return report.Join(refusals)
}

// applied ends a name's arrival and its leaving. Terraform plans again during an apply, one step at a time.
func (r *runs) applied(name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.footprints = slices.DeleteFunc(r.footprints, func(f patch.Footprint) bool {
		return f.Name == name && f.Role == patch.Leaving
	})
	for i, f := range r.footprints {
		if f.Name == name && f.Role == patch.Arriving {
			r.footprints[i].Role = patch.Edited
		}
	}
}
