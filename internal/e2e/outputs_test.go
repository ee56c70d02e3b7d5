package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

const (
	unknownAddress = "-> (known after apply)"
	recordChanges  = "terraform_data.record will be updated"
	outputHasMoved = "An output has changed since the plan"
)

func output(name, target, field string) string {
	return HCL("wait_for", `target = "`+target+`"`, `field = "`+field+`"`, `output = "`+name+`"`)
}

var addressOutput = output("address", "Service/front", "status.loadBalancer.ingress[0].hostname")

func front(spec string) string { return Service("front", "type: LoadBalancer, "+spec) }

// useAddress declares a resource that stands for a DNS record.
func (s *scene) useAddress() {
	s.WriteFile("record.tf", HCL(`resource "terraform_data" "record"`, "input = kubeyaml_bundle.b.outputs.address")+
		HCL(`output "address"`, "value = terraform_data.record.output"))
}

func (s *scene) assignAddress(hostname string) {
	s.Await("svc/front")
	s.SetStatus("svc/front", `{"loadBalancer": {"ingress": [{"hostname": "`+hostname+`"}]}}`)
}

// applyAndAssign applies a plan that creates the Service, and plays its controller.
func (s *scene) applyAndAssign(hostname string, args ...string) Output {
	s.T.Helper()
	finish := s.start(args...)
	s.assignAddress(hostname)
	out, err := finish(nil)
	if err != nil {
		s.T.Fatal(out.Text)
	}
	return out
}

func (s *scene) expectAddress(want string) {
	s.T.Helper()
	s.Equal("the output and the record", []any{s.Attribute("outputs.value.address"), s.result("address")},
		[]string{want, want})
}

func TestAnOutputStaysKnownWhileItsObjectDoes(t *testing.T) {
	onBothCLIsIfThorough(t, func(t *testing.T, cli string) {
		s := sceneOn(t, cli, shared)
		declare := func(spec, release string) {
			s.WriteFile("release.tf", HCL(`resource "terraform_data" "release"`, `input = "`+release+`"`))
			s.Bundle(Docs(front(spec), ConfigMap("conf", "${release}")), addressOutput,
				output("ports", "Service/front", "spec.ports"), "vars = { release = terraform_data.release.output }")
		}
		s.useAddress()
		declare("", "1")
		s.applyAndAssign("one.example.com")
		s.expectAddress("one.example.com")
		s.Equal("a number", s.Attribute("outputs.value.ports[0].port"), 80)

		t.Log("another object has an unknown var, and the address moves between the plan and the apply")
		declare("", "2")
		s.Run("plan", "-out=saved").Lacks(recordChanges)
		s.assignAddress("two.example.com")
		s.Run("apply", "saved").Says(outputHasMoved)
		s.expectAddress("one.example.com")
		s.Apply().Says(`"one.example.com" -> "two.example.com"`, "0 to add, 1 to change")
		s.expectAddress("two.example.com")

		t.Log("the object itself changes")
		declare("sessionAffinity: ClientIP", "2")
		s.Run("plan", "-out=saved").Says(recordChanges, `address = "two.example.com" `+unknownAddress)
		s.assignAddress("three.example.com")
		s.Run("apply", "saved").Lacks(outputHasMoved)
		s.expectAddress("three.example.com")
		s.Settled()
	})
}

func TestOutputsOfAnObjectThatHasDriftedOrGone(t *testing.T) {
	NeedsThorough(t)
	onBothCLIs(t, func(t *testing.T, cli string) {
		s := sceneOn(t, cli, shared)
		declare := func(value string) {
			s.Bundle(Docs(front("sessionAffinity: None"), ConfigMap("conf", value)), addressOutput)
		}
		s.useAddress()
		declare("1")
		s.applyAndAssign("one")

		s.Patch("svc/front", `{"spec": {"sessionAffinity": "ClientIP"}}`)
		s.Apply().Says(`address = "one" ` + unknownAddress)
		s.Remove("svc/front")
		s.applyAndAssign("two").Says(`address = "one" ` + unknownAddress)
		s.expectAddress("two")

		t.Log("without a refresh, the plan does not know that the apply will create it again")
		s.Remove("svc/front")
		declare("2")
		s.applyAndAssign("three", "-refresh=false").Says(outputHasMoved).Lacks(recordChanges)
		s.expectAddress("two")
		s.Run("plan", "-refresh=false", "-detailed-exitcode")
		s.Apply()
		s.expectAddress("three")

		t.Log("an address that vanishes does not take the record with it")
		s.SetStatus("svc/front", `{"loadBalancer": {"ingress": null}}`)
		s.Settled().Says("An output keeps its last value")
		declare("3")
		s.Run("plan", "-out=saved").Says(`address = "three" ` + unknownAddress)
		s.assignAddress("four")
		s.Run("apply", "saved")
		s.expectAddress("four")
		s.Settled().Lacks("Warning")
		s.Destroy()
	})
}

func TestOutputsOfRestartsAndUnknownArguments(t *testing.T) {
	NeedsThorough(t)
	onBothCLIs(t, func(t *testing.T, cli string) {
		s := sceneOn(t, cli, shared)
		release := 0
		// Each call makes later unknown at plan, and "x" by the apply.
		declare := func(password, job string, arguments ...string) {
			release++
			s.WriteFile("later.tf", HCL(`resource "terraform_data" "later"`, fmt.Sprint("input = ", release))+
				HCL("locals", `later = terraform_data.later.output > 0 ? "x" : "y"`))
			s.Bundle(Docs(Deployment("web", "web, envFrom: [{secretRef: {name: login}}]"), Secret("login", password),
				Job("job", job), ConfigMap("conf", "1")), append(arguments, `recreate = ["Job/job"]`,
				output("address", "ConfigMap/conf", "metadata.uid"), output("job", "Job/job", "metadata.uid"),
				output("generation", "Deployment/web", "metadata.generation"))...)
		}
		apply := func(unknown ...string) {
			t.Helper()
			s.Run("plan", "-out=saved")
			var plan map[string]any
			Must(t, json.Unmarshal([]byte(s.Run("show", "-json", "saved").Text), &plan))
			after := fieldpath.Map(At(plan, "resource_changes[name=b].change.after_unknown.outputs"))
			s.Equal("the unknown outputs", slices.Sorted(maps.Keys(after)), unknown)
			s.Run("apply", "saved").Lacks(outputHasMoved)
			s.Equal("the Job", s.Attribute("outputs.value.job"), s.UID("job/job"))
			s.Expect("deploy/web", "metadata.generation", s.Attribute("outputs.value.generation"))
		}
		const restarts = `restart_on_change = ["Deployment/web"]`
		s.useAddress()
		declare("1", "a", restarts, `triggers = { "Job/job" = "w" }`)
		apply("address", "generation", "job")
		declare("2", "a", restarts, `triggers = { "Job/job" = "w" }`)
		apply("generation")
		declare("2", "a", restarts, `triggers = { "Job/job" = local.later }`)
		apply("job")
		declare("2", "a", restarts, `triggers = { "Job/job" = local.later }`) // it turns out to be the same
		apply("job")
		declare("2", "b", restarts)
		apply("job")
		declare("${word}", "b", restarts, "vars = { word = local.later }")
		apply("generation")
		declare("3", "b", `restart_on_change = local.later == "x" ? ["Deployment/web"] : []`)
		apply("address", "generation", "job")
		declare("3", "b", output("more", "ConfigMap/conf", `data.${local.later == "x" ? "k" : "l"}`))
		apply("more")
		declare("3", "b", output("${local.later}", "ConfigMap/conf", "data.k"))
		s.Apply()
		s.Equal("an output with an unknown name", s.Attribute("outputs.value.x"), "1")
		s.Settled()
	})
}

func TestOutputsAreUnknownWhileTheClusterIs(t *testing.T) {
	NeedsThorough(t)
	s := newScene(t)
	declare := func(cluster string) {
		s.WriteFile("cluster.tf",
			HCL(`resource "terraform_data" "cluster"`, `input = "kubeconfig"`, `triggers_replace = "`+cluster+`"`))
	}
	s.Provider("config_path = terraform_data.cluster.output")
	s.Bundle(ConfigMap("conf", "1"), output("address", "ConfigMap/conf", "metadata.uid"))
	s.useAddress()
	declare("first")
	s.Apply()
	declare("second")
	s.Run("plan", "-out=saved").Says(recordChanges)
	s.Remove("cm/conf")
	s.Run("apply", "saved")
	s.expectAddress(s.UID("cm/conf"))
	s.Settled()
}

func TestOutputsAfterFailedApplies(t *testing.T) {
	NeedsThorough(t)
	onBothCLIs(t, func(t *testing.T, cli string) {
		s := sceneOn(t, cli, shared)
		declare := func(spec, image string) {
			s.Bundle(Docs(front(spec), Job("job", image)), addressOutput, `recreate = ["Job/job"]`)
		}
		s.useAddress()
		declare("", "failing")
		s.Fails("apply").Says("tainted")
		s.Equal("the outputs", s.Attribute("outputs.value"), map[string]any{"address": nil})
		declare("", "a")
		s.applyAndAssign("one")
		s.expectAddress("one")

		declare("", "failing")
		s.Fails("apply").Lacks(recordChanges)
		s.expectAddress("one")
		declare("", "b")
		s.Apply().Lacks(recordChanges)

		t.Log("the Service is written in an apply that fails, so the retry must read it")
		declare("sessionAffinity: ClientIP", "failing")
		s.Fails("apply")
		s.expectAddress("one")
		declare("sessionAffinity: ClientIP", "c")
		s.Run("plan", "-out=saved").Says(`address = "one" ` + unknownAddress)
		s.assignAddress("two")
		s.Run("apply", "saved")
		s.expectAddress("two")
		s.Settled()
	})
}

func TestOutputsThroughImportMovesAndReplacement(t *testing.T) {
	NeedsThorough(t)
	onBothCLIs(t, func(t *testing.T, cli string) {
		s := sceneOn(t, cli, shared)
		s.needs("1.8")
		s.Create("svc", front(""))
		s.assignAddress("one")
		s.useAddress()
		s.Bundle(front(""), addressOutput)
		s.WriteFile("output.tf", HCL(`output "direct"`, "value = kubeyaml_bundle.b.outputs.address"))
		s.WriteFile("more.tf", HCL("import", "to = kubeyaml_bundle.b", `id = "namespace=SCENE;Service/front"`))
		s.Apply()
		s.expectAddress("one")
		s.Settled()

		s.WriteFile("more.tf", "")
		s.LoseState()
		s.WriteFile("output.tf", HCL(`output "direct"`, "value = try(kubeyaml_bundle.b.outputs.address, null)"))
		s.Run("import", "kubeyaml_bundle.b", "namespace=SCENE;name=SCENE")
		s.Apply()
		s.expectAddress("one")

		for _, file := range []string{"main.tf", "record.tf", "output.tf"} {
			rename := strings.NewReplacer(`"b"`, `"c"`, "kubeyaml_bundle.b", "kubeyaml_bundle.c")
			s.WriteFile(file, rename.Replace(ReadFile(t, s.Dir, file)))
		}
		s.WriteFile("more.tf", movedBlock("kubeyaml_bundle.b", "c"))
		s.Apply().Says("0 to add, 0 to change, 0 to destroy")
		s.expectAddress("one")

		t.Log("from another provider")
		s = sceneOn(t, cli, shared)
		s.withPeers()
		s.WriteFile("body.yaml", ConfigMap("SCENE/conf", "one"))
		s.WriteFile("main.tf", HCL(`resource "kubectl_manifest" "conf"`, `yaml_body = file("body.yaml")`))
		s.Apply()
		s.useAddress()
		s.Bundle(ConfigMap("SCENE/conf", "one"), output("address", "ConfigMap/conf", "metadata.uid"))
		s.WriteFile("more.tf", movedBlock("kubectl_manifest.conf", "b"))
		s.Apply()
		s.expectAddress(s.UID("cm/conf"))
		s.Apply("-replace=kubeyaml_bundle.b").Says(recordChanges)
		s.expectAddress(s.UID("cm/conf"))
		s.Settled()
	})
}

func TestOutputsKeepTheirTypesThroughState(t *testing.T) {
	NeedsThorough(t)
	onBothCLIs(t, func(t *testing.T, cli string) {
		s := sceneOn(t, cli, shared)
		s.InstallWidgets()
		widget := Widget("w", `{all: {a: 0.1, b: [1, x, null, {}, []], c: false, d: 9007199254740993, e: "e\u0301"}}`)
		all := output("all", "Widget/w", "spec.all")
		s.Bundle(Docs(widget, ConfigMap("conf", "1")), all)
		s.Apply()
		s.Settled()
		s.Bundle(Docs(widget, ConfigMap("conf", "2")), all)
		s.Apply().Lacks("outputs", "Warning")
		s.Equal("the list", s.Attribute("outputs.value.all.b"), []any{1, "x", nil, map[string]any{}, []any{}})
		s.Bundle(widget)
		s.Apply()
		s.Equal("the outputs", s.Attribute("outputs"), nil)
		s.Settled()

		t.Log("an output that was never applied does not stop a destroy")
		s.Bundle(widget, all)
		s.WriteFile("output.tf", HCL(`output "direct"`, "value = kubeyaml_bundle.b.outputs.all"))
		s.Destroy()
	})
}

func TestNoMaskedValueReachesAnOutput(t *testing.T) {
	s := newScene(t)
	s.needs("1.11")
	s.InstallWidgets()
	s.Bundle(Widget("w", "{}"), output("a", "*", "spec"), output("a", "*", "status"), output("", "*", "spec"),
		HCL("wait_for", `target = "*"`, `output = "b"`))
	s.Fails("validate").Says(`two blocks have the output "a"`, "output must not be empty", "output goes with field")

	s.WriteFile("hidden.yaml", Secret("hidden", "write-only-canary"))
	declare := func(outputs ...string) {
		body := Docs(Widget("w", `{a: {b: field-canary}, c: {d: "${word}"}, e: {password: Zq81Xk4-canary}}`),
			Secret("login", "secret-canary"))
		s.Bundle(body, append(outputs, `yaml_body_wo = file("hidden.yaml")`, "wait = false",
			`vars = { word = sensitive("var-canary") }`, `sensitive_fields = { "Widget/w" = ["spec.a.b"] }`)...)
	}
	declare(output("secret", "Secret/login", "data"), output("field", "Widget/w", "spec.a"),
		output("var", "Widget/w", "spec.c"), output("credential", "Widget/w", "spec.e"),
		output("hidden", "Secret/hidden", "type"), output("two", "Secret/*", "type"))
	s.Fails("plan").Clean().Says("data: it holds a Secret's values", "spec.a: it holds a value that sensitive_fields",
		"spec.c: it holds the value of a var", "spec.e: it holds what looks like a credential",
		"type: the object is from yaml_body_wo", "An output needs exactly one object")

	t.Log("an operator copies a write-only value into the status")
	declare(output("address", "Widget/w", "status.address"))
	finish := s.start()
	s.Await("widget/w")
	s.SetStatus("widget/w", `{"address": "db/write-only-canary"}`)
	out, _ := finish(nil)
	out.Clean().ErrorText().Says("An output may not hold a masked value")
	s.Equal("the outputs", s.Attribute("outputs.value"), map[string]any{"address": nil})
	s.SetStatus("widget/w", `{"address": "db"}`)
	s.Apply().Clean()
	s.SetStatus("widget/w", `{"address": "db/write-only-canary"}`)
	s.Apply("-refresh-only").Clean().Says("An output keeps its last value")
	s.Equal("the output", s.Attribute("outputs.value.address"), "db")
	s.Output(s.StateText()).Lacks("write-only-canary")
}
