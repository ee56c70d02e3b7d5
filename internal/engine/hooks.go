package engine

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/change"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/hooks"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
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
	hooksPassedOver = report.Topic{
		Summary: "Hooks will not run",
		Advice: "The objects attribute shows their documents, but these are not applied. " +
			"To run one now, add the missing event to its annotation helm.sh/hook with a patch block.",
	}
	hookFailed = report.Topic{
		Summary: "A hook has failed",
		Advice: "What comes after it was not written, and nothing is rolled back. Read its logs now: " +
			"the next apply deletes it, runs it again and goes on from there. " +
			"To go on whatever becomes of it, name it in skip_wait and in no wait_for; " +
			"to not run it, name it in exclude.",
	}
)

// reportPassedOver names the hooks that the objects attribute shows as new or changed, and that do not run.
func reportPassedOver(set change.Set, warnings *report.Warnings) {
	occasion := "an upgrade"
	if set.Installs {
		occasion = "an install"
	}
	for _, c := range set.Declared {
		if c.PassedOver && c.ContentChanged {
			events := strings.Join(hooks.Of(c.Desired.Content).Events(), ", ")
			warnings.Addf(hooksPassedOver, "%s: it is for %s, and this is %s", c.Name(), events, occasion)
		}
	}
}

// unlessOnlyLeftOut returns the planned objects attribute, or the prior one if that differs only by hooks which an
// earlier release applied. Those wait for the bundle's next change, so that upgrading the provider plans nothing.
func unlessOnlyLeftOut(b *input.Bundle, planned, prior map[string]string) map[string]string {
	if len(b.LeftOut) == 0 {
		return planned
	}
	others := maps.Clone(prior)
	for _, hook := range b.LeftOut {
		if key := hook.Key.String(); planned[key] == "" {
			delete(others, key)
		}
	}
	if maps.Equal(others, planned) {
		return prior
	}
	return planned
}

// withoutPodTriggers drops the triggers of hook Pods, which unlike other Pods can run again, from the arguments that
// are checked for having no effect.
func withoutPodTriggers(set change.Set) input.Config {
	config := set.Policy.Config
	config.Triggers = slices.DeleteFunc(slices.Clone(config.Triggers), func(trigger input.Trigger) bool {
		return slices.ContainsFunc(set.Declared, func(c change.Change) bool {
			return c.Kind() == kinds.Pod && c.RunsAsHook() && trigger.Target.Matches(c.PatternKey)
		})
	})
	return config
}

// deleteHookPods deletes the Pods of a wave that are to run again, and returns the wave with their new changes.
// A Job needs no such help: the server refuses the restart in its template, and so it is recreated.
func (w *waveWriter) deleteHookPods(ctx context.Context, wave []change.Change) ([]change.Change, error) {
	for i, c := range wave {
		if c.Kind() != kinds.Pod || !c.RunsAgain() || !c.Live.Exists() {
			continue
		}
		outcome := w.execute(ctx, w.set, c, change.ApplyFailed, func(c change.Change) change.Outcome {
			if c.Ownership != change.Owned || c.Live.Terminating() {
				return c.Outcome(change.Unfinished, nil)
			}
			return w.requestDeletion(ctx, c)
		})
		if err := w.journal.add(outcome); err != nil {
			return nil, err
		}
		wave[i] = w.decideAgain(ctx, [][]change.Change{{c}})[0][0]
	}
	return wave, nil
}
