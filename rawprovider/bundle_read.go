package rawprovider

import "github.com/kubeyaml/terraform-provider-kubeyaml/internal/engine"

func refreshBundle(c *call, e *engine.Engine, stored instance) (instance, error) {
	c.bundle = stored.values.text("name")
	prior, err := readState(stored.values, stored.private)
	if err != nil {
		return instance{}, err
	}
	state, err := e.Read(c.ctx, *prior, &c.warnings)
	if err != nil {
		return instance{}, err
	}
	return writeState(stored.values, state)
}
