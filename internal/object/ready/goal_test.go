package ready

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/yamlsplit"
)

func parse(t *testing.T, text string) map[string]any {
	t.Helper()
	value, err := yamlsplit.Value(text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return fieldpath.Map(value)
}

// object writes an object whose UID is its name. name is "child<owner" for one that is owned.
func object(kind, name, rest string) string {
	apiVersion := map[string]string{
		"Deployment": "apps/v1", "StatefulSet": "apps/v1", "Job": "batch/v1", "CronJob": "batch/v1",
		"Pod": "v1", "ConfigMap": "v1", "PersistentVolumeClaim": "v1", "Widget": "x.y/v1",
		"Kubegres": "kubegres.reactive-tech.io/v1", "Kustomization": "kustomize.toolkit.fluxcd.io/v1",
	}[kind]
	name, owner, _ := strings.Cut(name, "<")
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s, uid: %[3]s, generation: 2, owner: %q}, %s}",
		apiVersion, kind, name, owner, rest)
}

func surroundings(t *testing.T, children ...string) Surroundings {
	around := Surroundings{Children: map[string][]map[string]any{}}
	around.BindsOnFirstUse = func(class string) bool { return class == "lazy" }
	for _, text := range children {
		child := parse(t, text)
		owner := fieldpath.Text(child, "metadata", "owner")
		around.Children[owner] = append(around.Children[owner], child)
	}
	return around
}

// expect takes "ready", or "waiting: " or "failed: " and a part of the reason.
func expect(t *testing.T, what string, got Status, want string) {
	t.Helper()
	state, reason, _ := strings.Cut(want, ": ")
	if got.Ready() != (state == "ready") || got.Failed != (state == "failed") || !strings.Contains(got.Reason, reason) {
		t.Errorf("%s: got %q, failed %t; want %s", what, got.Reason, got.Failed, want)
	}
}

// conditions writes a status from texts like "Ready=True" or "Ready=True, reason: Done".
func conditions(all ...string) string {
	for i, c := range all {
		pair, rest, _ := strings.Cut(c, ",")
		name, status, _ := strings.Cut(pair, "=")
		all[i] = fmt.Sprintf("{type: %s, status: %q, %s}", name, status, rest)
	}
	return "status: {conditions: [" + strings.Join(all, ", ") + "]}"
}

var running = []Goal{{}}

func TestConditionsByDefaultAndUnderWaitFor(t *testing.T) {
	const route = `status: {parents: [{conditions: [{type: Accepted, status: "%s"}]}]}`
	for _, c := range []struct{ kind, rest, byDefault, underWaitFor string }{
		{"Widget", "status: {}", "ready", "waiting: owns nothing yet"},
		{"Widget", conditions("Ready=True"), "ready", "ready"},
		{"Widget", conditions("Unheard=True"), "ready", "waiting: owns nothing yet"},
		{"Widget", conditions("NotReady=True"), "waiting: NotReady=True", "waiting: NotReady=True"},
		{"Widget", conditions("NotReady=False", "Ready=True"), "ready", "ready"},
		{"Widget", conditions("Accepted=False"), "waiting: Accepted=False", "waiting: Accepted=False"},
		{"Widget", conditions("Accepted=True", "Programmed=False"), "waiting: Programmed=", "waiting: Programmed="},
		{"Widget", conditions("Ready=True", "Synced=False"), "waiting: Synced=False", "waiting: Synced=False"},
		{"Widget", conditions("Accepted=Unknown", "Programmed=Unknown"), "waiting: Accepted=", "waiting: Accepted="},
		{"Widget", conditions("Accepted=True", "Programmed=True"), "ready", "ready"},
		{"Widget", conditions("Programmed=True, observedGeneration: 1"), "waiting: not yet 2", "waiting: not yet 2"},
		{"Widget", conditions("Ready=True, observedGeneration: 1"), "waiting: generation 1", "waiting: generation 1"},
		{"Widget", "status: {observedGeneration: 1}", "waiting: generation 1", "waiting: generation 1"},
		{"Widget", "status: {observedGeneration: '1'}", "waiting: generation 1", "waiting: generation 1"},
		{"Widget", conditions("Available=True", "Progressing=True"), "waiting: Progressing", "waiting: Progressing"},
		{"Widget", conditions("Available=True", "Progressing=True, reason: NewReplicaSetAvailable"), "ready", "ready"},
		{"Widget", conditions("Available=True", "Degraded=True"), "waiting: Degraded", "waiting: Degraded"},
		{"Widget", fmt.Sprintf(route, "False"), "waiting: Accepted=False", "waiting: Accepted=False"},
		{"Widget", fmt.Sprintf(route, "True"), "ready", "ready"},
		{"Widget", "spec: {suspend: true}, " + conditions("Ready=False"), "ready", "ready"},
		{"Kustomization", "spec: {suspend: true}, status: {observedGeneration: -1}", "ready", "ready"},
		{"Kustomization", "spec: {suspend: true}, " + conditions("Ready=True, observedGeneration: 1"),
			"ready", "ready"},
		{"Kustomization", "status: {observedGeneration: -1}", "waiting: generation -1", "waiting: generation -1"},
		{"ConfigMap", "data: {}", "ready", "ready"},
		{"StatefulSet", "spec: {replicas: 1, updateStrategy: {type: OnDelete}}", "ready", "waiting: 0 of 1 replicas"},
	} {
		live := parse(t, object(c.kind, "o", c.rest))
		expect(t, c.rest, Check(live), c.byDefault)
		expect(t, c.rest+" under wait_for", CheckAll(running, live), c.underWaitFor)
	}
}

func TestGoalForABadConditionReplacesReadiness(t *testing.T) {
	for text, want := range map[string]bool{
		"NotReady": true, "synced=false": true, "Accepted=False": true, "Synced": false, "Progressing": false,
	} {
		if goal, err := ParseGoal(&text, nil, nil); err != nil || goal.Contradicts() != want {
			t.Errorf("%s: want %t; %v", text, want, err)
		}
	}
}

func statefulSet(name, container string, ready int) string {
	return object("StatefulSet", name, fmt.Sprintf(`spec: {replicas: 1, template: {spec: {containers: [{%s}]}}},
		status: {observedGeneration: 2, replicas: 1, currentReplicas: 1, readyReplicas: %d}`, container, ready))
}

func TestObjectWithoutConditionsRunsWhenAllThatItOwnsIsReady(t *testing.T) {
	const onDelete = "spec: {replicas: 2, updateStrategy: {type: OnDelete}}, " +
		"status: {readyReplicas: 2, updatedReplicas: "
	inner, failedPod := object("Widget", "inner<o", ""), "status: {phase: Failed}"
	for _, c := range []struct {
		children []string
		want     string
	}{
		{nil, "waiting: owns nothing yet"},
		{[]string{statefulSet("db<other", "", 1)}, "waiting: owns nothing yet"},
		{[]string{statefulSet("db<o", "", 1), object("ConfigMap", "conf<o", "")}, "ready"},
		{[]string{statefulSet("a<o", "", 1), statefulSet("b<o", "", 0)}, "waiting: StatefulSet/b is not ready"},
		{[]string{inner, object("Widget", "deep<inner", ""), statefulSet("db<deep", "", 0)}, "waiting: StatefulSet/db"},
		{[]string{inner, object("Widget", "o<inner", "")}, "ready"}, // a cycle
		{[]string{object("Widget", "inner<o", conditions("Ready=False"))}, "waiting: Widget/inner is not ready"},
		{[]string{object("Pod", "p<o", failedPod)}, "waiting: Pod/p is not ready"},
		{[]string{statefulSet("db<o", "", 1), object("Pod", "evicted<db", failedPod)}, "ready"},
		{[]string{object("CronJob", "backup<o", ""), object("Job", "j<backup", conditions("Failed=True"))}, "ready"},
		{[]string{object("StatefulSet", "db<o", onDelete+"1}")}, "waiting: 1 of 2 replicas are updated"},
		{[]string{object("StatefulSet", "db<o", onDelete+"2}")}, "ready"},
		{[]string{object("PersistentVolumeClaim", "data<o", "spec: {storageClassName: lazy}")}, "ready"},
		{[]string{object("PersistentVolumeClaim", "data<o", "spec: {storageClassName: eager}")}, "waiting: /data"},
		{[]string{strings.Replace(inner, "uid:", "deletionTimestamp: now, uid:", 1)}, "waiting: being deleted"},
	} {
		status := surroundings(t, c.children...).Judge(parse(t, object("Widget", "o", "")), true, running)
		expect(t, fmt.Sprint(c.children), status, c.want)
	}
}

func TestKubegresNeverPassesBetweenStepsOrOnTheOldSpec(t *testing.T) {
	const (
		old, current = "image: old", "image: new"
		step         = "blockingOperation: {operationId: Updating}"
		limits       = ", resources: {limits: {cpu: 500m}}"
	)
	both := func(container string) []string {
		return []string{statefulSet("db-1<db", container, 1), statefulSet("db-2<db", container, 1)}
	}
	first := statefulSet("db-1<db", current, 1)
	for _, c := range []struct {
		when, spec, status string
		children           []string
		want               string
	}{
		{"just created", "", "", nil, "waiting: it owns 0 StatefulSet objects, and spec.replicas is 2"},
		{"between two new replicas", "", "enforcedReplicas: 2", []string{first}, "waiting: it owns 1"},
		{"before a scale-down", "", "", append(both(current), statefulSet("db-3<db", current, 1)), "waiting: owns 3"},
		{"a replica starts", "", "", []string{first, statefulSet("db-2<db", current, 0)}, "waiting: db-2 is not ready"},
		{"the image is not seen yet", "", "", both(old), "waiting: db-1 does not have the current spec.image"},
		{"between two images", "", "", []string{first, statefulSet("db-2<db", old, 1)}, "waiting: db-2 does not have"},
		{"the last step is not over", "", step, both(current), `waiting: in the step "Updating"`},
		{"done", "", "blockingOperation: {statefulSetOperation: {}}", both(current), "ready"},
		{"an earlier step timed out", "", "previousBlockingOperation: {hasTimedOut: true}", both(current), "ready"},
		{"it has Services too", "", "", append(both(current), object("ConfigMap", "c<db", "")), "ready"},
		{"limits are new", limits, "", both(current), "waiting: spec.resources"},
		{"limits are gone", "", "", both(current + limits), "waiting: spec.resources"},
		{"limits are respelled", ", resources: {limits: {cpu: '0.5'}}", "", both(current + limits), "ready"},
		{"the port is new", ", port: 1", "", both(current + ", ports: [{containerPort: 2}]"), "waiting: spec.port"},
		{"a mount is new", ", volume: {volumeMounts: [{name: b}]}", "",
			both(current + ", volumeMounts: [{name: a}]"), "waiting: spec.volume.volumeMounts"},
		{"a mount is there", ", volume: {volumeMounts: [{name: b, readOnly: false}]}", "",
			both(current + ", volumeMounts: [{name: a}, {name: b}]"), "ready"},
		{"the configuration is new", ", customConfig: mine", "", both(current), "waiting: spec.customConfig"},
	} {
		live := parse(t, object("Kubegres", "db",
			fmt.Sprintf("spec: {replicas: 2, image: new%s}, status: {%s}", c.spec, c.status)))
		expect(t, c.when, surroundings(t, c.children...).Judge(live, true, running), c.want)
	}

	blind := Surroundings{Unlisted: map[string][]schema.GroupKind{"": {kinds.StatefulSet}}}
	expect(t, "no list", blind.Judge(parse(t, object("Kubegres", "db", "")), true, running), "failed: grant list")
	expect(t, "no list", blind.Judge(parse(t, object("Widget", "w", "")), true, running), "waiting: StatefulSet.apps")
}

// writtenAt adds the times, in seconds, of the last writes to spec, to status and by an autoscaler.
func writtenAt(t *testing.T, text string, spec, status int) map[string]any {
	const at = `time: "2030-01-01T00:00:%02dZ"`
	entries := parse(t, fmt.Sprintf(`{all: [{fieldsV1: {"f:spec": {}}, `+at+`}, {fieldsV1: {"f:status": {}}, `+at+`},
		{subresource: scale, fieldsV1: {"f:spec": {}}, `+at+`}]}`, spec, status, 59))
	return fieldpath.With(parse(t, text), entries["all"], "metadata", "managedFields")
}

func TestFailureOfAnEarlierRolloutDoesNotFailThisOne(t *testing.T) {
	deployment := object("Deployment", "web",
		conditions(`Progressing=False, reason: ProgressDeadlineExceeded, lastUpdateTime: "2030-01-01T00:00:20Z"`))
	expect(t, "a rollout", Check(writtenAt(t, deployment, 10, 20)), "failed: Progress deadline exceeded")
	expect(t, "a rollback", Check(writtenAt(t, deployment, 30, 31)), "waiting: no progress since")
	expect(t, "a prompt rollback", Check(writtenAt(t, deployment, 20, 20)), "waiting: no progress since")

	database := object("Kubegres", "db", "status: {blockingOperation: {operationId: Updating, hasTimedOut: true}}")
	expect(t, "a step", CheckAll(running, writtenAt(t, database, 10, 20)), `failed: timed out in the step "Updating"`)
	expect(t, "its remedy", CheckAll(running, writtenAt(t, database, 30, 20)), "waiting: timed out in the step")
}

func TestExpressions(t *testing.T) {
	live := parse(t, object("Widget", "o", `spec: {password: canary, size: 2, none: null, list: [`+
		strings.Repeat("1, ", 200)+`1]}, status: {phase: Up, load: 0.5, `+`conditions: []}`))
	around := surroundings(t, statefulSet("db<o", "", 1), object("Pod", "p<db", "status: {phase: Running}"))
	const costly = "self.spec.list.all(a, self.spec.list.all(b, self.spec.list.all(c, a == c)))"
	for _, c := range []struct{ source, asExpression, asFailedIf string }{
		{"self.status.phase == 'Up' && self.status.load < 1", "ready", "failed: failed_if is true"},
		{"self.spec.size == 3", "waiting: wants self.spec.size == 3, and that is false", "ready"},
		{"owned.map(o, o.kind) == ['StatefulSet', 'Pod']", "ready", "failed: "},
		{"self.status.later.on == 1", "waiting: the field later is not there yet", "ready"},
		{"self.status.conditions[0].type == 'A'", "waiting: is not there yet", "ready"},
		{"self.spec.none.x == 1", "waiting: is not there yet", "ready"},
		{"self.spec.none", "waiting: is not there yet", "ready"},
		{"self.status.?later.orValue(0) == 0", "ready", "failed: "},
		{"self.status[self.spec.password] == 1", "waiting: is not there yet", "ready"},
		{"timestamp(self.spec.password) > timestamp(0)", "waiting: cannot be evaluated", "waiting: cannot be"},
		{"'a'.matches(self.spec.password + '(')", "waiting: cannot be evaluated", "waiting: cannot be"},
		{"self.spec.password > 1", "waiting: another type", "waiting: another type"},
		{"self.spec.password", "failed: neither true nor false", "failed: neither true nor false"},
		{costly, "failed: costs more than the limit", "failed: costs more than the limit"},
	} {
		expression, err := Compile(c.source)
		if err != nil {
			t.Fatalf("%s: %v", c.source, err)
		}
		status := around.Judge(live, false, []Goal{{Expression: expression}})
		expect(t, c.source, status, c.asExpression)
		failure := around.Judge(live, false, []Goal{{FailedIf: expression}})
		expect(t, "failed_if "+c.source, failure, c.asFailedIf)
		if strings.Contains(status.Reason+failure.Reason, "canary") {
			t.Errorf("%s quotes a value: %s; %s", c.source, status.Reason, failure.Reason)
		}
	}

	always, _ := Compile("true")
	stale := parse(t, object("Widget", "o", "status: {observedGeneration: 1}"))
	expect(t, "an old status", CheckAll([]Goal{{Expression: always, FailedIf: always}}, stale), "waiting: generation 1")
	unready := parse(t, object("Widget", "o", conditions("Ready=False")))
	expect(t, "an unready object", around.Judge(unready, true, []Goal{{FailedIf: always}}), "failed: failed_if")
}

func TestBadExpressionsAreRefused(t *testing.T) {
	for source, want := range map[string]string{
		" ":                       "must not be empty",
		"self.status.phase = 'A'": "line 1, column 19",
		"true &&\n  status.ready": "line 2, column 3: undeclared reference to 'status'",
		"size(owned)":             "must be true or false, and is of type int",
		"self.kind.matches('(')":  "invalid matches argument",
	} {
		if _, err := Compile(source); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: got %v, want %s", source, err, want)
		}
	}
}

func TestOnlyWhatBearsOnAGoalIsListed(t *testing.T) {
	ofSelf, _ := Compile("self.status.owned")
	ofOwned, _ := Compile("size(owned) > 0")
	for _, c := range []struct {
		object  string
		goal    Goal
		kinds   int
		anyKind bool
	}{
		{object("Kubegres", "o", ""), Goal{}, 1, false},
		{object("Widget", "o", ""), Goal{}, len(kinds.UsuallyOwned), true},
		{object("Widget", "o", conditions("Ready=False")), Goal{}, 0, false},
		{object("Deployment", "o", ""), Goal{}, 0, false},
		{object("Widget", "o", ""), Goal{Expression: ofSelf}, 0, false},
		{object("Deployment", "o", ""), Goal{FailedIf: ofOwned}, len(kinds.UsuallyOwned), true},
	} {
		if need := NeedOf(parse(t, c.object), []Goal{c.goal}); len(need.Kinds) != c.kinds || need.AnyKind != c.anyKind {
			t.Errorf("%s, %s: got %v", c.object, c.goal, need)
		}
	}
}
