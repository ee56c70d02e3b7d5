package rawprovider

import (
	"errors"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/resource/bundle"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/state/inventory"
)

// readState returns nil for a null state.
func readState(v values, private []byte) (*bundle.State, error) {
	if v == nil {
		return nil, nil
	}
	config, configErr := readBundle(v)
	config.Shown = v.textMap("objects")
	inv, err := inventory.Decode(private)
	return &bundle.State{
		ID:        v.text("id"),
		Config:    config,
		Complete:  v.text("status") == statusApplied,
		Objects:   config.Shown,
		Inventory: inv,
	}, errors.Join(configErr, err)
}

// writeState returns what Terraform is to keep of a state, taking its arguments from v.
func writeState(v values, state bundle.State) (instance, error) {
	v = bundleBlock.withDefaults(v)
	v["id"], v["status"], v["objects"] = textValue(state.ID), textValue(statusIncomplete), textMapValue(state.Objects)
	if state.Complete {
		v["status"] = textValue(statusApplied)
	}
	private, err := state.Inventory.Encode()
	return instance{v, private}, err
}
