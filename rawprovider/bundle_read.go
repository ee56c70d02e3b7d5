package rawprovider

import (
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/state"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/state/inventory"
)

func refreshBundle(c *call, with *provider, stored instance) (instance, error) {
	c.bundle = stored.values.text("name")
	prior, err := readState(stored.values, stored.private)
	if err != nil {
		return instance{}, err
	}
	var leftOut []inventory.Entry
	if prior.Complete { // a refresh would put these hooks back into the objects attribute
		prior.Inventory.Entries, leftOut = state.SplitLeftOutHooks(prior.Inventory.Entries, prior.Objects)
	}
	refreshed, err := with.bundles.Read(c.ctx, *prior, &c.warnings)
	if err != nil {
		return instance{}, err
	}
	refreshed.Inventory.Entries = append(refreshed.Inventory.Entries, leftOut...)
	return writeState(stored.values, refreshed)
}
