package plan

import (
	"encoding/json"
	"reflect"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/hooks"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/state/inventory"
)

// hasChanged reports whether what is declared for an object has yet to be applied.
// It compares documents and never their renderings, so masking cannot hide a change.
func hasChanged(run *Run, o Object) bool {
	entry, desired := o.entry(), o.Desired
	previous := run.Previous[entry.Key]
	switch {
	case desired.Withheld():
		return false
	case o.Recorded == nil, entry.Pending, entry.Imported, entry.Drift == inventory.Missing:
		return true
	case !desired.IsKnown() && !desired.WriteOnly: // a plan cannot compare it yet
		return true
	case (entry.SelfDeleting || desired.SelfDeleting()) && (!o.Live.Exists() || o.Live.Terminating()):
		return finishedJobChanged(run, o)
	case desired.WriteOnly:
		sameVersion := reflect.DeepEqual(entry.BodyVersion, run.Config.WriteOnlyVersion)
		return !entry.WriteOnly || !sameVersion || entry.Key != desired.Key || entry.Version != desired.Version
	case previous == nil && entry.Document != "": // it left the body in an update that failed, and is back
		return entry.Document != digestOfJob(desired)
	case previous == nil, entry.WriteOnly:
		return true
	}
	sameEnforced := reflect.DeepEqual(previous.Enforced(previous.Content), desired.Enforced(desired.Content))
	return !sameEnforced || previous.Masked != desired.Masked || entry.Drift == inventory.Changed
}

// finishedJobChanged is contentChanged for a Job that has deleted itself. To apply that is to run it again,
// which must not happen because it has moved to the other body, or because a field is now ignored or masked.
func finishedJobChanged(run *Run, o Object) bool {
	entry, desired := o.entry(), o.Desired
	previous := run.Previous[entry.Key]
	switch {
	case entry.WriteOnly: // nothing is stored to compare it with
		return desired.WriteOnly && !reflect.DeepEqual(entry.BodyVersion, run.Config.WriteOnlyVersion)
	case previous == nil && entry.Document == "": // it held a secret, so no digest was stored either
		return !desired.WriteOnly
	case previous == nil: // it left yaml_body in an update that failed
		return entry.Document != digestOf(desired.Content)
	}
	sameEnforced := reflect.DeepEqual(previous.Enforced(previous.Content), desired.Enforced(desired.Content))
	return !sameEnforced && !reflect.DeepEqual(previous.Content, desired.Content)
}

// onlyMovesJob reports whether a self-deleting Job that is still there is updated just because it has moved
// to the other body. If it goes before that write, there is nothing left to write.
func onlyMovesJob(run *Run, c Change) bool {
	entry := c.entry()
	return c.Action == Update && entry.SelfDeleting && !entry.Pending &&
		entry.WriteOnly != c.Desired.WriteOnly && !finishedJobChanged(run, c.Object)
}

// digestOfJob returns an Entry's Document.
func digestOfJob(desired *input.Object) string {
	runsOnce := desired.SelfDeleting() || hooks.Runs(desired.Content)
	if !runsOnce || desired.HasSecrets {
		return ""
	}
	return digestOf(desired.Content)
}

func digestOf(content map[string]any) string {
	text, _ := json.Marshal(content) // it is JSON data
	return inventory.Digest(map[string]string{"content": string(text)})
}
