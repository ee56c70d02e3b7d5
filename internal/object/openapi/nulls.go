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
	switch value := value.(type) {
	case map[string]any:
		fields := make(map[string]any, len(value))
		for name, field := range value {
			kept := s.Field(name).without(field, drops)
			if !drops(s, name, kept) {
				fields[name] = kept
			}
		}
		return fields
	case []any:
		list := make([]any, len(value))
		for i, element := range value {
			list[i] = s.Items.without(element, drops)
		}
		return list
	default:
		return value
	}
}
