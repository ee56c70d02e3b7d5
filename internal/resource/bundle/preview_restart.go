package bundle

import (
	"slices"
	"strings"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/hooks"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

var (
	willRestart = report.Topic{
		Summary: "Workloads will restart",
		Advice:  "Each replaces its Pods by its own update strategy, as after kubectl rollout restart.",
	}
	willRunAgain = report.Topic{
		Summary: "Jobs will run again",
		Advice:  "A Job that is still there is deleted first, with its Pods and their logs, even if it is running.",
	}
	mayRestart = report.Topic{
		Summary: "Workloads may restart, and Jobs may run again",
		Advice:  "That depends on values that are not known until apply. " + willRunAgain.Advice,
	}
)

// reportRestarts names what triggers, restart_on_change and hooks bring about. known is whether all arguments are.
func reportRestarts(p *plan.Plan, known bool, w *report.Warnings) {
	known = known && !slices.ContainsFunc(p.Declared, func(c plan.Change) bool { return !c.Desired.IsKnown() })
	for _, c := range p.Declared {
		if c.Restart.ID == "" || c.Action == plan.Refuse {
			continue
		}
		topic, why := willRestart, strings.Join(c.Restart.Causes, "; ")
		if !known {
			topic = mayRestart
		} else if c.RunsAsHook() {
			topic = willRunHooks
		} else if c.RunsAgain() {
			topic = willRunAgain
		}
		if held := kinds.RolloutHeld(c.Desired.Content); held != "" {
			why += " (" + held + ")"
		}
		w.Addf(topic, "%s: %s", c.Name(), why)
	}
}

var (
	willRunHooks = report.Topic{
		Summary: "Hooks will run",
		Advice:  "An earlier run that is still there is deleted first, with its logs, even if it has not ended.",
	}
	mayRunHooks = report.Topic{
		Summary: "Hooks may run",
		Advice:  "A hook Job or Pod runs again if its document changes. " + willRunHooks.Advice,
	}
	hooksSkipped = report.Topic{
		Summary: "Hooks will not run",
		Advice: "The objects attribute shows their documents, but these are not applied. " +
			"To run one now, add the missing event to its annotation helm.sh/hook with a patch block.",
	}
)

// reportSkipped names the hooks that the objects attribute shows as new or changed, and that do not run.
func reportSkipped(p *plan.Plan, w *report.Warnings) {
	occasion := "an upgrade"
	if p.Installs {
		occasion = "an install"
	}
	for _, c := range p.Declared {
		if c.Skipped && c.ContentChanged {
			events := strings.Join(hooks.Of(c.Desired.Content).Events(), ", ")
			w.Addf(hooksSkipped, "%s: it is for %s, and this is %s", c.Name(), events, occasion)
		}
	}
}
