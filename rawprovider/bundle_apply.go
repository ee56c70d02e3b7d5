package rawprovider

import (
	"errors"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/resource/bundle"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/state/inventory"
)

func applyBundle(c *call, with *provider, change plannedChange) (instance, error) {
	prior, err := readState(change.prior, change.private)
	if err != nil {
		return instance{}, err
	}

	var state *bundle.State
	arguments := change.planned
	if change.planned == nil {
		c.bundle = change.prior.text("name")
		arguments = change.prior // a destroy that fails leaves them in state
		state, err = with.bundles.Delete(c.ctx, *prior, &c.warnings)
	} else {
		c.bundle = change.config.text("name")
		state, err = createOrUpdateBundle(c, with, change, prior)
	}
	if state == nil {
		return instance{}, err
	}
	applied, writeErr := writeState(arguments, *state)
	return applied, errors.Join(err, writeErr)
}

func createOrUpdateBundle(c *call, with *provider, change plannedChange, prior *bundle.State) (*bundle.State, error) {
	arguments := change.argumentsToApply()
	arguments["yaml_body_wo"] = change.config["yaml_body_wo"] // a plan never holds a write-only value
	arguments["source"] = sourcesToApply(c.ctx, change)
	config, err := readBundle(arguments)
	if err != nil {
		return nil, err
	}
	handed, err := inventory.Decode(change.private)
	if err != nil {
		return nil, err
	}
	plan := bundle.Planned{Objects: change.planned.textMap("objects"), Inventory: &handed}
	if prior == nil {
		return with.bundles.Create(c.ctx, config, plan, &c.warnings)
	}
	return with.bundles.Update(c.ctx, config, *prior, plan, &c.warnings)
}
