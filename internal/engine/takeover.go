package engine

import (
	"context"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeyaml/terraform-provider-kubeyaml/diff"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/fieldset"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/marks"
)

// previewTakeovers lists the existing objects that the bundle will take, and what that will change in them.
func (r *run) previewTakeovers(ctx context.Context) error {
	var taken []*item
	for _, it := range r.declared {
		switch r.standingOf(it) {
		case namesake:
			if id := marks.Of(it.live).ID; r.memory.isFailedCreate(id) {
				r.warnings.Addf(willResume, lastCreateFailed)
				continue
			} else if id != "" && r.prior.ID == plannedID {
				r.warnings.Addf(sameName, "%s: %s", it.name(), describeOwner(it.live))
				taken = append(taken, it)
				continue
			}
			fallthrough
		case imported, adoptable:
			r.warnings.Addf(willTakeOver, "%s: %s", it.name(), describeOwner(it.live))
			taken = append(taken, it)
		}
	}
	if len(taken) == 0 {
		return nil
	}
	var differs atomic.Bool
	err := r.each(taken, func(it *item) error {
		changes := []string{"is write-only, and is applied without a comparison"}
		if !it.object.WriteOnly {
			shown := r.planned[it.object.Key.String()]
			live, _, err := r.showLive(ctx, it, shown)
			if err != nil {
				return r.failure(unreadable, it, err)
			}
			if changes = diff.Changes(live, shown); len(changes) > 0 {
				r.warnOfRemnants(ctx, it)
			}
		}
		for _, change := range changes {
			differs.Store(true)
			r.warnings.Addf(willDiffer, "%s: %s", it.name(), change)
		}
		return nil
	})
	if err == nil && !differs.Load() {
		r.warnings.Addf(noDifferences, "The apply changes nothing in the existing objects but their ownership marks, whatever the objects attribute shows as added.")
	}
	return err
}

// warnOfRemnants names the containers, variables and other named entries that the former installer
// wrote and the document lacks. They stay, which surprises whoever renames one during a takeover.
func (r *run) warnOfRemnants(ctx context.Context, it *item) {
	live, _ := r.Cluster.Get(ctx, it.ref) // the comparison has just reported any error
	installed := fieldset.Of(filter(fieldset.Entries(live), func(e metav1.ManagedFieldsEntry) bool { return r.fateOfManager(it, e) == dropped })...)
	for _, leaf := range fieldpath.Leaves(fieldpath.Found{Value: live}) {
		last := len(leaf.Path) - 1
		if last < 2 || leaf.Path[last].Name != "name" || leaf.Path[last-1].Kind != fieldpath.Index {
			continue
		}
		entry, owned := leaf.Path[:last].ByName(live), installed.Follow(live, leaf.Path[:last])
		if !owned.Empty() && !owned.Whole() && len(entry.Find(it.object.Content)) == 0 && len(entry[:last-1].Find(it.object.Content)) > 0 {
			r.warnings.Addf(remnants, "%s: %s", it.name(), it.redact(entry.String()))
		}
	}
}
