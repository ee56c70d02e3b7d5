package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
)

const (
	willRestart  = "Workloads will restart"
	willRunAgain = "Jobs will run again"
	restartAll   = `restart_on_change = ["*"]`
	restartID    = `spec.template.metadata.annotations["kubeyaml/restart"]`
)

// reading returns a container's image, with a ConfigMap or a Secret for its environment.
func reading(image, reference, name string) string {
	return fmt.Sprintf("%s, envFrom: [{%s: {name: %s}}]", image, reference, name)
}

// rolledOut requires that a Deployment has had so many Pod templates, and that only Pods of the last are left.
func (s *scene) rolledOut(name string, templates int) {
	s.T.Helper()
	s.Expect("deploy/"+name, `metadata.annotations["deployment.kubernetes.io/revision"]`, fmt.Sprint(templates))
	live := s.Get("deploy/" + name)
	s.Equal(name+"'s observed generation", At(live, "status.observedGeneration"), At(live, "metadata.generation"))
	s.Equal(name+"'s updated Pods", At(live, "status.updatedReplicas"), At(live, "status.replicas"))
}

func TestTriggersRunJobsAgainAndRollWorkloads(t *testing.T) {
	s := newScene(t)
	p := s.Proxy()
	body := Docs(Job("migrate", "migrate:1"), SelfDeletingHook("hook:1"), Deployment("web", "web:1"),
		Workload("StatefulSet", "db", "db:1", "updateStrategy: {type: OnDelete}"), ConfigMap("conf", "1"),
		Doc("v1", "Pod", "bare", "spec: {containers: [{name: app, image: app}]}"))
	triggers := func(value string) string {
		return fmt.Sprintf(`triggers = {"Job/*" = %s, "*/web" = %[1]s, "*/db" = %[1]s, "Pod/*" = %[1]s, "*/typo" = ""}`,
			value)
	}
	s.Bundle(body)
	s.Apply()
	s.AwaitAbsence("job/hook")
	first := s.UID("job/migrate")

	s.Bundle(body, triggers(`sensitive("hunter1")`))
	p.Inject(nil)
	s.Apply().Lacks("hunter1", willRestart, willRunAgain).Says(`"Pod/*" in triggers matches only Pod/SCENE/bare`,
		`"*/typo" in triggers matches no object`)
	s.Equal("the writes for adding triggers", len(p.Writes()), 0)

	s.Bundle(body, triggers(`sensitive("hunter2")`))
	out := s.Apply().Lacks("hunter1", "hunter2", WillRecreate)
	out.Warning(willRunAgain).Says(`Job.batch/SCENE/migrate: triggers["Job/*"] has changed`, "Job.batch/SCENE/hook")
	out.Warning(willRestart).Says("Deployment.apps/SCENE/web", "StatefulSet.apps/SCENE/db", "its strategy is OnDelete")
	s.Output(fmt.Sprint(p.Writes())).Says("DELETE migrate", "PATCH hook").Lacks("bare", "conf")
	s.Equal("whether it is the old Job", s.UID("job/migrate") == first, false)
	s.Expect("job/migrate", "status.succeeded", 1)
	s.rolledOut("web", 2)
	s.AwaitAbsence("job/hook")
	s.Settled()

	// The whole map is unknown, and turns out to be the same.
	unchanged := s.UIDs("job/migrate")
	s.WriteFile("more.tf", HCL(`resource "terraform_data" "later"`, `input = {"Job/*" = "hunter2"}`))
	s.Bundle(body, "triggers = terraform_data.later.output")
	p.Inject(nil)
	s.Apply().Lacks(willRunAgain).Warning("Workloads may restart").Says("migrate: ", "is not known until apply")
	s.Equal("the writes for equal and for removed triggers", len(p.Writes()), 0)

	// Renaming the bundle applies every object again.
	s.Bundle(body, `name = "SCENE-renamed"`)
	s.Apply()
	unchanged()
	s.rolledOut("web", 2)

	s.Bundle(body, `triggers = {"a/b/c/d" = "hunter3"}`)
	s.Fails("plan").Says("triggers: ").Lacks("hunter3")
}

func TestWorkloadsRestartWithTheirConfiguration(t *testing.T) {
	s := newScene(t)
	body := func(conf, image, labels string) string {
		return Docs(ConfigMap("conf", conf), Secret("login", "hunter"+conf), ConfigMap("labelled"+labels, "1"),
			Deployment("web", reading("web:1", "configMapRef", "conf")),
			Deployment("api", reading(image, "secretRef", "login")),
			Deployment("calm", reading("calm:1", "configMapRef", "labelled")))
	}
	arguments := []string{
		restartAll, `manual_changes = "revert"`,
		`ignore_fields = {"Deployment/web" = ["spec.template.metadata.annotations"]}`,
	}
	s.Bundle(body("1", "api:1", ""), arguments...)
	s.Apply().Lacks(willRestart)

	s.Bundle(body("2", "api:2", ", labels: {a: b}"), arguments...)
	s.Apply().Lacks("hunter").Warning(willRestart).Lacks("calm").
		Says("Deployment.apps/SCENE/web: ConfigMap/SCENE/conf changes", "api: Secret/SCENE/login changes")
	s.rolledOut("web", 2)
	s.rolledOut("api", 2)
	s.rolledOut("calm", 1)
	// Workloads with different data get the same id, which so cannot be a digest of it.
	s.Expect("deploy/web", restartID, At(s.Get("deploy/api"), restartID))

	s.Kubectl("", "rollout", "restart", "-n", s.Name, "deployment/api")
	s.Settled().Lacks("kubeyaml/restart")

	s.PatchAs("kubectl-edit", "cm/conf", `{"data": {"k": "by hand"}}`)
	s.PatchAs("kubectl-edit", "cm/labelled", `{"metadata": {"labels": {"a": "by-hand"}}}`)
	s.PatchAs("kubectl-edit", "deploy/api", `{"metadata": {"labels": {"a": "by-hand"}}}`)
	s.Apply().Lacks("kubeyaml/restart").Warning(willRestart).Says("web: ConfigMap/SCENE/conf was edited").
		Lacks("calm", "SCENE/api")
	s.rolledOut("web", 3)
	s.rolledOut("api", 3)
	s.rolledOut("calm", 1)

	// A successor compares the objects with its body, and an import applies them all.
	s.Bundle(body("2", "api:2", ", labels: {a: b}"), append(arguments, createBeforeDestroy)...)
	s.Apply("-replace=kubeyaml_bundle.b")
	s.Run("state", "rm", "kubeyaml_bundle.b")
	s.WriteFile("import.tf", importBlock(`"namespace=SCENE;name=SCENE"`))
	s.Apply().Lacks(willRestart, "kubeyaml/restart", "takes effect")
	s.rolledOut("web", 3)
	s.Expect("deploy/web", restartID, At(s.Get("deploy/web"), `metadata.annotations["kubeyaml/restart"]`))
	s.Settled()
}

func TestOwedRestartSurvivesFailuresAndHappensOnce(t *testing.T) {
	s := newScene(t)
	p := s.Proxy()
	configure := func(value string) {
		s.Bundle(Docs(ConfigMap("conf", value), Job("migrate", "migrate:1"),
			ConfigMap("late, annotations: {config.kubernetes.io/depends-on: apps/namespaces/SCENE/Deployment/early}",
				value),
			Deployment("web", reading("web:1", "configMapRef", "conf")),
			Deployment("early", reading("early:1", "configMapRef", "late"))),
			restartAll, fmt.Sprintf(`triggers = {"Job/migrate" = %q}`, value))
	}
	// A create fails, and so does its retry, between the ConfigMap and the workload.
	configure("1")
	p.Inject(When(WriteOf("late"), Broken))
	s.Fails("apply")
	configure("2")
	p.Inject(When(WriteOf("web"), Broken))
	s.Fails("apply").Says(willRunAgain, "web: ConfigMap/conf changes").Lacks("nothing will be deleted")
	p.Inject(nil)
	unchanged := s.UIDs("job/migrate")
	s.Apply().Lacks(willRunAgain).Warning(willRestart).Says("web: an earlier apply failed")
	unchanged()
	s.rolledOut("web", 2)
	s.rolledOut("early", 2)

	configure("3")
	isWorkload := func(r *http.Request) bool { return WriteOf("web")(r) || WriteOf("migrate")(r) }
	p.Inject(When(isWorkload, Broken))
	s.Fails("apply")
	s.Expect("cm/conf", "data.k", "3")
	s.rolledOut("web", 2)
	unchanged()

	p.Inject(nil)
	s.Apply().Warning(willRunAgain).Says("migrate: an earlier apply failed")
	writes := p.Writes()
	s.Equal("whether early restarts after its ConfigMap is written",
		slices.Index(writes, "PATCH early") > slices.Index(writes, "PATCH late"), true)
	s.Equal("the Job's deletions", strings.Count(fmt.Sprint(writes), "DELETE migrate"), 1)
	s.rolledOut("web", 3)
	s.rolledOut("early", 3)
	s.Settled()
}

func TestRestartSurvivesAKilledApply(t *testing.T) {
	s := newScene(t)
	p := s.Proxy()
	web := Deployment("web", reading("web:1", "configMapRef", "conf"))
	s.Bundle(Docs(ConfigMap("conf", "1"), web), restartAll)
	s.Apply()

	s.Bundle(Docs(ConfigMap("conf", "2"), web), restartAll)
	var reached atomic.Bool
	killed := make(chan struct{})
	p.Inject(When(WriteOf("web"), func(http.ResponseWriter, *http.Request) {
		reached.Store(true)
		<-killed
	}))
	finish := s.start()
	Eventually(t, "the apply reaches the workload", reached.Load)
	_, err := finish(syscall.SIGKILL)
	close(killed)
	s.Equal("whether the apply was killed", err != nil, true)
	s.Expect("cm/conf", "data.k", "2")

	p.Inject(nil)
	s.Apply().Warning(willRestart).Says("web: ConfigMap/SCENE/conf changes")
	s.rolledOut("web", 2)
}

func TestWriteOnlyObjectsRestartAndRunOnlyWhenAsked(t *testing.T) {
	s := newScene(t)
	s.needs("1.11.0")
	p := s.Proxy()
	hook, web := SelfDeletingHook("hook:1"), Deployment("web", reading("web:1", "secretRef", "login"))
	configure := func(plain, writeOnly, version string, arguments ...string) {
		s.WriteFile("hidden.yaml", writeOnly)
		s.Bundle(plain, append(arguments, restartAll,
			`yaml_body_wo = file("hidden.yaml")`, "yaml_body_wo_version = "+version)...)
	}
	hidden := func(password, image string) string {
		return Docs(Secret("login", password), Deployment("hidden", reading(image, "configMapRef", "conf")))
	}
	configure(Docs(web, ConfigMap("conf", "1")), Docs(hidden("hunter1", "app:1"), hook), "1")
	s.Apply()
	s.AwaitAbsence("job/hook")

	// The workload restarts without being sent its new image, for which there is no new version.
	p.Inject(nil)
	configure(Docs(web, ConfigMap("conf", "2")), Docs(hidden("hunter2", "app:2"), hook), "1")
	s.Apply().Warning(willRestart).Says("hidden: ConfigMap/SCENE/conf changes").Lacks("SCENE/web")
	s.rolledOut("hidden", 2)
	s.Expect("deploy/hidden", "spec.template.spec.containers[0].image", "app:1")

	id := At(s.Get("deploy/hidden"), restartID)
	configure(Docs(web, ConfigMap("conf", "3")), Docs(hidden("hunter2", "app:2"), hook), "1",
		"lifecycle { ignore_changes = [yaml_body_wo] }")
	s.Apply().Warning(willRestart).Says("hidden: ConfigMap/SCENE/conf changes")
	s.Equal("whether the id is the old one", At(s.Get("deploy/hidden"), restartID) == id, false)

	configure(Docs(web, ConfigMap("conf", "3"), hook), hidden("hunter2", "app:1"), "2")
	s.Apply().Lacks("hunter").Warning(willRestart).Says("web: Secret/SCENE/login is written").Lacks("SCENE/hidden")
	s.rolledOut("web", 2)
	s.rolledOut("hidden", 3)
	s.Output(fmt.Sprint(p.Writes())).Lacks("hook")
	s.Settled()
}
