package openapi

import (
	"bytes"
	"encoding/json"
)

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
