package rawprovider

import (
	"bytes"
	"errors"
	"maps"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan/patch"
	patches "github.com/kubeyaml/terraform-provider-kubeyaml/internal/resource/patch"
)

// A patch's private state says only which plan it comes from. All else is in the attribute earlier_values, because
// the delete of a tainted resource gets the private state of the create that follows, and not its own.
var (
	patchPrivate       = []byte(`{"format":1}`)
	patchCreatePrivate = []byte(`{"format":1,"create":true}`)
)

func planPatch(c *call, with *provider, config values, prior instance) (instance, error) {
	c.patch = config.text("name")
	planned := patchSchema.plannedArguments(config, prior.values)
	p := patches.Proposal{
		// For -replace, Terraform plans a create with the old private state. For a tainted resource it passes none.
		Replacing:   prior.values == nil && len(prior.private) > 0,
		SourceKnown: config.known("yaml_body", "namespace", "sensitive_fields"),
		Known:       config.known(patchSchema.arguments()...),
	}
	p.Unchanged = p.Known && prior.values != nil && !patchSchema.changesArguments(planned, prior.values)
	var configErr, priorErr error
	p.Config, configErr = readPatch(config)
	p.Prior, priorErr = readPatchState(prior.values)
	if err := errors.Join(configErr, priorErr); err != nil {
		return instance{}, err
	}
	objects, err := with.patches.Plan(c.ctx, p, &c.warnings)
	if err != nil && p.Unchanged && c.warnIfRefused(p.Prior.Config.Source) {
		objects, err = nil, nil
	}
	if err != nil {
		return instance{}, err
	}

	planned["status"], planned["objects"] = textValue(statusApplied), plannedObjects(objects)
	planned["earlier_values"] = unknownText
	if p.Unchanged && p.Prior.Complete && objects != nil && maps.Equal(objects, p.Prior.Objects) {
		planned["earlier_values"] = prior.values["earlier_values"]
	}
	if p.Prior == nil {
		return instance{planned, patchCreatePrivate}, nil
	}
	return instance{planned, patchPrivate}, nil
}

func planPatchDestroy(c *call, with *provider, prior instance) (private []byte, err error) {
	c.patch = prior.values.text("name")
	state, err := readPatchState(prior.values)
	if err != nil {
		return nil, err
	}
	return prior.private, with.patches.PlanDestroy(c.ctx, *state, &c.warnings)
}

func applyPatch(c *call, with *provider, change plannedChange) (instance, error) {
	prior, err := readPatchState(change.prior)
	if err != nil {
		return instance{}, err
	}
	if change.planned == nil {
		c.patch = prior.Config.Name
		state, err := with.patches.Delete(c.ctx, *prior, bytes.Equal(change.private, patchCreatePrivate), &c.warnings)
		remaining, writeErr := writePatchState(change.prior, state)
		return remaining, errors.Join(err, writeErr)
	}

	c.patch = change.config.text("name")
	config, err := readPatch(change.argumentsToApply())
	if err != nil {
		return instance{}, err
	}
	state, err := with.patches.Apply(c.ctx, config, prior, change.planned.textMap("objects"), &c.warnings)
	applied, writeErr := writePatchState(change.planned, state)
	return applied, errors.Join(err, writeErr)
}

func refreshPatch(c *call, with *provider, stored instance) (instance, error) {
	c.patch = stored.values.text("name")
	prior, err := readPatchState(stored.values)
	if err != nil {
		return instance{}, err
	}
	state, err := with.patches.Read(c.ctx, *prior, &c.warnings)
	if err != nil {
		return instance{}, err
	}
	return writePatchState(stored.values, &state)
}

// readPatchState returns nil for a null state.
func readPatchState(v values) (*patch.State, error) {
	if v == nil {
		return nil, nil
	}
	config, configErr := readPatch(v)
	config.Source.Shown = v.textMap("objects")
	record, err := patch.Decode(v.text("earlier_values"))
	return &patch.State{
		Config: config, Complete: v.text("status") == statusApplied, Objects: config.Source.Shown, Record: record,
	}, errors.Join(configErr, err)
}

// writePatchState returns what Terraform is to keep of a state, which may be nil, taking its arguments from v.
func writePatchState(v values, state *patch.State) (instance, error) {
	if state == nil {
		return instance{}, nil
	}
	record, err := state.Record.Encode()
	v = patchSchema.withDefaults(v)
	v["status"], v["objects"] = statusValue(state.Complete), textMapValue(state.Objects)
	v["earlier_values"] = textValue(record)
	return instance{v, patchPrivate}, err
}
