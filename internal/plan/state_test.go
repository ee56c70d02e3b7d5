package plan

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/state/inventory"
)

// summary writes a state of one object as what its objects attribute shows and what its entry says.
func summary(state State) string {
	if len(state.Inventory.Entries) == 0 {
		return "not recorded"
	}
	entry := state.Inventory.Entries[0]
	parts := []string{cmp.Or(state.Objects[entry.Key.String()], "not shown")}
	for _, flag := range []struct {
		name  string
		isSet bool
	}{
		{"no UID", entry.UID == ""}, {"pending", entry.Pending}, {"imported", entry.Imported},
		{string(entry.Drift), entry.Drift != ""}, {"taken from " + entry.TakenFrom, entry.TakenFrom != ""},
		{"after " + entry.Predecessor, entry.Predecessor != ""},
	} {
		if flag.isSet {
			parts = append(parts, flag.name)
		}
	}
	return strings.Join(parts, ", ")
}

func TestNextStateOfAnUnfinishedApply(t *testing.T) {
	for _, c := range []struct {
		object  string
		facts   facts
		results []Result
		want    string
	}{
		{"is new, and was not reached", facts{declared}, nil, "not recorded"},
		{"is new, and was refused", facts{declared}, []Result{Unfinished}, "not recorded"},
		{"is new, and got no answer", facts{declared}, []Result{MayBeWritten}, "not shown, no UID, pending"},
		{"is new, and was written", facts{declared}, []Result{Written}, "as planned"},
		{"was edited, and not reached", facts{installed, edited}, nil, "as before, pending"},
		{"had drifted, and was written", facts{installed, drifted}, []Result{Written}, "as planned"},
		{"is unchanged, and was not reached", facts{installed}, nil, "as before"},
		{"is unchanged", facts{installed}, []Result{AlreadyApplied}, "as planned"},
		{"had gone, and was not reached", facts{declared, recorded}, nil, "not shown, pending"},
		{"was imported, and not reached", facts{declared, imported, exists}, nil, "as before, pending, imported"},
		{"was imported, and written", facts{declared, imported, exists}, []Result{Written}, "as planned"},
		{"is an earlier try's", facts{declared, unfinished}, nil, "{...}, pending, taken from earlier"},
		{"is a finished bundle's, and was not reached", facts{declared, sameName, creating}, nil, "not recorded"},
		{"is another's", facts{declared, sameName, creating}, []Result{Succeeded}, "as planned, after earlier"},
		{"is a Job that failed", facts{installed, selfDeleting}, []Result{Written, JobFailed}, "as planned, pending"},
		{"is withheld", facts{installed, writeOnly, withheld, missed}, []Result{AlreadyApplied}, "...missing"},
		{"left the body, and was not reached", facts{removed}, nil, "as before"},
		{"left the body, and is stuck", facts{removed}, []Result{Unfinished}, "as before"},
		{"left the body, and was deleted", facts{removed}, []Result{Unfinished, Removed}, "not recorded"},
	} {
		set := decide(object(configMap, c.facts...))
		var outcomes []Outcome
		for _, result := range c.results {
			outcome := set.All()[0].Outcome(result, nil)
			if result == Written {
				outcome.Live = dependent(configMap, ours).Observation
			}
			outcomes = append(outcomes, outcome)
		}
		state := NextState(set, outcomes, map[string]string{configMap: "as planned"}, false)
		expect(t, "an object that "+c.object, summary(state), c.want)
	}
}

func TestFinishedApplyLeavesNothingToDo(t *testing.T) {
	newVersion := func(_ *Object, p *Policy) { p.Config.WriteOnlyVersion = new("2") }
	set := decide(object(configMap, installed, writeOnly, newVersion, keep), object(claim, removed))
	outcomes, planned := []Outcome{set.Declared[0].Outcome(Written, nil)}, map[string]string{configMap: "as planned"}
	expect(t, "before", verdicts(set.All()), "Update | Delete")
	expect(t, "after the write", verdicts(Decide(set.Policy, set.After(outcomes)).All()), "None | Delete")

	state := NextState(set, outcomes, planned, true)
	entries := state.Inventory.Entries
	if !state.Complete || state.Inventory.Shown != inventory.Digest(planned) || len(entries) != 1 || !entries[0].Keep {
		t.Errorf("got %+v", state)
	}
}

func TestEntriesAreCompletedFromTheObjectsAttribute(t *testing.T) {
	writeOnlyStub := input.WriteOnlyStub(key("Secret/login"), "v1", new("3"))
	state := State{Objects: map[string]string{"ConfigMap/app": `{"apiVersion": "v1"}`, "Secret/login": writeOnlyStub}}
	state.Config.Namespace = "prod"
	for _, c := range []struct {
		state string
		with  inventory.Inventory
		want  string
	}{
		{
			"has no private part", inventory.Inventory{},
			`[{"key":"ConfigMap/app","namespace":"prod","version":"v1"},` +
				`{"key":"Secret/login","namespace":"prod","version":"v1","body_version":"3","write_only":true}]`,
		},
		{
			"predates the record of drift",
			inventory.Inventory{Format: 1, Entries: []inventory.Entry{
				{Key: key("ConfigMap/app"), Stamp: "7"}, {Key: key("ConfigMap/app")}, {Key: key("ConfigMap/gone")},
				{Key: key("Secret/login"), WriteOnly: true},
			}},
			`[{"key":"ConfigMap/app","stamp":"7"},{"key":"ConfigMap/app","drift":"changed"},` +
				`{"key":"ConfigMap/gone","drift":"missing"},` +
				`{"key":"Secret/login","body_version":"3","write_only":true}]`,
		},
		{
			"is current",
			inventory.Inventory{Format: 1, RecordsDrift: true, Entries: []inventory.Entry{{Key: key("ConfigMap/app")}}},
			`[{"key":"ConfigMap/app"}]`,
		},
	} {
		state.Inventory = c.with
		got, _ := json.Marshal(state.WithEntries().Inventory.Entries)
		expect(t, "a state that "+c.state, string(got), c.want)
	}

	state.Inventory = inventory.Inventory{}
	entries := state.WithEntries().Unapplied(state.Config).Inventory.Entries
	expect(t, "pending under a new configuration", fmt.Sprint(entries[0].Pending, entries[1].Pending), "true false")
}

func TestPairing(t *testing.T) {
	const role = "ClusterRole.rbac.authorization.k8s.io/"
	describe := func(objects []Object) string {
		var all []string
		for _, o := range objects {
			all = append(all, fmt.Sprintf("%s declared=%t recorded=%t", o.ID, o.Desired != nil, o.Recorded != nil))
		}
		return strings.Join(all, ", ")
	}
	objects := KeepWriteOnly("prod", Pair("prod",
		[]*input.Object{
			document(key("ConfigMap/app")), document(key(role + "view")), document(key(role + "other/view")),
		},
		[]inventory.Entry{
			{Key: key("ConfigMap/app"), Namespace: "old"},
			{Key: key(role + "view")},
			{Key: key("Secret/login"), Namespace: "old", WriteOnly: true},
		}))

	observed := map[api.Target]api.Observation{}
	for _, o := range objects[1:3] {
		observed[o.Target()] = refOf(key(role + "view")).Observed(nil)
	}
	merged, err := Observed(objects, observed)
	expect(t, "once the role turns out to have no namespace", fmt.Sprint(describe(merged), " ", err),
		"ConfigMap/prod/app declared=true recorded=false, "+role+"view declared=true recorded=true, "+
			"Secret/old/login declared=true recorded=true, ConfigMap/old/app declared=false recorded=true <nil>")

	edited(&objects[2], nil)
	_, err = Observed(objects, observed)
	expect(t, "if its two documents differ", fmt.Sprint(err), "...are the same object with different content...")
}
