package run_test

import (
	"fmt"
	"net/http"
	"os"
	"testing"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
)

// TestEveryRequestMayFailInAMigration breaks each request of an apply that replaces a CRD's only version.
// No value may be lost, and the next apply must finish the job. That takes FAULTS=all. With THOROUGH=1 alone, it
// breaks the rewrite of one object, which is where trimming storedVersions too early would do harm.
func TestEveryRequestMayFailInAMigration(t *testing.T) {
	t.Parallel()
	if os.Getenv("FAULTS") != "all" {
		NeedsThorough(t)
		sceneOn(t, shared).breakMigration(When(WriteOf("theirs"), Broken))
		return
	}
	forward := func(_ int, w http.ResponseWriter, r *http.Request, next http.Handler) { next.ServeHTTP(w, r) }
	requests := sceneOn(t, shared).breakMigration(forward)
	for at := 1; at <= requests; at++ {
		for _, acted := range []bool{false, true} {
			t.Run(fmt.Sprintf("%d/acted=%t", at, acted), func(t *testing.T) {
				newScene(t).breakMigration(BreakFrom(at, acted))
			})
		}
	}
}

// breakMigration applies a saved plan under a fault, finishes the job, and returns the requests of the first try.
func (s *scene) breakMigration(f Fault) (requests int) {
	p := s.Proxy()
	s.Bundle(Docs(onlyV1, Widget("own", "{size: 3}")))
	s.Apply()
	s.PatchAs("tuner", "widget/own", `{"spec": {"note": "tuned"}}`)
	s.Create("widget", Widget("theirs", "{size: 1, note: kept}"))
	defer s.UIDs(CRDRef)()

	s.Bundle(Docs(onlyV2, widgetInV2("own", "{size: 4}")))
	s.Run("plan", "-out=saved").Says("2 objects will be rewritten from v1 to v2")
	p.Inject(f)
	_, err := s.Try("apply", "saved")
	requests = len(p.Seen(""))
	p.Inject(nil)
	if err != nil {
		s.Apply()
	}
	s.expectMigrated(map[string]string{"own": `{"note":"tuned","size":4}`, "theirs": `{"note":"kept","size":1}`})
	s.Settled()
	return requests
}
