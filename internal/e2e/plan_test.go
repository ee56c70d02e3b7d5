package e2e

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
)

func TestOneChangedImageIsAShortPlan(t *testing.T) {
	s := newScene(t)
	var documents []string
	for i := range 30 {
		documents = append(documents, Deployment(fmt.Sprint("web-", i), fmt.Sprintf("web-%d:1", i), "replicas: 0"))
	}
	s.Bundle(Docs(documents...), "wait = false")
	s.Apply()
	s.Bundle(strings.Replace(Docs(documents...), "web-7:1", "web-7:2", 1), "wait = false")
	if out := s.Plan().Says(`"web-7:1" -> "web-7:2"`); out.Lines() >= 70 {
		t.Errorf("the plan has %d lines:\n%s", out.Lines(), out.Text)
	}
}

func TestReformattingAndReorderingIsNoChange(t *testing.T) {
	onBothCLIs(t, func(t *testing.T, cli string) {
		s := sceneOn(t, cli, shared)
		s.Bundle(Docs(ConfigMap("a", "1"), Secret("b", "2")))
		s.Apply()
		s.Bundle("\uFEFF# a comment\r\n" + strings.ReplaceAll(Secret("b", "2"), "\n", "\r\n") + "\r\n---\r\n" +
			`{"kind": "List", "items": [{"data": {"k": "1"}, ` +
			`"kind": "ConfigMap", "apiVersion": "v1", "metadata": {"name": "a"}}]}`)
		s.Settled().Says("No changes")
	})
}

func TestUnknownClusterBodyAndCRDAreInstalledInOneApply(t *testing.T) {
	onBothCLIs(t, func(t *testing.T, cli string) {
		s := sceneOn(t, cli, shared)
		s.Provider("config_raw = terraform_data.cluster.output")
		s.WriteFile("crd.yaml", WidgetCRD)
		s.WriteFile("more.tf", HCL(`resource "terraform_data" "cluster"`, `input = sensitive(file("kubeconfig"))`)+
			HCL(`resource "terraform_data" "body"`, `input = file("body.yaml")`)+
			HCL(`resource "kubeyaml_bundle" "crd"`, `name = "SCENE-crd"`, `yaml_body = file("crd.yaml")`))
		s.Bundle(Widget("w", "{size: 1}"), "yaml_body = terraform_data.body.output",
			"depends_on = [kubeyaml_bundle.crd]")
		s.Apply().Says("objects = (known after apply)")
		s.Expect("widget/w", "spec.size", 1)
		s.Settled()
		s.Destroy()
		s.Absent(CRDRef)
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
		HCL(`dynamic "patch"`, "for_each = "+later(`["*"]`),
			HCL("content", "target = patch.value", `body = "data: {added: v}"`)),
		HCL("wait_for", "target = "+later(`"*"`), "field = "+later(`"data.added"`)),
		HCL("timeouts", "create = "+later(`"1m"`)),
	}
	s.WriteFile("more.tf", HCL(`resource "terraform_data" "later"`))
	s.Bundle(Docs(ConfigMap("a", "canary"), ConfigMap("b", "2")), arguments...)
	s.Apply().Lacks("canary")
	s.Expect("cm/a", "data", map[string]string{"added": "v", "k": "canary"})
	s.Absent("cm/b")
	s.Settled()
	s.Apply("-replace=terraform_data.later").Says("Objects may be deleted")
	s.Settled()
}

func TestCRDAndItsResourcesAreUpgradedInOneRun(t *testing.T) {
	s := newScene(t)
	s.Bundle(Docs(WidgetCRD, Widget("w", "{size: 1}")))
	s.Apply()
	s.Bundle(Docs(strings.Replace(WidgetCRD, "minimum: 0", "minimum: -5", 1), Widget("w", "{size: -1}")))
	s.Apply().Says("(schema of", "spec.size: minimum 0 -> -5").Lacks("minimum =")
	s.Expect("widget/w", "spec.size", -1)
}

func TestServerWarningsAreShownOnce(t *testing.T) {
	onBothCLIs(t, func(t *testing.T, cli string) {
		s := sceneOn(t, cli, shared)
		s.Webhook("validating", "configmaps", func(map[string]any, bool) Verdict {
			return Verdict{Warn: "mind the gap"}
		})
		// Terraform plans again inside the apply. The write repeats nothing that this second plan has shown.
		for _, c := range []struct {
			validate string
			phases   int
		}{{"validate = true", 2}, {"validate = false", 1}} {
			s.Bundle(ConfigMap("conf", c.validate), c.validate)
			out := s.Apply().Says("ConfigMap/SCENE/conf: mind the gap").Lacks("more similar warnings")
			// The CLI folds a warning into an earlier one that has the same summary.
			s.Equal("the number of warnings", out.Count("mind the gap")+out.Count("one more similar warning"), c.phases)
		}
	})
}

func TestBadArgumentsAreRefusedWhereTheyStand(t *testing.T) {
	s := newScene(t)
	s.Bundle(ConfigMap("conf", "1"), `adopt = "sometimes"`, `keep = ["Job"]`, `namespace = "Not/One"`,
		`field_manager = ""`,
		`ignore_fields = {"*" = ["spec..x", "metadata"]}`, HCL("timeouts", `create = "soon"`),
		HCL("wait_for", `target = "*"`, `condition = "Ready"`, `field = "x"`),
		HCL("wait_for", `target = "a/b/c/d"`, `condition = "Ready"`, `value = "x"`))
	s.Fails("validate").Says(
		`adopt = "sometimes"`, `none of "never"`, `keep = ["Job"]`, `"Job/*"`, "is not a namespace's name",
		"field_manager: it must not be empty",
		`"spec..x" is not a field path`, "cannot be ignored", `create = "soon"`, "set either condition or field",
		`target = "a/b/c/d"`, "value goes with field")

	s.Bundle("", "yaml_body = null")
	s.Fails("validate").Says("null is never an empty bundle")
}

func TestBadInputNeverShowsTheBody(t *testing.T) {
	s := newScene(t)
	s.Bundle("", "yaml_body = <<EOT\n  "+
		strings.ReplaceAll(Docs(Secret("a", "canary"), ConfigMap("b", "1")), "\n", "\n  ")+"\nEOT")
	s.Fails("plan").Says("yaml_body line 5", "<<-EOT").Lacks("canary")
	for _, c := range []struct{ body, want string }{
		{
			"apiVersion: v1\nkind: Secret\nmetadata:\n  name: tabs\nstringData:\n\tk: canary\n",
			"Secret/tabs (yaml_body line 6): this line is indented with a tab",
		},
		{"<!DOCTYPE html>\n<html>canary</html>", "this is a web page"},
		{"apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\nresources: []", "kubectl kustomize"},
		{Doc("v1", "Secret", "raw", "data: {k: canary!}"), "Secret/raw (yaml_body line 1): data.k is not base64"},
		{Doc("v1", "Secret", "shape", "stringData: [canary]"), "stringData must be a mapping"},
		{Doc("v1", "Secret", "miscased", "stringdata: {k: canary}"), "stringdata is not a field of Secret"},
		{Doc("V1", "secret", "miscased", "stringData: {k: canary}"), "it serves Secret in v1"},
	} {
		s.Bundle(c.body)
		s.Fails("plan").Says(c.want).Lacks("canary")
	}
}
