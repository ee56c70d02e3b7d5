package e2e

import (
	"strings"
	"testing"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
)

func set(target, field, value string, more ...string) string {
	arguments := []string{`target = "` + target + `"`, `field = "` + field + `"`, "value = " + value}
	return HCL("set", append(arguments, more...)...)
}

func TestSetAndPodPatchTakeValuesOfAnyType(t *testing.T) {
	onBothCLIs(t, func(t *testing.T, cli string) {
		s := sceneOn(t, cli, shared)
		cronJob := Doc("batch/v1", "CronJob", "nightly", `spec:
  schedule: "0 0 1 1 *"
  jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: app, image: a}]}}}}`)
		s.Bundle(Docs(Deployment("web", "web", "minReadySeconds: 1"), cronJob, Secret("login", "old")), "wait = false",
			set("Deployment/web", "spec.replicas", "2"),
			set("Deployment/web", "spec.minReadySeconds", "null"),
			set("Deployment/web", "spec.template.spec.containers[name=app].args", `["a", "b"]`),
			set("CronJob/*", "spec.suspend", "true"),
			set("CronJob/*", "spec.startingDeadlineSeconds", "9007199254740993"),
			set("*", "metadata.labels", `tomap({ team = "a" })`),
			set("Secret/login", "stringData.password", `"a-set-password"`),
			set("Ingress/*", "spec.ingressClassName", `"nginx"`, "optional = true"),
			HCL("pod_patch", `target = "*"`, `body = "tolerations: [{key: pool, operator: Exists}]"`))
		s.Apply().Lacks("a-set-password", Encoded("a-set-password"))
		s.Expect("deploy/web", "spec.replicas", 2)
		s.Expect("deploy/web", "spec.minReadySeconds", nil)
		s.Expect("deploy/web", "spec.template.spec.containers[0].args", []string{"a", "b"})
		s.Expect("deploy/web", "spec.template.spec.tolerations[0].key", "pool")
		const nightly = "/apis/batch/v1/namespaces/SCENE/cronjobs/nightly"
		s.Expect(nightly, "spec.jobTemplate.spec.template.spec.tolerations[0].key", "pool")
		s.Expect(nightly, "spec.startingDeadlineSeconds", 9007199254740993)
		s.Expect("secret/login", "metadata.labels.team", "a")
		s.Expect("secret/login", "data.password", Encoded("a-set-password"))
		s.Settled()
	})
}

func TestAnUnknownValueMakesOnlyItsTargetUnknown(t *testing.T) {
	onBothCLIsIfThorough(t, func(t *testing.T, cli string) {
		s := sceneOn(t, cli, shared)
		declare := func(input string, others ...string) {
			s.WriteFile("input.tf", HCL(`resource "terraform_data" "d"`, "input = "+input))
			reader := Deployment("web", "web, envFrom: [{configMapRef: {name: conf}}]")
			imageless := strings.Replace(Job("once", "none"), ", image: none", "", 1)
			s.Bundle(Docs(append(others, ConfigMap("conf", "1"), reader, imageless)...),
				"wait = false", `recreate = ["Job/*"]`, `restart_on_change = ["Deployment/*"]`,
				set("ConfigMap/conf", "data.address", "terraform_data.d.output"),
				set("Job/once", "spec.template.spec.containers[0].image", "terraform_data.d.output"))
		}
		declare(`"one"`, Service("bad", "type: Wrong"))
		s.Fails("plan").Says("Service/bad", "Unsupported value").Lacks("Required value")

		declare(`"one"`, ConfigMap("other", "shown"))
		plan, _, _ := strings.Cut(s.Apply().Text, "Creating...")
		s.Output(plan).Says(`"ConfigMap/conf" = (known after apply)`,
			`"Job.batch/once" = (known after apply)`, "shown")
		s.Expect("cm/conf", "data.address", "one")

		declare(`"two"`, ConfigMap("other", "shown"))
		out := s.Apply().Lacks("will be removed")
		out.Warning("Some objects are not known until apply").Says("ConfigMap/conf", "data.address").Lacks("other")
		out.Warning("Objects may be deleted and created again").Says("Job.batch/SCENE/once")
		out.Warning("Workloads may restart").Says("ConfigMap/SCENE/conf is not known until apply")
		s.Expect("job/once", "spec.template.spec.containers[0].image", "two")
		s.Expect("deploy/web", "metadata.generation", 2)
		s.Settled()
	})
}

func TestAnApplyLeavesOutWhatIgnoreChangesKeptFromItsPlan(t *testing.T) {
	s := newScene(t)
	s.Bundle(Docs(ConfigMap("a", "1"), ConfigMap("b", "1")), set("ConfigMap/a", "data.set", `"1"`))
	s.Apply()
	s.Bundle(ConfigMap("a", "2"), set("ConfigMap/a", "data.set", `"2"`), `labels = { team = "a" }`,
		HCL("lifecycle", "ignore_changes = [yaml_body, set]"))
	s.Apply()
	s.Expect("cm/a", "data", map[string]string{"k": "1", "set": "1"})
	s.Expect("cm/b", "metadata.labels.team", "a")
}
