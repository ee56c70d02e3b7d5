package plan

import (
	"fmt"
	"testing"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan/loss"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/state/inventory"
)

const (
	nightly    = "Job.batch/prod/nightly"
	isUsedByIt = "Leave: it is used by " + nightly
)

// running is a cluster with an unfinished Job, which needs one object and may have owners.
func running(needed string, f fact, owners ...string) Evidence {
	job := UnfinishedJob{Live: dependent(nightly, f, owners...), Needs: []ident.Key{key(needed)}}
	return Evidence{Survey: holding(job.Live), Jobs: map[string][]UnfinishedJob{"prod": {job}}}
}

func TestWhichJobsAreUnfinished(t *testing.T) {
	const spec = `spec: {template: {spec: {serviceAccountName: runner, imagePullSecrets: [{name: pull}],
      volumes: [{configMap: {name: settings}}]}}}`
	const needs = "[Secret/prod/pull ConfigMap/prod/settings ServiceAccount/prod/runner]"
	for _, c := range []struct{ metadata, conditions, want string }{
		{"", "", needs},
		{"", "{type: Suspended, status: 'True'}", needs},
		{"", "{type: Failed, status: 'False'}", needs},
		{"", "{type: Failed, status: 'True'}", "[]"},
		{"", "{type: Complete, status: 'True'}", "[]"},
		{"deletionTimestamp: '2026-01-01T00:00:00Z'", "", "[]"},
	} {
		text := fmt.Sprintf("{apiVersion: batch/v1, kind: Job, metadata: {name: nightly, %s}, %s, "+
			"status: {conditions: [%s]}}", c.metadata, spec, c.conditions)
		job, _ := AsUnfinishedJob(refOf(key(nightly)).Scope, parse(t, text))
		expect(t, c.metadata+c.conditions, fmt.Sprint(job.Needs), c.want)
	}
}

func TestPruneWaitsForAJob(t *testing.T) {
	const cronJob, account = "CronJob.batch/prod/cron", "ServiceAccount/prod/runner"
	pruned, used := object(configMap, removed), running(configMap, exists)
	for _, c := range []struct {
		what    string
		objects bundle
		cluster Evidence
		want    string
	}{
		{"no Job", bundle{pruned}, Evidence{}, "Delete"},
		{"a Job that uses it", bundle{pruned}, used, isUsedByIt},
		{"a Job that uses another", bundle{pruned}, running(between, exists), "Delete"},
		{"a Secret", bundle{object(between, removed)}, running(between, exists), isUsedByIt},
		{"a ServiceAccount", bundle{object(account, removed)}, running(account, exists), isUsedByIt},
		{"a destroy", bundle{object(configMap, removed, destroying)}, used, "Delete"},
		{"an object that is kept", bundle{object(configMap, removed, keep)}, used, "Release: keep names it"},
		{"a declared Job", bundle{pruned, object(nightly, installed)}, running(configMap, ours), isUsedByIt},
		{"a Job that is pruned too", bundle{pruned, object(nightly, removed)}, running(configMap, ours),
			"Delete | Delete"},
		{"a Job of a declared CronJob", bundle{pruned, object(cronJob, installed)},
			running(configMap, exists, cronJob), isUsedByIt},
		{"a Job of a pruned CronJob", bundle{pruned, object(cronJob, removed)}, running(configMap, exists, cronJob),
			"Delete | Delete"},
		{"a Job in a pruned Namespace", bundle{pruned, object(namespace, removed, forceDestroy)}, used,
			"Delete | Delete"},
	} {
		expect(t, c.what, verdicts(given(c.cluster, c.objects...).Removed), c.want)
	}
}

func TestObjectThatAJobUsesOutlastsItsOwner(t *testing.T) {
	used := running(configMap, exists)
	used.Survey = &loss.Survey{Objects: append(used.Survey.Objects, dependent(configMap, ours, anchor))}
	p := given(used, object(anchor, removed), object(configMap, removed, ownedBy(anchor)))
	expect(t, "the owner", consequences(p.Removed[0]), "Delete, holding app")
}

func TestWaitingPruneStaysInTheInventory(t *testing.T) {
	c := clusterOf(object(configMap, removed), object(anchor, declared))
	c.answers = running(configMap, exists)
	expect(t, "the apply", c.apply(), "Apply ConfigMap/anchor\nLookAgain ConfigMap/app\n--")
	state := c.state()
	if entry := state.Inventory.Entries[0]; !entry.PruneWaits || !state.Complete || state.Objects[configMap] != "" {
		t.Errorf("the state is %+v", state)
	}
}

func TestWaitingPruneIsShownOnceItIsDue(t *testing.T) {
	waits := func(o *Object, run *Run) {
		o.Recorded.PruneWaits = true
		delete(run.Prior.Objects, configMap)
	}
	for _, c := range []struct {
		what    string
		facts   fact
		cluster Evidence
		isShown bool
	}{
		{"the Job runs", removed, running(configMap, exists), false},
		{"the bundle has a new name", both(removed, renamed), running(configMap, exists), false},
		{"the Job has finished", removed, Evidence{}, true},
		{"the object has gone", recorded, Evidence{}, false},
		{"another bundle has it", both(recorded, others), Evidence{}, false},
	} {
		p, state := refreshOf(c.cluster, c.facts, waits)
		isQuiet := state.Complete && p.Findings() == nil && !p.Emptied
		if isShown := state.Objects[configMap] != ""; isShown != c.isShown || !isQuiet {
			t.Errorf("%s: the state is %+v, with the findings %v", c.what, state, p.Findings())
		}
	}
}

func TestWaitingPruneIsNotTakenForAWithheldObject(t *testing.T) {
	entry := inventory.Entry{Key: key(between), Namespace: "prod", WriteOnly: true, PruneWaits: true}
	if objects := KeepWriteOnly("prod", Pair("prod", nil, []inventory.Entry{entry})); objects[0].Desired != nil {
		t.Error("it is declared again")
	}
}
