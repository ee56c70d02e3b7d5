package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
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
	s.t.Helper()
	s.expect("deploy/"+name, `metadata.annotations["deployment.kubernetes.io/revision"]`, fmt.Sprint(templates))
	live := s.get("deploy/" + name)
	s.equal(name+"'s observed generation", at(live, "status.observedGeneration"), at(live, "metadata.generation"))
	s.equal(name+"'s updated Pods", at(live, "status.updatedReplicas"), at(live, "status.replicas"))
}

func TestTriggersRunJobsAgainAndRollWorkloads(t *testing.T) {
	s := newScene(t)
	p := s.proxy()
	body := docs(job("migrate", "migrate:1"), selfDeletingHook("hook:1"), deployment("web", "web:1"),
		workload("StatefulSet", "db", "db:1", "updateStrategy: {type: OnDelete}"), configMap("conf", "1"),
		doc("v1", "Pod", "bare", "spec: {containers: [{name: app, image: app}]}"))
	triggers := func(value string) string {
		return fmt.Sprintf(`triggers = {"Job/*" = %s, "*/web" = %[1]s, "*/db" = %[1]s, "Pod/*" = %[1]s, "*/typo" = ""}`,
			value)
	}
	s.bundle(body)
	s.apply()
	s.awaitAbsence("job/hook")
	first := s.uid("job/migrate")

	s.bundle(body, triggers(`sensitive("hunter1")`))
	p.inject(nil)
	s.apply().lacks("hunter1", willRestart, willRunAgain).says(`"Pod/*" in triggers matches only Pod/SCENE/bare`,
		`"*/typo" in triggers matches no object`)
	s.equal("the writes for adding triggers", len(p.writes()), 0)

	s.bundle(body, triggers(`sensitive("hunter2")`))
	out := s.apply().lacks("hunter1", "hunter2", willRecreate)
	out.warning(willRunAgain).says(`Job.batch/SCENE/migrate: triggers["Job/*"] has changed`, "Job.batch/SCENE/hook")
	out.warning(willRestart).says("Deployment.apps/SCENE/web", "StatefulSet.apps/SCENE/db", "its strategy is OnDelete")
	output{s, fmt.Sprint(p.writes())}.says("DELETE migrate", "PATCH hook").lacks("bare", "conf")
	s.equal("whether it is the old Job", s.uid("job/migrate") == first, false)
	s.expect("job/migrate", "status.succeeded", 1)
	s.rolledOut("web", 2)
	s.awaitAbsence("job/hook")
	s.settled()

	// The whole map is unknown, and turns out to be the same.
	unchanged := s.uids("job/migrate")
	s.write("more.tf", hcl(`resource "terraform_data" "later"`, `input = {"Job/*" = "hunter2"}`))
	s.bundle(body, "triggers = terraform_data.later.output")
	p.inject(nil)
	s.apply().lacks(willRunAgain).warning("Workloads may restart").says("migrate: ", "is not known until apply")
	s.equal("the writes for equal and for removed triggers", len(p.writes()), 0)

	// Renaming the bundle applies every object again.
	s.bundle(body, `name = "SCENE-renamed"`)
	s.apply()
	unchanged()
	s.rolledOut("web", 2)

	s.bundle(body, `triggers = {"a/b/c/d" = "hunter3"}`)
	s.fails("plan").says("triggers: ").lacks("hunter3")
}

func TestWorkloadsRestartWithTheirConfiguration(t *testing.T) {
	s := newScene(t)
	body := func(conf, image, labels string) string {
		return docs(configMap("conf", conf), secret("login", "hunter"+conf), configMap("labelled"+labels, "1"),
			deployment("web", reading("web:1", "configMapRef", "conf")),
			deployment("api", reading(image, "secretRef", "login")),
			deployment("calm", reading("calm:1", "configMapRef", "labelled")))
	}
	arguments := []string{
		restartAll, `manual_changes = "revert"`,
		`ignore_fields = {"Deployment/web" = ["spec.template.metadata.annotations"]}`,
	}
	s.bundle(body("1", "api:1", ""), arguments...)
	s.apply().lacks(willRestart)

	s.bundle(body("2", "api:2", ", labels: {a: b}"), arguments...)
	s.apply().lacks("hunter").warning(willRestart).lacks("calm").
		says("Deployment.apps/SCENE/web: ConfigMap/SCENE/conf changes", "api: Secret/SCENE/login changes")
	s.rolledOut("web", 2)
	s.rolledOut("api", 2)
	s.rolledOut("calm", 1)
	// Workloads with different data get the same id, which so cannot be a digest of it.
	s.expect("deploy/web", restartID, at(s.get("deploy/api"), restartID))

	s.kubectl("", "rollout", "restart", "-n", s.name, "deployment/api")
	s.settled().lacks("kubeyaml/restart")

	s.patchAs("kubectl-edit", "cm/conf", `{"data": {"k": "by hand"}}`)
	s.patchAs("kubectl-edit", "cm/labelled", `{"metadata": {"labels": {"a": "by-hand"}}}`)
	s.patchAs("kubectl-edit", "deploy/api", `{"metadata": {"labels": {"a": "by-hand"}}}`)
	s.apply().lacks("kubeyaml/restart").warning(willRestart).says("web: ConfigMap/SCENE/conf was edited").
		lacks("calm", "SCENE/api")
	s.rolledOut("web", 3)
	s.rolledOut("api", 3)
	s.rolledOut("calm", 1)

	// A successor compares the objects with its body, and an import applies them all.
	s.bundle(body("2", "api:2", ", labels: {a: b}"), append(arguments, createBeforeDestroy)...)
	s.apply("-replace=kubeyaml_bundle.b")
	s.run("state", "rm", "kubeyaml_bundle.b")
	s.write("import.tf", importBlock(`"namespace=SCENE;name=SCENE"`))
	s.apply().lacks(willRestart, "kubeyaml/restart", "takes effect")
	s.rolledOut("web", 3)
	s.expect("deploy/web", restartID, at(s.get("deploy/web"), `metadata.annotations["kubeyaml/restart"]`))
	s.settled()
}

func TestOwedRestartSurvivesFailuresAndHappensOnce(t *testing.T) {
	s := newScene(t)
	p := s.proxy()
	configure := func(value string) {
		s.bundle(docs(configMap("conf", value), job("migrate", "migrate:1"),
			configMap("late, annotations: {config.kubernetes.io/depends-on: apps/namespaces/SCENE/Deployment/early}",
				value),
			deployment("web", reading("web:1", "configMapRef", "conf")),
			deployment("early", reading("early:1", "configMapRef", "late"))),
			restartAll, fmt.Sprintf(`triggers = {"Job/migrate" = %q}`, value))
	}
	// A create fails, and so does its retry, between the ConfigMap and the workload.
	configure("1")
	p.inject(when(writeOf("late"), broken))
	s.fails("apply")
	configure("2")
	p.inject(when(writeOf("web"), broken))
	s.fails("apply").says(willRunAgain, "web: ConfigMap/conf changes").lacks("nothing will be deleted")
	p.inject(nil)
	unchanged := s.uids("job/migrate")
	s.apply().lacks(willRunAgain).warning(willRestart).says("web: an earlier apply failed")
	unchanged()
	s.rolledOut("web", 2)
	s.rolledOut("early", 2)

	configure("3")
	isWorkload := func(r *http.Request) bool { return writeOf("web")(r) || writeOf("migrate")(r) }
	p.inject(when(isWorkload, broken))
	s.fails("apply")
	s.expect("cm/conf", "data.k", "3")
	s.rolledOut("web", 2)
	unchanged()

	p.inject(nil)
	s.apply().warning(willRunAgain).says("migrate: an earlier apply failed")
	writes := p.writes()
	s.equal("whether early restarts after its ConfigMap is written",
		slices.Index(writes, "PATCH early") > slices.Index(writes, "PATCH late"), true)
	s.equal("the Job's deletions", strings.Count(fmt.Sprint(writes), "DELETE migrate"), 1)
	s.rolledOut("web", 3)
	s.rolledOut("early", 3)
	s.settled()
}

func TestRestartSurvivesAKilledApply(t *testing.T) {
	s := newScene(t)
	p := s.proxy()
	web := deployment("web", reading("web:1", "configMapRef", "conf"))
	s.bundle(docs(configMap("conf", "1"), web), restartAll)
	s.apply()

	s.bundle(docs(configMap("conf", "2"), web), restartAll)
	var reached atomic.Bool
	killed := make(chan struct{})
	p.inject(when(writeOf("web"), func(http.ResponseWriter, *http.Request) {
		reached.Store(true)
		<-killed
	}))
	finish := s.start()
	eventually(t, "the apply reaches the workload", reached.Load)
	_, err := finish(syscall.SIGKILL)
	close(killed)
	s.equal("whether the apply was killed", err != nil, true)
	s.expect("cm/conf", "data.k", "2")

	p.inject(nil)
	s.apply().warning(willRestart).says("web: ConfigMap/SCENE/conf changes")
	s.rolledOut("web", 2)
}

func TestWriteOnlyObjectsRestartAndRunOnlyWhenAsked(t *testing.T) {
	s := newScene(t)
	s.needs("1.11.0")
	p := s.proxy()
	hook, web := selfDeletingHook("hook:1"), deployment("web", reading("web:1", "secretRef", "login"))
	configure := func(plain, writeOnly, version string, arguments ...string) {
		s.write("hidden.yaml", writeOnly)
		s.bundle(plain, append(arguments, restartAll,
			`yaml_body_wo = file("hidden.yaml")`, "yaml_body_wo_version = "+version)...)
	}
	hidden := func(password, image string) string {
		return docs(secret("login", password), deployment("hidden", reading(image, "configMapRef", "conf")))
	}
	configure(docs(web, configMap("conf", "1")), docs(hidden("hunter1", "app:1"), hook), "1")
	s.apply()
	s.awaitAbsence("job/hook")

	// The workload restarts without being sent its new image, for which there is no new version.
	p.inject(nil)
	configure(docs(web, configMap("conf", "2")), docs(hidden("hunter2", "app:2"), hook), "1")
	s.apply().warning(willRestart).says("hidden: ConfigMap/SCENE/conf changes").lacks("SCENE/web")
	s.rolledOut("hidden", 2)
	s.expect("deploy/hidden", "spec.template.spec.containers[0].image", "app:1")

	id := at(s.get("deploy/hidden"), restartID)
	configure(docs(web, configMap("conf", "3")), docs(hidden("hunter2", "app:2"), hook), "1",
		"lifecycle { ignore_changes = [yaml_body_wo] }")
	s.apply().warning(willRestart).says("hidden: ConfigMap/SCENE/conf changes")
	s.equal("whether the id is the old one", at(s.get("deploy/hidden"), restartID) == id, false)

	configure(docs(web, configMap("conf", "3"), hook), hidden("hunter2", "app:1"), "2")
	s.apply().lacks("hunter").warning(willRestart).says("web: Secret/SCENE/login is written").lacks("SCENE/hidden")
	s.rolledOut("web", 2)
	s.rolledOut("hidden", 3)
	output{s, fmt.Sprint(p.writes())}.lacks("hook")
	s.settled()
}
