package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/tools"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

func objectSource(label, apiVersion, kind, name string, arguments ...string) string {
	return hcl(fmt.Sprintf(`data "kubeyaml_object" %q`, label), append(arguments,
		fmt.Sprintf("api_version = %q\nkind = %q\nname = %q\nnamespace = \"SCENE\"", apiVersion, kind, name))...)
}

func listSource(label, apiVersion, kind string, arguments ...string) string {
	return hcl(fmt.Sprintf(`data "kubeyaml_objects" %q`, label),
		append(arguments, fmt.Sprintf("api_version = %q\nkind = %q", apiVersion, kind))...)
}

func outputOf(name, value string) string {
	return hcl(fmt.Sprintf("output %q", name), "value = "+value)
}

func TestNodesWithUnlikeConditions(t *testing.T) {
	onBothCLIs(t, func(t *testing.T, cli string) {
		s := sceneOn(t, cli, shared)
		for _, count := range []int{0, 7, 8} {
			var conditions []string
			for i := range count {
				conditions = append(conditions,
					fmt.Sprintf(`{type: C%d, status: "True"%s}`, i, strings.Repeat(", reason: Odd", i%2)))
			}
			taints := strings.Repeat("taints: [{key: a, effect: NoSchedule}]", count/8)
			s.create("node", fmt.Sprintf(
				"{metadata: {name: SCENE-%d, labels: {scene: SCENE}}, spec: {%s}, status: {conditions: [%s]}}",
				count, taints, strings.Join(conditions, ",")))
			t.Cleanup(func() {
				_, _ = shared.Do(context.Background(), http.MethodDelete, s.path(fmt.Sprint("node/SCENE-", count)), "")
			})
		}
		s.write("main.tf", listSource("nodes", "v1", "Node", `label_selector = "scene=SCENE"`)+
			outputOf("conditions", "[for n in data.kubeyaml_objects.nodes.objects : n.status.conditions]")+
			outputOf("tainted", "[for n in data.kubeyaml_objects.nodes.objects : n.spec.taints != null]")+
			outputOf("labels", "data.kubeyaml_objects.nodes.objects[0].metadata.labels")+
			outputOf("all", "data.kubeyaml_objects.nodes.objects"))
		s.apply()
		conditions := fieldpath.List(s.result("conditions"))
		s.equal("the counts",
			[]int{len(fieldpath.List(conditions[0])), len(fieldpath.List(conditions[1])),
				len(fieldpath.List(conditions[2]))}, []int{0, 7, 8})
		s.equal("tainted", s.result("tainted"), []bool{false, false, true})
		s.equal("the labels' type", at(s.state(), "outputs.labels.type"), []string{"map", "string"})
		s.equal("the objects' type", at(s.state(), "outputs.all.type[0]"), "list")
		s.settled()
	})
}

func TestMixedAndFreeFormValuesAreReadWhole(t *testing.T) {
	onBothCLIs(t, func(t *testing.T, cli string) {
		s := sceneOn(t, cli, shared)
		s.installWidgets()
		s.create("svc", doc("v1", "Service", "web",
			"spec: {ports: [{name: a, port: 1, targetPort: 80}, {name: b, port: 2, targetPort: http}]}"))
		s.create("widget",
			widget("a", `{size: 9007199254740993, port: 80, free: [1, "two", {three: 0.1}, [], {}], "": {}}`))
		s.create("widget", widget("b", "{port: http, optional: null}"))
		s.write("main.tf",
			objectSource("web", "v1", "Service", "web")+listSource("widgets", "SCENE.example.com/v1", "Widget")+
				outputOf("ports", "data.kubeyaml_object.web.object.spec.ports[*].targetPort")+
				outputOf("widgets",
					"[for w in data.kubeyaml_objects.widgets.objects : [w.spec.size, w.spec.port, w.status]]")+
				outputOf("free", "data.kubeyaml_objects.widgets.objects[0].spec.free")+
				outputOf("exact", "data.kubeyaml_objects.widgets.objects[0].spec.free[2].three == 0.1")+
				outputOf("managed", "data.kubeyaml_object.web.object.metadata.managedFields == null"))
		s.apply()
		s.equal("ports", s.result("ports"), []any{80, "http"})
		s.equal("widgets", s.result("widgets"), [][]any{{9007199254740993, 80, nil}, {nil, "http", nil}})
		s.equal("free", s.result("free"), json.RawMessage(`[1,"two",{"three":0.1},[],{}]`))
		s.equal("exact and managed", []any{s.result("exact"), s.result("managed")}, []bool{true, true})
		s.settled()
	})
}

func TestExistenceDrivesACountInOnePlan(t *testing.T) {
	s := newScene(t)
	s.write("data.tf",
		objectSource("crd", "apiextensions.k8s.io/v1", "CustomResourceDefinition", "widgets.SCENE.example.com")+
			objectSource("w", "SCENE.example.com/v1", "Widget", "other")+
			listSource("all", "SCENE.example.com/v1", "Widget", `label_selector = "a=b"`)+
			outputOf("absent", "[data.kubeyaml_object.w.exists, data.kubeyaml_object.w.object == null, "+
				"length(data.kubeyaml_objects.all.objects)]"))
	s.bundle(widget("w", "{}"), "count = data.kubeyaml_object.crd.exists ? 1 : 0")
	s.apply().says("0 added").lacks("Warning")
	s.equal("absent", s.result("absent"), []any{false, true, 0})
	s.installWidgets()
	s.apply().says("1 added")
	s.equal("absent", s.result("absent"), []any{false, true, 0})
}

func TestAbsenceIsExplainedAndNeverAssumed(t *testing.T) {
	s := newScene(t)
	s.write("main.tf", objectSource("old", "policy/v1beta1", "PodDisruptionBudget", "x"))
	s.plan().says("it serves PodDisruptionBudget in policy/v1")
	s.write("main.tf", listSource("plural", "v1", "configmaps"))
	s.plan().says("it serves ConfigMap in v1")
	s.write("main.tf", listSource("typo", "v1", "CofigMap"))
	s.plan().says("check the spelling")
	s.write("main.tf", objectSource("x", "v1", "ConfigMap", "x", "required = true")+
		objectSource("y", "v1", "configmap", "y", "required = true"))
	s.fails("plan").says("ConfigMap/SCENE/x does not exist", "it serves ConfigMap in v1")

	s.write("main.tf", objectSource("x", "v1", "ConfigMap", "x")+listSource("all", "v1", "Secret"))
	s.actAs(false, "[]")
	s.fails("plan").says(`cannot get resource "configmaps"`, `cannot list resource "secrets"`)

	s.provider("config_raw = terraform_data.cluster.output")
	s.write("more.tf", hcl(`resource "terraform_data" "cluster"`, `input = sensitive(file("kubeconfig"))`))
	s.fails("plan").says("The cluster is not known yet", "depends_on")
	s.connect(s.cluster.Host, s.cluster.Token)
	s.write("main.tf", hcl(`data "kubeyaml_cluster" "this"`, "depends_on = [terraform_data.cluster]")+
		outputOf("cluster", "data.kubeyaml_cluster.this"))
	s.apply()
	cluster := s.result("cluster")
	s.equal("the version", at(cluster, "version"), at(s.get("/version"), "gitVersion"))
	s.equal("its numbers", fmt.Sprint(at(cluster, "major"), ".", at(cluster, "minor")),
		strings.Join(strings.Split(tools.Version("kube-apiserver"), ".")[:2], "."))
	output{s, fmt.Sprint(at(cluster, "api_versions"))}.says(" apps/v1 ", " v1")
}

func TestDataSourceWaitsForAnAddress(t *testing.T) {
	s := newScene(t)
	p := s.proxy()
	waitFor := hcl("wait_for", `field = "status.loadBalancer.ingress[0].ip"`)
	s.write("main.tf", objectSource("front", "v1", "Service", "front", waitFor, hcl("timeouts", `read = "2s"`)))
	s.fails("plan").says("timed out after 2s: it does not exist")

	p.inject(nil)
	s.write("main.tf", objectSource("front", "v1", "Service", "front", waitFor)+
		outputOf("address", "data.kubeyaml_object.front.object.status.loadBalancer.ingress[0].ip"))
	finish := s.start()
	eventually(t, "it is watching", func() bool { return len(p.seen("watch=true")) > 0 })
	s.create("svc", service("front", "type: LoadBalancer"))
	s.setStatus("svc/front", `{"loadBalancer": {"ingress": [{"ip": "127.79.0.2"}]}}`)
	_, err := finish(nil)
	must(t, err)
	s.equal("address", s.result("address"), "127.79.0.2")
}

func TestListsArePagedSortedAndSurviveAnExpiredToken(t *testing.T) {
	s := newScene(t)
	s.create("ns", "metadata: {name: SCENE-b}") // the server puts "SCENE-b/" before "SCENE/"
	s.create("cm/SCENE-b/", configMap("a, labels: {scene: SCENE}", "1"))
	var want []string
	for i := range 520 {
		want = append(want, fmt.Sprintf("conf-%03d", i))
		s.create("cm", configMap(want[i]+", labels: {scene: SCENE}", "1"))
	}
	p := s.proxy()
	s.write("main.tf", listSource("all", "v1", "ConfigMap", `label_selector = "scene=SCENE"`)+
		listSource("few", "v1", "ConfigMap", `namespace = "SCENE"`, `field_selector = "metadata.name!=conf-000"`,
			"limit = 2")+
		outputOf("all", "data.kubeyaml_objects.all.objects[*].metadata.name")+
		outputOf("few", "data.kubeyaml_objects.few.objects[*].metadata.name"))
	isNextPage := func(r *http.Request) bool { return r.URL.Query().Has("continue") }
	for _, f := range []fault{nil, when(isNextPage, answer(http.StatusGone, metav1.StatusReasonExpired, "too old"))} {
		p.inject(f)
		s.apply()
		s.equal("all", s.result("all"), append(want, "a"))
		s.equal("few", s.result("few"), want[1:3])
		s.equal("whether it paged", len(p.seen("continue=")) > 0, true)
		s.equal("the schemas fetched", p.seen("openapi"), []string{"GET /openapi/v3/api/v1"})
	}
}

func TestSchemaFailuresNeverChangeTypes(t *testing.T) {
	s := newScene(t)
	p := s.proxy()
	s.create("cm", configMap("conf", "1"))
	s.write("main.tf",
		objectSource("conf", "v1", "ConfigMap", "conf")+outputOf("data", "data.kubeyaml_object.conf.object.data"))
	down := answer(http.StatusServiceUnavailable, metav1.StatusReasonServiceUnavailable, "down")

	p.inject(when(func(r *http.Request) bool { return pathHas("openapi")(r) && len(p.seen("openapi")) < 3 }, down))
	s.apply()
	s.equal("the type", at(s.state(), "outputs.data.type[0]"), "map")
	p.inject(when(pathHas("openapi"), down))
	s.fails("plan").says("fetching the schema of v1")
	p.inject(when(pathHas("openapi"), http.NotFound)) // a cluster that has none
	s.apply()
	s.equal("the type", at(s.state(), "outputs.data.type[0]"), "object")
}

func TestSecretValuesAppearOnlyInSecretData(t *testing.T) {
	s := newScene(t)
	s.kubectl(secret("login", "canary")+"\ndata: {binary: /w==, decomposed: YcyI}", "apply", "-n", s.name, "-f", "-")
	s.write("main.tf",
		objectSource("one", "v1", "Secret", "login")+listSource("all", "v1", "Secret", `namespace = "SCENE"`)+
			outputOf("open",
				"[data.kubeyaml_object.one.object, data.kubeyaml_object.one.yaml, data.kubeyaml_objects.all]"))
	s.leaks("the output", s.apply().says("kind: List", "Secret values are not text").text)
	s.equal("secret_data", at(s.state(), "resources[name=one].instances[0].attributes.secret_data"),
		map[string]string{"password": "canary", "binary": "/w==", "decomposed": "YcyI"})
}

func TestExportedYAMLKeepsTextThatTerraformWouldCompose(t *testing.T) {
	s := newScene(t)
	s.create("cm",
		doc("v1", "ConfigMap", "conf", `data: {"k": "e\u0301", lines: "a\u212B\nb\n", plain: "\u00E9\nb\n"}`))
	s.write("more.tf", objectSource("conf", "v1", "ConfigMap", "conf"))
	s.bundle("", "yaml_body = data.kubeyaml_object.conf.yaml", `adopt = "unowned"`)
	s.takeOver("cm/conf")
}

func TestFunctionsNeedNoClusterAndKeepStrings(t *testing.T) {
	onBothCLIs(t, func(t *testing.T, cli string) {
		s := sceneOn(t, cli, shared)
		s.needs("1.8")
		s.provider()
		s.write("main.tf", `locals {
			object = { apiVersion = "v1", kind = "X", metadata = { name = "x" },
				texts = ["yes", "0644", "1e3", "null", "", "a: b", "two\nlines\n", "2001-01-01", "1:30"],
				others = [1, 0.1, 9007199254740993, true, {}, []] }
			}
			`+
			outputOf("same", "provider::kubeyaml::decode(provider::kubeyaml::encode(local.object)) == [local.object]")+
			outputOf("keys",
				"keys(provider::kubeyaml::split(provider::kubeyaml::encode([local.object, local.object])))")+
			outputOf("none", "provider::kubeyaml::decode(provider::kubeyaml::encode([]))"))
		s.apply()
		s.equal("the results", []any{s.result("same"), s.result("keys"), s.result("none")},
			[]any{true, []string{"X/x"}, []any{}})

		s.write("body.yaml", docs(secret("twice", "canary-1"), secret("twice", "canary-2")))
		s.write("main.tf", outputOf("a", `provider::kubeyaml::split(file("body.yaml"))`)+
			outputOf("b", `provider::kubeyaml::decode("a: b: c")`)+
			outputOf("c", `provider::kubeyaml::encode(["text"])`))
		s.fails("plan").says("Secret/twice is at line 1", "line 1: this is not valid YAML", "must be an object").
			lacks("canary")
	})
}

func TestEphemeralObjectOfAClusterThatIsNotKnownYet(t *testing.T) {
	onBothCLIs(t, func(t *testing.T, cli string) {
		s := sceneOn(t, cli, shared)
		s.needs("1.11")
		s.create("secret", "metadata: {name: source}\nstringData: {k: canary}")
		s.write("cluster.tf", hcl(`resource "terraform_data" "cluster"`, `input = file("kubeconfig")`))
		s.provider("config_raw = terraform_data.cluster.output")
		s.write("main.tf", hcl(`resource "kubeyaml_bundle" "b"`, `name = "SCENE"`, `namespace = "SCENE"`,
			`yaml_body_wo_version = "1"`,
			`yaml_body_wo = yamlencode({apiVersion = "v1", kind = "Secret", metadata = {name = "copy"},`,
			`stringData = ephemeral.kubeyaml_object.source.secret_data})`))
		read := func(dependsOn string) {
			s.write("read.tf", hcl(`ephemeral "kubeyaml_object" "source"`, `api_version = "v1"`, `kind = "Secret"`,
				`name = "source"`, `namespace = "SCENE"`, dependsOn))
		}
		read("")
		if cli == "tofu" {
			text, err := s.Run(t.Context(), "plan") // not s.fails: OpenTofu calls this a bug in the provider
			s.equal("whether the plan failed", err != nil, true)
			output{s, text}.says("Secret/source cannot be read yet", "add depends_on", "not wholly known")
			read("depends_on = [terraform_data.cluster]")
			s.apply().lacks("cannot be read yet", "canary")
		} else {
			s.apply().says("Secret/source cannot be read yet").lacks("canary")
		}
		s.expect("secret/copy", "data.k", encoded("canary"))
	})
}
