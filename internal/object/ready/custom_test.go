package ready

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

func TestConventions(t *testing.T) {
	const (
		early, late = `, lastTransitionTime: "2030-01-01T00:00:00Z"`, `, lastTransitionTime: "2030-01-02T00:00:00Z"`
		accepted    = `{parentRef: {name: new}, conditions: [{type: Accepted, status: "True", observedGeneration: 2}]}`
		denied      = `{parentRef: {name: o}, conditions: [{type: Accepted, status: "False", observedGeneration: %d}]}`
	)
	and := func(status, fields string) string { return strings.Replace(status, "{", "{"+fields+", ", 1) }
	for _, c := range []struct{ rest, want string }{
		{conditions("Ready=False", "Ready=True"), "ready"},
		{conditions("Ready=True", "Ready=False"), "waiting: Ready=False"},
		{conditions("Ready=True"+late, "Ready=False"+early), "ready"},
		{conditions("NotReady=True", "Ready=True"), "ready"},
		{conditions("Ready=True"+early, "NotReady=True"+late), "waiting: NotReady=True"},
		{conditions("Succeeded=Unknown"), "waiting: Succeeded=Unknown"},
		{conditions("Available=True", "Progressing=False, reason: ProgressDeadlineExceeded"), "waiting: Deadline"},
		{conditions("Ready=True", "MetricsAvailable=False"), "ready"},
		{conditions("AllReplicasReady=False"), "waiting: AllReplicasReady=False"},
		{conditions("APIReady=False"), "waiting: APIReady=False"},
		{conditions("SyncFailed=True"), "waiting: SyncFailed=True"},
		{conditions("NoErrors=True", "SyncFailed=False", "Active=False", "UpgradeAvailable=False"), "ready"},
		{conditions("TLSReady=False, reason: Disabled"), "ready"},
		{conditions("Valid=True, observedGeneration: 1"), "waiting: generation 1"},
		{and(conditions("CronJobAvailable=False"), "phase: Running"), "ready"},
		{and(conditions("PodsHealthy=False"), "phase: Running"), "waiting: PodsHealthy=False"},
		{and(conditions("Ready=True"), "phase: Scaling"), "ready"},
		{and(conditions("Available=True"), "phase: Progressing"), "waiting: progressing"},

		{"status: {parents: [" + fmt.Sprintf(denied, 1) + ", " + accepted + "]}", "ready"},
		{"status: {ancestors: [" + fmt.Sprintf(denied, 2) + ", " + accepted + "]}", "waiting: Accepted=False"},
		{"status: {parents: [" + strings.Replace(accepted, "2", "1", 1) + "]}", "waiting: generation 1"},
		{"spec: {parentRefs: [{name: new}]}, status: {parents: [" + fmt.Sprintf(denied, 2) + "]}", "ready"},

		{"status: {phase: Pending, message: no room}", `waiting: status.phase says "pending": no room`},
		{"status: {state: NOT_READY}", "waiting: not ready"},
		{"status: {state: ProvisioningSucceeded}", "ready"},
		{"status: {state: Waiting for Pods to be ready}", "waiting: waiting"},
		{"status: {health: {status: Degraded}}", "waiting: degraded"},
		{"status: {health: yellow}", "ready"},
		{"status: {WidgetStatus: UpdateFailed}", "waiting: failed"},
		{"status: {lastSyncStatus: Failed, licenseState: Invalid}", "ready"},
		{"status: {status: 'ERROR: the password canary is wrong'}", `waiting: says "error"`},
		{"status: {ready: false}", "waiting: status.ready is false"},
		{"status: {error: canary}", "waiting: status.error is set"},
		{"status: {error: earlier, ready: true}", "ready"},
		{"spec: {replicas: 3}, status: {readyReplicas: 2}", "waiting: status.readyReplicas is 2 of 3"},
		{"spec: {replicas: 3}, status: {desiredReplicas: 2, readyReplicas: 2}", "ready"},
		{"status: {ready: 1/2}", "waiting: status.ready is 1 of 2"},
		{"status: {range: 10/24}", "ready"},

		{"spec: {paused: true}, status: {observedGeneration: 1, phase: Pending}", "ready"},
		{"spec: {replicas: 2}, status: {phase: Stopped, readyReplicas: 0}", "ready"},
		{"spec: {replicas: 0}, " + conditions("Available=False"), "ready"},
		{conditions("Ready=False", "Hibernated=True"), "ready"},
		{"spec: {paused: false}, " + conditions("Ready=False", "Paused=True"), "waiting: Ready=False"},
		{"status: {observedGeneration: 1, phase: Paused}", "waiting: generation 1"},
		{"spec: {paused: {}}, status: {phase: [], conditions: [1, {status: []}], ready: {}, '': 1}", "ready"},
	} {
		status := Check(parse(t, object("Widget", "o", c.rest)))
		expect(t, c.rest, status, c.want)
		if strings.Contains(status.Reason, "canary") {
			t.Errorf("%s quotes a value: %s", c.rest, status.Reason)
		}
	}
}

func TestDoubts(t *testing.T) {
	for rest, want := range map[string]Doubt{
		"spec: {}":                  NoStatus,
		"status: {parents: []}":     NoStatus,
		"status: {address: a}":      NoSign,
		"status: {phase: Unheard}":  NoSign,
		"status: {phase: Running}":  NoDoubt,
		"spec: {suspend: true}":     NoDoubt,
		conditions("Ready=True"):    NoDoubt,
		conditions("Unheard=False"): NoSign,
		conditions(`Accepted=Unknown, lastTransitionTime: "1970-01-01T00:00:00Z"`): NoStatus,
	} {
		if got := Check(parse(t, object("Widget", "o", rest))); !got.Ready() || got.Doubt != want {
			t.Errorf("%s: got %+v, want the doubt %d", rest, got, want)
		}
	}
}

func TestDefaultWaitLooksAtOwnedObjectsOnlyInDoubt(t *testing.T) {
	starting, failed := statefulSet("db<o", "", 0), object("Job", "backup<o", conditions("Failed=True"))
	for _, c := range []struct{ rest, child, want string }{
		{"status: {address: a}", starting, "waiting: StatefulSet/db is not ready"},
		{"spec: {}", starting, "waiting: StatefulSet/db is not ready"},
		{"status: {phase: Running}", starting, "ready"},
		{"status: {address: a}", failed, "ready"},
	} {
		expect(t, c.rest, surroundings(t, c.child).Judge(parse(t, object("Widget", "o", c.rest)), true, nil), c.want)
	}
	database := parse(t, object("Kubegres", "db", "spec: {replicas: 1}"))
	expect(t, "a new database", Surroundings{}.Judge(database, true, nil), "waiting: it owns 0")
}

func TestHookIsDoneOnlyWhenItHasCompleted(t *testing.T) {
	const (
		job      = "apiVersion: batch/v1, kind: Job, "
		workflow = "apiVersion: argoproj.io/v1alpha1, kind: Workflow, "
		pipeline = "apiVersion: tekton.dev/v1, kind: PipelineRun, "
	)
	for _, c := range []struct{ object, asHook, otherwise string }{
		{job + "spec: {suspend: true}", "waiting: suspended", "ready"},
		{job + "spec: {suspend: true}, " + conditions("Complete=True"), "ready", "ready"},
		{workflow + "spec: {}", "waiting: has not completed", "ready"},
		{workflow + "spec: {suspend: true}, status: {phase: Running}", "waiting: Running", "ready"},
		{workflow + "status: {phase: Running}", "waiting: Running", "waiting: Running"},
		{workflow + "status: {phase: Error, message: no pod}", "failed: no pod", "failed: no pod"},
		{workflow + "status: {phase: Succeeded}", "ready", "ready"},
		{pipeline + conditions("Succeeded=Unknown"), "waiting: has not completed", "waiting: Succeeded=Unknown"},
		{pipeline + conditions("Succeeded=False"), "failed: is False", "failed: is False"},
	} {
		live := parse(t, "{"+c.object+"}")
		expect(t, c.object, Check(live), c.otherwise)
		hook := fieldpath.With(live, "PreSync", "metadata", "annotations", "argocd.argoproj.io/hook")
		expect(t, "the hook "+c.object, Check(hook), c.asHook)
	}
}

func TestGoalForABadPhaseReplacesReadiness(t *testing.T) {
	for value, want := range map[string]bool{"Pending": true, "Running": false} {
		if goal, err := ParseGoal(nil, new("status.phase"), &value); err != nil || goal.Contradicts() != want {
			t.Errorf("%s: want %t; %v", value, want, err)
		}
	}
}
