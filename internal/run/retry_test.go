package run_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
)

func TestFinishedJobThatLeftTheBodyInAFailedUpdateDoesNotRunAgain(t *testing.T) {
	s := newScene(t)
	p := s.Proxy()
	body := Docs(SelfDeletingHook("hook:1"), ConfigMap("conf", "1"))
	s.Bundle(body)
	s.Apply()
	s.AwaitAbsence("job/hook")

	s.Bundle(ConfigMap("conf", "2"))
	p.Inject(When(WriteOf("conf"), Broken))
	s.Fails("apply")

	p.Inject(nil)
	s.Bundle(body)
	s.Apply().Lacks(`+ "Job.batch/hook"`)
	s.Output(fmt.Sprint(p.Writes())).Lacks("hook")
	s.Settled()
}

// A user who may not read CRDs has only discovery to tell whether a kind has gone.
func TestPruneOutwaitsALaggingServerWithoutAccessToCRDs(t *testing.T) {
	s := newScene(t)
	p := s.Proxy()
	s.InstallWidgets()
	s.ActAs(false, `[{apiGroups: ["*"], resources: ["*"], verbs: ["*"]}]`)
	s.WriteFile("kubeconfig", strings.ReplaceAll(ReadFile(t, s.Dir, "kubeconfig"), s.Cluster.Host, p.URL))
	s.Bundle(Docs(Widget("w", "{}"), ConfigMap("conf", "1")))
	s.Apply()

	group := s.Expand("SCENE.example.com")
	var mu sync.Mutex
	var lagsUntil time.Time
	isLagging := func(r *http.Request) bool {
		mu.Lock()
		defer mu.Unlock()
		if WriteOf("conf")(r) {
			lagsUntil = time.Now().Add(time.Second)
		}
		return time.Now().Before(lagsUntil)
	}
	p.Inject(func(_ int, w http.ResponseWriter, r *http.Request, next http.Handler) {
		switch lags := isLagging(r); {
		case lags && r.URL.Path == "/apis":
			ListGroupsWithout(group, w, r, next)
		case lags && strings.HasPrefix(r.URL.Path, "/apis/"+group):
			http.NotFound(w, r)
		default:
			next.ServeHTTP(w, r)
		}
	})
	s.Bundle(ConfigMap("conf", "2"))
	s.Apply()
	s.Absent("widget/w")
}

func TestDestroyDoesNotWaitForACRDWhoseNamesWereRefused(t *testing.T) {
	s := newScene(t)
	withShortName := strings.Replace(WidgetCRD, "plural: widgets}", "plural: widgets, shortNames: [SCENE]}", 1)
	s.Create("crd", withShortName)
	s.Await("widget/")
	const refused = "crd/gadgets.SCENE.example.com"
	gadgets := strings.NewReplacer("widgets", "gadgets", "Widget", "Gadget").Replace(withShortName)
	s.Bundle(Docs(gadgets, Namespace("SCENE-own")), "wait = false", Timeouts("2m"))
	s.Apply()
	Eventually(t, "the names are refused", func() bool {
		return At(s.Get(refused), "status.conditions[type=NamesAccepted].status") == "False"
	})

	s.Destroy().Lacks("cannot be checked")
	s.Absent(refused, "ns/SCENE-own")
}

func TestForcedDestroyDoesNotWaitForAnOwnerThatCannotBeRead(t *testing.T) {
	s := newScene(t)
	p := s.Proxy()
	const widgets = "/apis/SCENE.example.com/v1/widgets"
	s.Create("crd", clusterWidgetCRD)
	s.Await(widgets)
	s.Create(widgets, Widget("owner", "{}"))
	s.Bundle(Namespace("SCENE-own"), "force_destroy = true", Timeouts("2m"))
	s.Apply()
	s.Create("cm/SCENE-own/", ConfigMap(s.ownedBy("owned", widgets+"/owner"), "1"))

	p.Inject(When(PathHas("/widgets/owner"), Answer(http.StatusInternalServerError, metav1.StatusReasonInternalError,
		"conversion webhook for Widget failed: connection refused")))
	s.Destroy()
	s.Absent("ns/SCENE-own")
}
