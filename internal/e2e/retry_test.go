package e2e

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/resource/bundle"
)

// Terraform drops a failed create from its state before it plans and creates it again.
func TestInterruptedRetryOfACreateStaysInState(t *testing.T) {
	s := newScene(t)
	p := s.proxy()
	s.bundle(docs(configMap("conf", "1"), service("web", "")))
	p.inject(when(writeOf("web"), broken))
	s.fails("apply")
	id := s.attribute("id")
	p.inject(nil)
	s.run("plan", "-out=retry")

	p.inject(when(pathHas("/configmaps"), func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}))
	finish := s.start("retry")
	eventually(t, "the retry has asked for the ConfigMap", func() bool { return len(p.seen("/configmaps")) > 0 })
	_, err := finish(syscall.SIGINT)
	s.equal("whether the retry failed", err != nil, true)
	s.equal("the id", s.attribute("id"), id)

	p.inject(nil)
	s.destroy()
	s.absent("cm/conf")
}

func TestPanicInTheRetryOfACreateLosesNoRecord(t *testing.T) {
	s := newScene(t)
	failed, err := s.applyInProcess(nil, configMap("conf", "1"), "^$")
	must(t, err)
	failed.Config.Timeouts.Delete = time.Minute

	settings := kube.Settings{ConfigPaths: []string{s.cluster.Kubeconfig}}
	e := &bundle.Resources{Cluster: kube.New(settings, 4, "test"), Progress: func(context.Context, string) {}}
	var warnings report.Warnings
	plan, err := e.Plan(t.Context(), bundle.Proposal{Config: failed.Config, SourceKnown: true, Known: true}, &warnings)
	must(t, err)
	failed.Inventory = *plan.Inventory // Terraform hands the retry's plan to the delete before it
	_, err = e.Delete(t.Context(), *failed, &warnings)
	must(t, err)

	ctx := context.WithValue(t.Context(), panicKey{}, regexp.MustCompile("GET .*configmaps"))
	state, err := e.Create(ctx, failed.Config, plan, &warnings)
	output{s, fmt.Sprint(err)}.says("internal error, please report it: boom")
	if state == nil {
		t.Fatal("the retry saved no state")
	}
	s.equal("the id", state.ID, failed.ID)
	output{s, fmt.Sprint(state.Inventory.Entries)}.says("ConfigMap/conf")
}

func TestRetryUnderCreateBeforeDestroyRecreatesAFailedJob(t *testing.T) {
	s := newScene(t)
	s.bundle(job("migrate", "failing"), createBeforeDestroy)
	s.fails("apply").says("BackoffLimitExceeded")

	s.bundle(job("migrate", "corrected"), `recreate = ["Job/migrate"]`, createBeforeDestroy)
	s.run("plan", "-out=retry").lacks("nothing will be deleted").warning(willRecreate).says("Job.batch/SCENE/migrate")
	s.run("apply", "retry")
	s.expect("job/migrate", "spec.template.spec.containers[0].image", "corrected")
	s.expect("job/migrate", idLabel, s.attribute("id"))
	s.settled()
}

func selfDeletingHook(image string) string { return job("hook", image, "ttlSecondsAfterFinished: 0") }

func TestFinishedJobThatLeftTheBodyInAFailedUpdateDoesNotRunAgain(t *testing.T) {
	s := newScene(t)
	p := s.proxy()
	body := docs(selfDeletingHook("hook:1"), configMap("conf", "1"))
	s.bundle(body)
	s.apply()
	s.awaitAbsence("job/hook")

	s.bundle(configMap("conf", "2"))
	p.inject(when(writeOf("conf"), broken))
	s.fails("apply")

	p.inject(nil)
	s.bundle(body)
	s.apply().lacks(`+ "Job.batch/hook"`)
	output{s, fmt.Sprint(p.writes())}.lacks("hook")
	s.settled()
}

func TestChangedJobStillRunsAfterARetryThatGotNoAnswer(t *testing.T) {
	s := newScene(t)
	p := s.proxy()
	s.installWidgets()
	s.bundle(docs(selfDeletingHook("hook:1"), widget("w", "{}")))
	p.inject(when(writeOf("w"), broken))
	s.fails("apply")
	output{s, fmt.Sprint(p.writes())}.says("PATCH hook")
	s.awaitAbsence("job/hook")

	s.bundle(docs(selfDeletingHook("hook:2"), widget("w", "{}")))
	p.inject(nil)
	s.run("plan", "-out=retry")
	p.inject(when(pathHas("/"), broken))
	s.fails("apply", "retry")

	p.inject(nil)
	s.apply("-refresh=false")
	output{s, fmt.Sprint(p.writes())}.says("PATCH hook")
	s.settled()
}

// A user who may not read CRDs has only discovery to tell whether a kind has gone.
func TestPruneOutwaitsALaggingServerWithoutAccessToCRDs(t *testing.T) {
	s := newScene(t)
	p := s.proxy()
	s.installWidgets()
	s.actAs(false, `[{apiGroups: ["*"], resources: ["*"], verbs: ["*"]}]`)
	s.write("kubeconfig", strings.ReplaceAll(readFile(t, s.Dir, "kubeconfig"), s.cluster.Host, p.URL))
	s.bundle(docs(widget("w", "{}"), configMap("conf", "1")))
	s.apply()

	group := s.expand("SCENE.example.com")
	var mu sync.Mutex
	var lagsUntil time.Time
	isLagging := func(r *http.Request) bool {
		mu.Lock()
		defer mu.Unlock()
		if writeOf("conf")(r) {
			lagsUntil = time.Now().Add(time.Second)
		}
		return time.Now().Before(lagsUntil)
	}
	p.inject(func(_ int, w http.ResponseWriter, r *http.Request, next http.Handler) {
		switch lags := isLagging(r); {
		case lags && r.URL.Path == "/apis":
			listGroupsWithout(group, w, r, next)
		case lags && strings.HasPrefix(r.URL.Path, "/apis/"+group):
			http.NotFound(w, r)
		default:
			next.ServeHTTP(w, r)
		}
	})
	s.bundle(configMap("conf", "2"))
	s.apply()
	s.absent("widget/w")
}

func TestDestroyDoesNotWaitForACRDWhoseNamesWereRefused(t *testing.T) {
	s := newScene(t)
	withShortName := strings.Replace(widgetCRD, "plural: widgets}", "plural: widgets, shortNames: [SCENE]}", 1)
	s.create("crd", withShortName)
	s.await("widget/")
	const refused = "crd/gadgets.SCENE.example.com"
	gadgets := strings.NewReplacer("widgets", "gadgets", "Widget", "Gadget").Replace(withShortName)
	s.bundle(docs(gadgets, namespace("SCENE-own")), "wait = false", timeouts("2m"))
	s.apply()
	eventually(t, "the names are refused", func() bool {
		return at(s.get(refused), "status.conditions[type=NamesAccepted].status") == "False"
	})

	s.destroy().lacks("cannot be checked")
	s.absent(refused, "ns/SCENE-own")
}

func TestForcedDestroyDoesNotWaitForAnOwnerThatCannotBeRead(t *testing.T) {
	s := newScene(t)
	p := s.proxy()
	const widgets = "/apis/SCENE.example.com/v1/widgets"
	s.create("crd", clusterWidgetCRD)
	s.await(widgets)
	s.create(widgets, widget("owner", "{}"))
	s.bundle(namespace("SCENE-own"), "force_destroy = true", timeouts("2m"))
	s.apply()
	s.create("cm/SCENE-own/", configMap(s.ownedBy("owned", widgets+"/owner"), "1"))

	p.inject(when(pathHas("/widgets/owner"), answer(http.StatusInternalServerError, metav1.StatusReasonInternalError,
		"conversion webhook for Widget failed: connection refused")))
	s.destroy()
	s.absent("ns/SCENE-own")
}
