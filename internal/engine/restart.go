package engine

import (
	"context"
	"slices"
	"strings"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/change"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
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
func reportRestarts(set change.Set, known bool, warnings *report.Warnings) {
	known = known && !slices.ContainsFunc(set.Declared, func(c change.Change) bool { return !c.Desired.IsKnown() })
	for _, c := range set.Declared {
		if c.Restart.ID == "" || c.Action == change.Refuse {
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
		warnings.Addf(topic, "%s: %s", c.Name(), why)
	}
}

// restartLate restarts the workloads of a step that were written before something that they read.
func (e *Engine) restartLate(ctx context.Context, set change.Set, step []change.Change, journal *journal) error {
	late := set.Only(step...).LateRestarts(journal.outcomes)
	restart := func(c change.Change) change.Outcome { return e.write(ctx, set, c, writeOptions{}) }
	return journal.add(parallel.Map(e.Cluster.Parallelism(), late, restart)...)
}
