package run_test

import (
	"fmt"
	"regexp"
	"testing"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
)

// childOfWidget adds an ownerReference to a document's name.
func (s *scene) childOfWidget(name, widget string) string {
	return fmt.Sprintf("%s, ownerReferences: [{apiVersion: SCENE.example.com/v1, kind: Widget, name: %s, uid: %s}]",
		name, widget, s.UID("widget/"+widget))
}

func TestWaitForFollowsOwnersWithTheListsThatAUserMayMake(t *testing.T) {
	s := newScene(t)
	s.InstallWidgetsOf(OperatedWidgetCRD)
	s.ActAs(false, `[{apiGroups: [SCENE.example.com], resources: ["*"], verbs: ["*"]},
		{apiGroups: [apps, ""], resources: [deployments, replicasets, pods, configmaps], verbs: [list]}]`)
	token := regexp.MustCompile(`token: "(.*)"`).FindStringSubmatch(ReadFile(t, s.Dir, "kubeconfig"))[1]
	p := s.Proxy()
	s.Connect(p.URL, token)
	body := Docs(Widget("top", "{}"), Widget("idle", "{}"))
	s.Bundle(body, "wait = false")
	s.Apply()
	s.Create("widget", Widget(s.childOfWidget("middle", "top"), "{}"))
	s.Create("deploy", Deployment(s.childOfWidget("web", "middle"), "missing"))

	s.Bundle(body, HCL("wait_for", `target = "Widget/*"`), Timeouts("15s"))
	p.Inject(nil)
	s.Fails("apply").Says("Deployment/web is not ready", "container app: ImagePullBackOff",
		"owns nothing yet (these kinds could not be listed: StatefulSet.apps")
	s.Equal("the lists of a forbidden kind", len(p.Seen("/secrets")), 1)
	if scans, polls := len(p.Seen("/configmaps")), len(p.Seen("/deployments")); scans > 2 || polls < 2*scans {
		t.Errorf("a kind that holds nothing was listed %d times in %d polls", scans, polls)
	}

	s.Bundle(body, HCL("wait_for", `target = "Widget/top"`), HCL("wait_for", `target = "Widget/top"`,
		`expression = "owned.exists(o, o.kind == 'Pod' && o.status.phase == 'Running')"`))
	running := s.start()
	running.awaitReport("1 of 2 ready; waiting for")
	s.Patch("deploy/web", `{"spec": {"template": {"spec": {"containers": [{"name": "app", "image": "slow"}]}}}}`)
	if out, err := running.finish(); err != nil {
		t.Fatal(out.Text)
	}
	s.Expect("deploy/web", "status.readyReplicas", 1)
}

func TestRollbackDoesNotFailOnTheEarlierProgressDeadline(t *testing.T) {
	s := newScene(t)
	declare := func(image string) { s.Bundle(Deployment("web", image, "progressDeadlineSeconds: 8")) }
	declare("web")
	s.Apply()
	declare("missing")
	s.Fails("apply").Says("failed: Progress deadline exceeded", "ImagePullBackOff").Lacks("raise timeouts")
	declare("web")
	s.Apply()
	s.Expect("deploy/web", "status.conditions[type=Progressing].reason", "NewReplicaSetAvailable")
}
