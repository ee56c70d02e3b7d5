package e2e

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/testcluster"
)

// TestEveryRequestMayFailInAPatchUnderTerraform does the same through the CLI, which taints a failed create.
func TestEveryRequestMayFailInAPatchUnderTerraform(t *testing.T) {
	if os.Getenv("FAULTS") != "all" {
		t.Skip("make test-faults runs this")
	}
	t.Parallel()
	for _, operation := range []string{"create", "update", "destroy"} {
		for _, acted := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s/acted=%t", operation, acted), func(t *testing.T) {
				s := newScene(t)
				proxy := s.Proxy()
				s.InstallWeb()
				original := Essence(s.Get("deploy/web"))
				for at := 1; s.breakPatch(proxy, operation, BreakFrom(at, acted)); at++ {
					s.Equal(fmt.Sprint("the object after fault ", at), Essence(s.Get("deploy/web")), original)
				}
			})
		}
	}
}

// breakPatch applies a saved plan under a fault, finishes the job and destroys the patch.
func (s *scene) breakPatch(proxy *Proxy, operation string, f Fault) (failed bool) {
	declare := func(e Edit) {
		s.DeclarePatch("p", e.Body, fmt.Sprintf(`remove_fields = { "*" = [%q] }`, e.Remove[0]),
			`sensitive_fields = { "*" = ["`+App+`.env[*].value"] }`)
	}
	declare(FaultyPatch["create"])
	if operation != "create" {
		s.Apply()
	}
	if operation == "update" {
		declare(FaultyPatch["update"])
	}
	s.Run("plan", "-out=saved", fmt.Sprintf("-destroy=%t", operation == "destroy"))
	proxy.Inject(f)
	out, err := s.Try("apply", "saved")
	proxy.Inject(nil)
	s.Leaks("the output", out.Text)
	if operation != "destroy" {
		s.Leaks("the retry", s.Apply().Lacks("not known").Text)
		s.Settled()
	}
	s.Leaks("the destroy", s.Destroy().Text)
	return err != nil
}

func TestUnreachableClusterFailsAPlanByNameWithin30Seconds(t *testing.T) {
	t.Parallel()
	for _, how := range []string{"refuses", "hangs"} {
		t.Run(how, func(t *testing.T) {
			s := newScene(t)
			p := s.Proxy()
			s.Bundle(Docs(ConfigMap("conf", "1"), Deployment("web", "web")), "count = 25",
				`name = "SCENE-${count.index}"`)
			s.DeclarePatch("p", ConfigMap("theirs", "1"))
			p.Inject(When(PathHas("/"), func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
			if how == "refuses" {
				p.Close()
			}
			start := time.Now()
			s.Fails("plan").Says("cannot reach the cluster at "+p.URL, `Cannot use the cluster (patch "p")`)
			if took := time.Since(start); took > 30*time.Second {
				t.Errorf("it took %s", took)
			}
		})
	}
}

func TestBrokenAggregatedAPIDisturbsNothingElse(t *testing.T) {
	t.Parallel()
	s := sceneOn(t, defaultCLI, OwnCluster(t, testcluster.APIOnly))
	api := s.neighbour()
	api.Bundle(Doc("apiregistration.k8s.io/v1", "APIService", "v1.broken.example.com",
		"spec: {group: broken.example.com, version: v1, groupPriorityMinimum: 1, versionPriority: 1, "+
			"insecureSkipTLSVerify: true, service: {name: none, namespace: default}}"),
		`name = "api"`, Timeouts("3s"))
	api.Fails("apply").Says("Available=False: ServiceNotFound")

	s.Bundle(Docs(WidgetCRD, Widget("w", "{}"), ConfigMap("conf", "1")))
	s.Apply()
	s.Settled()
	s.Destroy()
	s.Absent(CRDRef, "cm/conf")

	s.WriteFile("main.tf",
		HCL(`data "kubeyaml_objects" "all"`, `api_version = "broken.example.com/v1"`, `kind = "Thing"`))
	s.Fails("plan").Says("broken.example.com/v1")
}

func TestInputPastTheLimitsIsRefused(t *testing.T) {
	s := newScene(t)
	for want, body := range map[string]string{
		"larger than 32 MiB":       ConfigMap("big", strings.Repeat("x", 32<<20)),
		"more than 20,000 objects": strings.Repeat(ConfigMap("many", "1")+"\n---\n", 20_001),
		"more than 256 deep":       Widget("deep", strings.Repeat("[", 300)+strings.Repeat("]", 300)),
	} {
		s.Bundle(body)
		s.Fails("plan").Says(want)
	}
}
