package rawprovider

func refreshBundle(c *call, with *provider, stored instance) (instance, error) {
	c.bundle = stored.values.text("name")
	prior, err := readState(stored.values, stored.private)
	if err != nil {
		return instance{}, err
	}
	state, err := with.bundles.Read(c.ctx, *prior, &c.warnings)
	if err != nil {
		return instance{}, err
	}
	return writeState(stored.values, state)
}
