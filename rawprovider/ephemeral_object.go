package rawprovider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
)

var (
	ephemeralObject = func() source {
		s := objectSource
		s.prepare = prepareObject(true)
		s.block.doc = "Reads one object of any kind, as the data source does, " +
			"and keeps it out of state and saved plans."
		return s
	}()
	ephemerals = map[string]source{objectType: ephemeralObject}
)

func (s *server) ValidateEphemeralResourceConfig(
	ctx context.Context, req *tfprotov6.ValidateEphemeralResourceConfigRequest,
) (*tfprotov6.ValidateEphemeralResourceConfigResponse, error) {
	return &tfprotov6.ValidateEphemeralResourceConfigResponse{Diagnostics: handle(ctx, func(*call) error {
		_, _, err := prepare(ephemerals, req.TypeName, req.Config)
		return err
	})}, nil
}

func (s *server) OpenEphemeralResource(
	ctx context.Context, req *tfprotov6.OpenEphemeralResourceRequest,
) (*tfprotov6.OpenEphemeralResourceResponse, error) {
	resp := &tfprotov6.OpenEphemeralResourceResponse{}
	resp.Diagnostics = handle(ctx, func(c *call) (err error) {
		resp.Result, err = s.readSource(c, ephemerals, req.TypeName, req.Config)
		return err
	})
	return resp, nil
}

// A read holds nothing that could expire or leak, so there is nothing to renew or close.

func (s *server) RenewEphemeralResource(
	context.Context, *tfprotov6.RenewEphemeralResourceRequest,
) (*tfprotov6.RenewEphemeralResourceResponse, error) {
	return &tfprotov6.RenewEphemeralResourceResponse{}, nil
}

func (s *server) CloseEphemeralResource(
	context.Context, *tfprotov6.CloseEphemeralResourceRequest,
) (*tfprotov6.CloseEphemeralResourceResponse, error) {
	return &tfprotov6.CloseEphemeralResourceResponse{}, nil
}
