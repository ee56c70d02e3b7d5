package bundle

import (
	"slices"
	"strings"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/hooks"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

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

// withoutPodTriggers drops the triggers of hook Pods, which unlike other Pods can run again, from the arguments that
// are checked for having no effect.
func withoutPodTriggers(p *plan.Plan) input.Config {
	config := p.Run.Config
	config.Triggers = slices.DeleteFunc(slices.Clone(config.Triggers), func(trigger input.Trigger) bool {
		return slices.ContainsFunc(p.Declared, func(c plan.Change) bool {
			return c.Kind() == kinds.Pod && c.RunsAsHook() && trigger.Target.Matches(c.PatternKey)
		})
	})
	return config
}
