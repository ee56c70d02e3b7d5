package rawprovider

import (
	"context"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/bundle"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/engine"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/foreign"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/inventory"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

var badImportID = report.Topic{
	Summary: "Invalid import ID",
	Advice: `Give comma-separated keys, such as "Namespace/prod,Deployment.apps/prod/web", optionally after "namespace=NS;". ` +
		`For a whole file, use a local value of join(",", keys(provider::kubeyaml::split(file("x.yaml")))).`,
}

func (s *server) ImportResourceState(ctx context.Context, req *tfprotov6.ImportResourceStateRequest) (*tfprotov6.ImportResourceStateResponse, error) {
	resp := &tfprotov6.ImportResourceStateResponse{}
	resp.Diagnostics = handle(ctx, func(c *call) error {
		if req.TypeName != bundleType {
			return unknownType(req.TypeName)
		}
		namespace, entries, err := foreign.ParseID(req.ID)
		if err != nil {
			return badImportID.Errorf("%s", strings.ReplaceAll(err.Error(), "\n", "\n  "))
		}
		stored := values{}
		if namespace != "" {
			stored["namespace"] = textValue(namespace)
		}
		config, err := readBundle(stored)
		if err != nil {
			return err
		}
		state, err := s.engine.Import(c.ctx, config, entries)
		if err != nil {
			return err
		}
		imported := &tfprotov6.ImportedResource{TypeName: bundleType}
		resp.ImportedResources = append(resp.ImportedResources, imported)
		imported.State, imported.Private, err = writeState(stored, state)
		return err
	})
	return resp, nil
}

// MoveResourceState cannot use the cluster: Terraform may call it before the provider is configured.
func (s *server) MoveResourceState(ctx context.Context, req *tfprotov6.MoveResourceStateRequest) (*tfprotov6.MoveResourceStateResponse, error) {
	resp := &tfprotov6.MoveResourceStateResponse{}
	resp.Diagnostics = handle(ctx, func(*call) error {
		if req.TargetTypeName != bundleType {
			return unknownType(req.TargetTypeName)
		}
		entry, err := foreign.FromState(req.SourceTypeName, req.SourceState.JSON)
		if err == nil {
			resp.TargetState, resp.TargetPrivate, err = writeState(values{}, engine.Inherit(bundle.Config{}, []inventory.Entry{entry}))
		}
		return err
	})
	return resp, nil
}
