package rawprovider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

var ephemeralUnknown = report.Topic{
	Summary: "The cluster is not known yet",
	Advice: "Terraform reads the object during the apply. OpenTofu rejects unknown values from an ephemeral " +
		"resource: there, add depends_on with the resources that create the cluster.",
}

var (
	ephemeralObject = func() dataSource {
		s := objectSource
		s.prepare = prepareObject(true)
		s.block.doc = "Reads one object of any kind, as the data source does, " +
			"and keeps it out of state and saved plans."
		return s
	}()
	ephemerals = map[string]dataSource{objectType: ephemeralObject}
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
		if s.provider.cluster == nil {
			resp.Result, err = unknownResult(c, req)
		} else {
			resp.Result, err = s.readSource(c, ephemerals, req.TypeName, req.Config)
		}
		return err
	})
	return resp, nil
}

// unknownResult answers while the cluster is unknown. An error would have no way out, because Terraform opens an
// ephemeral resource at plan whatever its depends_on.
func unknownResult(c *call, req *tfprotov6.OpenEphemeralResourceRequest) (*tfprotov6.DynamicValue, error) {
	config, _, err := prepare(ephemerals, req.TypeName, req.Config)
	if err != nil {
		return nil, err
	}
	block := ephemerals[req.TypeName].block
	for _, a := range block.attributes {
		if a.flags&computed != 0 {
			config[a.name] = tftypes.NewValue(a.typ, tftypes.UnknownValue)
		}
	}
	c.warnings.Addf(ephemeralUnknown, "%s/%s cannot be read yet, so its values are unknown: the provider's "+
		"configuration depends on values that are known only after apply.", config.text("kind"), config.text("name"))
	return block.encode(config)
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
