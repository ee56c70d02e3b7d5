// Package openapi reads the parts of an OpenAPI v3 schema that decide a value's shape,
// and tells what a CRD's schema keeps of an object and finds wrong with it.
package openapi

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/spelling"
)

// Schema describes a value. A nil *Schema allows anything. Schemas may form cycles.
type Schema struct {
	// Type is "object", "array", "string", "integer", "number" or "boolean", or "" if a value may be of several.
	Type       string
	Properties map[string]*Schema
	// Values describes the values of a map.
	Values   *Schema
	Items    *Schema
	Nullable bool
	// KeepsUnknown is true for an object that takes fields besides its Properties.
	KeepsUnknown bool
	// Default is what the server fills in for a custom resource that lacks the field, or nil.
	Default any
}

// Field returns the schema of an object's or a map's field.
func (s *Schema) Field(name string) *Schema {
	if s == nil {
		return nil
	}
	if property, ok := s.Properties[name]; ok {
		return property
	}
	return s.Values
}

// Element returns the schema of a list's elements.
func (s *Schema) Element() *Schema {
	if s == nil {
		return nil
	}
	return s.Items
}

// Kinds reads the document of one group and version, and returns the schema of each of its kinds.
func Kinds(document []byte) (map[schema.GroupVersionKind]*Schema, error) {
	var parsed struct {
		Components struct{ Schemas map[string]map[string]any }
	}
	if err := json.Unmarshal(document, &parsed); err != nil {
		return nil, err
	}
	r := resolver{definitions: parsed.Components.Schemas, resolved: map[string]*Schema{}}
	kinds := map[schema.GroupVersionKind]*Schema{}
	for name, definition := range r.definitions {
		for _, gvk := range fieldpath.List(definition, "x-kubernetes-group-version-kind") {
			key := schema.GroupVersionKind{
				Group:   fieldpath.Text(gvk, "group"),
				Version: fieldpath.Text(gvk, "version"),
				Kind:    fieldpath.Text(gvk, "kind"),
			}
			kinds[key] = r.named(name)
		}
	}
	return kinds, nil
}

// OfCRD returns the schema that a CRD gives one of its versions.
func OfCRD(crd map[string]any, version string) *Schema {
	for _, v := range fieldpath.List(crd, "spec", "versions") {
		if fieldpath.Text(v, "name") == version {
			return resolver{}.schema(fieldpath.Map(v, "schema", "openAPIV3Schema"))
		}
	}
	return nil
}

type resolver struct {
	definitions map[string]map[string]any
	resolved    map[string]*Schema
}

func (r resolver) named(name string) *Schema {
	if s, ok := r.resolved[name]; ok || r.definitions[name] == nil {
		return s
	}
	s := &Schema{}
	r.resolved[name] = s // before its fields, which may lead back here
	r.fill(s, r.definitions[name])
	return s
}

func (r resolver) schema(raw map[string]any) *Schema {
	if raw == nil {
		return nil
	}
	// A reference that has a description or a default is wrapped in allOf.
	for _, candidate := range append(slices.Clip(fieldpath.List(raw, "allOf")), raw) {
		if reference := fieldpath.Text(candidate, "$ref"); reference != "" {
			return r.named(strings.TrimPrefix(reference, "#/components/schemas/"))
		}
	}
	s := &Schema{}
	r.fill(s, raw)
	return s
}

func (r resolver) fill(s *Schema, raw map[string]any) {
	s.Nullable, s.Default = raw["nullable"] == true, raw["default"]
	s.KeepsUnknown = raw["x-kubernetes-preserve-unknown-fields"] == true ||
		raw["x-kubernetes-embedded-resource"] == true
	if raw["x-kubernetes-int-or-string"] != true && raw["format"] != "int-or-string" {
		s.Type = fieldpath.Text(raw, "type")
	}
	s.Items = r.schema(fieldpath.Map(raw, "items"))
	s.Values = r.schema(fieldpath.Map(raw, "additionalProperties"))
	for name, property := range fieldpath.Map(raw, "properties") {
		if s.Properties == nil {
			s.Properties = map[string]*Schema{}
		}
		s.Properties[name] = r.schema(fieldpath.Map(property))
	}
}

// UnknownField is where a field path leaves a schema.
type UnknownField struct {
	Parent fieldpath.Path
	// Problem says what is wrong with the step after Parent.
	Problem string
}

// Describe writes the fault as a sentence about a kind.
func (f UnknownField) Describe(kind string) string {
	if len(f.Parent) == 0 {
		return "a " + kind + " " + f.Problem
	}
	return fmt.Sprintf("%s of a %s %s", f.Parent, kind, f.Problem)
}

// Follow returns nil if an object of this schema may have a value at the path.
func (s *Schema) Follow(path fieldpath.Path) *UnknownField {
	if s == nil {
		return nil
	}
	if len(path) > 0 && path[0].Name == "metadata" { // a CRD's schema leaves it out
		return metadata.follow(path, 1)
	}
	return s.follow(path, 0)
}

var (
	textMap  = &Schema{Type: "object", Values: &Schema{Type: "string"}}
	metadata = &Schema{Type: "object", Properties: map[string]*Schema{
		"labels": textMap, "annotations": textMap, "finalizers": nil, "ownerReferences": nil, "generateName": nil,
	}}
)

func (s *Schema) follow(path fieldpath.Path, at int) *UnknownField {
	if s == nil || at == len(path) || s.Type == "" {
		return nil
	}
	step := path[at]
	unknown := func(format string, args ...any) *UnknownField {
		return &UnknownField{path[:at], fmt.Sprintf(format, args...)}
	}
	_, isProperty := s.Properties[step.Name]
	switch {
	case s.Type == "array" && step.Kind == fieldpath.Field:
		return unknown("is a list; pick its entries with [*], [0] or [name=NAME]")
	case s.Type == "array":
		return s.Items.follow(path, at+1)
	case s.Type != "object":
		return unknown("is a single value; if the dot is part of a key, quote the key")
	case step.Kind == fieldpath.Every:
		return s.Values.follow(path, at+1)
	case step.Kind != fieldpath.Field:
		return unknown("is a mapping, and not a list")
	case isProperty, len(s.Properties) == 0, s.KeepsUnknown:
		return s.Field(step.Name).follow(path, at+1)
	}
	names := slices.Sorted(maps.Keys(s.Properties))
	if nearest, found := spelling.Nearest(step.Name, names); found {
		return unknown("has no field %q; the nearest is %q", step.Name, nearest)
	}
	return unknown("has no field %q; it has %s", step.Name, report.FirstFew(names, 12))
}
