package rawprovider

import (
	"fmt"
	"slices"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/tfvalue"
)

var outputsAttribute = attribute{"outputs", tftypes.DynamicPseudoType, computed, nil,
	"The field of each `wait_for` block that has an `output`, under that name, or null if no block has one. " +
		"A value stays known while its object does not change, and a refresh updates it."}

// argumentsThatChangeObjects leaves out those that may be unknown without making every output unknown.
// A trigger that is unknown counts as changed, and so does the output of a wait_for block that is.
func argumentsThatChangeObjects() []string {
	return slices.DeleteFunc(bundleBlock.arguments(), func(name string) bool {
		others := []string{"name", "triggers", "wait", "skip_wait", "wait_for", "rollback_on_failure", "timeouts"}
		return slices.Contains(others, name)
	})
}

// plannedOutputs has each output that the configuration names. Those that known lacks are unknown.
func plannedOutputs(config values, known map[string]any) tftypes.Value {
	unknown := tftypes.NewValue(tftypes.DynamicPseudoType, tftypes.UnknownValue)
	if !config["wait_for"].IsKnown() {
		return unknown
	}
	outputs := values{}
	for _, nested := range config.blocks("wait_for") {
		name := nested.text("output")
		switch value, isKnown := known[name]; {
		case !nested["output"].IsKnown():
			return unknown
		case isKnown:
			outputs[name] = tfvalue.Literal(value)
		case name != "":
			outputs[name] = unknown
		}
	}
	return objectOrNull(outputs)
}

func outputsValue(stored map[string]any) tftypes.Value {
	outputs := values{}
	for name, value := range stored {
		outputs[name] = tfvalue.Literal(value)
	}
	return objectOrNull(outputs)
}

// objectOrNull gives a bundle without outputs the null that a state of an earlier release has.
func objectOrNull(fields values) tftypes.Value {
	if len(fields) == 0 {
		return tftypes.NewValue(tftypes.DynamicPseudoType, nil)
	}
	types := map[string]tftypes.Type{}
	for name, field := range fields {
		types[name] = field.Type()
	}
	return tftypes.NewValue(tftypes.Object{AttributeTypes: types}, map[string]tftypes.Value(fields))
}

// knownOutputs reads the outputs of a state or a plan.
func knownOutputs(v values) (outputs map[string]any, err error) {
	outputs = map[string]any{}
	for name, value := range valuesOf(v["outputs"]) {
		if !value.IsFullyKnown() {
			continue
		}
		outputs[name], err = tfvalue.JSON(value)
		if err != nil {
			return nil, fmt.Errorf("reading the output %q: %w", name, err)
		}
	}
	return outputs, nil
}
