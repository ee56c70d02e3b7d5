package engine

import (
	"context"
	"errors"
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// check asks the cluster what an apply would run into.
//
// Terraform plans before every destroy, and an error there stops the destroy.
// So what went wrong through no edit of the configuration is only a warning
// here. The apply refuses it all the same.
func (r *run) check(ctx context.Context, p Proposal) error {
	stored, unfinished := r.prior, !r.prior.Complete && !slices.ContainsFunc(r.items(), func(it *item) bool { return it.entry.Imported })
	if p.Prior == nil {
		if stored, unfinished = r.memory.failedCreate(func(s State) bool { return s.Config.Name == r.config.Name }); unfinished {
			r.warnings.Addf(willResume, lastCreateFailed)
		}
	}
	if r.Cluster == nil || !p.Known {
		return r.previewPrune(ctx, p.Known)
	}
	if err := r.look(ctx); err != nil {
		return err
	}
	for _, it := range r.items() {
		if kube.IsConnection(it.unseen) {
			return r.failure(unreadable, it, it.unseen)
		}
		if it.unseen != nil {
			r.warnings.Addf(unchecked, "%v", r.failure(unreadable, it, it.unseen))
		}
	}

	wasOurs := func(it *item) bool { return it.recorded && !it.entry.Imported }
	r.foresee(r.refuseForeign(filter(r.declared, wasOurs)))
	err := errors.Join(
		r.refuseForeign(filter(r.declared, func(it *item) bool { return !wasOurs(it) })),
		r.previewPrune(ctx, true),
		r.previewTakeovers(ctx),
		r.dryRunAll(ctx),
	)
	if !p.Unchanged && (!unfinished || !stored.Config.Declares(r.config.Source)) {
		return err
	}
	var asked error // force_conflicts = false asks for an error on drift
	for _, problem := range report.Problems(err, applyFailed) {
		if problem.Topic == conflicting && !unfinished || problem.Topic == unreachable {
			asked = errors.Join(asked, problem)
		} else {
			r.foresee(problem)
		}
	}
	return asked
}

// foresee turns the errors that an apply would give into warnings.
func (r *run) foresee(err error) {
	for _, problem := range report.Problems(err, report.Topic{}) {
		r.warnings.Addf(report.Topic{Summary: willFail.Summary + ". " + problem.Summary, Advice: problem.Advice}, "%w", problem)
	}
}

// previewPrune says what becomes of the leftovers. Without a look at the
// cluster it goes by the inventory. certain is false if an argument is unknown.
func (r *run) previewPrune(ctx context.Context, certain bool) error {
	looked := certain && r.Cluster != nil
	if !looked {
		for _, it := range r.leftovers {
			it.unseen = errors.New("not looked for")
		}
	}
	fates := r.fates()
	if looked { // the blockers may be gone by then, if another resource of this run holds them
		_, err := r.guard(ctx, &fates)
		r.foresee(err)
	}
	for _, it := range fates.doomed {
		r.warnings.Addf(willDelete, "%s", it.name())
	}
	for _, spared := range fates.spared {
		r.warnings.Addf(willRelease, "%s: %s", spared.name(), spared.reason)
	}
	if !certain {
		return nil
	}
	return r.refuseDataLoss(ctx, fates.doomed, r.declared)
}
