package engine

import (
	"context"
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/bundle"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/change"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/fieldset"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/inventory"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// reportRemovals names the managers that lose a field which has left the body, and those that keep one.
func reportRemovals(set change.Set, warnings *report.Warnings) {
	for _, c := range change.With(change.Update, set.Declared) {
		for _, removal := range set.Policy.Removals(c) {
			for _, manager := range removal.From {
				warnings.Addf(willRemoveFields, "%s: %s, from %s", c.Name(), c.Describe(removal.Place), manager)
			}
			for _, field := range removal.Staying {
				warnings.Addf(fieldsStay, "%s: %s, which %s writes", c.Name(), c.Describe(field.Place), field.Manager)
			}
		}
	}
}

// reportManualChanges goes by what the last refresh has recorded, so it costs an empty plan no request.
func reportManualChanges(policy change.Policy, objects []change.Object, warnings *report.Warnings) {
	topic := manualChanges
	switch policy.Config.ManualChanges {
	case bundle.IgnoreManualChanges:
		return
	case bundle.RevertManualChanges:
		topic = willRevert
	}
	for _, o := range objects {
		for _, field := range change.ManualChanges(o) {
			warnings.Addf(topic, "%s: %s, by %s", o.Recorded.Identity(), o.Describe(field.Place), field.Manager)
		}
	}
}

// findManualChanges returns the fields that people have added to an object, whose document is known.
func (e *Engine) findManualChanges(
	ctx context.Context, policy change.Policy, o change.Object,
) ([]inventory.ManualField, error) {
	candidates := policy.ManualCandidates(o)
	if len(candidates) == 0 {
		return nil, nil
	}
	var places []fieldset.Place
	for _, candidate := range candidates {
		places = append(places, candidate.Place)
	}
	c := change.Change{Object: o, Ownership: change.Owned}
	removable, refused, err := e.ssaObject(policy, c, o.Live.Ref).Removable(ctx, places)
	return slices.DeleteFunc(candidates, func(field inventory.ManualField) bool {
		mayBeDefault := refused && !change.IsCertainlyManual(o, field)
		return mayBeDefault || !slices.ContainsFunc(removable, field.Place.Equal)
	}), o.Failure(change.Unreadable, err)
}
