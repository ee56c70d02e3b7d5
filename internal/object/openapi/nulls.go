package openapi

import "github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"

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
