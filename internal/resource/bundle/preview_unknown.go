package bundle

import (
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/hooks"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/state/inventory"
)

var partlyUnknown = report.Topic{
	Summary: "Some objects are not known until apply",
	Advice: "A set block gives them a value that is not known yet, so this plan neither shows nor dry-runs them. " +
		"The apply checks them before it writes anything.",
}

// reportUnknownValues returns the keys of the objects that cannot be shown yet.
func reportUnknownValues(b *input.Bundle, w *report.Warnings) (keys []string) {
	for _, o := range b.Objects {
		for _, field := range o.UnknownFields {
			w.Addf(partlyUnknown, "%s: %s", o, field)
		}
		if !o.IsKnown() && !o.WriteOnly {
			keys = append(keys, o.Key.String())
		}
	}
	return keys
}

func (res *Resources) warnOfUnknownBody(p Proposal, w *report.Warnings) {
	const cannotList = "The bundle's content is not known until apply, so this plan cannot list what "
	if p.Prior != nil && len(p.Prior.Objects) > 0 {
		w.Addf(mayDelete, cannotList+"changes. It has %d objects now.", len(p.Prior.Objects))
	}
	if p.Config.Adopt.TakesUnowned() {
		w.Addf(mayTakeOver, cannotList+"adopt = %q takes.", p.Config.Adopt)
	}
	warnOfUnknownHooks(p, w)
	failed, isRetry := res.resumes.failedCreate(p.Config.Name)
	if len(p.Config.Triggers)+len(p.Config.RestartOnChange) > 0 && (isRetry || p.Prior != nil) {
		w.Addf(mayRestart, cannotList+"triggers and restart_on_change restart.")
	}
	if isRetry && p.Prior == nil {
		recreates := len(p.Config.Recreate)+len(p.Config.Triggers) > 0 || hasHooksToRun(failed)
		w.Addf(willResume(recreates), lastCreateFailed)
	}
	if len(p.Config.Recreate) > 0 && (isRetry || p.Prior != nil) {
		w.Addf(mayRecreate, cannotList+"recreate deletes.")
	}
}

// hasHooksToRun reports whether a state's body has a hook that a change would delete and run again.
func hasHooksToRun(state State) bool {
	mayRun := func(e inventory.Entry) bool { return e.Key.GroupKind() == kinds.Job || e.Key.GroupKind() == kinds.Pod }
	if !slices.ContainsFunc(state.Inventory.Entries, mayRun) { // which spares parsing the body
		return false
	}
	runs := func(o *input.Object) bool { return hooks.Runs(o.Content) }
	return slices.ContainsFunc(state.Config.Stored().Objects, runs)
}

// warnOfUnknownHooks is for a plan that does not have the body.
func warnOfUnknownHooks(p Proposal, w *report.Warnings) {
	if p.Prior != nil && hasHooksToRun(*p.Prior) {
		w.Addf(mayRunHooks, "The bundle's content is not known until apply, so this plan cannot list them.")
	}
}
