package plan

import (
	"errors"
	"fmt"
	"testing"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ready"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

const (
	frontDeployment = "Deployment.apps/prod/front"
	frontWidget     = "Widget.example.com/prod/front"
)

func outputOf(target, field string) []input.WaitFor {
	goal := ready.Goal{Field: fieldpath.MustParse(field)}
	return []input.WaitFor{{Target: patterns(target)[0], Goal: goal, Output: "address"}}
}

// givesAddress has an output, which the last apply has read as "old".
func givesAddress(_ *Object, run *Run) {
	run.Config.WaitFor = outputOf("*/front", "status.address")
	run.Prior.Config.WaitFor, run.Prior.Outputs = run.Config.WaitFor, Outputs{"address": "old"}
	run.Prior.Inventory.Shown = "a digest"
}

func asksFor(target, field string) fact {
	return func(_ *Object, run *Run) { run.Config.WaitFor = outputOf(target, field) }
}

func afterFailedApply(_ *Object, run *Run) {
	run.Prior = run.Prior.WithStaleOutputs()
	run.Prior.Complete, run.Prior.Inventory.Shown = false, ""
}

func TestWhichOutputsStayKnown(t *testing.T) {
	const known, unknown = `{"address":"old"}`, "{}"
	front := func(more ...fact) described {
		return object(frontDeployment, installed, unobserved, givesAddress, both(more...))
	}
	other := func(key string, more ...fact) described { return object(key, installed, unobserved, both(more...)) }
	triggered := func(_ *Object, run *Run) {
		run.RestartID = "new"
		run.Prior.Config.Triggers = input.Triggers{{Target: patterns("*/front")[0], Value: "1"}}
		run.Config.Triggers = input.Triggers{{Target: patterns("*/front")[0], Unknown: true}}
	}
	neverRead := func(_ *Object, run *Run) { run.Prior.Outputs = nil }
	crd := "CustomResourceDefinition.apiextensions.k8s.io/widgets.example.com"
	for name, c := range map[string]struct {
		objects []described
		want    string
	}{
		"another object changes": {[]described{front(), other(configMap, edited)}, known},
		"another has failed":     {[]described{front(incomplete), other(configMap, pending)}, known},
		"a narrower target":      {[]described{front(asksFor("Deployment/front", "status.address"))}, known},
		"its Namespace changes":  {[]described{front(), other("Namespace/prod", edited)}, known},
		"it changes":             {[]described{front(edited)}, unknown},
		"it has drifted":         {[]described{front(drifted)}, unknown},
		"it is missing":          {[]described{front(missed)}, unknown},
		"it is imported":         {[]described{front(imported)}, unknown},
		"it may restart":         {[]described{front(triggered)}, unknown},
		"its wait has failed":    {[]described{front(afterFailedApply)}, unknown},
		"the output is new":      {[]described{front(neverRead)}, unknown},
		"another field":          {[]described{front(asksFor("*/front", "status.port"))}, unknown},
		"another object":         {[]described{other(configMap), front(asksFor("*/app", "status.address"))}, unknown},
		"its Namespace may go":   {[]described{front(recreate), other("Namespace/prod", edited)}, unknown},
		"its CRD may go": {
			[]described{other(frontWidget, givesAddress, recreate), other(crd, definesWidgets)}, unknown},
		"two objects": {[]described{front(), other(frontWidget)}, "...matches Deployment...front...Widget...front"},
		"no object":   {[]described{front(asksFor("*/back", "status"))}, "...matches no object that is applied"},
		"write-only":  {[]described{front(writeOnly)}, "...cannot have status.address: ...yaml_body_wo..."},
	} {
		p := decide(c.objects...)
		outputs, err := p.Outputs()
		got := fieldpath.JSON(p.KnownOutputs(outputs))
		if err != nil {
			got = err.Error()
		}
		expect(t, name, got, c.want)
	}
}

func withAddress(value any) Fetched {
	return Fetched{Content: fieldpath.With(nil, value, "status", "address")}
}

// answer gives a reading the same answer for all that it needs, and returns how many objects that were.
func (r *Reading) answer(with Fetched) (fetched int) {
	for needs := r.Needs(); len(needs) > 0; needs = r.Needs() {
		for _, o := range needs {
			r.Fetched[o.ID] = with
		}
	}
	return len(r.Fetched)
}

func summaries(problems []*report.Problem) (text string) {
	for _, problem := range problems {
		text += ", " + problem.Summary
	}
	return text
}

var nestedSecret = map[string]any{"stringData": map[string]any{"a": "b"}}

func TestOutputsOfAnApply(t *testing.T) {
	old, unreachable := Outputs{"address": "old"}, Fetched{Err: errors.New("no answer")}
	for name, c := range map[string]struct {
		facts facts
		known Outputs
		live  Fetched
		want  string
	}{
		"unknown":          {live: withAddress("new"), want: `{"address":"new"}`},
		"one of many":      {facts{asksFor("*", "status.address[*]")}, nil, withAddress([]any{1}), `{"address":[1]}`},
		"known":            {nil, old, withAddress("old"), `{"address":"old"}`},
		"known, and moved": {nil, old, withAddress("new"), `{"address":"old"}, An output has changed since the plan`},
		"known, and empty": {nil, old, withAddress(""), `{"address":"old"}`},
		"known, no answer": {nil, old, unreachable, `{"address":"old"}`},
		"empty":            {live: withAddress(""), want: "{}, An output has no value"},
		"gone":             {want: "{}, An output has no value"},
		"no answer":        {live: unreachable, want: "{}, " + Unreadable.Summary},
		"masked":           {live: withAddress(nestedSecret), want: "{}, An output may not hold a masked value"},
		"a finished Job":   {facts: facts{selfDeleting}, want: `{"address":null}, An output is null`},
	} {
		p := planOf(object("Job.batch/prod/front", installed, givesAddress, both(c.facts...)))
		reading, err := p.OutputsAfter(nil)
		if err != nil {
			t.Fatal(err)
		}
		reading.answer(c.live)
		outputs, warnings, err := reading.Applied(c.known)
		expect(t, name, fieldpath.JSON(outputs)+summaries(append(warnings, report.Problems(err, Invalid)...)), c.want)
	}
}

func TestOutputsOfARefresh(t *testing.T) {
	const kept = "old, stale [address], 1 fetched, An output keeps its last value"
	wasStale := func(_ *Object, run *Run) { run.Prior = run.Prior.WithStaleOutputs() }
	for name, c := range map[string]struct {
		facts facts
		live  Fetched
		want  string
	}{
		"the same":             {nil, withAddress("old"), "old, stale [], 1 fetched"},
		"moved":                {nil, withAddress("new"), "new, stale [], 2 fetched"},
		"back again":           {facts{wasStale}, withAddress("old"), "old, stale [], 1 fetched"},
		"empty":                {nil, withAddress(nil), kept},
		"still empty":          {facts{wasStale}, withAddress(nil), kept},
		"no answer":            {nil, Fetched{Err: errors.New("no answer")}, kept},
		"masked":               {nil, withAddress(nestedSecret), "old, stale [address], 2 fetched, An output keeps..."},
		"another's now":        {facts{others, replaced}, withAddress("new"), "old, stale [], 0 fetched"},
		"after a failed apply": {facts{afterFailedApply}, withAddress("new"), "old, stale [address], 0 fetched"},
	} {
		run, objects := scenario(object(frontWidget, removed, givesAddress, both(c.facts...)),
			object("Secret/prod/login", removed, writeOnly))
		run.Purpose = Refreshing
		objects[0].Stored = func() map[ident.Key]*input.Object { return run.Previous }
		p := Make(run, objects, NoEvidence())
		reading := p.OutputsToRefresh()
		fetched := reading.answer(c.live)
		state, warnings := reading.Refreshed(NextState(p, nil, nil, false))
		got := fmt.Sprintf("%v, stale %v, %d fetched", state.Outputs["address"], state.Inventory.StaleOutputs, fetched)
		expect(t, name, got+summaries(warnings), c.want)
	}
}

func TestAFailedApplyKeepsTheLastOutputs(t *testing.T) {
	describe := func(s State) string { return fmt.Sprint(fieldpath.JSON(s.Outputs), s.Inventory.StaleOutputs) }
	failed := func(more ...fact) State {
		return NextState(planOf(object(frontWidget, installed, givesAddress, both(more...))), nil, nil, false)
	}
	expect(t, "unknown", describe(failed(edited)), `{"address":"old"}[address]`)
	expect(t, "known", describe(failed().WithOutputs(Outputs{"address": "old"})), `{"address":"old"}[]`)
	expect(t, "another field", describe(failed(asksFor("*/front", "status.port"))), `{"address":null}[address]`)
}
