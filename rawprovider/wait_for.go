package rawprovider

import (
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/bundle"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/ready"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

var waitForBlock = block{
	name: "wait_for", repeated: true,
	doc: "A state to wait for, whatever `wait` says.",
	attributes: append([]attribute{
		{"target", tftypes.String, required, nil,
			"The pattern of the objects to wait for. It must match at least one."},
	}, goalAttributes...),
}

func (a *arguments) waitFor() []bundle.WaitFor {
	var blocks []bundle.WaitFor
	for i, nested := range a.blocks("wait_for") {
		target, hasTarget := a.target("wait_for", i, nested)
		if goal, ok := a.goal(i, nested); ok && hasTarget {
			blocks = append(blocks, bundle.WaitFor{Target: target, Goal: goal})
		}
	}
	return blocks
}

var goalAttributes = []attribute{
	{"condition", tftypes.String, optional, nil,
		"A condition's type, such as `Ready`, or its type and status, such as `Ready=False`."},
	{"field", tftypes.String, optional, nil,
		"A field path, such as `status.loadBalancer.ingress[0].ip`. Set this or `condition`."},
	{"value", tftypes.String, optional, nil,
		"The value that `field` must have. Without it, any value that is not empty will do."},
}

// goal reads a wait_for block.
func (a *arguments) goal(i int, nested values) (ready.Goal, bool) {
	if nested == nil || !nested.known("condition", "field", "value") {
		return ready.Goal{}, false
	}
	at := report.Argument{Name: "wait_for", Block: i, Field: "condition"}
	if nested.isSet("field") {
		at.Field = "field"
	}
	condition, field := nested.optionalText("condition"), nested.optionalText("field")
	goal, err := ready.ParseGoal(condition, field, nested.optionalText("value"))
	return goal, a.check(at, err)
}
