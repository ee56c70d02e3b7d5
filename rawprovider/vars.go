package rawprovider

import (
	"cmp"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input/vars"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/tfvalue"
)

// varsAttribute is not sensitive, and is passed through as it is. So Terraform itself hides the values that are marked.
var varsAttribute = attribute{"vars", tftypes.DynamicPseudoType, optional, nil,
	"Values of any type by name. `${name}` in a document takes that value, and `objects` shows only the placeholder. " +
		"Terraform hides the values that are sensitive."}

// vars never points an error at the argument, whose source Terraform would print.
func (a *arguments) vars() vars.Vars {
	if !a.isSet("vars") {
		return nil
	}
	var byName map[string]tftypes.Value
	if a.values["vars"].As(&byName) != nil {
		a.errs = append(a.errs, badArgument.Errorf(`vars must be an object or a map, as in vars = { name = "value" }.`))
		return nil
	}
	declared := vars.Vars{}
	for name, value := range byName {
		variable := vars.Var{Unknown: !value.IsFullyKnown()}
		var err error
		if !variable.Unknown {
			variable.Value, err = tfvalue.JSON(value)
		}
		if err := cmp.Or(vars.CheckName(name), err); err != nil {
			a.errs = append(a.errs, badArgument.Errorf("vars: %w", err))
		}
		declared[name] = variable
	}
	return declared
}
