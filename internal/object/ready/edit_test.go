package ready

import (
	"fmt"
	"testing"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
)

func TestOnlyAValueThatIsPutBackIsARefusal(t *testing.T) {
	const (
		ours     = "manager: kubeyaml, operation: Apply"
		operator = "manager: operator, operation: Update"
	)
	widget := func(value, manager string) map[string]any {
		return parse(t, fmt.Sprintf(`{apiVersion: x.y/v1, kind: Widget, spec: {a: %s},
			metadata: {managedFields: [{%s, fieldsV1: {"f:spec": {"f:a": {}}}}]}}`, value, manager))
	}
	for _, c := range []struct{ earlier, sent, now, by, want string }{
		{"1", "2", "1", operator, "failed: refused the change of spec.a,"},
		{"[a]", "[b]", "[a]", operator, "failed: spec.a"},
		{"1", "2", "2", ours, "ready"},
		{"1", "2", "1", ours, "ready"}, // as a mutating webhook leaves it
		{"1", "2", "3", operator, "ready"},
		{"1", "2", "1", operator + ", subresource: scale", "ready"},
		{"1Gi", "1024Mi", "1Gi", operator, "ready"},
		{"1h0m0s", "1h", "1h0m0s", operator, "ready"},
		{"[a, b]", "[a]", "[a, b]", operator, "ready"},
	} {
		sent := widget(c.sent, ours)
		edit := &api.Edit{Earlier: widget(c.earlier, operator), Sent: sent, Manager: "kubeyaml"}
		written := api.Observation{Meta: api.MetaOf(sent), Edit: edit}
		expect(t, fmt.Sprint(c), AfterEdit(Status{}, written, widget(c.now, c.by)), c.want)
	}
}
