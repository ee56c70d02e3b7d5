package standin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2/hcldec"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/msgpack"

	"github.com/kubeyaml/terraform-provider-kubeyaml/rawprovider"
)

const version = "test"

// errReported stands for errors that are among a provider's diagnostics.
var errReported = errors.New("the provider has reported an error")

// provider is what Terraform has as one process of the provider. Every plan and every apply starts its own.
type provider struct {
	ctx    context.Context
	server tfprotov6.ProviderServer

	mu          sync.Mutex
	diagnostics []*tfprotov6.Diagnostic
}

// instance is a resource as state or a plan has it. Its value is null if it does not exist.
type instance struct {
	value   cty.Value
	private []byte
	status  string
}

func startProvider(ctx context.Context, config cty.Value) (*provider, error) {
	p := &provider{ctx: ctx, server: rawprovider.New(version)}
	encoded := encode(config, hcldec.ImpliedType(specOf(schemas().Provider.Block)))
	response := sure(p.server.ConfigureProvider(ctx, &tfprotov6.ConfigureProviderRequest{Config: encoded}))
	return p, p.collect(response.Diagnostics)
}

func encode(value cty.Value, valueType cty.Type) *tfprotov6.DynamicValue {
	return &tfprotov6.DynamicValue{MsgPack: sure(msgpack.Marshal(value, valueType))}
}

func (a address) encode(value cty.Value) *tfprotov6.DynamicValue { return encode(value, a.valueType()) }

func (a address) decode(encoded *tfprotov6.DynamicValue) cty.Value {
	if encoded == nil {
		return a.null()
	}
	return sure(msgpack.Unmarshal(encoded.MsgPack, a.valueType()))
}

func (p *provider) collect(diagnostics []*tfprotov6.Diagnostic) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.diagnostics = append(p.diagnostics, diagnostics...)
	for _, d := range diagnostics {
		if d.Severity == tfprotov6.DiagnosticSeverityError {
			return errReported
		}
	}
	return nil
}

// report prints the warnings and then the errors, as Terraform does. It folds none into another.
func (p *provider) report(out *transcript) {
	slices.SortStableFunc(p.diagnostics, func(a, b *tfprotov6.Diagnostic) int {
		return cmp.Compare(b.Severity, a.Severity)
	})
	for _, d := range p.diagnostics {
		severity := "Warning"
		if d.Severity == tfprotov6.DiagnosticSeverityError {
			severity = "Error"
		}
		out.printf("\n%s: %s\n\n%s\n", severity, d.Summary, d.Detail)
	}
}

// open returns a resource as a state has it.
func (p *provider) open(a address, s state) (instance, error) {
	stored, exists := s[a]
	if !exists {
		return instance{value: a.null()}, nil
	}
	response := sure(p.server.UpgradeResourceState(p.ctx, &tfprotov6.UpgradeResourceStateRequest{
		TypeName: a.typeName(), Version: stored.SchemaVersion, RawState: &tfprotov6.RawState{JSON: stored.Attributes},
	}))
	return instance{a.decode(response.UpgradedState), stored.Private, stored.Status}, p.collect(response.Diagnostics)
}

func (p *provider) read(a address, prior instance) (instance, error) {
	if prior.value.IsNull() {
		return prior, nil
	}
	response := sure(p.server.ReadResource(p.ctx, &tfprotov6.ReadResourceRequest{
		TypeName: a.typeName(), CurrentState: a.encode(prior.value), Private: prior.private,
	}))
	return instance{a.decode(response.NewState), response.Private, prior.status}, p.collect(response.Diagnostics)
}

func (p *provider) validate(a address, config cty.Value) error {
	return p.collect(sure(p.server.ValidateResourceConfig(p.ctx, &tfprotov6.ValidateResourceConfigRequest{
		TypeName: a.typeName(), Config: a.encode(config),
	})).Diagnostics)
}

// plan plans a destroy if config is null. The provider does not read the proposed state, so that is only config.
func (p *provider) plan(a address, config cty.Value, prior instance) (instance, error) {
	response := sure(p.server.PlanResourceChange(p.ctx, &tfprotov6.PlanResourceChangeRequest{
		TypeName: a.typeName(), Config: a.encode(config), ProposedNewState: a.encode(config),
		PriorState: a.encode(prior.value), PriorPrivate: prior.private,
	}))
	if len(response.RequiresReplace) > 0 {
		return instance{}, fmt.Errorf("the provider asks to replace %s, which needs the real CLI", a)
	}
	planned := instance{value: a.decode(response.PlannedState), private: response.PlannedPrivate}
	return planned, p.collect(response.Diagnostics)
}

// apply returns what the state is to hold, also after an error.
func (p *provider) apply(a address, config cty.Value, prior, planned instance) (instance, error) {
	response := sure(p.server.ApplyResourceChange(p.ctx, &tfprotov6.ApplyResourceChangeRequest{
		TypeName: a.typeName(), Config: a.encode(config), PriorState: a.encode(prior.value),
		PlannedState: a.encode(planned.value), PlannedPrivate: planned.private,
	}))
	applied := instance{a.decode(response.NewState), response.Private, prior.status}
	err := p.collect(response.Diagnostics)
	switch {
	case !applied.value.IsWhollyKnown():
		return prior, fmt.Errorf("the apply of %s left a value unknown, which is a bug in the provider", a)
	case err == nil:
		return applied, keepsPromise("the apply", planned.value, applied.value)
	case applied.value.IsNull():
		return prior, err
	case prior.value.IsNull():
		applied.status = tainted
	}
	return applied, err
}

func (p *provider) importID(a address, id string) (instance, error) {
	response := sure(p.server.ImportResourceState(p.ctx, &tfprotov6.ImportResourceStateRequest{
		TypeName: a.typeName(), ID: id,
	}))
	if err := p.collect(response.Diagnostics); err != nil {
		return instance{}, err
	}
	imported := response.ImportedResources[0]
	return p.read(a, instance{value: a.decode(imported.State), private: imported.Private})
}

// keepsPromise is Terraform's check that each value that a plan knew stays as it was.
func keepsPromise(step string, planned, actual cty.Value) error {
	return cty.Walk(planned, func(path cty.Path, want cty.Value) (bool, error) {
		got, err := path.Apply(actual)
		if !want.IsKnown() || (err == nil && want.RawEquals(got)) {
			return false, nil
		}
		if err == nil && !want.IsWhollyKnown() {
			return true, nil
		}
		return false, fmt.Errorf("%s has %#v where the plan had %#v, which is a bug in the provider", step, got, want)
	})
}
