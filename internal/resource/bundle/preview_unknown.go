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

func (v *planning) warnOfUnknownBody() {
	const cannotList = "The bundle's content is not known until apply, so this plan cannot list "
	config, hasObjects := v.Config, v.Prior != nil || v.failedCreate != nil
	if v.Prior != nil && len(v.Prior.Objects) > 0 {
		v.w.Addf(mayDelete, cannotList+"what changes. It has %d objects now.", len(v.Prior.Objects))
	}
	if config.Adopt.TakesUnowned() {
		v.w.Addf(mayTakeOver, cannotList+"what adopt = %q takes.", config.Adopt)
	}
	if v.Prior != nil && hasHooksToRun(*v.Prior) {
		v.w.Addf(mayRunHooks, cannotList+"them.")
	}
	if hasObjects && len(config.Triggers)+len(config.RestartOnChange) > 0 {
		v.w.Addf(mayRestart, cannotList+"what triggers and restart_on_change restart.")
	}
	if v.failedCreate != nil && v.Prior == nil {
		recreates := len(config.Recreate)+len(config.Triggers) > 0 || hasHooksToRun(*v.failedCreate)
		v.w.Addf(willResume(recreates), lastCreateFailed)
	}
	if hasObjects && len(config.Recreate) > 0 {
		v.w.Addf(mayRecreate, cannotList+"what recreate deletes.")
	}
}

// hasHooksToRun reports whether a state's body has a hook that a change would delete and run again.
func hasHooksToRun(state State) bool {
	mayRun := func(e inventory.Entry) bool { return e.Key.GroupKind() == kinds.Job || e.Key.GroupKind() == kinds.Pod }
	if !slices.ContainsFunc(state.Inventory.Entries, mayRun) { // the body then need not be parsed
		return false
	}
	runs := func(o *input.Object) bool { return hooks.Runs(o.Content) }
	return slices.ContainsFunc(state.Config.Stored().Objects, runs)
}
