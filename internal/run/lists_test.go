package run_test

import (
	"net/http"
	"path"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
)

// A list that fails proves no absence.

var forbidden = Answer(http.StatusForbidden, metav1.StatusReasonForbidden, "not for you")

func listOf(plural string) func(*http.Request) bool {
	return func(r *http.Request) bool { return r.Method == http.MethodGet && path.Base(r.URL.Path) == plural }
}

// isSurveyOf picks the lists of a kind that no label narrows.
func isSurveyOf(plural string) func(*http.Request) bool {
	return func(r *http.Request) bool { return listOf(plural)(r) && !r.URL.Query().Has("labelSelector") }
}

func (s *scene) listsWidgets(r *http.Request) bool {
	return listOf("widgets")(r) && PathHas(s.Name+".example.com")(r)
}

func TestImportByNameIsNeverPartialWithoutAWord(t *testing.T) {
	s := newScene(t)
	p := s.Proxy()
	s.InstallWidgets()
	s.App(Docs(ConfigMap("conf", "1"), Secret("login", "x"), Widget("w", "{}")))
	s.Apply()
	s.LoseState()

	p.Inject(When(listOf("secrets"), Broken))
	s.Fails("import", "kubeyaml_bundle.b", "name=SCENE").Says("Listing Secret: injected fault")
	p.Inject(When(s.listsWidgets, Broken))
	s.Fails("import", "kubeyaml_bundle.b", "name=SCENE").Says("Listing Widget.SCENE.example.com")
	p.Inject(When(listOf("secrets"), forbidden))
	s.Run("import", "kubeyaml_bundle.b", "name=SCENE").Warning("Some kinds were not searched").Says("Secret")
}

func TestDestroySaysWhatItCouldNotSearch(t *testing.T) {
	s := newScene(t)
	p := s.Proxy()
	s.InstallWidgets()
	s.App(ConfigMap("conf", "1"))
	s.Apply()

	p.Inject(When(listOf("secrets"), Broken))
	s.Fails("destroy").Says("Listing Secret: injected fault")
	s.Exist("cm/conf")
	p.Inject(When(s.listsWidgets, Broken))
	s.Fails("destroy").Says("listing Widget.SCENE.example.com: injected fault")
	s.Exist("cm/conf")
	p.Inject(When(s.listsWidgets, forbidden))
	s.Destroy().Warning("Some kinds were not searched").Says("Widget.SCENE.example.com")
	s.Absent("cm/conf")
}

func TestReplicasStayUnlessItIsKnownThatThereIsNoAutoscaler(t *testing.T) {
	s := newScene(t)
	p := s.Proxy()
	s.App(Deployment("web", "web", "replicas: 3"))
	s.Apply()

	s.App(Deployment("web", "web"))
	p.Inject(When(listOf("horizontalpodautoscalers"), Broken))
	s.Fails("apply").Says("Deployment.apps/web", "listing the autoscalers of its namespace: injected fault")
	s.Expect("deploy/web", "spec.replicas", 3)
	p.Inject(When(listOf("horizontalpodautoscalers"), forbidden))
	s.Apply().Warning("Fields leave the body and stay").Says("spec.replicas", "that you may not list")
	s.Expect("deploy/web", "spec.replicas", 3)
	s.Settled()
}

func TestFailedListDoesNotLetForceDestroyTakeAKeptObject(t *testing.T) {
	s := newScene(t)
	p := s.Proxy()
	s.Bundle(Docs(Namespace("SCENE-own"), ConfigMap("SCENE-own/kept", "1")))
	s.Apply()
	s.Bundle(Namespace("SCENE-own"), `keep = ["ConfigMap/kept"]`, "force_destroy = true")
	s.Apply()
	unchanged := s.UIDs("cm/SCENE-own/kept")

	p.Inject(When(isSurveyOf("configmaps"), Broken))
	s.Fails("destroy").Says("Error: Cannot read objects", "listing ConfigMap: injected fault")
	p.Inject(When(isSurveyOf("cronjobs"), forbidden))
	s.Destroy().Says("ConfigMap/SCENE-own/kept, which is kept, needs it")
	s.Expect("ns/SCENE-own", "status.phase", "Active")
	unchanged()
}
