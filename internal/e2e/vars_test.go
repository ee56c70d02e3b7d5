package e2e

import (
	"testing"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
)

const varsChange = "Objects will change with their vars"

const appWithVars = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: ${replicas}
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - name: app
        image: web
        args: [sh, -c, "echo ${HOME} ${word}"]
        env:
        - name: COUNT
          value: ${replicas}
`

func TestVarsAreShownOrHiddenByTerraform(t *testing.T) {
	onBothCLIs(t, func(t *testing.T, cli string) {
		s := sceneOn(t, cli, shared)
		declare := func(word, replicas string) {
			s.Bundle(Docs(appWithVars, Secret("login", "${word}"), ConfigMap("other", "1")), "wait = false",
				`vars = { word = sensitive("`+word+`"), replicas = `+replicas+` }`)
		}
		declare(`canary: \"one\"\n- a`, "2")
		s.Apply().Clean().Says("+ replicas = 2", `replicas = "${replicas}"`, `password = "${word}"`).Lacks("Warning")
		s.Expect("deploy/web", "spec.replicas", 2)
		s.Expect("deploy/web", App+".env[0].value", "2")
		s.Expect("deploy/web", App+".args[2]", "echo ${HOME} canary: \"one\"\n- a")
		s.Expect("secret/login", "data.password", Encoded("canary: \"one\"\n- a"))
		s.Settled()

		declare("canary-two", "2")
		s.Apply().Clean().Warning(varsChange).
			Says("Deployment.apps/SCENE/web: ${word}", "Secret/SCENE/login: ${word}").Lacks("other", "${replicas}")
		s.Expect("secret/login", "data.password", Encoded("canary-two"))

		t.Log("drift is seen, and not shown")
		s.Patch("secret/login", `{"stringData": {"password": "canary-three"}}`)
		s.Patch("deploy/web", `{"spec": {"replicas": 5}}`)
		s.Apply().Clean().Says(`"${word} (changed in the cluster)" -> "${word}"`,
			"${replicas} (changed in the cluster)")
		s.Expect("deploy/web", "spec.replicas", 2)
		s.Settled()

		t.Log("the server quotes the value that it refuses")
		declare("canary-two", `sensitive("canary-many")`)
		s.Fails("plan").Clean().Says("spec.replicas")
		declare("canary-two", "2")
		s.Destroy().Clean()
	})
}

func TestUnknownVarHidesNothingInThePlan(t *testing.T) {
	onBothCLIsIfThorough(t, func(t *testing.T, cli string) {
		s := sceneOn(t, cli, shared)
		declare := func(input, name string) {
			s.WriteFile("input.tf", HCL(`resource "terraform_data" "d"`, `input = "`+input+`"`))
			s.Bundle(Docs(appWithVars, Secret("login", "${word}"), ConfigMap(name, "shown")), "wait = false",
				`vars = { word = terraform_data.d.output, replicas = length(terraform_data.d.output) }`)
		}
		declare("a", "other")
		s.Apply().Says(`password = "${word}"`, "shown").Lacks("objects = (known after apply)")
		declare("bc", "other")
		s.Apply().Warning("Objects use vars that are not known until apply").Says("Secret/SCENE/login: ${word}")
		s.Expect("deploy/web", "spec.replicas", 2)
		s.Settled()

		declare("def", `"conf-${word}"`)
		s.Apply().Says("Objects may be deleted")
		s.Exist("cm/conf-def")
		s.Settled()
	})
}

func TestVarTakesTheTypeOfACustomResourcesField(t *testing.T) {
	s := newScene(t)
	body := Docs(WidgetCRD, Widget("w", "\n  size: ${n}\n  optional: ${n}\n  port: ${n}"))
	s.Bundle(body, "vars = { n = 7, spare = true }")
	s.Apply().Warning("Var is not used").Says("spare")
	s.Expect("widget/w", "spec", map[string]any{"size": 7, "optional": "7", "port": 7})
	s.Settled()

	s.Bundle(body, "vars = [1]")
	s.Fails("plan").Says("vars must be an object or a map")
}

func TestPatchHasVars(t *testing.T) {
	s := newScene(t)
	s.Create("deploy", Deployment("web", "web", "replicas: 0"))
	declare := func(word string) {
		s.DeclarePatch("p", appWithVars, `vars = { word = sensitive("`+word+`"), replicas = 1 }`)
	}
	declare("canary-one")
	s.Apply().Clean()
	s.Expect("deploy/web", App+".env[0].value", "1")
	s.Settled()
	declare("canary-two")
	s.Apply().Clean().Says("Deployment.apps/SCENE/web", "args")
	s.Expect("deploy/web", App+".args[2]", "echo ${HOME} canary-two")
	s.Destroy().Clean()
	s.Expect("deploy/web", "spec.replicas", 0)
	s.Expect("deploy/web", App+".args", nil)
}

func TestPatchHidesWhatItWroteToAnAbsentField(t *testing.T) {
	s := newScene(t)
	s.Create("cm", ConfigMap("theirs", "1"))
	s.Create("secret", Secret("login", "earlier"))
	s.WriteFile("word", "canary") // a plain word, which is not taken out of messages
	declare := func(data string) {
		s.DeclarePatch("p", Docs(Doc("v1", "ConfigMap", "theirs", "data: {"+data+"}"), Secret("login", "canary-copy")),
			`vars = { word = sensitive(file("word")) }`)
	}
	declare("a: '${word}', b: '${word}', c: '${word}', d: canary-copy, e: canary-copy")
	s.Apply().Clean()
	declare("a: literal, c: '${word}', e: canary-copy")
	s.Apply().Clean().Says("data.a", "data.b", "data.d")
	s.Destroy().Clean().Says("data.c", "data.e")
}
