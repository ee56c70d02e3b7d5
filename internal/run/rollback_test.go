package run_test

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
)

const rollsBack = "rollback_on_failure = true"

var (
	notToday   = Answer(http.StatusBadRequest, metav1.StatusReasonBadRequest, "not today")
	refuseLast = When(WriteOf("last"), notToday)
)

func refuseLastAfter(wait func()) Fault {
	return func(n int, w http.ResponseWriter, r *http.Request, next http.Handler) {
		if WriteOf("last")(r) {
			wait()
		}
		refuseLast(n, w, r, next)
	}
}

// last writes the ConfigMap that refuseLast refuses, which is written once another object is ready.
func last(after string) string { return Doc("v1", "ConfigMap", DependsOn("last", after), "") }

func TestRollbackBringsBackWhatRan(t *testing.T) {
	s := newScene(t)
	old := Docs(ConfigMap("conf", "1"), Secret("login", "canary-1"), Deployment("web", "web:1"), ConfigMap("old", "1"))
	s.Bundle(old, rollsBack)
	s.Apply()
	objects, unchanged := s.Attribute("objects"), s.UIDs("cm/conf", "deploy/web", "cm/old")

	s.Bundle(Docs(ConfigMap("conf", "2"), Secret("login", "canary-2"), Deployment("web", "missing"),
		ConfigMap("new", "1")), rollsBack, Timeouts("3s"))
	s.holdClock()
	plan := s.Plan().Text
	s.Fails("apply").Clean().ErrorText().Says("ImagePullBackOff", "The update was rolled back",
		"Deployment.apps/SCENE/web: rolled back", "ConfigMap/SCENE/new: deleted, as it was new").Lacks("SCENE/old")
	unchanged()
	s.Expect("cm/conf", "data.k", "1")
	s.Expect("secret/login", "data.password", Encoded("canary-1"))
	s.Expect("deploy/web", "spec.template.spec.containers[0].image", "web:1")
	s.Absent("cm/new")
	s.Equal("the objects", s.Attribute("objects"), objects)
	s.Equal("the next plan", s.Plan().Text, plan)

	s.Bundle(old, rollsBack)
	s.Settled()
}

func TestRollbackLosesNothing(t *testing.T) {
	s := newScene(t)
	proxy := s.Proxy()
	arguments := []string{rollsBack, `adopt = "unowned"`, "force_destroy = true", "wait = false"}
	old := Docs(WidgetCRD, ConfigMap("conf", "1"))
	s.Bundle(old, arguments...)
	s.Apply()
	s.Create("cm", ConfigMap("theirs", "1"))

	newCRD := strings.Replace(WidgetCRD, "scope: Namespaced", "scope: Namespaced\n  conversion: {strategy: None}", 1)
	update := Docs(newCRD, ConfigMap("conf", "2"), ConfigMap("theirs", "2"), ConfigMap("new", "1"),
		Namespace("SCENE-data"), PVC("SCENE-data/data", "none"), Namespace("SCENE-empty"),
		last("/namespaces/SCENE-data/PersistentVolumeClaim/data"))
	s.Bundle(update, arguments...)
	proxy.Inject(refuseLast)
	s.Fails("apply").Clean().ErrorText().Says("not today", "The update was only partly rolled back",
		"not rolled back: it is a CRD",
		"SCENE-data/data: not rolled back: it holds data", "Namespace/SCENE-data: not rolled back",
		"ConfigMap/SCENE/theirs: not rolled back: it was there before the update").Lacks("was rolled back")
	proxy.Inject(nil)
	s.Expect("cm/conf", "data.k", "1")
	s.Absent("cm/new", "ns/SCENE-empty")
	s.Equal("the status", s.Attribute("status"), "incomplete")
	staying := []string{"pvc/SCENE-data/data", "cm/theirs"}
	unchanged := s.UIDs(staying...)
	s.Exist(staying...)

	t.Log("what stayed is still the bundle's")
	s.Bundle(old, arguments...)
	s.Plan().Says("SCENE-data/data")
	s.Bundle(update, arguments...)
	s.Apply().Lacks("taken over")
	unchanged()
	s.Settled()
	s.Destroy()
	s.Absent("pvc/SCENE-data/data")
}

func TestRollbackLeavesAStatefulSetThatOwnsItsClaims(t *testing.T) {
	s := newScene(t)
	s.SkipBeforeKubernetes("1.27")
	proxy := s.Proxy()
	arguments := []string{rollsBack, "force_destroy = true", "wait = false"}
	s.Bundle(ConfigMap("conf", "1"), arguments...)
	s.Apply()
	s.Bundle(Docs(ConfigMap("conf", "2"), StatefulSetWithClaims("db", "whenDeleted: Delete"),
		last("apps/namespaces/SCENE/StatefulSet/db")), arguments...)
	proxy.Inject(refuseLastAfter(func() { s.AwaitOwner("pvc/data-db-0") }))
	s.Fails("apply").ErrorText().Says("not today", "conf: rolled back",
		"StatefulSet.apps/SCENE/db: not rolled back: PersistentVolumeClaim/SCENE/data-db-0")
	proxy.Inject(nil)
	s.Equal("the status", s.Attribute("status"), "incomplete")
	unchanged := s.UIDs("pvc/data-db-0", "sts/db")
	s.Exist("pvc/data-db-0", "sts/db")
	s.Apply().Lacks("taken over")
	unchanged()
	s.Settled()
	s.Destroy()
}

func TestRollbackNeverScalesClaimsAway(t *testing.T) {
	s := newScene(t)
	s.SkipBeforeKubernetes("1.27")
	proxy := s.Proxy()
	s.Bundle(StatefulSetWithClaims("db", "whenScaled: Delete", "replicas: 1"), rollsBack, "wait = false")
	s.Apply()
	s.Bundle(Docs(StatefulSetWithClaims("db", "whenScaled: Delete", "replicas: 2"),
		last("apps/namespaces/SCENE/StatefulSet/db")), rollsBack, "wait = false")
	proxy.Inject(refuseLastAfter(func() { s.Await("pvc/data-db-1") }))
	s.Fails("apply").ErrorText().Says("The rollback has failed too", "data-db-1", "Nothing was rolled back")
	proxy.Inject(nil)
	s.Exist("pvc/data-db-1")
	s.Apply()
	s.Settled()
}

func TestRollbackRestartsAndRunsNoHook(t *testing.T) {
	s := newScene(t)
	proxy := s.Proxy()
	release := func(version string, more ...string) {
		s.Bundle(Docs(append(more, ConfigMap("conf", version),
			Deployment("web", "web, envFrom: [{configMapRef: {name: conf}}]"),
			Job(Hook("migrate", "pre-install,pre-upgrade", "0"), "migrate:"+version))...),
			rollsBack, `restart_on_change = ["Deployment/*"]`)
	}
	release("1")
	s.Apply()
	release("2", last("apps/namespaces/SCENE/Deployment/web"))
	proxy.Inject(refuseLast)
	s.Fails("apply").ErrorText().Says("migrate: not rolled back: it is a hook", "web: rolled back")
	s.Expect("job/migrate", "spec.template.spec.containers[0].image", "migrate:2")
	s.Equal("the Deployment's generation", fmt.Sprint(At(s.Get("deploy/web"), "status.observedGeneration")), "3")
}

func TestRollbackAfterAMigration(t *testing.T) {
	s := newScene(t)
	proxy := s.Proxy()
	s.Bundle(Docs(onlyV1, Widget("own", "{size: 3}"), ConfigMap("conf", "1")), rollsBack)
	s.Apply()
	s.Bundle(Docs(onlyV2, widgetInV2("own", "{size: 4}"), ConfigMap("conf", "2"),
		last("SCENE.example.com/namespaces/SCENE/Widget/own")), rollsBack)
	proxy.Inject(refuseLast)
	s.Fails("apply").Lacks("failed too").
		Says("conf: rolled back", "own: not rolled back: the cluster no longer serves v1")
	proxy.Inject(nil)
	s.Expect("cm/conf", "data.k", "1")
	s.Apply()
	s.expectMigrated(map[string]string{"own": `{"size":4}`})
	s.Settled()
}

func TestRollbackKeepsTheEarlierOutputs(t *testing.T) {
	s := newScene(t)
	proxy := s.Proxy()
	output := func(name string) string {
		return HCL("wait_for", `target = "ConfigMap/`+name+`"`, `field = "data.k"`, `output = "value"`)
	}
	s.Bundle(ConfigMap("old", "1"), rollsBack, output("old"))
	s.Apply()
	s.Bundle(Docs(ConfigMap("new", "2"), last("/namespaces/SCENE/ConfigMap/new")), rollsBack, output("new"))
	proxy.Inject(refuseLast)
	s.Fails("apply").ErrorText().Says("The update was rolled back")
	s.Equal("the output", At(s.Attribute("outputs"), "value.value"), "1")
}

func TestRollbackAfterAPrune(t *testing.T) {
	s := newScene(t)
	proxy := s.Proxy()
	arguments := []string{rollsBack, "wait = false", "force_destroy = true", `keep = ["*/kept"]`}
	old := Docs(ConfigMap("conf", "1"), PVC("kept", "none"), PVC("pruned", "none"), Namespace("SCENE-stuck"))
	s.Bundle(old, arguments...)
	s.Apply()
	s.Bundle(ConfigMap("conf", "2"), arguments...)
	proxy.Inject(When(WriteOf(s.Expand("SCENE-stuck")), notToday))
	s.Fails("apply").ErrorText().Says("conf: rolled back", "SCENE/kept: rolled back",
		"SCENE/pruned: deleted by the update, and created again without its data")
	proxy.Inject(nil)
	s.Expect("pvc/kept", IDLabel, s.Attribute("id"))
	s.Bundle(old, arguments...)
	s.Settled()
}

func TestRollbackLeavesWhatHasMovedToAnotherBundle(t *testing.T) {
	s := newScene(t)
	proxy := s.Proxy()
	s.Bundle(Docs(ConfigMap("conf", "1"), ConfigMap("moved", "1"), Namespace("SCENE-stuck")), rollsBack)
	s.Apply()
	s.Patch("cm/moved",
		`{"metadata": {"labels": {"kubeyaml/id": "other"}, "annotations": {"kubeyaml/bundle": "other"}}}`)
	s.Bundle(ConfigMap("conf", "2"), rollsBack)
	proxy.Inject(When(WriteOf(s.Expand("SCENE-stuck")), notToday))
	s.Fails("apply").ErrorText().Says("conf: rolled back", `moved: not rolled back: it belongs to bundle "other"`)
	s.Expect("cm/moved", IDLabel, "other")
}

func TestRollbackTellsAnAdditionFromAWriteWithoutAnAnswer(t *testing.T) {
	s := newScene(t)
	proxy := s.Proxy()
	s.Bundle(Service("stable", "selector: {app: web}"), rollsBack)
	s.Apply()
	s.PatchAs("rollouts-controller", "svc/stable", addsHash)
	s.Bundle(Service("stable", "selector: {app: web, line: b}"), rollsBack, Timeouts("3s"))
	var hasArrived, isUnanswered atomic.Bool
	s.startClockWhen(func() bool { return isUnanswered.Swap(false) }) // only the update runs out of time
	proxy.Inject(func(_ int, w http.ResponseWriter, r *http.Request, next http.Handler) {
		if WriteOf("stable")(r) && !hasArrived.Swap(true) {
			CutOff(r, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				next.ServeHTTP(w, r)
				isUnanswered.Store(true)
				<-r.Context().Done()
			}))
		}
		next.ServeHTTP(w, r)
	})
	s.Fails("apply").ErrorText().Says("stable: rolled back")
	s.expectSelector(`"app":"web","rollouts-pod-template-hash":"abc"`)
}

func TestRollbackOfAMoveUnderANewName(t *testing.T) {
	s := newScene(t)
	proxy := s.Proxy()
	old := Docs(ConfigMap("conf", "1"), ConfigMap("SCENE/fixed", "1"))
	s.Bundle(old, rollsBack)
	s.Apply()
	unchanged := s.UIDs("cm/conf", "cm/fixed")
	s.Bundle(Docs(old, Namespace("SCENE-next"), Doc("v1", "ServiceAccount", "default", ""),
		last("/namespaces/SCENE-next/ConfigMap/conf")), rollsBack, `namespace = "SCENE-next"`, `name = "SCENE-b"`)
	proxy.Inject(func(n int, w http.ResponseWriter, r *http.Request, next http.Handler) {
		if WriteOf("default")(r) {
			s.Await("sa/SCENE-next/default")
		}
		refuseLast(n, w, r, next)
	})
	s.Fails("apply").ErrorText().Says("The update was rolled back").Lacks("not rolled back")
	proxy.Inject(nil)
	s.Absent("ns/SCENE-next")
	s.Bundle(old, rollsBack)
	s.Settled()
	unchanged()
}

func TestFailedRollbackShowsNothingThatTheUpdateMasked(t *testing.T) {
	s := newScene(t)
	proxy := s.Proxy()
	s.Bundle(ConfigMap("conf", "plain"), rollsBack)
	s.Apply()
	s.Bundle(Docs(ConfigMap("conf", "canary-2"), last("/namespaces/SCENE/ConfigMap/conf")), rollsBack,
		`sensitive_fields = {"ConfigMap/conf" = ["data.k"]}`)
	var hasFailed atomic.Bool
	proxy.Inject(When(func(r *http.Request) bool {
		if WriteOf("last")(r) {
			hasFailed.Store(true)
		}
		return IsWrite(r) && hasFailed.Load()
	}, notToday))
	s.Fails("apply").Clean().ErrorText().Says("conf: not rolled back yet")
	proxy.Inject(nil)
	s.Plan().Clean()
	s.Bundle(ConfigMap("conf", "plain"), rollsBack)
	s.Apply().Clean()
	s.Expect("cm/conf", "data.k", "plain")
}

func TestRollbackOfAStatefulSetWithABrokenPod(t *testing.T) {
	s := newScene(t)
	s.Bundle(Workload("StatefulSet", "db", "db:1"), rollsBack)
	s.Apply()
	s.Bundle(Workload("StatefulSet", "db", "missing"), rollsBack, Timeouts("5s"))
	s.holdClock()
	s.Fails("apply").Says("stuck for", "db: rolled back", "Pod db-0 had an outdated revision").Lacks("failed too")
	s.Expect("pod/db-0", "spec.containers[0].image", "db:1")
}

func TestRollbackLeavesWhatAStayingObjectNeeds(t *testing.T) {
	s := newScene(t)
	proxy := s.Proxy()
	s.InstallWidgets()
	arguments := []string{rollsBack, `adopt = "unowned"`, `keep = ["Widget/*"]`, "wait = false"}
	s.Bundle(ConfigMap("conf", "1"), arguments...)
	s.Apply()
	s.Create("deploy", Deployment("web", "web:1"))
	proxy.Inject(refuseLast)
	update := Docs(ConfigMap("conf", "1"), ConfigMap("settings", "1"), ConfigMap("unused", "1"),
		Deployment("web", "web:1, envFrom: [{configMapRef: {name: settings}}]"))
	s.Bundle(Docs(update, last("apps/namespaces/SCENE/Deployment/web")), arguments...)
	s.Fails("apply").Says("settings: not rolled back: Deployment.apps/SCENE/web needs it")
	s.Exist("cm/settings")
	s.Absent("cm/unused")

	s.Bundle(Docs(update, Deployment("operator", "operator"), Widget("db, finalizers: [example.com/clean]", "{}"),
		last("SCENE.example.com/namespaces/SCENE/Widget/db")), arguments...)
	s.Fails("apply").Says("operator: not rolled back: the finalizer of Widget.SCENE.example.com/SCENE/db may need it")
	s.Exist("deploy/operator")
	s.Patch("widget/db", `{"metadata": {"finalizers": null}}`)
}

// TestEveryRequestMayFailInARollback breaks each request of a failing update and its rollback in turn, alone and with
// all that follow. Whichever configuration is applied next must get its objects. FAULTS=all tries every request.
func TestEveryRequestMayFailInARollback(t *testing.T) {
	s := newScene(t)
	proxy := s.Proxy()
	release := func(version string, more ...string) {
		s.Bundle(Docs(append(more, ConfigMap("conf", version), Secret("login", "canary-"+version),
			ConfigMap("only-in-"+version, "1"))...), rollsBack)
	}
	expect := func(version, other string) {
		s.Settled()
		s.Expect("cm/conf", "data.k", version)
		s.Expect("secret/login", "data.password", Encoded("canary-"+version))
		s.Exist("cm/only-in-" + version)
		s.Absent("cm/only-in-" + other)
	}
	try := func(fault Fault) (requests int) {
		release("2", last("/namespaces/SCENE/ConfigMap/conf"))
		s.Run("plan", "-out=saved")
		proxy.Inject(func(n int, w http.ResponseWriter, r *http.Request, next http.Handler) {
			fault(n, w, r, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { refuseLast(n, w, r, next) }))
		})
		s.Fails("apply", "saved").Clean()
		requests = len(proxy.Seen(""))
		proxy.Inject(nil)
		return requests
	}
	release("1")
	s.Apply()
	unchanged := s.UIDs("cm/conf", "secret/login", "cm/only-in-1")
	requests := try(BreakFrom(1<<30, false))
	s.Equal("the rollback has made requests", requests > 10, true)

	stride, haveActed := requests/3, []bool{true}
	if os.Getenv("FAULTS") == "all" {
		stride, haveActed = 1, []bool{false, true}
	}
	for at := requests + 1 - stride; at > 0; at -= stride {
		for _, acted := range haveActed {
			only := func(n int, w http.ResponseWriter, r *http.Request, next http.Handler) {
				if n == at {
					BreakFrom(at, acted)(n, w, r, next)
				} else {
					next.ServeHTTP(w, r)
				}
			}
			for _, fault := range []Fault{BreakFrom(at, acted), only} {
				t.Log(at, acted)
				try(fault)
				release("1")
				s.Apply("-refresh=false")
				expect("1", "2")
				unchanged()

				try(fault)
				release("2")
				s.Apply("-refresh=false")
				expect("2", "1")
				release("1")
				s.Apply()
				unchanged = s.UIDs("cm/conf", "secret/login", "cm/only-in-1")
			}
		}
	}
}

func TestRollbackRecreatesWhatTheUpdateRecreated(t *testing.T) {
	s := newScene(t)
	proxy := s.Proxy()
	old := ConfigMap("conf", "1") + "\nimmutable: true"
	s.Bundle(old, rollsBack)
	s.Apply()
	s.Bundle(Docs(ConfigMap("conf", "2")+"\nimmutable: true", last("/namespaces/SCENE/ConfigMap/conf")),
		rollsBack, `recreate = ["ConfigMap/*"]`)
	proxy.Inject(refuseLast)
	s.Fails("apply").Says("conf: rolled back").Lacks("failed too")
	s.Expect("cm/conf", "data.k", "1")
	s.Bundle(old, rollsBack)
	s.Settled()
}
