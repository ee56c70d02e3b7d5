package plan

import (
	"errors"
	"maps"
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// An output is a field of a live object, which a wait_for block has awaited. Terraform plans again during the apply,
// and a known value may change neither then nor in the apply. So whether an output is known depends only on the
// configuration and the prior state, and its known value is the stored one. outputs_read.go has the new values.

// Outputs holds Kubernetes JSON by the outputs' names. It is shared, and never changed in place.
type Outputs map[string]any

// Output is a wait_for block that has an output, with its object.
type Output struct {
	input.WaitFor
	Object Object
}

var (
	ambiguousOutput = report.Topic{
		Summary: "An output needs exactly one object",
		Advice:  "Write a wait_for block for each object, with its kind and name as the target.",
	}
	maskedOutput = report.Topic{
		Summary: "An output may not hold a masked value",
		Advice: "Outputs are printed in plans and stored in clear. Name a field that holds no such value. " +
			"To use a secret, read it with the ephemeral resource kubeyaml_object.",
	}
)

func outputBlocks(config input.Config) []input.WaitFor {
	return slices.DeleteFunc(slices.Clone(config.WaitFor), func(block input.WaitFor) bool { return block.Output == "" })
}

// Outputs returns each output of a plan that declares objects, and refuses those that the documents rule out.
func (p *Plan) Outputs() ([]Output, error) {
	var outputs []Output
	var errs []error
	for _, block := range outputBlocks(p.Run.Config) {
		targets := Where(p.Declared, func(c Change) bool { return block.Target.Matches(c.PatternKey) })
		if len(targets) != 1 {
			errs = append(errs, notOneTarget(block, targets))
			continue
		}
		output := Output{block, targets[0].Object}
		outputs, errs = append(outputs, output), append(errs, output.refuseMasked(targets[0].Desired.Content, nil))
	}
	return outputs, errors.Join(errs...)
}

func notOneTarget(block input.WaitFor, targets []Change) error {
	if len(targets) == 0 {
		return ambiguousOutput.Errorf("%q, the target of the output %q, matches no object that is applied",
			block.Target, block.Output)
	}
	var names []string
	for _, c := range targets {
		names = append(names, c.Name())
	}
	return ambiguousOutput.Errorf("%q, the target of the output %q, matches %s",
		block.Target, block.Output, report.FirstFew(names, 3))
}

func (o Output) refuseMasked(content map[string]any, neighbours []*input.Object) error {
	document := o.Object.Desired
	if document == nil {
		document = o.Object.stored()
	}
	why := "the stored body does not tell what is masked in it"
	if document != nil {
		why = document.WhyMasked(o.Goal.Field, content, neighbours)
	}
	if why == "" {
		return nil
	}
	return maskedOutput.Errorf("%s: the output %q cannot have %s: %s", o.Object, o.Output, o.Goal.Field, why)
}

// KnownOutputs returns the outputs that keep their stored values. The plan's objects must not have been observed.
func (p *Plan) KnownOutputs(outputs []Output) Outputs {
	prior, known := p.Run.Prior, Outputs{}
	for _, o := range outputs {
		isSame := func(was input.WaitFor) bool {
			return asksSame(was, o.WaitFor) && was.Target.Matches(o.Object.PatternKey)
		}
		value, isStored := prior.Outputs[o.Output]
		isCurrent := isStored && !prior.isStale(o.Output) && slices.ContainsFunc(prior.Config.WaitFor, isSame)
		if isCurrent && !mayChange(p, p.Declared[p.positions[o.Object.ID]]) {
			known[o.Output] = value
		}
	}
	return known
}

func asksSame(a, b input.WaitFor) bool {
	return a.Output == b.Output && a.Goal.String() == b.Goal.String()
}

// mayChange reports whether an object is written or restarted, or may be recreated with its Namespace or its CRD.
func mayChange(p *Plan, c Change) bool {
	if c.ContentChanged || c.Restart.ID != "" || len(revertedFields(p.Run, c.Object)) > 0 {
		return true
	}
	return slices.ContainsFunc(p.Declared, func(other Change) bool {
		isContainer := other.Desired == c.DefinedBy || other.ID == namespaceKey(c.ID.Namespace)
		return isContainer && other.ContentChanged && allowsRecreate(p.Run, other.Object)
	})
}

// lastOutputs returns the outputs of a configuration as the state has them. One that it lacks is null.
func (s State) lastOutputs(config input.Config) Outputs {
	var outputs Outputs
	for _, block := range outputBlocks(config) {
		if outputs == nil {
			outputs = Outputs{}
		}
		isSame := func(was input.WaitFor) bool { return asksSame(was, block) && was.Target.Equal(block.Target) }
		outputs[block.Output] = nil
		if slices.ContainsFunc(s.Config.WaitFor, isSame) {
			outputs[block.Output] = s.Outputs[block.Output]
		}
	}
	return outputs
}

func (s State) isStale(output string) bool { return slices.Contains(s.Inventory.StaleOutputs, output) }

// WithStaleOutputs returns a state whose outputs are all unknown in the plan of its next update.
func (s State) WithStaleOutputs() State {
	s.Inventory.StaleOutputs = slices.Sorted(maps.Keys(s.Outputs))
	return s
}

// WithOutputs returns the state with current values for some of its outputs.
func (s State) WithOutputs(current Outputs) State {
	s.Outputs = maps.Clone(s.Outputs)
	for name := range s.Outputs {
		if value, found := current[name]; found {
			s.Outputs[name] = value
		}
	}
	s.Inventory.StaleOutputs = slices.DeleteFunc(slices.Clone(s.Inventory.StaleOutputs), func(name string) bool {
		_, found := current[name]
		return found
	})
	return s
}
