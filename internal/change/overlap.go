package change

import (
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/marks"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// Footprint is what the plan of one resource declares and deletes. Terraform does not order
// the work of two resources, so no object may be declared by one and deleted by another.
type Footprint struct {
	Bundle marks.Owner
	// Declared may assume a namespace for a kind that has none.
	Declared []ident.Key
	// BodyUnknown is true if it is not known yet what is declared.
	BodyUnknown bool
	// Deleted holds identities.
	Deleted []ident.Key
}

// Deleted returns what executing the set deletes for good, with the objects of others that go with it.
func (s Set) Deleted() []ident.Key {
	var keys []ident.Key
	for _, c := range s.All() {
		if c.Intent() == Delete {
			keys = append(keys, c.ID)
		}
		keys = append(keys, c.Takes...)
	}
	return keys
}

// Overlap returns the refusals of a plan in which two resources have these footprints.
func Overlap(a, b Footprint) []*report.Problem { return slices.Concat(a.deletesOf(b), b.deletesOf(a)) }

func (f Footprint) deletesOf(other Footprint) []*report.Problem {
	if len(f.Deleted) == 0 {
		return nil
	}
	declared := map[ident.Key]bool{}
	for _, key := range other.Declared {
		declared[key], declared[key.Unplaced()] = true, true
	}
	var problems []*report.Problem
	for _, key := range f.Deleted {
		switch {
		case declared[key]:
			problems = append(problems, Overlapping.Errorf("%s: bundle %q deletes it, and bundle %q declares it",
				key, f.Bundle.Name, other.Bundle.Name))
		case other.BodyUnknown && other.Bundle.Name == f.Bundle.Name:
			problems = append(problems, Overlapping.Errorf("%s: bundle %q deletes it, and a bundle of the same name, "+
				"whose body is not known yet, may declare it", key, f.Bundle.Name))
		}
	}
	return problems
}
