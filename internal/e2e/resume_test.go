package e2e

import (
	"io"
	"maps"
	"net/http"
	"slices"
	"syscall"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

const createBeforeDestroy = "lifecycle { create_before_destroy = true }"

// stagedBody has an object in each of four stages, so that a fault at one leaves the earlier ones made.
func stagedBody(value string) string {
	return docs(widgetCRD, configMap("conf", value), deployment("web", "web:"+value, "replicas: 0"),
		widget("w", "{size: "+value+"}"))
}

var stagedObjects = []string{crdRef, "cm/conf", "deploy/web", "widget/w"}

func TestFailedCreateIsResumedAndKeepsEveryUID(t *testing.T) {
	onBothCLIs(t, func(t *testing.T, cli string) {
		for _, lifecycle := range []string{"", createBeforeDestroy} {
			s := sceneOn(t, cli, shared)
			p := s.proxy()
			s.bundle(docs(stagedBody("1"), pvc("dropped", "")), lifecycle, "wait = false")
			p.inject(when(writeOf("w"), broken))
			s.fails("apply").says("Widget.SCENE.example.com/w (yaml_body line", "injected fault", "apply again")
			s.equal("status", s.attribute("status"), "incomplete")
			unchanged := s.uids(append(stagedObjects, "pvc/dropped")...)

			t.Log("the retry has an edited body, and fails earlier")
			s.bundle(stagedBody("2"), lifecycle, "wait = false")
			p.inject(when(writeOf("conf"), broken))
			first := s.fails("apply").says("must be replaced", "nothing will be deleted")
			unchanged()

			p.inject(nil)
			second := s.apply()
			output{s, first.text + second.text}.says("Objects were released", "PersistentVolumeClaim/SCENE/dropped")
			unchanged()
			s.expect("pvc/dropped", idLabel, nil)
			s.expect("cm/conf", "data.k", "2")
			s.settled()
			s.destroy()
			s.absent(stagedObjects...)
			s.exist("pvc/dropped")
		}
	})
}

func TestDestroyRemovesAllThatAFailedCreateAndItsRetryMade(t *testing.T) {
	s := newScene(t)
	p := s.proxy()
	s.bundle(stagedBody("1"))
	p.inject(when(writeOf("w"), broken))
	s.fails("apply")

	p.inject(nil)
	s.run("plan", "-out=retry")
	p.inject(when(pathHas("/"), broken)) // the retry gets no answer at all
	s.fails("apply", "retry")
	s.exist(crdRef, "cm/conf", "deploy/web")

	p.inject(nil)
	s.destroy()
	s.absent(stagedObjects...)
}

func TestCreateThatFailedOnAnInvalidObjectCanBeDestroyed(t *testing.T) {
	s := newScene(t)
	s.bundle(docs(namespace("SCENE-own"), secret("SCENE-own/login, labels: {bad label: x}", "x")))
	s.fails("apply").says("Applying objects failed", "metadata.labels")
	s.plan().says("An apply would be refused", "metadata.labels")
	s.destroy()
	s.absent("ns/SCENE-own")
}

func TestRetryMayRenameTheBundleOrHaveAnUnknownBody(t *testing.T) {
	s := newScene(t)
	p := s.proxy()
	s.bundle(docs(stagedBody("1"), configMap("dropped", "1")))
	p.inject(when(writeOf("w"), broken))
	s.fails("apply")
	unchanged := s.uids(append(stagedObjects, "cm/dropped")...)

	s.bundle(docs(stagedBody("1"), configMap("dropped", "1")), `name = "SCENE-renamed"`)
	s.fails("apply").says("nothing will be deleted", "injected fault")

	p.inject(nil)
	s.write("more.tf", hcl(`resource "terraform_data" "body"`, `input = file("body.yaml")`))
	s.bundle(stagedBody("1"), `name = "SCENE-renamed"`, "yaml_body = terraform_data.body.output")
	s.apply().says("nothing will be deleted", "Objects were released", "ConfigMap/SCENE/dropped")
	unchanged()
	s.settled()
}

func TestInterruptedOrKilledRunsAreResumed(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		for _, lifecycle := range []string{"", createBeforeDestroy} {
			t.Run(signal.String()+" "+lifecycle, func(t *testing.T) {
				s := newScene(t)
				p := s.proxy()
				stopAt := func(name string) {
					reached := make(chan struct{}, 1)
					p.inject(when(writeOf(name), func(_ http.ResponseWriter, r *http.Request) {
						reached <- struct{}{}
						_, _ = io.Copy(io.Discard, r.Body)
						<-r.Context().Done()
					}))
					finish := s.start()
					<-reached
					if out, err := finish(signal); err == nil {
						t.Fatalf("the apply succeeded:\n%s", out.text)
					}
					p.inject(nil)
				}

				s.bundle(stagedBody("1"), lifecycle)
				stopAt("w")
				s.exist(crdRef, "cm/conf", "deploy/web")
				unchanged := s.uids(stagedObjects...)
				s.apply().says("nothing will be deleted")
				unchanged()

				s.bundle(docs(stagedBody("2"), secret("stray", "x")), lifecycle)
				stopAt("web")
				s.expect("cm/conf", "data.k", "2")
				s.bundle(stagedBody("1"), lifecycle) // the update is given up, and what it made may be in no state
				s.apply()
				unchanged()
				s.expect("cm/conf", "data.k", "1")
				s.settled()
				s.destroy()
				s.absent(append(stagedObjects, "secret/stray")...)
			})
		}
	}
}

func TestLostStateIsRecoveredByName(t *testing.T) {
	s := newScene(t)
	s.bundle(configMap("conf", "1"))
	s.apply()
	unchanged := s.uids("cm/conf")
	again := s.neighbour()
	again.bundle(configMap("conf", "1"))
	again.apply().says(`belongs to bundle "SCENE"`)
	s.destroy() // the old state no longer owns it
	unchanged()
	again.settled()
}

func TestReplaceRecreatesUnlessTaintedOrCreatingBeforeDestroying(t *testing.T) {
	onBothCLIs(t, func(t *testing.T, cli string) {
		s := sceneOn(t, cli, shared)
		s.bundle(docs(configMap("conf", "1"), secret("login", "first")))
		s.apply()
		before := at(s.get("cm/conf"), "metadata.uid")
		s.apply("-replace=kubeyaml_bundle.b").lacks("nothing will be deleted")
		if at(s.get("cm/conf"), "metadata.uid") == before {
			t.Fatal("-replace kept the object")
		}

		unchanged := s.uids("cm/conf")
		s.run("taint", "kubeyaml_bundle.b")
		s.bundle(docs(configMap("conf", "1"), secret("login", "second")))
		s.apply("-replace=kubeyaml_bundle.b").says("nothing will be deleted", "add a moved block")
		s.expect("secret/login", "data.password", encoded("second"))
		unchanged()
		s.bundle(configMap("conf", "1"), createBeforeDestroy)
		s.apply("-replace=kubeyaml_bundle.b")
		unchanged()
		s.settled()
		s.destroy()
		s.absent("cm/conf")
	})
}

func TestFailedUpdatePrunesNothingAndIsPlannedAgain(t *testing.T) {
	s := newScene(t)
	p := s.proxy()
	s.bundle(docs(configMap("old", "1"), secret("login", "first"), deployment("web", "web:1")))
	s.apply()
	s.bundle(docs(configMap("new", "1"), secret("login", "second"), deployment("web", "web:2"),
		service("unborn", "type: ClusterIP")))
	p.inject(when(writeOf("login"), answer(http.StatusForbidden, metav1.StatusReasonForbidden, "denied")))
	s.fails("apply")
	s.exist("cm/old", "cm/new")
	s.equal("the keys", slices.Sorted(maps.Keys(fieldpath.Map(s.attribute("objects")))),
		[]string{"ConfigMap/new", "ConfigMap/old", "Deployment.apps/web", "Secret/login"})

	p.inject(nil)
	s.plan().says(`"incomplete" -> "applied"`, `"web:1" -> "web:2"`, "password", `+ "Service/unborn"`,
		`- "ConfigMap/old"`).lacks("must be replaced")
	s.apply("-refresh=false")
	s.expect("secret/login", "data.password", encoded("second"))
	s.absent("cm/old")
	s.settled()
}

func TestUnmetWaitIsPlannedAgain(t *testing.T) {
	s := newScene(t)
	s.bundle(configMap("old", "1"))
	s.apply()
	s.bundle(service("front", "type: LoadBalancer"), timeouts("3s"))
	for range 2 {
		s.fails("apply").says("timed out after 3s (timeouts.update)", "its load balancer has no address")
		s.exist("cm/old")
	}
	s.setStatus("svc/front", `{"loadBalancer": {"ingress": [{"ip": "127.79.0.1"}]}}`)
	s.apply()
	s.absent("cm/old")
	s.settled()
}
