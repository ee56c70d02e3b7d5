package openapi

import "github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"

// CRDHasStatus reports whether a CRD gives the objects of a version a status that can hold anything.
func CRDHasStatus(crd map[string]any, version string) bool {
	schema := OfCRD(crd, version)
	if schema != nil && schema.Properties["status"] != nil {
		return schema.MayHaveStatus()
	}
	for _, v := range fieldpath.List(crd, "spec", "versions") {
		if fieldpath.Text(v, "name") == version && fieldpath.Get(v, "subresources", "status") != nil {
			return schema.MayHaveStatus()
		}
	}
	return false
}

// MayHaveStatus reports whether a kind's schema leaves room for a status.
// Many generated CRDs have one with no fields, of which the server keeps nothing.
func (s *Schema) MayHaveStatus() bool {
	if s == nil {
		return true
	}
	status := s.Properties["status"]
	if status == nil {
		return s.KeepsUnknown
	}
	return status.Type != "object" || status.KeepsUnknown || status.Values != nil || len(status.Properties) > 0
}
