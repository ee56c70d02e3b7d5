package input

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// Trigger is one entry of the triggers argument.
type Trigger struct {
	Target ident.Pattern
	// Value may be a secret. It is only ever compared with its prior value.
	Value string
	// Unknown is true in a plan that does not have the value yet.
	Unknown bool
}

// Name returns the trigger as a message names it.
func (t Trigger) Name() string { return fmt.Sprintf("triggers[%q]", t.Target) }

// Triggers is the value of the triggers argument.
type Triggers []Trigger

// Find returns the trigger that has the given key.
func (ts Triggers) Find(target ident.Pattern) (Trigger, bool) {
	for _, trigger := range ts {
		if trigger.Target.Equal(target) {
			return trigger, true
		}
	}
	return Trigger{}, false
}

// Patterns returns the keys.
func (ts Triggers) Patterns() ident.Patterns {
	patterns := make(ident.Patterns, len(ts))
	for i, trigger := range ts {
		patterns[i] = trigger.Target
	}
	return patterns
}

var cannotRestart = report.Topic{
	Summary: "Pattern matches nothing that can restart",
	Advice: "Both triggers and restart_on_change roll a Deployment, a StatefulSet or a DaemonSet, " +
		"and triggers also runs a Job again. A CronJob needs neither: each of its runs starts new Pods. " +
		"To replace a bare Pod, give it a new name.",
}

// checkRestarts reports the patterns of triggers and restart_on_change that can have no effect.
// It points at neither argument, since Terraform would print the source of a trigger's value.
func checkRestarts(config Config, declared []ident.Key) (warnings []*report.Problem) {
	check := func(argument string, patterns ident.Patterns, restarts func(schema.GroupKind) bool) {
		for _, pattern := range patterns {
			var names []string
			for _, key := range declared {
				if pattern.Matches(key) {
					names = append(names, key.String())
				}
			}
			isRestarted := func(key ident.Key) bool { return pattern.Matches(key) && restarts(key.GroupKind()) }
			if len(names) == 0 {
				warnings = append(warnings, matchesNothing(pattern, argument))
			} else if !slices.ContainsFunc(declared, isRestarted) {
				warnings = append(warnings,
					cannotRestart.Errorf("%q in %s matches only %s", pattern, argument, report.FirstFew(names, 3)))
			}
		}
	}
	check("triggers", config.Triggers.Patterns(), kinds.CanRestart)
	check("restart_on_change", config.RestartOnChange, kinds.Rolls)
	return warnings
}
