package openapi

import (
	"bytes"
	"encoding/json"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

// HasNull reports whether any field in the value is null.
func HasNull(root any) (found bool) {
	fieldpath.Walk(root, func(at fieldpath.Path, value any) {
		isField := len(at) > 0 && lastStep(at).Kind == fieldpath.Field
		found = found || (isField && value == nil)
	})
	return found
}

// WithoutForbiddenNulls returns a copy without the null fields that the schema
// does not allow. The server drops those from a create and refuses them in a
// server-side apply. A null that it allows is data, and stays.
func (s *Schema) WithoutForbiddenNulls(value any) any {
	return s.without(value, func(parent *Schema, name string, field any) bool {
		schema := parent.Field(name)
		return field == nil && schema != nil && !schema.Nullable
	})
}

// without returns a copy of a value without the fields that drops picks. It judges the innermost fields first.
func (s *Schema) without(value any, drops func(parent *Schema, name string, field any) bool) any {
	if s == nil {
		return value
	}
	return fieldpath.Rebuild(value, func(step fieldpath.Step, child any) any {
		if step.Kind == fieldpath.Index {
			return s.Items.without(child, drops)
		}
		kept := s.Field(step.Name).without(child, drops)
		if drops(s, step.Name, kept) {
			return fieldpath.Remove
		}
		return kept
	})
}

// WithoutDefaults returns a copy of a custom resource's value without the fields that the schema's defaults would
// give back just as they are. A mapping that this empties stays, since nothing is filled in below one that is absent.
func (s *Schema) WithoutDefaults(value any) any {
	// The values of a map have no names in the schema, so no default would bring one back.
	return s.without(value, func(parent *Schema, name string, field any) bool {
		return parent.Properties[name].defaultsTo(field)
	})
}

// defaultsTo compares as JSON, because a schema's numbers may be floats where an object's are integers.
func (s *Schema) defaultsTo(value any) bool {
	if s == nil || s.Default == nil {
		return false
	}
	got, gotErr := json.Marshal(value)
	want, wantErr := json.Marshal(s.WithoutDefaults(s.Default))
	return gotErr == nil && wantErr == nil && bytes.Equal(got, want)
}
