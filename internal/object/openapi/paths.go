package openapi

import (
	"fmt"
	"maps"
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/spelling"
)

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
