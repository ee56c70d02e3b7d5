package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"strings"
	"testing"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/testcluster"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

// TestEveryRequestMayFail breaks the Nth request of a create, an upgrade and a
// destroy, and all after it. Then one more run must finish the job.
// It tries a seeded sample of N; FAULTS=all tries every one.
func TestEveryRequestMayFail(t *testing.T) {
	t.Parallel()
	cluster := OwnCluster(t, testcluster.Controllers)
	random := rand.New(rand.NewPCG(1, 2))
	for _, operation := range []string{"create", "upgrade", "destroy"} {
		rehearsal := newFaultScene(t, cluster, operation)
		rehearsal.proxy.Inject(nil)
		rehearsal.Apply("saved")
		requests := rehearsal.proxy.Seen("")
		rehearsal.Destroy()

		for _, acted := range []bool{false, true} {
			for _, i := range sample(random, requests) {
				t.Run(fmt.Sprintf("%s/%d/acted=%t", operation, i+1, acted), func(t *testing.T) {
					t.Parallel()
					newFaultScene(t, cluster, operation).breakAt(i+1, acted)
				})
			}
		}
	}
}

// sample returns the indexes of two writes and one other request, or of all.
func sample(random *rand.Rand, requests []string) []int {
	var picked []int
	left := map[bool]int{true: 2, false: 1}
	for _, i := range random.Perm(len(requests)) {
		write := !strings.HasPrefix(requests[i], "GET") && !strings.Contains(requests[i], "dryRun")
		if left[write]--; left[write] >= 0 || os.Getenv("FAULTS") == "all" {
			picked = append(picked, i)
		}
	}
	return picked
}

type faultScene struct {
	*scene
	proxy     *Proxy
	operation string
}

var faultObjects = []string{CRDRef, "ns/SCENE-own", "widget/SCENE-own/w", "secret/SCENE-own/login"}

// newFaultScene saves the plan of the operation.
func newFaultScene(t *testing.T, cluster *testcluster.Cluster, operation string) faultScene {
	s := faultScene{scene: sceneOn(t, defaultCLI, cluster), operation: operation}
	s.proxy = s.Proxy()
	release := func(version string) {
		s.Bundle(Docs(WidgetCRD, Namespace("SCENE-own"), Widget("SCENE-own/w", "{size: "+version+"}"),
			Secret("SCENE-own/login", "canary-"+version), ConfigMap("only-in-"+version, "1")))
	}
	release("1")
	arguments := []string{"plan", "-out=saved"}
	if operation != "create" {
		s.Apply()
	}
	switch operation {
	case "upgrade":
		release("2")
	case "destroy":
		arguments = append(arguments, "-destroy")
	}
	s.Run(arguments...)
	return s
}

func (s faultScene) breakAt(at int, acted bool) {
	before := s.UIDs(faultObjects...)
	s.proxy.Inject(func(n int, w http.ResponseWriter, r *http.Request, next http.Handler) {
		switch {
		case n < at:
			next.ServeHTTP(w, r)
		case n == at && acted:
			CutOff(r, next)
		default:
			Broken(w, r)
		}
	})
	out, _ := s.Try("apply", "saved") // it may get by, if it needs fewer requests this time
	s.Leaks("the output", out.Text)
	s.proxy.Inject(nil)

	if s.operation != "destroy" {
		made := s.UIDs(faultObjects...)
		s.Leaks("the output", s.Apply().Text)
		before()
		made()
		s.Settled()
		s.Leaks("private state", s.Private())
		version := map[string]string{"create": "1", "upgrade": "2"}[s.operation]
		s.Expect("secret/SCENE-own/login", "data.password", Encoded("canary-"+version))
		s.Expect("widget/SCENE-own/w", "spec.size", json.Number(version))
		s.Equal("the ConfigMaps", len(fieldpath.List(s.Get("cm/?labelSelector=kubeyaml%2Fid"), "items")), 1)
	}
	s.Destroy()
	s.Absent(append(faultObjects, "cm/only-in-1", "cm/only-in-2")...)
}
