package patch

import (
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldset"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ready"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// Plan is one round of a patch's apply or destroy.
type Plan struct {
	Schedule plan.Schedule

	targets   []Target
	decisions []Decision
	// changes name the targets in the ops.
	changes []plan.Change
	// refusals are about single objects. The others are patched, or restored, all the same.
	refusals []*report.Problem
}

// progress is how far an apply has come with one object.
type progress struct {
	isDone, hasFailed bool
	// wrote is true if a write has arrived, or may have.
	wrote bool
	// edited is the object whose fields have been removed and restored. A default comes back
	// after every removal, so that is done only once.
	edited types.UID
}

// IsDone reports whether the apply has nothing more to write to the object.
func (t Target) IsDone() bool { return t.progress.isDone }

// Make schedules what is left to do to some objects, which have been observed.
// wasAwaited is true if the last apply has waited for them all.
func Make(targets []Target, wasAwaited bool) *Plan {
	p := &Plan{targets: targets, decisions: make([]Decision, len(targets)), changes: make([]plan.Change, len(targets))}
	var writes, arrivals, looks, waits []plan.Op
	for i, t := range targets {
		c := &p.changes[i]
		c.Object = plan.Object{ID: t.Key(), PatternKey: t.Key(), Desired: t.Document, Live: t.Observation()}
		var write *plan.Patch
		switch {
		case t.IsDone(), t.progress.hasFailed:
		case t.Err != nil:
			p.refuse(i, t.Failure(t.failureTopic(), t.Err))
		case t.Live == nil && t.Document == nil:
			targets[i].progress.isDone = true
		case t.Live == nil:
			arrivals = append(arrivals, plan.Op{Verb: plan.OpAwaitPresent, Change: c})
			looks = append(looks, plan.Op{Verb: plan.OpLookAgain, Change: c})
		default:
			write = p.decideWrite(i)
		}
		if write != nil {
			writes = append(writes, plan.Op{Verb: plan.OpPatch, Change: c, Patch: write})
		}
		if write != nil && write.Owners == nil {
			looks = append(looks, plan.Op{Verb: plan.OpLookAgain, Change: c})
		}
		if wait := t.wait(!wasAwaited || t.progress.wrote || t.isChangedBy(write)); wait.IsNeeded() {
			waits = append(waits, plan.Op{Verb: plan.OpAwaitReady, Change: c, Wait: wait})
		}
	}
	if len(looks) > len(arrivals) { // an object that is half written does not wait for one that is missing
		arrivals = nil
	}
	if slices.ContainsFunc(targets, func(t Target) bool { return t.progress.hasFailed }) {
		waits = nil
	}
	steps := plan.Schedule{writes, arrivals, looks, waits}
	p.Schedule = slices.DeleteFunc(steps, func(step []plan.Op) bool { return len(step) == 0 })
	return p
}

func (p *Plan) refuse(i int, why ...*report.Problem) {
	p.refusals, p.targets[i].progress.hasFailed = append(p.refusals, why...), true
}

// decideWrite returns nil if the patch is refused.
func (p *Plan) decideWrite(i int) *plan.Patch {
	t := p.targets[i]
	d := Decide(t)
	p.decisions[i] = d
	if len(d.Refusals) > 0 {
		p.refuse(i, d.Refusals...)
		return nil
	}
	// Such as a webhook that takes no dry run, or an object that has just been replaced. The write will tell.
	if err := d.Rejection(); err != nil && !api.LacksPrerequisite(err) && !api.IsStale(err) {
		p.refuse(i, t.Failure(t.failureTopic(), err))
		return nil
	}
	write := &plan.Patch{Manager: t.Config.Manager()}
	wasEdited := t.progress.edited == t.uid()
	if d.Edited != nil && !wasEdited {
		write.Before, write.Edited = t.Live, d.Edited
		if d.Content != nil && t.Applied == nil { // only after the edit can the server tell which fields are set
			return write
		}
	}
	write.Owners = d.ManagedFields
	if len(d.After.Fields) > 0 && (len(d.Changes) > 0 || d.Edited != nil || wasEdited) {
		write.Content = d.Content
	}
	return write
}

// Rejection returns why the server refuses the document, unless the fields that the decision
// removes or restores may be all that is wrong: the dry run was made with those still in place.
func (d Decision) Rejection() error {
	err := d.target.DryRunErr
	if d.Edited != nil && (apierrors.IsInvalid(err) || api.IsDenial(err)) {
		return nil
	}
	return err
}

func (t Target) isChangedBy(write *plan.Patch) bool {
	if write == nil || write.Edited != nil || write.Content != nil {
		return write != nil
	}
	_, differ := write.Owners(fieldset.Entries(t.Live))
	return differ
}

// wait asks for the kind's own readiness only if that is in doubt.
func (t Target) wait(isInDoubt bool) plan.Wait {
	if t.Document == nil || t.Observation().Terminating() {
		return plan.Wait{}
	}
	goals := input.GoalsOf(t.Key(), t.Config.WaitFor)
	isReplacedByGoal := slices.ContainsFunc(goals, ready.Goal.Contradicts)
	mayTakeTime := ready.TakesTime(t.Live) || ready.TakesTime(t.Document.Content)
	return plan.Wait{MustBeReady: t.Config.Wait && isInDoubt && mayTakeTime && !isReplacedByGoal, Goals: goals}
}

// After returns the targets as some outcomes have left them. An error fails the apply.
func (p *Plan) After(outcomes []plan.Outcome, warnings *report.Warnings) ([]Target, error) {
	targets, failures, positions := slices.Clone(p.targets), p.refusals, map[*plan.Change]int{}
	for i := range p.changes {
		positions[&p.changes[i]] = i
	}
	for _, o := range outcomes {
		i := positions[o.Op.Change]
		if o.Op.Verb == plan.OpPatch {
			targets[i].note(p.decisions[i], o, warnings)
		}
		if o.IsFailure() {
			failures, targets[i].progress.hasFailed = append(failures, targets[i].describeFailure(o)), true
		}
	}
	return targets, report.Join(failures)
}

// note records the earlier values as soon as a write may have arrived.
func (t *Target) note(d Decision, o plan.Outcome, warnings *report.Warnings) {
	if o.MayHaveArrived {
		t.Recorded, t.progress.wrote = d.During, true
	}
	if o.Edited {
		t.progress.edited = t.uid()
	}
	if o.Done && o.Op.Patch.Owners != nil {
		t.Recorded, t.progress.isDone = d.After, true
	}
	warnings.Add(d.Warnings...)
	for _, text := range o.Warnings {
		warnings.Addf(plan.ServerWarning, "%s: %s", d.After.ID, t.Redact(text))
	}
}

func (t Target) describeFailure(o plan.Outcome) *report.Problem {
	switch {
	case o.Blocker != nil && o.Op.Verb == plan.OpAwaitPresent:
		return targetNeverCame.Errorf("%s: %s", t, o.Blocker.Reason)
	case o.Blocker != nil && o.Blocker.Interrupted:
		return plan.WaitInterrupted.Errorf("%s: %s", t, t.Redact(o.Blocker.Reason))
	case o.Blocker != nil:
		return patchedNotReady.Errorf("%s: %s", t, t.Redact(o.Blocker.Reason))
	case api.IsStale(o.Err):
		return t.Failure(t.failureTopic(), fmt.Errorf("%w, as the object kept changing", o.GaveUp))
	default:
		return t.Failure(t.failureTopic(), o.Err)
	}
}

func (t Target) failureTopic() report.Topic {
	if t.Document == nil {
		return RestoreFailed
	}
	return patchFailed
}
