package change

import (
	"maps"
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/bundle"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/inventory"
)

// State is a bundle as Terraform stores it.
type State struct {
	ID       string
	Config   bundle.Config
	Complete bool
	// Objects is the objects attribute. It is for people, and only WithEntries reads facts from it.
	Objects   map[string]string
	Inventory inventory.Inventory
}

// WithEntries returns the state with a whole inventory. What that lacks is taken from the objects attribute:
// all of it where Terraform has handed over no private state, as for the retry of a failed create,
// and drift and the versions of write-only objects in a state that predates them.
func (s State) WithEntries() State {
	entries := slices.Clone(s.Inventory.Entries)
	switch {
	case s.Inventory.Format == 0, s.Inventory.Fresh != nil:
		entries = s.entriesFromObjects()
	case !s.Inventory.RecordsDrift:
		for i, entry := range entries {
			entries[i] = s.withDrift(entry)
		}
	}
	s.Inventory.Entries, s.Inventory.RecordsDrift = entries, true
	return s
}

func (s State) entriesFromObjects() []inventory.Entry {
	var entries []inventory.Entry
	for _, text := range slices.Sorted(maps.Keys(s.Objects)) {
		if key, err := ident.ParseKey(text); err == nil {
			recalled := bundle.Recall(s.Objects[text])
			entries = append(entries, inventory.Entry{
				Key: key, Namespace: key.In(s.Config.Namespace).Namespace,
				Version: recalled.Version, WriteOnly: recalled.WriteOnly, BodyVersion: recalled.BodyVersion,
			})
		}
	}
	return entries
}

func (s State) withDrift(entry inventory.Entry) inventory.Entry {
	shown := s.Objects[entry.Key.String()]
	switch {
	case shown == "":
		entry.Drift, entry.BodyVersion = inventory.Missing, s.Config.WriteOnlyVersion
	case entry.WriteOnly:
		entry.BodyVersion = bundle.Recall(shown).BodyVersion
	case entry.Stamp == "":
		entry.Drift = inventory.Changed
	}
	return entry
}

// Unapplied returns the state under a new configuration, of which nothing has been applied.
func (s State) Unapplied(config bundle.Config) State {
	entries := slices.Clone(s.Inventory.Entries)
	for i, entry := range entries {
		entries[i].Pending = !entry.WriteOnly // whose BodyVersion tells
	}
	s.Config, s.Complete = config, false
	s.Inventory = inventory.Inventory{Format: inventory.Format, RecordsDrift: true, Entries: entries}
	return s
}
