package rawprovider

import (
	"errors"
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input/transform"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/resource/bundle"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/state/inventory"
)

// validateBundle leaves the bodies to the plan, which can skip them when they have not changed.
func validateBundle(config values, writeOnlyAllowed bool) error {
	_, err := readBundle(config)
	hasSource := !config["source"].IsKnown() || len(config.blocks("source")) > 0
	switch {
	case config["yaml_body"].IsNull() && config["yaml_body_wo"].IsNull() && !hasSource:
		return errors.Join(err, badArgument.Errorf("Set yaml_body or yaml_body_wo, or add a source block; "+
			"null is never an empty bundle. "+
			"If -generate-config-out wrote this block, it could not write the body: "+
			"save the yaml of a kubeyaml_export data source to a file, and use that."))
	case config.isSet("yaml_body_wo") && !writeOnlyAllowed:
		return errors.Join(err, badArgument.Errorf(
			"yaml_body_wo is write-only, which needs Terraform or OpenTofu 1.11 or later. "+
				"Upgrade, or put the documents in yaml_body, which is stored in state."))
	}
	return err
}

func planBundle(c *call, with *provider, config values, prior instance) (instance, error) {
	c.bundle = config.text("name")
	planned := bundleBlock.plannedArguments(config, prior.values)
	current, toPlan, err := planSources(c.ctx, config, prior.values)
	if err != nil {
		return instance{}, err
	}
	config["source"], planned["source"] = current, toPlan
	proposal, err := propose(config, planned, prior.values, prior.private)
	if err != nil {
		return instance{}, err
	}
	plan, err := with.bundles.Plan(c.ctx, proposal, &c.warnings)
	if err != nil && proposal.Unchanged && c.warnIfRefused(proposal.Prior.Config.Source) {
		plan, err = bundle.Planned{}, nil
	}
	if err != nil {
		return instance{}, err
	}

	planned["id"] = prior.values["id"]
	if prior.values == nil {
		planned["id"] = unknownText
	}
	planned["status"] = textValue(statusApplied)
	planned["objects"] = plannedObjects(plan.Objects, plan.Unknown...)
	private := prior.private
	if plan.Inventory != nil {
		private, err = plan.Inventory.Encode()
	}
	return instance{planned, private}, err
}

func planBundleDestroy(c *call, with *provider, prior instance) error {
	c.bundle = prior.values.text("name")
	state, err := readState(prior.values, prior.private)
	if err != nil {
		return err
	}
	return with.bundles.PlanDestroy(c.ctx, *state, &c.warnings)
}

func propose(config, planned, prior values, private []byte) (p bundle.Proposal, err error) {
	p.Config, err = readBundle(config)
	if err != nil {
		return p, err
	}
	p.SourceKnown = knownButForSetValues(config, sourceArguments...)
	p.Known = knownButForSetValues(config, bundleBlock.arguments()...)
	if prior == nil {
		// For -replace, Terraform plans a create with the old inventory. For a tainted resource it passes none.
		inv, err := inventory.Decode(private)
		p.Replacing = inv.Format != 0 && inv.Fresh == nil
		return p, err
	}
	p.Unchanged = p.Known && !bundleBlock.changesArguments(planned, prior)
	p.Prior, err = readState(prior, private)
	if err != nil {
		return p, err
	}
	p.Config.Sets = transform.WithStandIns(p.Config.Sets, p.Prior.Config.Sets)
	// Only the patterns that were there before can restart anything, so they stand in for those that are unknown.
	if !config.known("restart_on_change") {
		p.Config.RestartOnChange = slices.Concat(p.Config.RestartOnChange, p.Prior.Config.RestartOnChange)
	}
	if !config["triggers"].IsKnown() {
		for _, target := range p.Prior.Config.Triggers.Patterns() {
			p.Config.Triggers = append(p.Config.Triggers, input.Trigger{Target: target, Unknown: true})
		}
	}
	return p, nil
}
