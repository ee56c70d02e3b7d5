package e2e

import (
	"fmt"
	"net/http"
	"os/exec"
	"slices"
	"testing"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/tools"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

func importBlock(id string) string { return hcl("import", "to = kubeyaml_bundle.b", "id = "+id) }

// runningBody is an install with defaults, allocated ports and a Secret.
// With upgraded, it has lost some fields and an object.
func runningBody(upgraded bool) string {
	if upgraded {
		return docs(deployment("web", "web"), service("web", "type: NodePort"), secret("login", "canary"))
	}
	return docs(deployment("web, labels: {old: label}",
		"web, env: [{name: OLD, value: x}], readinessProbe: {httpGet: {port: 80}}}, {name: sidecar, image: sidecar"),
		service("web", "type: NodePort"), secret("login", "canary"), configMap("old", "1"))
}

// takeOver applies the configuration, which must change nothing but the bundle's label and annotation.
func (s *scene) takeOver(references ...string) output {
	s.t.Helper()
	snapshot := func() (all []any) {
		for _, reference := range references {
			object := s.get(reference)
			all = append(all, []any{at(object, "metadata.uid"), object["spec"], object["data"], object["rules"]})
		}
		return all
	}
	before := snapshot()
	out := s.apply().says("Existing objects will be taken over", "No differences between the cluster and the body")
	s.equal("the objects", snapshot(), before)
	for _, reference := range references {
		s.expect(reference, idLabel, s.attribute("id"))
		s.expect(reference, `metadata.annotations["kubectl.kubernetes.io/last-applied-configuration"]`, nil)
	}
	s.settled()
	return out
}

func (s *scene) helmInstall(body string) {
	s.t.Helper()
	s.helmWithChart("secret", body, "install", "release")
}

// helmWithChart runs Helm with a chart of one template. driver says where Helm keeps its records.
func (s *scene) helmWithChart(driver, template string, args ...string) {
	s.t.Helper()
	helm, err := tools.Path("helm")
	must(s.t, err)
	s.write("chart/Chart.yaml", "apiVersion: v2\nname: chart\nversion: 1.0.0")
	s.write("chart/templates/all.yaml", template)
	command := exec.CommandContext(s.t.Context(), helm,
		append(args, "./chart", "--namespace", s.name, "--kubeconfig", s.cluster.Kubeconfig)...)
	command.Dir, command.Env = s.Dir, append(slices.Clip(s.Env), "HELM_DRIVER="+driver)
	if text, err := command.CombinedOutput(); err != nil {
		s.t.Fatalf("helm: %v\n%s", err, text)
	}
}

func TestExistingInstallsAreTakenOverAndUpgraded(t *testing.T) {
	t.Parallel()
	for installer, install := range map[string]func(*scene, string){
		"kubectl apply": func(s *scene, body string) { s.kubectl(body, "apply", "-n", s.name, "-f", "-") },
		"kubectl server-side": func(s *scene, body string) {
			s.kubectl(body, "apply", "-n", s.name, "--server-side", "-f", "-")
		},
		"kubectl create": func(s *scene, body string) { s.kubectl(body, "create", "-n", s.name, "-f", "-") },
		"unknown tool": func(s *scene, body string) {
			s.kubectl(body, "apply", "-n", s.name, "--field-manager=ci", "-f", "-")
		},
		"our manager's name": func(s *scene, body string) {
			s.kubectl(body, "apply", "-n", s.name, "--server-side", "--field-manager=kubeyaml", "-f", "-")
		},
		"helm": (*scene).helmInstall,
	} {
		for _, way := range []string{"import", "adopt"} {
			t.Run(installer+"/"+way, func(t *testing.T) {
				s := newScene(t)
				install(s, runningBody(false))
				s.await("rs/")
				force := fmt.Sprint("force_conflicts = ", installer == "unknown tool")
				s.bundle(runningBody(false), `adopt = "unowned"`, force)
				if way == "import" {
					s.bundle(runningBody(false), force)
					s.write("import.tf", importBlock(
						`"namespace=SCENE;Deployment.apps/web, Service/web,Secret/SCENE/login,ConfigMap/old"`))
				}
				s.leaks("the output", s.takeOver("deploy/web", "svc/web", "secret/login", "cm/old").text)
				s.equal("the ReplicaSets", len(fieldpath.List(s.get("rs/"), "items")), 1)

				port := at(s.get("svc/web"), "spec.ports[0].nodePort")
				s.bundle(runningBody(true), "force_conflicts = false")
				s.apply()
				s.absent("cm/old")
				for _, path := range []string{"metadata.labels.old", "spec.template.spec.containers[1]",
					"spec.template.spec.containers[0].env", "spec.template.spec.containers[0].readinessProbe"} {
					s.expect("deploy/web", path, nil)
				}
				s.expect("svc/web", "spec.ports[0].nodePort", port)
				s.settled()
			})
		}
	}
}

func TestImportWritesNothingAndThePlanListsRealDifferences(t *testing.T) {
	onBothCLIs(t, func(t *testing.T, cli string) {
		s := sceneOn(t, cli, shared)
		s.kubectl(docs(deployment("web", "web:1, env: [{name: TOKEN, value: canary-live}]", "replicas: 3",
			"minReadySeconds: 1"), secret("login", "canary-live"), configMap("unlisted", "1")),
			"apply", "-n", s.name, "-f", "-")
		p := s.proxy()
		s.bundle(docs(deployment("web", "web:1, env: [{name: TOKEN, value: canary-new}]", "replicas: 2"),
			secret("login", "canary-new")),
			`sensitive_fields = { "Deployment/*" = ["spec.template.spec.containers[*].env[*].value"] }`)

		s.fails("import", "kubeyaml_bundle.b", "namespace=SCENE;ConfigMap/no,Secret/nor,Secret/login,Deployment/web").
			says("ConfigMap/SCENE/no does not exist", "Secret/SCENE/nor does not exist",
				"it serves Deployment in apps/v1")
		s.fails("import", "kubeyaml_bundle.b", "web").says("Invalid import ID", "Kind[.group]")
		s.run("import", "kubeyaml_bundle.b", "namespace=SCENE;Deployment.apps/web,Secret/login,ConfigMap/unlisted")
		s.leaks("the state", s.stateText()+s.private())

		out := s.plan().says("Deployment.apps/SCENE/web: spec.replicas: 3 -> 2", "env[name=TOKEN].value:",
			"Secret/SCENE/login: data.password:",
			"ConfigMap/SCENE/unlisted: it was imported and never applied").lacks("minReadySeconds", "will be deleted")
		s.leaks("the plan", out.text)
		s.equal("the writes", p.writes(), nil)

		s.apply()
		s.expect("deploy/web", "spec.minReadySeconds", 1) // the plan did not show its removal
		s.expect("cm/unlisted", idLabel, nil)
		s.settled()
	})
}

func TestImportedObjectIsNeverDeletedBeforeItsFirstApply(t *testing.T) {
	s := newScene(t)
	p := s.proxy()
	s.create("cm", configMap("conf", "1"))
	s.create("clusterrole", "metadata: {name: SCENE}")
	s.bundle(configMap("conf", "1"))
	for _, id := range []string{"v1//ConfigMap//conf//SCENE", "namespace=SCENE;v1//ConfigMap//conf",
		"apiVersion=v1,kind=ConfigMap,namespace=SCENE,name=conf",
		"ConfigMap/SCENE/conf,ClusterRole.rbac.authorization.k8s.io/SCENE"} {
		s.run("import", "kubeyaml_bundle.b", id)
		p.inject(when(func(r *http.Request) bool { return isWrite(r) && r.URL.Query().Has("force") }, broken))
		s.fails("apply").says("injected fault")
		p.inject(nil)
		s.destroy().says("imported and never applied")
		s.exist("cm/conf", "clusterrole/SCENE")
	}

	t.Log("an import authorises only the object that it saw")
	s.run("import", "kubeyaml_bundle.b", "ConfigMap/SCENE/conf")
	s.remove("cm/conf")
	s.create("cm", configMap("conf", "theirs"))
	s.fails("plan").says("not this bundle's")
}

func TestObjectMovesBetweenBundles(t *testing.T) {
	s := newScene(t)
	s.bundle(docs(configMap("stays", "1"), doc("v1", "ConfigMap", "moves", "data: {k: v, later: removed}")))
	s.apply()
	unchanged := s.uids("cm/moves")
	next := s.neighbour()
	arguments := []string{`name = "SCENE-next"`, `adopt = "unowned"`, `field_manager = "next"`}
	next.bundle(doc("v1", "ConfigMap", "moves", "data: {k: v, later: removed}"), arguments...)
	next.fails("plan").says(`belongs to bundle "SCENE"`)

	s.bundle(configMap("stays", "1"), `keep = ["ConfigMap/moves"]`)
	s.apply()
	next.takeOver("cm/moves").says(`ConfigMap/SCENE/moves: was released by bundle "SCENE"`)
	next.bundle(configMap("moves", "v"), arguments...)
	next.apply()
	s.destroy()
	unchanged()
	s.expect("cm/moves", "data", map[string]string{"k": "v"})
}

func TestTakeoverUnderTheSameFieldManagerShowsWhatItResets(t *testing.T) {
	s := newScene(t)
	s.bundle(deployment("web", "web", "replicas: 3"), "wait = false", `keep = ["*"]`)
	s.apply()

	again := s.neighbour() // as after a lost state
	again.bundle(deployment("web", "web"), "wait = false")
	again.plan().says("spec.replicas: 3 -> (absent)")

	s.destroy()
	again.bundle(deployment("web", "web"), "wait = false", `name = "SCENE-next"`, `adopt = "unowned"`)
	again.apply().says("spec.replicas: 3 -> (absent)")
	s.expect("deploy/web", "spec.replicas", 1)
}

func TestTakeoverLeavesAControllersFieldsAndSaysWhoseTheObjectWas(t *testing.T) {
	s := newScene(t)
	s.kubectl(deployment("web", "web"), "apply", "-n", s.name, "-f", "-")
	s.patch("deploy/web", `{"spec": {"minReadySeconds": 1}}`)
	s.write("more.tf", hcl(`resource "terraform_data" "body"`, `input = file("body.yaml")`))
	s.bundle(deployment("web", "web"), "yaml_body = terraform_data.body.output", `adopt = "unowned"`,
		"validate = false")
	s.plan().says("Existing objects may be taken over")
	s.apply().says("was written by").lacks("by kubeyaml")
	s.equal("whether the controller still owns its field", slices.Contains(s.managers("deploy/web"), "outsider"), true)
}

func TestImportIDFromSplit(t *testing.T) {
	onBothCLIs(t, func(t *testing.T, cli string) {
		s := sceneOn(t, cli, shared)
		s.needs("1.8")
		body := docs(configMap("SCENE/a", "1"), configMap("SCENE/b", "1"))
		s.kubectl(body, "apply", "-f", "-")
		s.bundle(body)
		s.write("import.tf",
			hcl("locals", `id = join(",", keys(provider::kubeyaml::split(file("body.yaml"))))`)+importBlock("local.id"))
		s.takeOver("cm/a", "cm/b")
	})
}

func TestExportedYAMLIsAdopted(t *testing.T) {
	s := newScene(t)
	s.kubectl(runningBody(false), "apply", "-n", s.name, "-f", "-")
	s.write("import.tf", importBlock(`"Service/SCENE/web"`))
	s.fails("plan", "-generate-config-out=generated.tf").says("data source to a file")

	export := s.neighbour()
	export.write("main.tf", listSource("deployments", "apps/v1", "Deployment", `namespace = "SCENE"`)+
		listSource("services", "v1", "Service", `namespace = "SCENE"`)+
		outputOf("yaml",
			`join("---\n", [data.kubeyaml_objects.deployments.yaml, data.kubeyaml_objects.services.yaml])`))
	export.apply()
	body := export.run("output", "-raw", "yaml").
		lacks("status", "uid", "resourceVersion", "last-applied", "clusterIP:", "nodePort", "revision:")

	owner := s.neighbour()
	owner.bundle(body.text, `adopt = "unowned"`)
	owner.takeOver("deploy/web", "svc/web")
	export.apply()
	export.run("output", "-raw", "yaml").lacks("kubeyaml")
}
