package rawprovider

import (
	"context"
	"errors"
	"slices"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/bundle"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/engine"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/inventory"
)

// ValidateResourceConfig leaves the bodies to the plan, which can skip them when they have not changed.
func (s *server) ValidateResourceConfig(ctx context.Context, req *tfprotov6.ValidateResourceConfigRequest) (*tfprotov6.ValidateResourceConfigResponse, error) {
	return &tfprotov6.ValidateResourceConfigResponse{Diagnostics: handle(ctx, func(*call) error {
		config, err := decodeBundle(req.TypeName, req.Config)
		if err != nil {
			return err
		}
		_, err = readBundle(config)
		hasWriteOnly := !config["yaml_body_wo"].IsNull()
		switch {
		case config["yaml_body"].IsNull() && !hasWriteOnly:
			return errors.Join(err, badArgument.Errorf("Set yaml_body or yaml_body_wo; null is never an empty bundle. "+
				"If -generate-config-out wrote this block, it could not write the body: save the yaml of a kubeyaml_objects data source to a file, and use that."))
		case config.isSet("yaml_body_wo") && (req.ClientCapabilities == nil || !req.ClientCapabilities.WriteOnlyAttributesAllowed):
			return errors.Join(err, badArgument.Errorf("yaml_body_wo is write-only, which needs Terraform or OpenTofu 1.11 or later. "+
				"Upgrade, or put the documents in yaml_body, which is stored in state."))
		}
		return err
	})}, nil
}

func (s *server) PlanResourceChange(ctx context.Context, req *tfprotov6.PlanResourceChangeRequest) (*tfprotov6.PlanResourceChangeResponse, error) {
	resp := &tfprotov6.PlanResourceChangeResponse{PlannedState: req.ProposedNewState, PlannedPrivate: req.PriorPrivate}
	resp.Diagnostics = handle(ctx, func(c *call) error {
		config, configErr := decodeBundle(req.TypeName, req.Config)
		prior, priorErr := bundleBlock.decode(req.PriorState)
		if err := errors.Join(configErr, priorErr); err != nil || config == nil { // no configuration is a destroy
			return err
		}
		c.bundle = config.text("name")
		planned := plannedArguments(config, prior)
		proposal, err := propose(config, planned, prior, req.PriorPrivate)
		if err != nil {
			return err
		}
		plan, err := s.engine.Plan(c.ctx, proposal, &c.warnings)
		if err != nil {
			return err
		}

		planned["id"], planned["status"], planned["objects"] = prior["id"], textValue(statusApplied), textMapValue(plan.Objects)
		if prior == nil {
			planned["id"] = tftypes.NewValue(tftypes.String, tftypes.UnknownValue)
		}
		if plan.Objects == nil {
			planned["objects"] = tftypes.NewValue(stringMap, tftypes.UnknownValue)
		}
		if plan.Inventory != nil {
			if resp.PlannedPrivate, err = plan.Inventory.Encode(); err != nil {
				return err
			}
		}
		resp.PlannedState, err = bundleBlock.encode(planned)
		return err
	})
	return resp, nil
}

// plannedArguments takes defaults from the schema, never from the proposed state, which would make a removed argument stick.
func plannedArguments(config, prior values) values {
	planned := bundleBlock.withDefaults(config)
	if config.isSet("yaml_body") && prior.isSet("yaml_body") && bundle.Equivalent(prior.text("yaml_body"), config.text("yaml_body")) {
		planned["yaml_body"] = prior["yaml_body"]
	}
	return planned
}

func propose(config, planned, prior values, private []byte) (p engine.Proposal, err error) {
	if p.Config, err = readBundle(config); err != nil {
		return p, err
	}
	p.SourceKnown, p.Known = config.known(sourceArguments...), config.known(bundleBlock.arguments()...)
	if prior == nil {
		// For -replace, Terraform plans a create with the old inventory. For a tainted resource it passes none.
		inv, err := inventory.Decode(private)
		p.Replacing = inv.Format != 0 && inv.Fresh == nil
		return p, err
	}
	p.Unchanged = p.Known && !slices.ContainsFunc(bundleBlock.arguments(), func(name string) bool {
		return name != "yaml_body_wo" && !planned[name].Equal(prior[name])
	})
	p.Prior, err = readState(prior, private)
	return p, err
}
