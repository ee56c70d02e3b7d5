package rawprovider

import (
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// plannedArguments takes defaults from the schema, never from the proposed state, which would make a removed
// argument stick. It keeps the prior yaml_body if the new one has only another layout.
func (b block) plannedArguments(config, prior values) values {
	planned := b.withDefaults(config)
	if haveSameBody(config, prior) {
		planned["yaml_body"] = prior["yaml_body"]
	}
	return planned
}

func haveSameBody(a, b values) bool {
	return a.isSet("yaml_body") && b.isSet("yaml_body") && input.Equivalent(a.text("yaml_body"), b.text("yaml_body"))
}

// plannedObjects takes nil for an objects attribute that is unknown as a whole.
func plannedObjects(shown map[string]string, unknownKeys ...string) tftypes.Value {
	if shown == nil {
		return tftypes.NewValue(stringMap, tftypes.UnknownValue)
	}
	objects := valuesOf(textMapValue(shown))
	for _, key := range unknownKeys {
		objects[key] = unknownText
	}
	return tftypes.NewValue(stringMap, map[string]tftypes.Value(objects))
}

// changesArguments reports whether a plan differs from the prior state in any stored argument.
func (b block) changesArguments(planned, prior values) bool {
	return slices.ContainsFunc(b.arguments(), func(name string) bool {
		return name != "yaml_body_wo" && !planned[name].Equal(prior[name])
	})
}

// argumentsToApply starts from the plan, because Terraform hands an apply the configuration without regard to
// ignore_changes. It takes the body in its present layout, so that messages give the right lines.
func (change plannedChange) argumentsToApply() values {
	arguments := maps.Clone(change.planned)
	if haveSameBody(change.config, change.planned) {
		arguments["yaml_body"] = change.config["yaml_body"]
	}
	return arguments
}

var refusedInState = report.Topic{
	Summary: "The YAML is no longer accepted",
	Advice:  "An earlier release applied it. An apply fails until you correct it. A destroy works as it is.",
}

// warnIfRefused reports whether the source of a state cannot be built. While the configuration has that same source,
// this is only a warning: Terraform plans an update before every destroy, and an error would stop the destroy.
func (c *call) warnIfRefused(stored input.Source) bool {
	_, err := input.Build(stored)
	for _, problem := range report.Problems(err, refusedInState) {
		c.warnings.Addf(refusedInState, "%w", problem)
	}
	return err != nil
}
