package rawprovider

import (
	"errors"
	"slices"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input/transform"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/tfvalue"
)

const secretsGoInVars = "For a secret, write a placeholder of `vars`."

var (
	targetAttribute = attribute{"target", tftypes.String, required, nil,
		"The pattern of the objects to change, by the names in the YAML. It must match at least one."}
	optionalAttribute = attribute{"optional", tftypes.Bool, optional, nil,
		"Allow a `target` that matches nothing."}
)

var patchBlock = block{
	name: "patch", repeated: true,
	doc: "A change to the documents, made before anything else looks at them. Patches apply in order.",
	attributes: []attribute{
		targetAttribute,
		{"body", tftypes.String, required | sensitive, nil,
			"YAML or JSON. A mapping is a strategic merge patch (a merge patch for custom kinds), " +
				"and a sequence is a JSON Patch. " + secretsGoInVars},
		optionalAttribute,
	},
}

var podPatchBlock = block{
	name: "pod_patch", repeated: true,
	doc: "A change to the Pod spec of every workload that matches, whatever its kind. It follows all `patch` blocks.",
	attributes: []attribute{
		targetAttribute,
		{"body", tftypes.String, required | sensitive, nil,
			"Fields of a Pod's `spec`, in YAML or JSON, as a strategic merge patch. " +
				"Tolerations are added to the workload's own. " + secretsGoInVars},
		optionalAttribute,
	},
}

var setBlock = block{
	name: "set", repeated: true,
	doc: "Sets one field of every object that matches. It follows all `patch` and `pod_patch` blocks.",
	attributes: []attribute{
		targetAttribute,
		{"field", tftypes.String, required, nil,
			"A field path, such as `spec.template.spec.containers[name=app].image`. " +
				"Missing maps on the way are created. A list's entry must exist."},
		{"value", tftypes.DynamicPseudoType, required | sensitive, nil,
			"A value of any type; `null` removes the field. " +
				"If it is unknown until apply, only the objects that it goes into are unknown in the plan. " +
				secretsGoInVars},
		optionalAttribute,
	},
}

func (a *arguments) patches(name string) []transform.Patch {
	var patches []transform.Patch
	for i, nested := range a.blocks(name) {
		if target, ok := a.target(name, i, nested); ok {
			patch := transform.Patch{Target: target, Body: nested.text("body"), Optional: nested.flag("optional")}
			patches = append(patches, patch)
		}
	}
	return patches
}

func (a *arguments) sets() []transform.Set {
	var sets []transform.Set
	for i, nested := range a.blocks("set") {
		target, hasTarget := a.target("set", i, nested)
		if !nested.isSet("field") {
			continue
		}
		set := transform.Set{Target: target, Optional: nested.flag("optional"), Unknown: !nested.known("value")}
		var pathErr, valueErr error
		set.Field, pathErr = fieldpath.Parse(nested.text("field"))
		if !set.Unknown {
			set.Value, valueErr = tfvalue.JSON(nested["value"])
		}
		at := report.Argument{Name: "set", Block: i, Field: "field"} // never at the value, which would be printed
		if a.check(at, errors.Join(pathErr, valueErr)) && hasTarget {
			sets = append(sets, set)
		}
	}
	return sets
}

// knownButForSetValues reports whether the named arguments are known.
// It lets a set block's value be unknown, unless that value could change an object's key, and the vars' values.
func knownButForSetValues(config values, names ...string) bool {
	for _, nested := range config.blocks("set") {
		path, err := fieldpath.Parse(nested.text("field"))
		keepsKeys := err == nil && !ident.CoversIdentity(path)
		if nested == nil || !nested.known("target", "field", "optional") || (!keepsKeys && !nested.known("value")) {
			return false
		}
	}
	others := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == "set" || name == "vars" })
	return config["set"].IsKnown() && config["vars"].IsKnown() && config.known(others...)
}
