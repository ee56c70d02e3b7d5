package openapi

import (
	"encoding/json"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

// DefinePublished stands in for Define where the CRD cannot be read. It takes a custom kind's one version from the
// document that the server publishes for its group and version. A kind with no usable schema there allows anything.
func DefinePublished(document []byte, kind schema.GroupVersionKind) (Definition, error) {
	var parsed struct {
		Components struct{ Schemas map[string]map[string]any }
	}
	if err := json.Unmarshal(document, &parsed); err != nil {
		return Definition{}, err
	}
	isKind := func(gvk any) bool {
		return fieldpath.Text(gvk, "kind") == kind.Kind && fieldpath.Text(gvk, "group") == kind.Group
	}
	version := Version{Name: kind.Version, Served: true}
	for _, raw := range parsed.Components.Schemas {
		prunes := raw["properties"] != nil // a CRD that prunes nothing is published without properties
		if prunes && slices.ContainsFunc(fieldpath.List(raw, "x-kubernetes-group-version-kind"), isKind) {
			version.schema = readStructural(fieldpath.Map(withoutObjectMeta(raw)))
		}
	}
	version.keepsAll = version.schema == nil
	return Definition{Versions: []Version{version}}, nil
}

// withoutObjectMeta replaces the references that the server adds for metadata, which a CRD's schema may not have.
func withoutObjectMeta(raw any) any {
	return fieldpath.Rebuild(raw, func(step fieldpath.Step, child any) any {
		isReference := fieldpath.Text(child, "$ref") != "" || fieldpath.List(child, "allOf") != nil
		if step.Name == "metadata" && isReference {
			return map[string]any{"type": "object", "x-kubernetes-preserve-unknown-fields": true}
		}
		return withoutObjectMeta(child)
	})
}
