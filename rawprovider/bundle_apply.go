package rawprovider

import (
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/engine"
)

func (s *server) ApplyResourceChange(ctx context.Context, req *tfprotov6.ApplyResourceChangeRequest) (*tfprotov6.ApplyResourceChangeResponse, error) {
	// With an error and a null state, Terraform keeps what it had, private state included.
	resp := &tfprotov6.ApplyResourceChangeResponse{}
	resp.Diagnostics = handle(ctx, func(c *call) (err error) {
		if resp.NewState, err = bundleBlock.encode(nil); err != nil {
			return err
		}
		config, configErr := decodeBundle(req.TypeName, req.Config)
		planned, plannedErr := bundleBlock.decode(req.PlannedState)
		stored, storedErr := bundleBlock.decode(req.PriorState)
		prior, priorErr := readState(stored, req.PlannedPrivate)
		if err := errors.Join(configErr, plannedErr, storedErr, priorErr); err != nil {
			return err
		}
		if s.engine.Cluster == nil {
			return errors.New("the provider's configuration is still unknown, so there is no cluster to apply to")
		}

		var state *engine.State
		if planned == nil {
			c.bundle, planned = stored.text("name"), stored
			state, err = s.engine.Delete(c.ctx, *prior, &c.warnings)
		} else {
			c.bundle = config.text("name")
			state, err = s.write(c, config, prior, planned.textMap("objects"))
		}
		if state == nil {
			return err
		}
		var encodeErr error
		resp.NewState, resp.Private, encodeErr = writeState(planned, *state)
		return errors.Join(err, encodeErr)
	})
	return resp, nil
}

// write reads the configuration and not the plan, which has no write-only body and may have the old text of the other.
func (s *server) write(c *call, arguments values, prior *engine.State, objects map[string]string) (*engine.State, error) {
	config, err := readBundle(arguments)
	switch {
	case err != nil:
		return nil, err
	case prior == nil:
		return s.engine.Create(c.ctx, config, objects, &c.warnings)
	default:
		return s.engine.Update(c.ctx, config, *prior, objects, &c.warnings)
	}
}
