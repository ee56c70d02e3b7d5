package engine

import (
	"context"
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/change"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldset"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/state/inventory"
)

// reportRemovals names the managers that lose a field which has left the body, and those that keep one.
func reportRemovals(set change.Set, warnings *report.Warnings) {
	for _, c := range change.With(change.Update, set.Declared) {
		for _, removal := range set.Policy.Removals(c) {
			for _, manager := range removal.From {
				warnings.Addf(willRemoveFields, "%s: %s, from %s",
					c.Name(), set.Policy.Describe(c.Object, removal.Place), manager)
			}
			for _, field := range removal.Staying {
				warnings.Addf(fieldsStay, "%s: %s, which %s writes",
					c.Name(), set.Policy.Describe(c.Object, field.Place), field.Manager)
			}
		}
	}
}

// reportManualChanges goes by what the last refresh has recorded, so it costs an empty plan no request.
func reportManualChanges(set change.Set, warnings *report.Warnings) {
	policy, topic := set.Policy, manualChanges
	switch policy.Config.ManualChanges {
	case input.IgnoreManualChanges:
		return
	case input.RevertManualChanges:
		topic = willRevert
	}
	for _, c := range set.Declared {
		for _, field := range change.ManualChanges(c.Object) {
			goesWith := func(r change.Removal) bool { return !r.StaysWhole && r.Place.Contains(field.Place) }
			if c.Action != change.Recreate && !slices.ContainsFunc(policy.Removals(c), goesWith) {
				warnings.Addf(topic, "%s: %s, by %s",
					c.Recorded.Identity(), policy.Describe(c.Object, field.Place), field.Manager)
			}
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
	var found []inventory.ManualField
	for _, field := range candidates {
		mayBeDefault := refused && !change.IsCertainlyManual(o, field)
		if !mayBeDefault && slices.ContainsFunc(removable, field.Place.Equal) {
			field.Place = policy.Concealed(o, field.Place)
			found = append(found, field)
		}
	}
	return found, o.Failure(change.Unreadable, err)
}
