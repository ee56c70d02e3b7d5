package openapi

import (
	"testing"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/yamlsplit"
)

func TestCRDHasStatus(t *testing.T) {
	const subresource, anything = "subresources: {status: {}}, ", "x-kubernetes-preserve-unknown-fields: true"
	for _, c := range []struct {
		version, schema string
		want            bool
	}{
		{"", "properties: {spec: {type: object}}", false},
		{"", anything, false},
		{subresource, anything, true},
		{subresource, "properties: {spec: {type: object}}", false},
		{subresource, "properties: {status: {type: object}}", false},
		{"", "properties: {status: {type: object, " + anything + "}}", true},
		{"", "properties: {status: {type: object, properties: {phase: {type: string}}}}", true},
	} {
		crd, err := yamlsplit.Value("{spec: {versions: [{name: v1, " + c.version +
			"schema: {openAPIV3Schema: {type: object, " + c.schema + "}}}]}}")
		if err != nil || CRDHasStatus(fieldpath.Map(crd), "v1") != c.want {
			t.Errorf("%s%s: want %t; %v", c.version, c.schema, c.want, err)
		}
	}
}
