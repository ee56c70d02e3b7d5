package openapi

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

func TestWhatAPublishedSchemaDrops(t *testing.T) {
	const (
		metadata = `"metadata": {"allOf": [{"$ref": "#/components/schemas/ObjectMeta"}]}`
		embedded = `{"type": "object", "x-kubernetes-embedded-resource": true, "properties": {` + metadata + `}}`
	)
	withSpec := func(spec string) string { return `"properties": {` + metadata + `, "spec": ` + spec + `}` }
	meta := map[string]any{"name": "a"}
	object := map[string]any{"metadata": meta, "spec": map[string]any{"metadata": meta, "size": "s"}}
	for _, c := range []struct{ name, kind, fields, want string }{
		{"has no fields", "Shelf", withSpec(`{"type": "object"}`), "[spec.metadata spec.size]"},
		{"embeds a resource", "Shelf", withSpec(embedded), "[spec.size]"},
		{"prunes nothing", "Shelf", `"description": "Anything."`, "[]"},
		{"is of an aggregated API", "Shelf", withSpec(`{"$ref": "#/components/schemas/Spec"}`), "[]"},
		{"is of another kind", "Rack", withSpec(`{"type": "object"}`), "[]"},
	} {
		document := fmt.Sprintf(`{"components": {"schemas": {"any": {"type": "object", %s,
			"x-kubernetes-group-version-kind": [{"group": "a.io", "version": "v1", "kind": %q}]}}}}`, c.fields, c.kind)
		kind := schema.GroupVersionKind{Group: "a.io", Version: "v1", Kind: "Shelf"}
		definition, err := DefinePublished([]byte(document), kind)
		if err != nil {
			t.Fatal(err)
		}
		version, _ := definition.Version("v1")
		var paths []string
		for _, field := range version.Drops(object) {
			paths = append(paths, field.Path.String())
		}
		if got := fmt.Sprint(paths); got != c.want {
			t.Errorf("a schema that %s drops %s, want %s", c.name, got, c.want)
		}
	}
}
