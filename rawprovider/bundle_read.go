package rawprovider

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
)

func (s *server) ReadResource(ctx context.Context, req *tfprotov6.ReadResourceRequest) (*tfprotov6.ReadResourceResponse, error) {
	resp := &tfprotov6.ReadResourceResponse{NewState: req.CurrentState, Private: req.Private}
	resp.Diagnostics = handle(ctx, func(c *call) error {
		stored, err := decodeBundle(req.TypeName, req.CurrentState)
		if err != nil || stored == nil {
			return err
		}
		c.bundle = stored.text("name")
		prior, err := readState(stored, req.Private)
		if err != nil {
			return err
		}
		state, err := s.engine.Read(c.ctx, *prior, &c.warnings)
		if err == nil {
			resp.NewState, resp.Private, err = writeState(stored, state)
		}
		return err
	})
	return resp, nil
}

// UpgradeResourceState has had only one version to read so far. Attributes that a state lacks read as null.
func (s *server) UpgradeResourceState(ctx context.Context, req *tfprotov6.UpgradeResourceStateRequest) (*tfprotov6.UpgradeResourceStateResponse, error) {
	resp := &tfprotov6.UpgradeResourceStateResponse{}
	resp.Diagnostics = handle(ctx, func(*call) error {
		if req.TypeName != bundleType {
			return unknownType(req.TypeName)
		}
		if req.Version > bundleBlock.version {
			return fmt.Errorf("this state was written by a newer kubeyaml (format %d; this one reads up to %d); upgrade the provider", req.Version, bundleBlock.version)
		}
		stored, err := decodeStored(req.RawState.JSON)
		if err != nil {
			return fmt.Errorf("this state cannot be read (%w); if a newer kubeyaml wrote it, upgrade the provider", err)
		}
		resp.UpgradedState, err = bundleBlock.encode(stored)
		return err
	})
	return resp, nil
}

// decodeStored reads the body apart from the rest, because tftypes scans a value anew at each level, which for a large body is a tenth of a plan's time.
func decodeStored(state []byte) (values, error) {
	var attributes map[string]any
	if err := json.Unmarshal(state, &attributes); err != nil {
		return nil, err
	}
	body, hasBody := attributes["yaml_body"].(string)
	if hasBody {
		delete(attributes, "yaml_body")
	}
	rest, err := json.Marshal(attributes)
	if err != nil {
		return nil, err
	}
	value, err := (&tfprotov6.RawState{JSON: rest}).Unmarshal(bundleBlock.typ())
	if err != nil {
		return nil, err
	}
	stored := valuesOf(value)
	if hasBody {
		stored["yaml_body"] = textValue(body)
	}
	return stored, nil
}
