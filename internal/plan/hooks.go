package plan

import (
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/hooks"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/marks"
)

// A hook that is a Job or a Pod runs once for each version of its document. It runs again through a Restart, and once
// it has completed, it is recorded like a Job that deletes itself, so that its absence is no drift.

// RunsAsHook reports whether the object is declared as a hook that runs to an end.
func (o Object) RunsAsHook() bool { return o.Desired != nil && hooks.Runs(o.Desired.Content) }

func (o Object) liveTiming() hooks.Timing {
	if !o.Live.Exists() {
		return hooks.Timing{}
	}
	return hooks.OfAnnotations(o.Live.Meta.Annotations)
}

// isInstall reports whether an apply is an install in Helm's terms: the first, until one has finished, or one that
// refills an emptied cluster. A create that takes over workloads which were running before it is an upgrade.
func isInstall(run *Run, objects []Object) bool {
	wasRunning := func(o Object) bool {
		if !kinds.IsWorkload(o.Kind()) || !o.Live.Exists() || o.Desired == nil || o.RunsAsHook() {
			return false
		}
		ownership := ownershipOf(run, o)
		return ownership != Owned && ownership != Resumed
	}
	if run.Purpose == Creating {
		return !slices.ContainsFunc(objects, wasRunning)
	}
	return run.Prior.Inventory.Installing || IsEmptied(run, objects)
}

func occasionOf(p *Plan) hooks.Occasion {
	if p.Installs {
		return hooks.Install
	}
	return hooks.Upgrade
}

// isOutOfTurn reports whether the object is a hook that runs only at an install, or only at an upgrade,
// and this is the other.
func isOutOfTurn(p *Plan, o Object) bool {
	return o.RunsAsHook() && !hooks.Of(o.Desired.Content).IsDue(occasionOf(p))
}

// isSkipped reports whether a hook's document is recorded and not applied.
func isSkipped(p *Plan, c Change) bool {
	isOthers := c.Live.Exists() && c.Ownership != Owned
	if c.Restart.ID != "" || isOthers {
		return false
	}
	wasSkipped := c.entry().Skipped && !c.ContentChanged && !p.Emptied
	return isOutOfTurn(p, c.Object) || wasSkipped
}

func skip(p *Plan, c Change) Change {
	c.Skipped, c.Action = true, None
	if c.Live.Exists() && !c.Live.Terminating() && needsRelabel(p.Run, c.Live.Meta) {
		c.Action = Relabel
	}
	return c
}

// whyHookRunsAgain returns "" unless a hook has a new document to run. Neither drift nor a change of masking is one.
func whyHookRunsAgain(p *Plan, o Object) string {
	hasNeverRun := isOutOfTurn(p, o) && o.entry().Skipped
	var cause string
	switch {
	case !o.RunsAsHook(), hasNeverRun:
		return ""
	case !o.Desired.IsKnown() && !o.Desired.WriteOnly:
		cause = "its document is not known until apply"
	case !finishedJobChanged(p.Run, o):
		return ""
	case o.Desired.WriteOnly:
		cause = "it is write-only, and its document may have changed"
	default:
		cause = "its document has changed"
	}
	if isOutOfTurn(p, o) {
		cause += " (Helm would run it only at an install; if it must not run twice, name it in exclude)"
	}
	return cause
}

// allowsRecreate reports whether an object may be deleted and created again to change an immutable field.
func allowsRecreate(run *Run, o Object) bool {
	return run.Config.Recreate.Matches(o.PatternKey) || o.RunsAsHook()
}

// MarkLeftOut tells the recorded objects that the body has as hooks which are never applied. namespace is the bundle's.
func MarkLeftOut(namespace string, objects []Object, leftOut []*input.Object) {
	keys := map[ident.Key]bool{}
	for _, hook := range leftOut {
		keys[hook.Key.In(namespace)] = true
	}
	for i, o := range objects {
		objects[i].LeftOut = o.Desired == nil && keys[o.PatternKey]
	}
}

// isLeftOutHook also knows a hook that has left the body, from what was applied.
func (o Object) isLeftOutHook() bool { return o.LeftOut || o.liveTiming().IsLeftOut() }

// isReleasedHook reports whether an object is a left-out hook that the bundle has released. Nobody asked to keep it,
// so it neither keeps its Namespace nor stops its deletion.
func isReleasedHook(run *Run, live api.Observation) bool {
	wasReleased := marks.Of(live.Meta) == marks.Owner{Name: run.Config.Name}
	isKept := run.Config.Keep.Matches(live.Ref.Identity().In(run.Config.Namespace)) || keepMarkOf(run, live) != ""
	return wasReleased && !isKept && !kinds.HoldsData(live.Ref.GroupKind()) &&
		hooks.OfAnnotations(live.Meta.Annotations).IsLeftOut()
}
