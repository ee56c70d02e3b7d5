// Command echo is the provider without its work: a refresh and a plan hand back the state that they are given.
// The benchmark times an empty plan with it, to see what Terraform takes to start the provider and carry its state.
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
	debug.SetGCPercent(-1) // a floor has no garbage collection either
	newServer := func() tfprotov6.ProviderServer { return echo{rawprovider.New("echo")} }
	if err := tf6server.Serve("terraform.local/kubeyaml/kubeyaml", newServer); err != nil {
		log.Fatal(err)
	}
}
