package patch

import (
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// Role is what a plan does with a patch's name.
type Role int

// The roles.
const (
	Unchanged Role = iota
	Edited
	Arriving // a create, or an update that takes this name
	Leaving  // a destroy
)

// Footprint is what the plan of one resource touches. Patches of one name share a field manager, so two of them
// must not meet on an object. Terraform does not order the work of two resources.
type Footprint struct {
	Name string
	Role Role
	// Objects may assume a namespace for a kind that has none.
	Objects     []ident.Key
	BodyUnknown bool
}

// Overlap returns the refusals of a plan in which two resources have these footprints.
func Overlap(a, b Footprint) []*report.Problem {
	if a.Role > b.Role {
		a, b = b, a
	}
	isRename := a.Role == Arriving && b.Role == Leaving
	isDuplicate := b.Role == Edited || b.Role == Arriving // Refusing unchanged duplicates would block their destroy.
	if a.Name != b.Name || (!isRename && !isDuplicate) {
		return nil
	}
	var problems []*report.Problem
	for _, key := range b.Objects {
		isShared := slices.Contains(a.Objects, key) || slices.ContainsFunc(a.Objects, func(other ident.Key) bool {
			return other.Unplaced() == key
		})
		if isRename && (isShared || a.BodyUnknown) {
			problems = append(problems, renamed.Errorf("%s: one patch named %q is destroyed, and another arrives",
				key, a.Name))
		} else if isShared {
			problems = append(problems, sameName.Errorf("%s: two patches named %q change it", key, a.Name))
		}
	}
	return problems
}
