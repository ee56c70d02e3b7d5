package openapi

import "slices"

// HasNull reports whether any field in the value is null.
func HasNull(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		for _, field := range value {
			if field == nil || HasNull(field) {
				return true
			}
		}
	case []any:
		return slices.ContainsFunc(value, HasNull)
	}
	return false
}

// WithoutForbiddenNulls returns a copy without the null fields that the schema
// does not allow. The server drops those from a create and refuses them in a
// server-side apply. A null that it allows is data, and stays.
func (s *Schema) WithoutForbiddenNulls(value any) any {
	if s == nil {
		return value
	}
	switch value := value.(type) {
	case map[string]any:
		fields := make(map[string]any, len(value))
		for name, field := range value {
			if schema := s.Field(name); field != nil || schema == nil || schema.Nullable {
				fields[name] = schema.WithoutForbiddenNulls(field)
			}
		}
		return fields
	case []any:
		list := make([]any, len(value))
		for i, element := range value {
			list[i] = s.Items.WithoutForbiddenNulls(element)
		}
		return list
	default:
		return value
	}
}
