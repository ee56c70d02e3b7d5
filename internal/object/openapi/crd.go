package openapi

import (
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

// ServedVersions returns the versions that a CRD serves, the stored one first.
func ServedVersions(crd map[string]any) []string {
	var served []string
	for _, version := range fieldpath.List(crd, "spec", "versions") {
		switch name := fieldpath.Text(version, "name"); {
		case fieldpath.Get(version, "served") != true:
		case fieldpath.Get(version, "storage") == true:
			served = slices.Insert(served, 0, name)
		default:
			served = append(served, name)
		}
	}
	return served
}
