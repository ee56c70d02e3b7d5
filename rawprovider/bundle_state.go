package rawprovider

import (
	"errors"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/resource/bundle"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/state"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/state/inventory"
)

// upgradeBundle migrates the objects attribute. A plan would be too late, since Terraform prints an attribute's old
// value beside the new one. If the digest in private state no longer fits, a plan just renders the body again.
func upgradeBundle(stored values) values {
	if !stored.isSet("objects") {
		return stored
	}
	objects := stored.textMap("objects")
	state.DropLeftOutHooks(objects)
	if !stored.isSet("manual_changes") { // only the first release lacked this argument, and it masked less
		config, _ := readBundle(stored) // the next request reports what is wrong with the arguments
		objects = config.Remask(objects)
	}
	stored["objects"] = textMapValue(objects)
	return stored
}

// readState returns nil for a null state.
func readState(v values, private []byte) (*bundle.State, error) {
	if v == nil {
		return nil, nil
	}
	config, configErr := readBundle(v)
	config.Shown = v.textMap("objects")
	inv, err := inventory.Decode(private)
	isComplete := v.text("status") == statusApplied
	if isComplete {
		inv.Entries = state.MarkCompletedHooks(inv.Entries, config.Shown)
	}
	return &bundle.State{
		ID:        v.text("id"),
		Config:    config,
		Complete:  isComplete,
		Objects:   config.Shown,
		Inventory: inv,
	}, errors.Join(configErr, err)
}

// writeState returns what Terraform is to keep of a state, taking its arguments from v.
func writeState(v values, s bundle.State) (instance, error) {
	v = bundleBlock.withDefaults(v)
	v["id"], v["status"], v["objects"] = textValue(s.ID), statusValue(s.Complete), textMapValue(s.Objects)
	private, err := s.Inventory.Encode()
	return instance{v, private}, err
}

func statusValue(isComplete bool) tftypes.Value {
	if isComplete {
		return textValue(statusApplied)
	}
	return textValue(statusIncomplete)
}
