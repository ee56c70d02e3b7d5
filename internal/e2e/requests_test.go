package e2e

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
)

// The benchmark measures time. These tests hold the request counts that its figures depend on.

func TestRequestsDoNotGrowWithUnchangedObjects(t *testing.T) {
	s := newScene(t)
	p := s.Proxy()
	body := Docs(ConfigMaps(100), Deployment("web", "web"))
	s.Bundle(body)
	s.Apply()
	s.Equal("the first apply's dry runs (Terraform plans again inside it)", len(p.Seen("dryRun")), 2*101)
	s.Equal("its writes (one more marks the create as finished)", len(p.Writes()), 101+1)

	// The Deployment's status has changed since, which must not cost a comparison.
	p.Inject(nil)
	s.Settled()
	s.Equal("an empty plan's requests (two for discovery, a list and a get)", len(p.Seen("")), 4)

	p.Inject(nil)
	s.Bundle(strings.Replace(body, "value-7.", "changed", 1))
	s.Apply()
	s.Equal("the writes", p.Writes(), []string{"PATCH conf-7"})
	if requests := p.Seen(""); len(requests) > 17 {
		t.Errorf("one change took %d requests: %q", len(requests), requests)
	}
}

func TestSavedPlanIsDryRunAgainBeforeItsFirstWrite(t *testing.T) {
	s := newScene(t)
	var deny atomic.Bool
	s.Webhook("validating", "services", echo(&deny))
	s.Bundle(Docs(ConfigMap("innocent", "1"), Service("front", "type: ClusterIP")))
	s.Run("plan", "-out=saved")
	deny.Store(true)
	s.Fails("plan").Says("denied the request")
	s.Fails("apply", "saved").Says("This was a dry run")
	s.Absent("cm/innocent")
}

// All the plans of `terraform test` have one parent process, so none may lean on an earlier one's dry run.
func TestEveryPlanOfTerraformTestAsksTheCluster(t *testing.T) {
	s := newScene(t)
	s.needs("1.6")
	var allowedOnce atomic.Bool
	s.Webhook("validating", "configmaps", func(object map[string]any, _ bool) Verdict {
		if At(object, "metadata.name") == "conf" && allowedOnce.Swap(true) {
			return Verdict{Deny: "no longer allowed"}
		}
		return Verdict{}
	})
	s.Bundle(ConfigMap("conf", "1"))
	s.WriteFile("twice.tftest.hcl", HCL(`run "first"`, "command = plan")+HCL(`run "second"`, "command = plan"))
	s.Fails("test").Says(`run "first"... pass`, `run "second"... fail`, "no longer allowed")
}

func TestBundlesShareDiscoveryConnectionsAndTheRequestLimit(t *testing.T) {
	s := newScene(t)
	p := s.Proxy()
	s.Provider(`config_path = "kubeconfig"`, "parallelism = 3")
	s.Bundle(ConfigMap("conf-INDEX", "1"), "count = 100", `name = "SCENE-${count.index}"`,
		`yaml_body = replace(file("body.yaml"), "INDEX", count.index)`)
	s.Apply()

	var inFlight atomic.Int64
	p.Inject(func(_ int, w http.ResponseWriter, r *http.Request, next http.Handler) {
		if inFlight.Add(1) > 3 {
			t.Error("more requests are in flight than parallelism allows")
		}
		time.Sleep(5 * time.Millisecond) // latency, so that requests overlap
		inFlight.Add(-1)
		next.ServeHTTP(w, r)
	})
	s.Settled()
	s.Equal("the discovery requests", len(p.Seen("^GET /api/v1$")), 1)
	if requests := len(p.Seen("")); requests > 101 { // those that start together share a list
		t.Errorf("a refresh took %d requests", requests)
	}
	s.Equal("the connections", len(p.Connections), 1)
}
