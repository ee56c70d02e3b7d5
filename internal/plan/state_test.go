package plan

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/state/inventory"
)

// summary writes what a state's objects attribute shows of one object, and what its entry says.
func summary(state State, of string) string {
	i := slices.IndexFunc(state.Inventory.Entries, func(e inventory.Entry) bool { return e.Key == key(of) })
	if i < 0 {
		return "not recorded"
	}
	entry := state.Inventory.Entries[i]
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
	// An earlier stage fails, or the last one.
	unreached, reached := always("Apply Namespace", isDenied), always("Apply ValidatingWebhook", isDenied)
	for _, c := range []struct {
		object  string
		facts   facts
		trouble trouble
		want    string
	}{
		{"is new, and was not reached", facts{declared}, unreached, "not recorded"},
		{"is new, and was refused", facts{declared}, once("Apply Job", isDenied), "not recorded"},
		{"is new, and got no answer", facts{declared}, once("Apply Job", getsNoAnswer), "not shown, no UID, pending"},
		{"is new, and was written", facts{declared}, reached, "as planned"},
		{"was edited, and not reached", facts{installed, edited}, unreached, "as before, pending"},
		{"had drifted, and was written", facts{installed, drifted}, reached, "as planned"},
		{"is unchanged, and so needs no turn", facts{installed}, unreached, "as planned"},
		{"is unchanged", facts{installed}, reached, "as planned"},
		{"had gone, and was not reached", facts{declared, recorded}, unreached, "not shown, pending"},
		{"was imported, and not reached", facts{declared, imported, exists}, unreached, "as before, pending, imported"},
		{"was imported, and written", facts{declared, imported, exists}, reached, "as planned"},
		{"is an earlier try's", facts{declared, unfinished}, unreached, "{...}, pending, taken from earlier"},
		{"is a finished bundle's", facts{declared, sameName, creating}, once("Label", isDenied), "not recorded"},
		{"is another's", facts{declared, sameName, creating}, reached, "as planned, after earlier"},
		{
			"is a Job that failed", facts{installed, selfDeleting, edited}, once("AwaitReady", failsForGood),
			"as planned, pending",
		},
		{"is withheld", facts{installed, writeOnly, withheld, missed}, reached, "...missing"},
		{"left the body, and was not reached", facts{removed}, reached, "as before"},
		{"left the body, and is stuck", facts{removed}, once("AwaitGone", isStuck), "as before"},
		{"left the body, and was deleted", facts{removed}, once("Delete Secret", isDenied), "not recorded"},
	} {
		cluster := clusterOf(object(migration, c.facts...), object("Namespace/other", declared),
			object(webhookConfiguration, declared), object("Secret/prod/old", removed))
		expect(t, "the apply of an object that "+c.object, cluster.apply(c.trouble), "...error: ...")
		expect(t, "an object that "+c.object, summary(cluster.state(), migration), c.want)
	}
}

func TestFinishedApplyLeavesNothingToDo(t *testing.T) {
	newVersion := func(_ *Object, run *Run) { run.Config.WriteOnlyVersion = new("2") }
	cluster := clusterOf(object(configMap, installed, writeOnly, newVersion, keep),
		object(claim, removed, forceDestroy))
	cluster.apply()
	expect(t, "before", verdicts(cluster.plans[0].Changes), "Update | Delete")
	expect(t, "after the write", verdicts(cluster.plans[1].Changes), "None | Delete")

	state, planned := cluster.state(), map[string]string{configMap: "as planned"}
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
