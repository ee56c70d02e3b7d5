package engine

import (
	"context"
	"errors"
	"strings"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/bundle"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/inventory"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// Import records existing objects as a new bundle's. It writes nothing to the
// cluster, and puts none of their values into state.
func (e *Engine) Import(ctx context.Context, config bundle.Config, entries []inventory.Entry) (State, error) {
	if e.Cluster == nil {
		return State{}, unreachable.Errorf("The provider's configuration is not known yet, so there is no cluster to import from. Apply what it depends on first.")
	}
	r := e.newRun(config, Inherit(config, entries), nil, &report.Warnings{})
	if err := r.look(ctx); err != nil {
		return State{}, err
	}
	errs := []error{r.allSeen(r.leftovers)}
	entries = nil
	seen := map[ident.Key]bool{}
	for _, it := range r.leftovers {
		switch {
		case it.unseen != nil, seen[it.id]:
		case !it.served:
			errs = append(errs, notImportable.Errorf("%s: %s", it, r.whyNotImportable(ctx, it)))
		case it.live == nil:
			errs = append(errs, notImportable.Errorf("%s does not exist", it.id))
		default:
			seen[it.id] = true
			it.entry.Namespace, it.entry.Version, it.entry.UID = it.id.Namespace, it.ref.Version, it.live.UID
			entries = append(entries, it.entry)
		}
	}
	state := Inherit(config, entries)
	state.Inventory.Host = e.Cluster.Host()
	return state, errors.Join(errs...)
}

func (e *Engine) whyNotImportable(ctx context.Context, it *item) string {
	if alternatives, _ := e.Cluster.Alternatives(ctx, it.gvk()); len(alternatives) > 0 {
		return "the cluster has no such kind; it serves " + strings.Join(alternatives, " and ") + ", and a key reads Kind[.group]/[namespace/]name"
	}
	return "the cluster does not serve this kind"
}

// Inherit returns the state of a bundle that is authorised to take the objects over, and has not yet applied them.
func Inherit(config bundle.Config, entries []inventory.Entry) State {
	state := State{ID: newID(), Config: config, Objects: map[string]string{}, Inventory: inventory.Inventory{Format: inventory.Format}}
	for _, entry := range entries {
		entry.Imported = true
		state.Objects[entry.Key.String()] = bundle.Stub(entry.Key, entry.Version)
		state.Inventory.Entries = append(state.Inventory.Entries, entry)
	}
	return state
}
