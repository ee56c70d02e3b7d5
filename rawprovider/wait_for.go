package rawprovider

import (
	"errors"
	"fmt"
	"slices"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ready"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

var waitForBlock = block{
	name: "wait_for", repeated: true,
	doc: "A state to wait for, whatever `wait` says. Without `condition`, `field` or `expression`, " +
		"it waits until the object runs, with what its operator makes of it.",
	attributes: slices.Concat([]attribute{
		{"target", tftypes.String, required, nil,
			"The pattern of the objects to wait for. It must match at least one."},
		{"expression", tftypes.String, optional, nil,
			"A CEL expression that must become true. `self` is the object, and `owned` lists all that it owns, " +
				"at any depth. A field that is missing means \"not yet\"."},
		{"failed_if", tftypes.String, optional, nil,
			"A CEL expression, like `expression`, that fails the apply when it is true."},
	}, conditionAndField),
}

// bundleWaitForBlock adds what only a bundle has.
var bundleWaitForBlock = block{
	name: waitForBlock.name, repeated: true, doc: waitForBlock.doc,
	attributes: slices.Concat(waitForBlock.attributes, []attribute{
		{"output", tftypes.String, optional, nil,
			"The name under which `outputs` has the value of `field`. " +
				"The target must then match one object, and the field must hold nothing that is masked."},
	}),
}

// goalAttributes are those of a data source's wait_for, which reads one object and not what that owns.
var goalAttributes = slices.Concat(conditionAndField, []attribute{
	{"expression", tftypes.String, optional, nil,
		"A CEL expression over the object, `self`, that must become true. A field that is missing means \"not yet\"."},
})

var conditionAndField = []attribute{
	{"condition", tftypes.String, optional, nil,
		"A condition's type, such as `Ready`, or its type and status, such as `Ready=False`."},
	{"field", tftypes.String, optional, nil,
		"A field path, such as `status.loadBalancer.ingress[0].ip`. " +
			"A block takes only one of `condition`, `field` and `expression`."},
	{"value", tftypes.String, optional, nil,
		"The value that `field` must have. Without it, any value that is not empty will do."},
}

func (a *arguments) waitFor() []input.WaitFor {
	var blocks []input.WaitFor
	for i, nested := range a.blocks("wait_for") {
		target, hasTarget := a.target("wait_for", i, nested)
		goal, hasGoal := a.anyGoal(i, nested)
		failedIf, compiles := a.expression(i, nested, "failed_if")
		goal.FailedIf = failedIf
		output := a.output(i, nested)
		if hasTarget && hasGoal && compiles {
			blocks = append(blocks, input.WaitFor{Target: target, Goal: goal, Output: output})
		}
	}
	return blocks
}

// output returns "" if a block names no output, or the name is not known yet.
func (a *arguments) output(i int, nested values) string {
	if !nested.isSet("output") {
		return ""
	}
	name, at := nested.text("output"), inWaitFor(i, "output")
	hasName := func(other values) bool { return other.text("output") == name }
	switch {
	case name == "":
		a.check(at, errors.New("output must not be empty"))
	case nested["field"].IsNull():
		a.check(at, errors.New("output goes with field, whose value it gives"))
	case slices.ContainsFunc(a.blocks("wait_for")[:i], hasName):
		a.check(at, fmt.Errorf("two blocks have the output %q; give each a name of its own", name))
	}
	return name
}

// goal reads a data source's wait_for block.
func (a *arguments) goal(i int, nested values) (ready.Goal, bool) {
	goal, ok := a.anyGoal(i, nested)
	switch {
	case ok && goal.WantsRunning():
		return goal, a.check(inWaitFor(i, "condition"), errors.New("set either condition or field, or expression"))
	case ok && goal.Expression.UsesOwned():
		return goal, a.check(inWaitFor(i, "expression"), errors.New("only a bundle's wait_for has owned; use self"))
	default:
		return goal, ok
	}
}

// anyGoal reads what a wait_for block waits for.
func (a *arguments) anyGoal(i int, nested values) (ready.Goal, bool) {
	expression, compiles := a.expression(i, nested, "expression")
	if nested == nil || !compiles || !nested.known("condition", "field", "value", "expression") {
		return ready.Goal{}, false
	}
	at := inWaitFor(i, "condition")
	if nested.isSet("field") {
		at.Field = "field"
	}
	condition, field := nested.optionalText("condition"), nested.optionalText("field")
	goal, err := ready.ParseGoal(condition, field, nested.optionalText("value"))
	if err == nil && expression != nil && !goal.WantsRunning() {
		err = fmt.Errorf("set either %s or expression; to wait for both, write two blocks", at.Field)
	}
	goal.Expression = expression
	return goal, a.check(at, err)
}

// expression compiles an argument. It returns nil for one that is null or not known yet.
func (a *arguments) expression(i int, nested values, name string) (expression *ready.Expression, ok bool) {
	if !nested.isSet(name) {
		return nil, true
	}
	expression, err := ready.Compile(nested.text(name))
	if err != nil {
		err = fmt.Errorf("%s %w", name, err)
	}
	return expression, a.check(inWaitFor(i, name), err)
}

func inWaitFor(block int, name string) report.Argument {
	return report.Argument{Name: "wait_for", Block: block, Field: name}
}
