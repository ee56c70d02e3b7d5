package plan

import (
	"maps"
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/hooks"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/marks"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/state/inventory"
)

// A rollback is an ordinary update from the failed documents to the previous ones. It differs only in the objects that
// it leaves as they are: those that the failed update never touched, and those that cannot be taken back without loss.

// rollback is what a run knows of the update that it undoes.
type rollback struct {
	// before is the state that the update started from.
	before State
	// touched holds the objects that it may have written or deleted, and created those of them that were new.
	touched, created map[ident.Key]bool
	// staying says of each new object that has turned out to be kept, to be needed or to hold data, why it stays.
	staying map[ident.Key]string
}

// Rollback returns the run that undoes a failed update, whose last plan this is. failed is the state that the update
// has left. It returns nil if there is nothing to undo.
func (p *Plan) Rollback(outcomes []Outcome, failed State) *Run {
	before := p.Run.Prior
	back := &rollback{before: before, touched: map[ident.Key]bool{}, created: map[ident.Key]bool{}}
	for i, r := range replay(p, outcomes) {
		if c := p.Changes[i]; r.wasTouched {
			for _, key := range []ident.Key{c.ID, c.PatternKey, c.entry().Identity(), r.entry.Identity()} {
				back.touched[key], back.created[key] = !isSameHook(p.Run, c, r), r.wasCreated
			}
		}
	}
	isImported := func(entry inventory.Entry) bool { return entry.Imported }
	wasOnlyImported := !before.Config.HasInput() && slices.ContainsFunc(before.Inventory.Entries, isImported)
	if len(back.touched) == 0 || wasOnlyImported || before.Config.Declares(failed.Config.Source) {
		return nil
	}
	config := before.Config
	config.ForceDestroy, config.Recreate, config.Timeouts = false, failed.Config.Recreate, failed.Config.Timeouts
	return &Run{Config: config, Prior: back.start(failed), PlannedRecreates: p.Run.PlannedRecreates, rollback: back}
}

// isSameHook reports whether an update has only run a hook again, or made it again, which leaves nothing to undo.
func isSameHook(run *Run, c Change, r progress) bool {
	hasEnded := r.isSpent || r.entry.Completed || r.jobHasFailed
	return c.isHook() && hasEnded && c.Recorded != nil && !finishedJobChanged(run, c.Object)
}

// start returns the failed state, with the earlier entries of the objects that were never touched.
// It has no SeenAt: no plan has shown the rollback, so it may lose no data at all.
func (back *rollback) start(failed State) State {
	state := State{ID: failed.ID, Config: failed.Config, Objects: map[string]string{}}
	state.Inventory = inventory.Inventory{Format: inventory.Format, RecordsDrift: true}
	add := func(entry inventory.Entry, from State) {
		state.Inventory.Entries = append(state.Inventory.Entries, entry)
		state.Objects[entry.Key.String()] = from.Objects[entry.Key.String()]
	}
	afterFailure, hasNewWriteOnly := map[ident.Key]inventory.Entry{}, false
	for _, entry := range failed.Inventory.Entries {
		afterFailure[entry.Identity()] = entry
		if back.touched[entry.Identity()] {
			add(entry, failed)
			hasNewWriteOnly = hasNewWriteOnly || entry.WriteOnly
		}
	}
	for _, entry := range back.before.Inventory.Entries {
		later, isStillRecorded := afterFailure[entry.Identity()]
		switch {
		case !back.touched[entry.Identity()]:
			if hasNewWriteOnly { // its Pods have yet to get the value, which stays
				entry.Restart = later.Restart
			}
			add(entry, back.before)
		case entry.WriteOnly && !isStillRecorded: // it was pruned, and no stored document brings it back
			entry.Drift = inventory.Missing
			add(entry, State{})
		}
	}
	return state
}

func (back *rollback) hasTouched(o Object) bool {
	return back.touched[o.ID] || back.touched[o.PatternKey]
}

// leftByRollback returns the change for an object that a rollback leaves as it is.
// That has a Reason if the object is not as it was before the update.
func leftByRollback(run *Run, o Object) (c Change, isLeft bool) {
	back := run.rollback
	if back == nil {
		return Change{}, false
	}
	c = Change{Object: o, Ownership: ownershipOf(run, o), Action: Leave}
	if !back.hasTouched(o) {
		return c, true
	}
	c.Reason = reasonToLeave(run, c)
	return c, c.Reason != ""
}

func reasonToLeave(run *Run, c Change) string {
	back, failed := run.rollback, run.Previous[c.entry().Key]
	switch {
	case c.isOrWasWriteOnly():
		return "it is write-only, so its earlier values are not stored"
	case c.RunsAsHook(), c.Desired == nil && failed != nil && hooks.Runs(failed.Content):
		return "it is a hook, which must not be cut short or run out of turn"
	case c.isHelperHook() && !c.isNeededHook && c.Live.Gone() && c.hasDeletePolicy():
		return "it is a hook that its policy has deleted"
	case c.hasUnservedVersion():
		return "the cluster no longer serves " + c.Desired.Version
	case !c.Live.Exists(), c.Live.Terminating(), c.Desired != nil && !hasChanged(run, c.Object):
		return ""
	case hasMovedOn(run, c):
		return "it " + DescribeOwner(c.Live.Meta)
	case c.Ownership == Released: // the update has only taken the bundle's id off it
		return ""
	case c.Kind() == kinds.CRD:
		return "it is a CRD, whose earlier schema could erase values"
	case kinds.IsStorage(c.Kind()):
		return "it holds data"
	case c.Desired == nil && !back.created[c.ID] && !back.created[c.PatternKey]:
		return "it was there before the update"
	default:
		return back.staying[c.ID]
	}
}

// hasUnservedVersion is true of an earlier document once the update has dropped its version from the CRD.
func (c Change) hasUnservedVersion() bool {
	return c.Desired != nil && c.Live.Served() && c.Live.Unconverted == nil && c.Live.Ref.Version != c.Desired.Version
}

// hasMovedOn reports whether the update has let go of an existing object, which another bundle has now.
func hasMovedOn(run *Run, c Change) bool {
	owner := marks.Of(c.Live.Meta).ID
	return c.Recorded == nil && owner != "" && owner != run.Prior.ID
}

// leavingMore returns a run that also leaves the new objects which must not be deleted, or nil if there are none.
// The plan is then made again, since what stays may need its Namespace or its owner.
func (p *Plan) leavingMore() *Run {
	if p.Run.rollback == nil {
		return nil
	}
	more, needed := map[ident.Key]string{}, p.neededByWhatIsLeft()
	for _, c := range p.Removed {
		isRefusal := func(f Finding) bool { return f.Severity > Warning }
		switch {
		case !c.Live.Exists() || c.Live.Terminating() || p.Run.rollback.staying[c.ID] != "":
		case c.Action == Release:
			more[c.ID] = c.Reason
		case c.Action == Refuse:
			more[c.ID] = c.Findings[slices.IndexFunc(c.Findings, isRefusal)].Error()
		case c.Action == Delete && needed[c.ID] != "":
			more[c.ID] = needed[c.ID]
		}
	}
	if len(more) == 0 {
		return nil
	}
	run, back := *p.Run, *p.Run.rollback
	maps.Copy(more, back.staying)
	back.staying, run.rollback = more, &back
	return &run
}

// neededByWhatIsLeft says which objects those that are not rolled back cannot do without, and why.
// A Job is no reason here, since a prune waits for it only until it has finished (jobs.go).
func (p *Plan) neededByWhatIsLeft() map[ident.Key]string {
	needed := map[ident.Key]string{}
	mayBeController := Where(p.Removed, func(c Change) bool { return kinds.MayStopController(c.Kind()) })
	for _, c := range Where(p.Changes, Change.isNotRolledBack) {
		if !c.Live.Exists() || c.Kind() == kinds.Job {
			continue
		}
		isNewResource := c.Desired == nil && !kinds.IsStorage(c.Kind())
		if isNewResource && slices.ContainsFunc(c.Live.Meta.Finalizers, kinds.IsControllersFinalizer) {
			for _, other := range mayBeController { // without its controller, it could never be deleted
				needed[other.ID] = "the finalizer of " + c.Name() + " may need it"
			}
		}
		keys := c.entry().Reads // all that is known of a write-only workload
		if failed := p.Run.Previous[c.entry().Key]; failed != nil {
			keys = kinds.NeedsOf(c.ID, failed.Content)
			if service, isConverted := conversionService(failed.Content); isConverted {
				keys = append(keys, service) // without the webhook, the CRD's objects could not be read
				for _, other := range mayBeController {
					needed[other.ID] = "the conversion webhook of " + c.Name() + " may need it"
				}
			}
		}
		for _, key := range keys {
			needed[key] = c.Name() + " needs it"
		}
	}
	return needed
}

func conversionService(crd map[string]any) (key ident.Key, found bool) {
	service := fieldpath.Map(crd, "spec", "conversion", "webhook", "clientConfig", "service")
	namespace, name := fieldpath.Text(service, "namespace"), fieldpath.Text(service, "name")
	return ident.Key{Kind: kinds.Service.Kind, Namespace: namespace, Name: name}, service != nil
}

// RolledBackState is NextState for a rollback. It belongs with the arguments from before the update.
func RolledBackState(p *Plan, outcomes []Outcome, succeeded bool) State {
	before := p.Run.rollback.before
	planned := p.Run.Body.Show(p.Run.Body.ByKey, before.Objects)
	state := NextState(p, outcomes, planned, false)
	state.RolledBack, state.Inventory.Installing = true, before.Inventory.Installing
	state.Inventory.InstallingCharts = before.Inventory.InstallingCharts
	state.Inventory.HelmRelease = before.Inventory.HelmRelease
	state.Outputs = before.Outputs // they are stale, so the next refresh or update reads them again
	isAsBefore := succeeded && !p.IsPartialRollback()
	if isAsBefore {
		// Only the earlier attribute has the second key of a cluster-scoped object, for which there is no entry.
		objects := maps.Clone(before.Objects)
		for _, entry := range before.Inventory.Entries {
			delete(objects, entry.Key.String())
		}
		maps.Copy(objects, state.Objects)
		state.Objects, state.Complete, state.Inventory.Shown = objects, before.Complete, before.Inventory.Shown
	}
	return state
}

// IsPartialRollback reports whether a rollback leaves any object as the failed update left it.
func (p *Plan) IsPartialRollback() bool {
	return slices.ContainsFunc(p.Changes, Change.isNotRolledBack)
}

func (c Change) isNotRolledBack() bool { return c.Action == Leave && c.Reason != "" }

// DescribeRollback has a line for each object that the failed update has changed.
func (p *Plan) DescribeRollback(outcomes []Outcome) []string {
	var lines []string
	for i, r := range replay(p, outcomes) {
		switch c := p.Changes[i]; {
		case c.isNotRolledBack():
			lines = append(lines, c.Name()+": not rolled back: "+c.Reason)
		case c.Action == Leave:
		case r.wasWritten && r.wasCreated && c.Kind() == kinds.PersistentVolumeClaim:
			lines = append(lines, c.Name()+": deleted by the update, and created again without its data")
		case c.Desired != nil && r.wasWritten:
			lines = append(lines, c.Name()+": rolled back")
		case c.Desired == nil && r.deletion == WasDeleted:
			lines = append(lines, c.Name()+": deleted, as it was new")
		case !r.isSettled:
			lines = append(lines, c.Name()+": not rolled back yet")
		}
	}
	return lines
}
