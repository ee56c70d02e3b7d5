package run_test

import (
	"net/http"
	"path"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
)

func TestFailedDestroyStillSparesAnUnrecordedClaim(t *testing.T) {
	s := newScene(t)
	p := s.Proxy()
	s.App(Docs(ConfigMap("conf", "1"), Secret("login", "x")), `keep = ["Secret/login"]`)
	s.Apply()
	old := s.StateText()
	s.App(Docs(ConfigMap("conf", "1"), Secret("login", "x"), PVC("data", "")), `keep = ["Secret/login"]`)
	s.Apply()
	unchanged := s.UIDs("pvc/data")
	s.WriteFile("terraform.tfstate", old)

	p.Inject(When(WriteOf("data"), Broken))
	s.Fails("destroy", "-refresh=false").Says("injected fault")
	p.Inject(nil)
	s.Destroy().Says("PersistentVolumeClaim/SCENE/data: it may hold data, and this state never recorded it")
	unchanged()
}

func TestPlanRefusesTheObjectsOfAnUnrelatedTaintedBundle(t *testing.T) {
	s := newScene(t)
	p := s.Proxy()
	s.App(Docs(ConfigMap("conf", "1"), Deployment("web", "web")))
	p.Inject(When(WriteOf("web"), Broken))
	s.Fails("apply")
	p.Inject(nil)

	s.WriteFile("other.yaml", ConfigMap("conf", "2"))
	s.WriteFile("other.tf", HCL(`resource "kubeyaml_bundle" "other"`,
		`name = "SCENE-other"`, `namespace = "SCENE"`, `yaml_body = file("other.yaml")`))
	s.App(Deployment("web", "web"), `keep = ["ConfigMap/conf"]`)
	s.Fails("plan").Says("Objects exist and are not this bundle's", "ConfigMap/conf", `belongs to bundle "SCENE"`)
}

// untilWritten refuses the writes of one object, as a webhook that is down does, until another has been written.
func untilWritten(blocked, repair, method string) Fault {
	var isRepaired atomic.Bool
	down := Answer(http.StatusInternalServerError, metav1.StatusReasonInternalError,
		`Internal error occurred: failed calling webhook "theirs.example.com": connection refused`)
	return func(_ int, w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method != http.MethodGet && path.Base(r.URL.Path) == blocked && !isRepaired.Load() {
			down(w, r)
			return
		}
		next.ServeHTTP(w, r)
		if WriteOf(repair)(r) && r.Method == method {
			isRepaired.Store(true)
		}
	}
}

func TestObjectIsRecreatedWhileItsNeighbourWaitsForThat(t *testing.T) {
	s := newScene(t)
	p := s.Proxy()
	declare := func(value string) {
		frozen := Doc("v1", "ConfigMap", "frozen", "immutable: true\ndata: {k: '"+value+"'}")
		s.App(Docs(frozen, ConfigMap("blocked", value)), `recreate = ["ConfigMap/frozen"]`, Timeouts("60s"))
	}
	declare("1")
	s.Apply()
	declare("2")
	s.Run("plan", "-out=saved")
	fault := untilWritten("blocked", "frozen", http.MethodDelete)
	p.Inject(func(n int, w http.ResponseWriter, r *http.Request, next http.Handler) {
		if IsWrite(r) {
			fault(n, w, r, next)
		} else {
			next.ServeHTTP(w, r)
		}
	})
	s.Run("apply", "saved")
	s.Expect("cm/frozen", "data.k", "2")
	s.Expect("cm/blocked", "data.k", "2")
}

func TestPatchWritesOneObjectWhileAnotherWaitsForThat(t *testing.T) {
	s := newScene(t)
	p := s.Proxy()
	s.Create("cm", ConfigMap("repair", "1"))
	s.Create("cm", ConfigMap("blocked", "1"))
	s.DeclarePatch("p", Docs(ConfigMap("blocked", "2"), ConfigMap("repair", "2")), Timeouts("30s"))
	p.Inject(untilWritten("blocked", "repair", http.MethodPatch))
	s.Apply()
	s.Expect("cm/blocked", "data.k", "2")
	s.Settled()
}
