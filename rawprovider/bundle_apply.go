package rawprovider

import (
	"errors"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/engine"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/state/inventory"
)

func applyBundle(c *call, e *engine.Engine, change plannedChange) (instance, error) {
	prior, err := readState(change.prior, change.private)
	if err != nil {
		return instance{}, err
	}

	var state *engine.State
	arguments := change.planned
	if change.planned == nil {
		c.bundle = change.prior.text("name")
		arguments = change.prior // a destroy that fails leaves them in state
		state, err = e.Delete(c.ctx, *prior, &c.warnings)
	} else {
		c.bundle = change.config.text("name")
		state, err = createOrUpdateBundle(c, e, change, prior)
	}
	if state == nil {
		return instance{}, err
	}
	applied, writeErr := writeState(arguments, *state)
	return applied, errors.Join(err, writeErr)
}

func createOrUpdateBundle(c *call, e *engine.Engine, change plannedChange, prior *engine.State) (*engine.State, error) {
	arguments := change.argumentsToApply()
	arguments["yaml_body_wo"] = change.config["yaml_body_wo"] // which no plan has
	arguments["source"] = sourcesToApply(c.ctx, change)
	config, err := readBundle(arguments)
	if err != nil {
		return nil, err
	}
	handed, err := inventory.Decode(change.private)
	if err != nil {
		return nil, err
	}
	plan := engine.Plan{Objects: change.planned.textMap("objects"), Inventory: &handed}
	if prior == nil {
		return e.Create(c.ctx, config, plan, &c.warnings)
	}
	return e.Update(c.ctx, config, *prior, plan, &c.warnings)
}
