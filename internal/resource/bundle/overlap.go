package bundle

import (
	"sync"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// footprints holds what each resource of one plan declares and deletes. Terraform configures
// the provider anew for every plan and every apply, so nothing here outlives one.
type footprints struct {
	mu  sync.Mutex
	all []plan.Footprint
}

// add records a resource's plan, and refuses it if it overlaps with one that came earlier.
func (f *footprints) add(footprint plan.Footprint) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	var refusals []*report.Problem
	for _, earlier := range f.all {
		refusals = append(refusals, plan.Overlap(earlier, footprint)...)
	}
	f.all = append(f.all, footprint)
	return report.Join(refusals)
}

// applied ends a bundle's deletions. Terraform plans again during an apply, and what has gone by then may be created.
func (f *footprints) applied(id string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for i := range f.all {
		if f.all[i].Bundle.ID == id {
			f.all[i].Deleted = nil
		}
	}
}
