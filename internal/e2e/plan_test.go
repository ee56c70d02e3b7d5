package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

func TestOneChangedImageIsAShortPlan(t *testing.T) {
	s := newScene(t)
	var documents []string
	for i := range 30 {
		documents = append(documents, deployment(fmt.Sprint("web-", i), fmt.Sprintf("web-%d:1", i), "replicas: 0"))
	}
	s.bundle(docs(documents...), "wait = false")
	s.apply()
	s.bundle(strings.Replace(docs(documents...), "web-7:1", "web-7:2", 1), "wait = false")
	if out := s.plan().says(`"web-7:1" -> "web-7:2"`); out.lines() >= 70 {
		t.Errorf("the plan has %d lines:\n%s", out.lines(), out.text)
	}
}

func TestReformattingAndReorderingIsNoChange(t *testing.T) {
	onBothCLIs(t, func(t *testing.T, cli string) {
		s := sceneOn(t, cli, shared)
		s.bundle(docs(configMap("a", "1"), secret("b", "2")))
		s.apply()
		s.bundle("\uFEFF# a comment\r\n" + strings.ReplaceAll(secret("b", "2"), "\n", "\r\n") + "\r\n---\r\n" +
			`{"kind": "List", "items": [{"data": {"k": "1"}, ` +
			`"kind": "ConfigMap", "apiVersion": "v1", "metadata": {"name": "a"}}]}`)
		s.settled().says("No changes")
	})
}

func TestUnknownClusterBodyAndCRDAreInstalledInOneApply(t *testing.T) {
	onBothCLIs(t, func(t *testing.T, cli string) {
		s := sceneOn(t, cli, shared)
		s.provider("config_raw = terraform_data.cluster.output")
		s.write("crd.yaml", widgetCRD)
		s.write("more.tf", hcl(`resource "terraform_data" "cluster"`, `input = sensitive(file("kubeconfig"))`)+
			hcl(`resource "terraform_data" "body"`, `input = file("body.yaml")`)+
			hcl(`resource "kubeyaml_bundle" "crd"`, `name = "SCENE-crd"`, `yaml_body = file("crd.yaml")`))
		s.bundle(widget("w", "{size: 1}"), "yaml_body = terraform_data.body.output",
			"depends_on = [kubeyaml_bundle.crd]")
		s.apply().says("objects = (known after apply)")
		s.expect("widget/w", "spec.size", 1)
		s.settled()
		s.destroy()
		s.absent(crdRef)
	})
}

func TestAnyArgumentMayBeUnknown(t *testing.T) {
	s := newScene(t)
	later := func(value string) string { return `(terraform_data.later.id == "" ? ` + value + " : " + value + ")" }
	arguments := []string{
		"name = " + later(`"SCENE"`), "namespace = " + later(`"SCENE"`), "field_manager = " + later(`"m"`),
		"adopt = " + later(`"unowned"`),
		"force_conflicts = " + later("true"), "validate = " + later("true"), "wait = " + later("true"),
		"force_destroy = " + later("false"),
		"exclude = " + later(`["ConfigMap/b"]`), "keep = [" + later(`"ConfigMap/a"`) + "]",
		"recreate = " + later(`["*"]`), "skip_wait = " + later(`["*"]`),
		"ignore_fields = " + later(`{"*" = ["data.x"]}`), `sensitive_fields = {"*" = [` + later(`"data.k"`) + "]}",
		hcl(`dynamic "patch"`, "for_each = "+later(`["*"]`),
			hcl("content", "target = patch.value", `body = "data: {added: v}"`)),
		hcl("wait_for", "target = "+later(`"*"`), "field = "+later(`"data.added"`)),
		hcl("timeouts", "create = "+later(`"1m"`)),
	}
	s.write("more.tf", hcl(`resource "terraform_data" "later"`))
	s.bundle(docs(configMap("a", "canary"), configMap("b", "2")), arguments...)
	s.apply().lacks("canary")
	s.expect("cm/a", "data", map[string]string{"added": "v", "k": "canary"})
	s.absent("cm/b")
	s.settled()
	s.apply("-replace=terraform_data.later").says("Objects may be deleted")
	s.settled()
}

func TestDryRunReportsEveryInvalidObjectAndWritesNothing(t *testing.T) {
	s := newScene(t)
	s.bundle(docs(
		configMap("innocent", "1"), namespace("SCENE-own"),
		doc("v1", "Service", "typo", "spec: {portz: []}"),
		deployment("negative", "web", "replicas: -1"),
		deployment("SCENE-own/unborn", "web", "replicas: -2"),
		deployment("text", "web", `replicas: "two"`),
		doc("extensions/v1beta1", "Ingress", "moved", ""),
		doc("policy/v1beta1", "PodDisruptionBudget", "removed", ""),
		doc("apps/v1", "deployment", "miscased", ""),
		doc("v1", "Gadget", "unheard-of", ""),
		widgetCRD, doc("SCENE.example.com/v9", "Widget", "future", ""),
		doc("SCENE.example.com/v1", "widget", "small", ""),
	))
	s.fails("apply").says(
		"Service/typo (yaml_body line 11): spec.portz is not a field of Service",
		"Deployment.apps/negative (yaml_body line 16): spec.replicas: Invalid value: -1",
		"Deployment.apps/SCENE-own/unborn (yaml_body line 27): spec.replicas: Invalid value: -2",
		"spec.replicas: expected numeric (int or float); check the value's type",
		"does not serve Ingress in extensions/v1beta1; it serves Ingress in networking.k8s.io/v1",
		"it serves PodDisruptionBudget in policy/v1", "it serves Deployment in apps/v1",
		"does not serve Gadget in v1, nor in any other version",
		"does not serve version v9; it serves v1 and v2", "spells the kind Widget",
	)
	s.absent("cm/innocent", "ns/SCENE-own", crdRef)
}

func TestDryRunForgivesWhatTheRunMayStillCreate(t *testing.T) {
	s := newScene(t)
	pod := func(name, spec string) string {
		return doc("v1", "Pod", name, "spec: {containers: [{name: app, image: app}], "+spec+"}")
	}
	s.bundle(docs(
		pod("needs-account", "serviceAccountName: account"), doc("v1", "ServiceAccount", "account", ""),
		pod("needs-priority", "priorityClassName: SCENE"),
		doc("scheduling.k8s.io/v1", "PriorityClass", "SCENE", "value: 1"),
		pod("needs-runtime", "runtimeClassName: SCENE"), doc("node.k8s.io/v1", "RuntimeClass", "SCENE", "handler: any"),
		pod("SCENE-own/needs-namespace", "hostname: a"), namespace("SCENE-own"),
	))
	s.apply().lacks("Warning")
	s.expect("pod/SCENE-own/needs-namespace", "status.phase", "Running")

	other := s.neighbour()
	other.bundle(docs(configMap("SCENE-elsewhere/conf", "1"), widget("w", "{}")), `name = "SCENE-other"`)
	other.plan().says("Kinds are not served yet", "Widget.SCENE.example.com/w")
}

func TestCRDAndItsResourcesAreUpgradedInOneRun(t *testing.T) {
	s := newScene(t)
	s.bundle(docs(widgetCRD, widget("w", "{size: 1}")))
	s.apply()
	s.bundle(docs(strings.Replace(widgetCRD, "minimum: 0", "minimum: -5", 1), widget("w", "{size: -1}")))
	s.apply().says("(schema of", "spec.size: minimum 0 -> -5").lacks("minimum =")
	s.expect("widget/w", "spec.size", -1)
}

func TestValidateFalseSkipsTheDryRun(t *testing.T) {
	s := newScene(t)
	p := s.proxy()
	s.bundle(widgetCRD+"  scoop: Cluster", "validate = false")
	s.fails("apply").says("spec.scoop is not a field of CustomResourceDefinition")
	s.bundle(doc("v1", "Service", "typo", "spec: {portz: []}"), "validate = false")
	s.plan()
	s.equal("the dry runs", len(p.seen("dryRun")), 0)
	s.fails("apply").says("spec.portz is not a field of Service")
	s.equal("the resources in state", len(fieldpath.List(s.state(), "resources")), 0)
}

func TestServerWarningsAreShownOnce(t *testing.T) {
	onBothCLIs(t, func(t *testing.T, cli string) {
		s := sceneOn(t, cli, shared)
		s.webhook("validating", "configmaps", func(map[string]any, bool) verdict {
			return verdict{warn: "mind the gap"}
		})
		// Terraform plans again inside the apply. The write repeats nothing that this second plan has shown.
		for _, c := range []struct {
			validate string
			phases   int
		}{{"validate = true", 2}, {"validate = false", 1}} {
			s.bundle(configMap("conf", c.validate), c.validate)
			out := s.apply().says("ConfigMap/SCENE/conf: mind the gap").lacks("more similar warnings")
			// The CLI folds a warning into an earlier one that has the same summary.
			s.equal("the number of warnings", out.count("mind the gap")+out.count("one more similar warning"), c.phases)
		}
	})
}

func TestBadArgumentsAreRefusedWhereTheyStand(t *testing.T) {
	s := newScene(t)
	s.bundle(configMap("conf", "1"), `adopt = "sometimes"`, `keep = ["Job"]`, `namespace = "Not/One"`,
		`field_manager = ""`,
		`ignore_fields = {"*" = ["spec..x", "metadata"]}`, hcl("timeouts", `create = "soon"`),
		hcl("wait_for", `target = "*"`, `condition = "Ready"`, `field = "x"`),
		hcl("wait_for", `target = "a/b/c/d"`, `condition = "Ready"`, `value = "x"`))
	s.fails("validate").says(
		`adopt = "sometimes"`, `none of "never"`, `keep = ["Job"]`, `"Job/*"`, "is not a namespace's name",
		"field_manager: it must not be empty",
		`"spec..x" is not a field path`, "cannot be ignored", `create = "soon"`, "set either condition or field",
		`target = "a/b/c/d"`, "value goes with field")

	s.bundle("", "yaml_body = null")
	s.fails("validate").says("null is never an empty bundle")
}

func TestBadInputNeverShowsTheBody(t *testing.T) {
	s := newScene(t)
	s.bundle("", "yaml_body = <<EOT\n  "+
		strings.ReplaceAll(docs(secret("a", "canary"), configMap("b", "1")), "\n", "\n  ")+"\nEOT")
	s.fails("plan").says("yaml_body line 5", "<<-EOT").lacks("canary")
	for _, c := range []struct{ body, want string }{
		{
			"apiVersion: v1\nkind: Secret\nmetadata:\n  name: tabs\nstringData:\n\tk: canary\n",
			"Secret/tabs (yaml_body line 6): this line is indented with a tab",
		},
		{"<!DOCTYPE html>\n<html>canary</html>", "this is a web page"},
		{"apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\nresources: []", "kubectl kustomize"},
		{doc("v1", "Secret", "raw", "data: {k: canary!}"), "Secret/raw (yaml_body line 1): data.k is not base64"},
		{doc("v1", "Secret", "shape", "stringData: [canary]"), "stringData must be a mapping"},
		{doc("v1", "Secret", "miscased", "stringdata: {k: canary}"), "stringdata is not a field of Secret"},
		{doc("V1", "secret", "miscased", "stringData: {k: canary}"), "it serves Secret in v1"},
	} {
		s.bundle(c.body)
		s.fails("plan").says(c.want).lacks("canary")
	}
}
