package patch

import (
	"errors"
	"io"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ready"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// printed writes a schedule with "; " between its steps. A patch is followed by the requests that it makes.
func printed(schedule plan.Schedule) string {
	var steps []string
	for _, step := range schedule {
		var ops []string
		for _, op := range step {
			text := op.Verb.String()
			if op.Patch != nil && op.Patch.Edited != nil {
				text += " edit"
			}
			if op.Patch != nil && op.Patch.Content != nil {
				text += " apply"
			}
			ops = append(ops, text)
		}
		steps = append(steps, strings.Join(ops, ", "))
	}
	return strings.Join(steps, "; ")
}

// someTargets has a target in each of the states that the tables name.
func someTargets(t *testing.T) map[string]Target {
	config, removing := configOf(t, "ConfigMap", ours), configOf(t, "ConfigMap", ours, "data.old")
	before := owned{"helm": theirs}
	record := recordOver(t, config, before)
	fresh, patched := targetOf(t, config, Object{}, before), targetOf(t, config, record, owned{us: ours})
	with := func(target Target, change func(*Target)) Target {
		change(&target)
		return target
	}
	waits := func(target *Target) {
		all := everywhere(t, "data")[0].Target
		target.Config.WaitFor = []input.WaitFor{{Target: all, Goal: ready.Goal{Condition: "Ok"}}}
	}
	removal := targetOf(t, removing, Object{}, owned{"helm": "data: {k: theirs, old: x}"})
	invalid := apierrors.NewInvalid(schema.GroupKind{}, "x", nil)
	noDryRun := apierrors.NewBadRequest("does not support dry run")
	applied := owned{us: ours, "helm": "data: {old: x}"}.live(t, "ConfigMap")
	return map[string]Target{
		"new":        fresh,
		"patched":    patched,
		"awaited":    with(fresh, waits),
		"missing":    with(fresh, func(x *Target) { x.Live = nil }),
		"unreadable": with(fresh, func(x *Target) { x.Live, x.Err = nil, io.EOF }),
		"contested":  with(fresh, func(x *Target) { x.Config.ForceConflicts = false }),
		"invalid":    with(fresh, func(x *Target) { x.DryRunErr = invalid }),
		"untried":    with(fresh, func(x *Target) { x.DryRunErr = noDryRun }),
		"removal":    with(removal, func(x *Target) { x.Applied = applied }),
		"blocked":    with(removal, func(x *Target) { x.DryRunErr = invalid }),
		"leaving":    with(patched, func(x *Target) { x.Document = nil }),
		"gone":       with(patched, func(x *Target) { x.Document, x.Live = nil, nil }),
	}
}

func planOf(t *testing.T, state string) *Plan {
	p, err := Make(someTargets(t)[state])
	must(t, err)
	return p
}

func TestSchedules(t *testing.T) {
	for _, c := range []struct{ target, schedule, refusal string }{
		{"new", "Patch apply", ""},
		{"patched", "Patch", ""},
		{"untried", "Patch apply", ""},
		{"removal", "Patch edit apply", ""},
		{"blocked", "Patch edit; LookAgain", ""},
		{"leaving", "Patch edit", ""},
		{"gone", "", ""},
		{"missing", "AwaitPresent; LookAgain", ""},
		{"unreadable", "", "EOF"},
		{"contested", "", "data.k belongs to helm"},
		{"invalid", "", "is invalid"},
	} {
		p, err := Make(someTargets(t)[c.target])
		if err == nil {
			expectEqual(t, c.target, printed(p.Schedule), c.schedule)
		}
		expectEqual(t, c.target+" is refused", err != nil, c.refusal != "")
		expectText(t, failureOf(err), c.refusal)
	}
}

func failureOf(err error) string {
	if problem, isReported := errors.AsType[*report.Problem](err); isReported {
		return linesOf([]*report.Problem{problem})
	}
	if err != nil {
		return err.Error()
	}
	return ""
}

func TestReadinessIsAwaitedOnlyWhenItIsInDoubt(t *testing.T) {
	config := configOf(t, "Pod", ours)
	config.Wait = true
	before := owned{"helm": theirs}
	patched := targetOf(t, config, recordOver(t, config, before), owned{us: ours})
	changed := patched
	changed.progress.wrote = true
	for _, c := range []struct {
		when       string
		target     Target
		wasAwaited bool
		want       string
	}{
		{"it has changed", changed, true, "AwaitReady"},
		{"it has a goal", someTargets(t)["awaited"], true, "AwaitReady"},
		{"it is as it was", patched, true, ""},
		{"the last apply has not waited", patched, false, "AwaitReady"},
	} {
		expectEqual(t, "when "+c.when, printed(Waits([]Target{c.target}, c.wasAwaited)), c.want)
	}
}

func TestAfterAnOutcome(t *testing.T) {
	written := plan.Outcome{Done: true, WriteResult: plan.WriteResult{MayHaveArrived: true}}
	failed := func(err error, mayHaveArrived bool) plan.Outcome {
		return plan.Outcome{WriteResult: plan.WriteResult{Err: err, MayHaveArrived: mayHaveArrived}}
	}
	gaveUp := failed(api.ErrStale, false)
	gaveUp.GaveUp = errors.New("timed out")
	for _, c := range []struct {
		target, what       string
		outcome            plan.Outcome
		isDone, isRecorded bool
		failure            string
	}{
		{"new", "is written", written, true, true, ""},
		{"new", "is refused", failed(io.EOF, false), false, false, patchFailed.Summary},
		{"new", "gets no answer", failed(io.EOF, true), false, true, patchFailed.Summary},
		{"new", "loses a race", failed(api.ErrStale, false), false, false, ""},
		{"new", "loses races until the timeout", gaveUp, false, false, "timed out, as the object kept changing"},
		{"blocked", "is edited", written, false, true, ""},
		{"leaving", "is restored", written, true, false, ""},
		{"leaving", "is refused", failed(io.EOF, false), false, true, RestoreFailed.Summary},
		{"missing", "never comes", plan.Outcome{Blocker: &plan.Blocker{}}, false, false, targetNeverCame.Summary},
	} {
		p, what := planOf(t, c.target), "a "+c.target+" object that "+c.what
		c.outcome.Op = p.Schedule[0][0]
		target, err := p.After([]plan.Outcome{c.outcome}, &report.Warnings{})
		expectEqual(t, what+" is done", target.IsDone(), c.isDone)
		expectEqual(t, what+" was written", target.WasWritten(), c.outcome.MayHaveArrived)
		expectEqual(t, what+" is recorded", len(NextRecord([]Target{target}).Objects) == 1, c.isRecorded)
		expectText(t, failureOf(err), c.failure)
	}
}

func TestWaitThatEndsBadly(t *testing.T) {
	for summary, blocker := range map[string]plan.Blocker{
		patchedNotReady.Summary: {Reason: "busy"}, plan.WaitInterrupted.Summary: {Reason: "busy", Interrupted: true},
	} {
		targets := []Target{someTargets(t)["awaited"]}
		err := Failures(targets, []plan.Outcome{{Op: Waits(targets, true)[0][0], Blocker: &blocker}})
		expectText(t, failureOf(err), summary)
		expectText(t, failureOf(err), ": busy")
	}
}

func TestFieldThatComesBackIsRemovedOnlyOnce(t *testing.T) {
	p := planOf(t, "blocked")
	edited := plan.Outcome{Op: p.Schedule[0][0], Done: true, Edited: true}
	target, err := p.After([]plan.Outcome{edited}, &report.Warnings{})
	must(t, err)
	p, err = Make(target)
	must(t, err)
	expectEqual(t, "the second round", printed(p.Schedule), "Patch apply")

	target, err = p.After([]plan.Outcome{{Op: p.Schedule[0][0], Done: true}}, &report.Warnings{})
	must(t, err)
	expectEqual(t, "it is done", target.IsDone(), true)
}

func TestRefreshed(t *testing.T) {
	all := someTargets(t)
	drifted := all["patched"]
	drifted.Live = owned{"kubectl": "data: {k: stray}"}.live(t, "ConfigMap")
	for _, c := range []struct {
		object     string
		target     Target
		isComplete bool
		shown      string
	}{
		{"is as patched", all["patched"], true, `"k":"ours"`},
		{"has drifted", drifted, false, `"k":"stray"`},
		{"has gone", all["missing"], false, ""},
	} {
		prior := State{Complete: true, Record: Record{Objects: []Object{drifted.Recorded}}}
		state := prior.Refreshed([]Target{c.target})
		expectEqual(t, "with an object that "+c.object+", complete", state.Complete, c.isComplete)
		expectText(t, state.Objects[c.target.Document.Key.String()], c.shown)
		expectEqual(t, "the record", jsonOf(state.Record), jsonOf(prior.Record))
	}
}

func TestRetryOfAFailedCreateIsUndoneDespiteKeepOnDestroy(t *testing.T) {
	state := State{Config: Config{KeepOnDestroy: true}, Record: Record{Objects: []Object{{UID: "first"}}}}
	expectEqual(t, "kept in a replacement", state.ToUndo(true)[0].Keep, true)
	state.Record.CreateFailed = true
	expectEqual(t, "kept in a destroy", state.ToUndo(false)[0].Keep, true)
	expectEqual(t, "kept before a retry", state.ToUndo(true)[0].Keep, false)
}
