package openapi

import (
	"bytes"
	"encoding/json"
)

// WithoutDefaults returns a copy of a custom resource's value without the fields that the schema's defaults would
// give back just as they are. A mapping that this empties stays, since nothing is filled in below one that is absent.
func (s *Schema) WithoutDefaults(value any) any {
	if s == nil {
		return value
	}
	switch value := value.(type) {
	case map[string]any:
		fields := make(map[string]any, len(value))
		for name, field := range value {
			// The values of a map have no names in the schema, so none would come back.
			if field = s.Field(name).WithoutDefaults(field); !s.Properties[name].defaultsTo(field) {
				fields[name] = field
			}
		}
		return fields
	case []any:
		list := make([]any, len(value))
		for i, element := range value {
			list[i] = s.Items.WithoutDefaults(element)
		}
		return list
	default:
		return value
	}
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
