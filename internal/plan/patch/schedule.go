package patch

import (
	"fmt"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ready"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// Plan is one round of a patch's apply or destroy, for one object.
// Each object has rounds of its own, so that one which is missing or blocked holds up no other.
type Plan struct {
	Schedule plan.Schedule
	target   Target
	decision Decision
}

// progress is how far an apply has come with one object.
type progress struct {
	isDone bool
	// wrote is true if a write has arrived, or may have.
	wrote bool
	// edited is the object whose fields have been removed and restored. A default comes back
	// after every removal, so that is done only once.
	edited types.UID
	// written is the answer to the last write, if that has applied the document.
	written api.Observation
}

// IsDone reports whether the apply has nothing more to write to the object.
func (t Target) IsDone() bool { return t.progress.isDone }

func (t Target) op(verb plan.Verb) plan.Op {
	object := plan.Object{ID: t.Key(), PatternKey: t.Key(), Desired: t.Document, Live: t.Observation()}
	return plan.Op{Verb: verb, Change: &plan.Change{Object: object}}
}

// Make schedules what is left to write to an object, which has just been observed.
func Make(t Target) (*Plan, error) {
	p, lookAgain := &Plan{target: t}, []plan.Op{t.op(plan.OpLookAgain)}
	switch {
	case t.Err != nil:
		return nil, t.Failure(t.failureTopic(), t.Err)
	case t.Live == nil && (t.Document == nil || t.predecessor != nil):
		p.target.progress.isDone = true
		return p, nil
	case t.Live == nil:
		p.Schedule = plan.Schedule{{t.op(plan.OpAwaitPresent)}, lookAgain}
		return p, nil
	}
	d := Decide(t)
	if len(d.Refusals) > 0 {
		return nil, report.Join(d.Refusals)
	}
	// A webhook may take no dry run, or the object may just have been replaced. The write will tell.
	if err := d.Rejection(); err != nil && !api.LacksPrerequisite(err) && !api.IsStale(err) {
		return nil, t.Failure(t.failureTopic(), err)
	}
	edited, err := d.withHandover()
	if err != nil {
		return nil, t.Failure(t.failureTopic(), err)
	}
	write := t.op(plan.OpPatch)
	write.Patch = d.patch(edited)
	p.decision, p.Schedule = d, plan.Schedule{{write}}
	if write.Patch.Owners == nil {
		p.Schedule = append(p.Schedule, lookAgain)
	}
	return p, nil
}

func (d Decision) patch(edited map[string]any) *plan.Patch {
	t := d.target
	patch := &plan.Patch{Manager: t.Config.Manager()}
	wasEdited := t.progress.edited == t.uid()
	if edited != nil && !wasEdited {
		patch.Before, patch.Edited = t.Live, edited
		if d.Content != nil && t.Applied == nil { // only after the edit can the server tell which fields are set
			return patch
		}
	}
	patch.Owners = d.ManagedFields
	if len(d.After.Fields) > 0 && (len(d.Changes) > 0 || d.Edited != nil || wasEdited) {
		patch.Content = d.Content
	}
	return patch
}

// Rejection returns why the server refuses the document, unless the fields that the decision
// removes or restores may be all that is wrong: the dry run was made with those still in place.
func (d Decision) Rejection() error {
	err := d.target.DryRunErr
	if d.Edited != nil && (apierrors.IsInvalid(err) || api.IsDenial(err)) {
		return nil
	}
	if api.DroppedVersion(err) != "" { // the write first repairs the object's managedFields
		return nil
	}
	return err
}

// After returns the target as some outcomes have left it. It records the earlier values as soon as a write may
// have arrived.
func (p *Plan) After(outcomes []plan.Outcome, warnings *report.Warnings) (Target, error) {
	t, d := p.target, p.decision
	warnings.Add(d.Warnings...)
	for _, o := range outcomes {
		if o.MayHaveArrived {
			t.Recorded, t.progress.wrote = d.During, true
		}
		if o.Edited {
			t.progress.edited = t.uid()
		}
		if o.Done && o.Op.Verb == plan.OpPatch && o.Op.Patch.Owners != nil {
			t.Recorded, t.progress.isDone = d.After, true
			t.progress.written = t.writtenBy(o)
		}
		for _, text := range o.Warnings {
			warnings.Addf(plan.ServerWarning, "%s: %s", d.After.ID, t.Redact(text))
		}
	}
	return t, Failures([]Target{t}, outcomes)
}

// writtenBy returns what a wait must know of a write: which Pods are older, and what an operator may put back.
func (t Target) writtenBy(o plan.Outcome) api.Observation {
	sent, written := o.Op.Patch.Content, o.After
	if sent == nil {
		return api.Observation{}
	}
	if !kinds.BuiltIn(t.Key().Group) {
		written.Edit = &api.Edit{Earlier: t.Live, Sent: sent, Manager: o.Op.Patch.Manager}
	}
	return written
}

// Waits schedules the end of an apply whose objects are all written.
// wasAwaited is true if the last apply has waited for them, so that only those which have changed are in doubt.
func Waits(targets []Target, wasAwaited bool) plan.Schedule {
	var step []plan.Op
	for _, t := range targets {
		if t.Document == nil || t.Observation().Terminating() {
			continue
		}
		mayTakeTime := ready.TakesTime(t.Live) || ready.TakesTime(t.Document.Content)
		isInDoubt := t.progress.wrote || !wasAwaited
		op := t.op(plan.OpAwaitReady)
		if t.progress.written.Exists() {
			op.Change.Live = t.progress.written
		}
		op.Wait = plan.NewWait(t.Config.Wait && mayTakeTime && isInDoubt, input.GoalsOf(t.Key(), t.Config.WaitFor))
		if op.Wait.IsNeeded() {
			step = append(step, op)
		}
	}
	return plan.Schedule{step}
}

// Failures returns the errors of the ops on some targets that have failed for good.
func Failures(targets []Target, outcomes []plan.Outcome) error {
	var failures []*report.Problem
	hidden := sync.OnceValue(func() input.Hidden { return hiddenIn(targets) })
	for _, o := range outcomes {
		if o.IsFailure() {
			i := slices.IndexFunc(targets, func(t Target) bool { return t.Key() == o.Op.Change.ID })
			failures = append(failures, targets[i].describeFailure(o, hidden))
		}
	}
	return report.Join(failures)
}

func (t Target) describeFailure(o plan.Outcome, hidden func() input.Hidden) *report.Problem {
	switch {
	case o.Blocker != nil && o.Op.Verb == plan.OpAwaitPresent:
		return targetNeverCame.Errorf("%s: %s", t, o.Blocker.Reason)
	case o.Blocker != nil && o.Blocker.Interrupted:
		return plan.WaitInterrupted.Errorf("%s: %s", t, o.Blocker.Describe(t.Redact, hidden))
	case o.Blocker != nil:
		return patchedNotReady.Errorf("%s: %s", t, o.Blocker.Describe(t.Redact, hidden))
	case api.IsStale(o.Err):
		return t.Failure(t.failureTopic(), fmt.Errorf("%w, as the object kept changing", o.GaveUp))
	default:
		return t.Failure(t.failureTopic(), o.Err)
	}
}

func (t Target) failureTopic() report.Topic {
	if t.Document == nil || t.predecessor != nil {
		return RestoreFailed
	}
	return patchFailed
}
