package pods

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/yamlsplit"
)

func parse(t *testing.T, format string, args ...any) map[string]any {
	t.Helper()
	value, err := yamlsplit.Value("{" + fmt.Sprintf(format, args...) + "}")
	if err != nil {
		t.Fatal(err)
	}
	return fieldpath.Map(value)
}

func namesOf(pods []map[string]any) string {
	var names []string
	for _, pod := range pods {
		names = append(names, ident.Of(pod).Name)
	}
	return strings.Join(names, " ")
}

func TestWhichContainersAreStuckAndHowTheyEnded(t *testing.T) {
	const crashed = "restartCount: 2, lastState: {terminated: {exitCode: 3, reason: Error, message: bye}}, "
	for _, c := range []struct {
		container string
		isStuck   bool
		exit      string
	}{
		{crashed + "state: {waiting: {reason: CrashLoopBackOff}}", true, "[app 3 Error bye true]"},
		{crashed + "state: {terminated: {exitCode: 137, reason: OOMKilled}}", true, "[app 137 OOMKilled  false]"},
		{crashed + "state: {running: {}}", false, "[app 3 Error bye true]"},
		{crashed + "state: {running: {}}, ready: true", false, ""},
		{crashed + "state: {terminated: {exitCode: 0}}", false, ""},
		{"state: {terminated: {exitCode: 1, reason: Error}}", false, "[app 1 Error  false]"},
		{"state: {waiting: {reason: ErrImagePull}}", true, ""},
		{"state: {waiting: {reason: ImagePullBackOff}}", true, ""},
		{"state: {waiting: {reason: CreateContainerConfigError}}", true, ""},
		{"state: {waiting: {reason: ContainerCreating}}", false, ""},
		{"state: {waiting: {reason: PodInitializing}}", false, ""},
		{"state: {running: {}}", false, ""},
	} {
		for _, list := range []string{"containerStatuses", "initContainerStatuses"} {
			pod, got := parse(t, "status: {%s: [{name: app, %s}]}", list, c.container), ""
			if exit, found := LastExit(pod); found {
				got = fmt.Sprint([]any{exit.Container, exit.Code, exit.Reason, exit.Message, exit.IsPrevious})
			}
			if IsStuck(pod) != c.isStuck || got != c.exit {
				t.Errorf("%s: stuck is %t, and the exit is %q", c.container, IsStuck(pod), got)
			}
			isGoing := fieldpath.With(pod, "now", "metadata", "deletionTimestamp")
			if IsStuck(isGoing) || IsStuck(fieldpath.With(pod, "Failed", "status", "phase")) {
				t.Errorf("%s: a Pod that is over is stuck", c.container)
			}
		}
	}
}

func TestPodsOfTheNewRevision(t *testing.T) {
	owned := func(name, owner, more string) map[string]any {
		return parse(t, "metadata: {name: %s, uid: %[1]s, ownerReferences: [{uid: %s}], %s}", name, owner, more)
	}
	revision := func(n int) string { return fmt.Sprintf(`annotations: {%s: "%d"}`, deploymentRevision, n) }
	replicaSets := []map[string]any{
		owned("others", "x", revision(2)), owned("old", "w", revision(1)), owned("new", "w", revision(2)),
	}
	all := []map[string]any{
		owned("a", "old", ""), owned("b", "new", ""), owned("c", "others", ""),
		owned("d", "w", `labels: {controller-revision-hash: r1, pod-template-generation: "2"}`),
		owned("e", "w", `labels: {controller-revision-hash: r2, pod-template-generation: "1"}`),
	}
	for _, c := range []struct{ kind, metadata, status, want string }{
		{"apps/v1, kind: Deployment", revision(2), "observedGeneration: 5", "b"},
		{"apps/v1, kind: Deployment", revision(2), "observedGeneration: 4", ""},
		{"apps/v1, kind: Deployment", revision(3), "observedGeneration: 5", ""},
		{"apps/v1, kind: StatefulSet", "", "observedGeneration: 5, updateRevision: r2", "e"},
		{"apps/v1, kind: DaemonSet", "annotations: {" + daemonSetRevision + `: "2"}`, "observedGeneration: 5", "d"},
		{"batch/v1, kind: Job", "", "", "d e"},
	} {
		workload := parse(t, "apiVersion: %s, metadata: {uid: w, generation: 5, %s}, status: {%s}",
			c.kind, c.metadata, c.status)
		if got := namesOf(OfNewRevision(workload, replicaSets, all)); got != c.want {
			t.Errorf("%v: got %q", c, got)
		}
	}
}

func TestWhichPodsHoldUpAStatefulSet(t *testing.T) {
	pod := func(ordinal int, owner, revision, ready, more string) map[string]any {
		return parse(t, `metadata: {name: db-%d, ownerReferences: [{uid: %s}], labels: {%s: %s}, %s},
			status: {conditions: [{type: Ready, status: %q}]}`,
			ordinal, owner, statefulPodsRevision, revision, more, ready)
	}
	all := []map[string]any{
		pod(0, "s", "old", "False", ""), pod(1, "s", "old", "False", ""), pod(2, "s", "old", "True", ""),
		pod(3, "s", "new", "False", ""), pod(4, "x", "old", "False", ""),
		pod(5, "s", "old", "False", "deletionTimestamp: now"), pod(6, "s", "old", "False", ""),
	}
	for _, c := range []struct{ metadata, spec, want string }{
		{"", "", "db-0 db-1"},
		{"", "updateStrategy: {rollingUpdate: {partition: 1}}", "db-1"},
		{"", "ordinals: {start: 1}", "db-1 db-6"},
		{"", "ordinals: {start: 1}, updateStrategy: {rollingUpdate: {partition: 1}}", "db-6"},
		{"", "updateStrategy: {type: OnDelete}", ""},
		{"generation: 2", "", ""},
		{"deletionTimestamp: now", "", ""},
	} {
		statefulSet := parse(t, `apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db, uid: s, %s},
			spec: {replicas: 6, %s},
			status: {observedGeneration: 1, updateRevision: new, replicas: 6, updatedReplicas: 1}`, c.metadata, c.spec)
		if got := namesOf(HoldingUp(statefulSet, all)); got != c.want {
			t.Errorf("%v: got %q", c, got)
		}
	}
}

func TestWhichPodsWereNeverReady(t *testing.T) {
	const started = `phase: Running, startTime: "2030-01-01T00:00:05Z", `
	ready := func(status, second string) string {
		const condition = `conditions: [{type: Ready, status: %q, lastTransitionTime: "2030-01-01T00:00:%sZ"}]`
		return fmt.Sprintf(condition, status, second)
	}
	for status, want := range map[string]bool{
		"phase: Pending":                 true,
		started + ready("False", "05"):   true,
		started + ready("False", "04"):   true,
		started + ready("False", "06"):   false,
		started + ready("True", "05"):    false,
		started + ready("Unknown", "05"): false,
		started:                          false,
		ready("False", "05"):             false,
		started + `conditions: [{type: Ready, status: "False"}]`: false,
	} {
		if WasNeverReady(parse(t, "status: {%s}", status)) != want {
			t.Errorf("%s: want %t", status, want)
		}
	}
}

func TestSecretsThatAPodUses(t *testing.T) {
	got := Secrets(parse(t, `spec: {imagePullSecrets: [{name: pull}],
		containers: [{env: [{valueFrom: {secretKeyRef: {name: env}}}, {valueFrom: {configMapKeyRef: {name: map}}}]}],
		initContainers: [{envFrom: [{secretRef: {name: maybe, optional: true}}, {secretRef: {name: all}}]}],
		ephemeralContainers: [{envFrom: [{secretRef: {name: debug}}]}],
		volumes: [{name: a, secret: {secretName: files}}, {name: b, secret: {secretName: env, optional: true}},
			{projected: {sources: [{secret: {name: projected}}]}}, {csi: {nodePublishSecretRef: {name: csi}}}]}`))
	want := map[string]bool{
		"pull": false, "maybe": false,
		"env": true, "all": true, "debug": true, "files": true, "projected": true, "csi": true,
	}
	if !maps.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}
