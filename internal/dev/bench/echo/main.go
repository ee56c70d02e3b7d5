// Command echo is the provider with no checks: a refresh and a plan hand back the state that they are given.
// The benchmark times an empty plan with it, to see what Terraform takes to start the provider and carry its state.
// It still converts the stored state from JSON, as Terraform has every provider do.
package main

import (
	"context"
	"log"
	"runtime/debug"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"

	"github.com/kubeyaml/terraform-provider-kubeyaml/rawprovider"
)

type echo struct{ tfprotov6.ProviderServer }

func (echo) ValidateResourceConfig(
	context.Context, *tfprotov6.ValidateResourceConfigRequest,
) (*tfprotov6.ValidateResourceConfigResponse, error) {
	return &tfprotov6.ValidateResourceConfigResponse{}, nil
}

func (echo) ConfigureProvider(
	context.Context, *tfprotov6.ConfigureProviderRequest,
) (*tfprotov6.ConfigureProviderResponse, error) {
	return &tfprotov6.ConfigureProviderResponse{}, nil
}

func (echo) ReadResource(_ context.Context, r *tfprotov6.ReadResourceRequest) (*tfprotov6.ReadResourceResponse, error) {
	return &tfprotov6.ReadResourceResponse{
		NewState: r.CurrentState, Private: r.Private, NewIdentity: r.CurrentIdentity,
	}, nil
}

func (echo) PlanResourceChange(
	_ context.Context, r *tfprotov6.PlanResourceChangeRequest,
) (*tfprotov6.PlanResourceChangeResponse, error) {
	return &tfprotov6.PlanResourceChangeResponse{
		PlannedState: r.PriorState, PlannedPrivate: r.PriorPrivate, PlannedIdentity: r.PriorIdentity,
	}, nil
}

func main() {
	debug.SetGCPercent(-1) // the provider's ballast spares a small heap from collection too
	newServer := func() tfprotov6.ProviderServer { return echo{rawprovider.New("echo")} }
	if err := tf6server.Serve("terraform.local/kubeyaml/kubeyaml", newServer); err != nil {
		log.Fatal(err)
	}
}
