package e2e

import (
	"archive/zip"
	"encoding/base64"
	"fmt"
	"io/fs"
	"net/http"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/tools"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

// leaks fails if a text holds "canary", as it is or in base64 at any offset.
func (s *scene) leaks(what, text string) {
	s.t.Helper()
	for _, spelling := range []string{"canary", "Y2FuYXJ5", "NhbmFye", "jYW5hcn"} {
		if i := strings.Index(text, spelling); i >= 0 {
			s.t.Fatalf("%s leaks a secret: %s", what, text[max(i-300, 0):min(i+100, len(text))])
		}
	}
}

func (s *scene) savedPlanText(name string) string {
	s.t.Helper()
	archive, err := zip.OpenReader(filepath.Join(s.Dir, name))
	must(s.t, err)
	defer func() { _ = archive.Close() }()
	var all []byte
	for _, file := range archive.File {
		content, err := fs.ReadFile(archive, file.Name)
		must(s.t, err)
		all = append(all, content...)
	}
	return string(all)
}

// echo is a webhook that quotes the whole object.
func echo(deny *atomic.Bool) func(map[string]any, bool) verdict {
	return func(object map[string]any, _ bool) verdict {
		decoded, _ := base64.StdEncoding.DecodeString(fieldpath.Text(object, "data", "password"))
		text := fmt.Sprintf("saw %v %v %q", object["data"], at(object, "spec.template.spec.containers[0].env"), decoded)
		if deny.Load() {
			return verdict{deny: text}
		}
		return verdict{warn: text}
	}
}

func TestSecretsReachNoOutputNoLogAndNoPrivateState(t *testing.T) {
	s := newScene(t)
	var deny atomic.Bool
	s.webhook("validating", "secrets, deployments", echo(&deny))
	s.Env = append(s.Env, "TF_LOG=TRACE")
	body := func(version string) string {
		return docs(secret("login", "canary-\"line\"\nsecond-canary-"+version),
			deployment("web", "web, env: [{name: TOKEN, value: canary-"+version+"}, {name: MODE, value: open}]"))
	}
	sensitive := `sensitive_fields = { "Deployment/web" = ["spec.template.spec.containers[*].env[name=TOKEN].value"] }`
	check := func(out output) output {
		s.leaks("the output", out.lacks(s.cluster.Token).text)
		return out
	}

	s.bundle(body("1"), sensitive)
	check(s.apply()).says(`"open"`, "saw", "(sensitive)")
	s.bundle(body("2"), sensitive)
	out := check(s.apply())
	s.equal("the changed values", out.count(`"(sensitive value 1)" -> "(sensitive value 2)"`), 2)

	s.kubectl("", "set", "env", "-n", s.name, "deployment/web", "TOKEN=canary-drifted")
	check(s.plan()).says("changed in the cluster")
	deny.Store(true)
	s.bundle(body("3"), sensitive)
	check(s.fails("plan")).says("denied the request")

	deny.Store(false)
	s.bundle(deployment("web", "web, env: [{name: TOKEN, value: [canary]}]"), sensitive)
	check(s.fails("plan")).says("expected string")
	s.bundle(deployment("web", "web, env: [{name: 'canary=', value: x}]"),
		`sensitive_fields = { "*" = ["spec.template"] }`)
	check(s.fails("plan", "-refresh=false")).says("env[0].name: Invalid value")

	s.leaks("private state", s.private())
	s.leaks("objects", fmt.Sprint(s.attribute("objects")))
}

func TestFieldPathsOfSecretsAndPathsThatMaskNothing(t *testing.T) {
	s := newScene(t)
	s.bundle(docs(secret("login", "initial"), configMap("conf", "1")),
		`ignore_fields = { "Secret/login" = ["stringData.password"] }`,
		`sensitive_fields = { "ConfigMap/*" = ["data.k", "data.a.b"] }`)
	s.apply().says("Field path masks nothing", "has data.a.b").lacks("has data.k")
	s.patch("secret/login", `{"stringData": {"password": "rotated"}}`)
	s.settled()
}

func (s *scene) writeOnly(password string, arguments ...string) {
	s.Env = append(s.Env, "TF_VAR_body="+secret("login", password))
	s.write("variables.tf", hcl(`variable "body"`, "ephemeral = true"))
	s.bundle(configMap("conf", "1"), append(arguments, "yaml_body_wo = var.body")...)
}

func TestWriteOnlyBodyLeavesNoTraceAndIsAppliedOnlyWhenAsked(t *testing.T) {
	onBothCLIs(t, func(t *testing.T, cli string) {
		s := sceneOn(t, cli, shared)
		s.needs("1.11")
		s.writeOnly("canary-1", "yaml_body_wo_version = 1")
		s.leaks("the plan", s.run("plan", "-out=saved").says(`"Secret/login"`, "version 1").text)
		s.leaks("the saved plan", s.savedPlanText("saved"))
		s.apply("saved")
		s.leaks("the state", s.stateText()+s.private())
		s.expect("secret/login", "data.password", encoded("canary-1"))

		t.Log("neither a new value, nor drift, nor a new name or manager applies it")
		s.patch("secret/login", `{"stringData": {"password": "rotated"}}`)
		s.writeOnly("canary-2", "yaml_body_wo_version = 1")
		s.settled()
		renamed := []string{`name = "SCENE-renamed"`, `field_manager = "second"`}
		s.writeOnly("canary-2", append(renamed, "yaml_body_wo_version = 1")...)
		s.apply()
		s.expect("secret/login", "data.password", encoded("rotated"))
		s.expect("secret/login", `metadata.annotations["kubeyaml/bundle"]`, "SCENE-renamed")
		s.settled()

		s.writeOnly("canary-3", append(renamed, "yaml_body_wo_version = 2")...)
		s.apply().says(`"version 1" -> "version 2"`)
		s.expect("secret/login", "data.password", encoded("canary-3"))
		s.remove("secret/login")
		s.apply().says(`+ "Secret/login"`)
		s.expect("secret/login", "data.password", encoded("canary-3"))

		s.writeOnly("canary-4",
			append(renamed, "yaml_body_wo_version = 2", "lifecycle { ignore_changes = [yaml_body_wo] }")...)
		s.settled()
		s.bundle(configMap("conf", "2"), "yaml_body_wo_version = 2")
		s.apply().says("Write-only objects are left as they are")
		s.exist("secret/login")
		s.bundle(configMap("conf", "2"))
		s.apply().says("Objects will be deleted")
		s.absent("secret/login")
	})
}

func TestServerMessagesNeverQuoteWriteOnlyValues(t *testing.T) {
	s := newScene(t)
	s.needs("1.11")
	var deny atomic.Bool
	deny.Store(true)
	s.webhook("validating", "configmaps", echo(&deny))
	s.Env = append(s.Env, "TF_VAR_body="+docs(configMap("conf", "canary"), service("front", "type: canary"),
		deployment("web", "web", "replicas: canary")))
	s.write("variables.tf", hcl(`variable "body"`, "ephemeral = true"))
	s.bundle("", "yaml_body = null", "yaml_body_wo = var.body")
	s.leaks("the plan", s.fails("plan").says("ConfigMap/conf (yaml_body_wo line 1)", "spec.type: Unsupported value",
		"spec.replicas").text)
}

func TestRetryOfACreateKeepsAWriteOnlyValue(t *testing.T) {
	s := newScene(t)
	s.needs("1.11")
	s.writeOnly("first", timeouts("3s"), hcl("wait_for", `target = "ConfigMap/conf"`, `field = "data.never"`))
	s.fails("apply")
	s.writeOnly("second")
	s.apply()
	s.expect("secret/login", "data.password", encoded("first"))
}

func TestWriteOnlyBodyOnAnOldCLIIsAClearError(t *testing.T) {
	s := newScene(t)
	if s.atLeast("1.11") {
		var err error
		s.CLI, err = tools.PathOf("terraform", "1.5.7")
		must(t, err)
	}
	s.bundle(configMap("conf", "1"), `yaml_body_wo = file("body.yaml")`)
	s.fails("plan").says("needs Terraform or OpenTofu 1.11")
	s.bundle(configMap("conf", "1"))
	s.apply()
	s.settled()
}

func TestUnfinishedUpdateUnmasksNothing(t *testing.T) {
	s := newScene(t)
	p := s.proxy()
	declare := func(name string) {
		s.bundle(docs(deployment("web", "web, env: [{name: "+name+", value: canary-"+name+"}]"),
			doc("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "SCENE", "")),
			"wait = false",
			`sensitive_fields = { "Deployment/web" = ["spec.template.spec.containers[*].env[name=`+name+`].value"] }`)
	}
	declare("FIRST")
	s.apply()

	t.Log("a failed update stores the new paths, and leaves the old value in the cluster")
	declare("SECOND")
	p.inject(when(writeOf("web"), broken))
	s.fails("apply")
	p.inject(nil)
	s.leaks("the plan", s.plan().says(`"FIRST" -> "SECOND"`).text)
	s.kubectl("", "set", "env", "-n", s.name, "deployment/web", "FIRST=canary-rotated")
	s.leaks("the plan", s.plan().text)
	s.apply()

	t.Log("a killed one leaves the old paths, and the new value")
	before := s.stateText()
	declare("THIRD")
	s.apply()
	s.write("terraform.tfstate", before)
	s.leaks("the plan", s.apply().text)
	s.settled()
}

func TestMaskedObjectStaysMaskedInAnotherBundlesTakeover(t *testing.T) {
	s := newScene(t)
	s.bundle(docs(configMap("conf", "canary"), secret("login, annotations: {note: canary}", "x")), `keep = ["*"]`,
		`sensitive_fields = { "ConfigMap/*" = ["data.k"], "Secret/*" = ["metadata.annotations.note"] }`)
	s.apply()
	s.destroy()
	s.proxy().inject(when(func(r *http.Request) bool { return isWrite(r) && r.URL.Query().Has("force") }, broken))
	s.bundle(docs(configMap("conf", "new"), secret("login, annotations: {note: new}", "x")), `name = "SCENE-next"`,
		`adopt = "unowned"`, `field_manager = "next"`)
	s.leaks("the apply", s.fails("apply").says("not shown").text)
	s.leaks("the next plan", s.plan().text)
}

func TestCopiesOfASecretAreMaskedToo(t *testing.T) {
	s := newScene(t)
	s.bundle(docs(
		secret(`login, annotations: {kapp.k14s.io/original: '{"stringData":{"password":"canary"}}', note: open}`,
			"canary"),
		deployment("web",
			"web, env: [{name: PW, value: canary}, {name: URL, value: 'db://$(PW)'}, {name: PW, value: canary-2}]")),
		`sensitive_fields = { "Deployment/web" = ["spec.template.spec.containers[*].env[name=PW].value"] }`)
	s.leaks("the plan", s.plan().says(`"open"`).text)
}

func TestWriteOnlyObjectsUnderIgnoreChangesStayPutAndAreMissedAloud(t *testing.T) {
	onBothCLIs(t, func(t *testing.T, cli string) {
		s := sceneOn(t, cli, shared)
		s.needs("1.11")
		const ignored = "lifecycle { ignore_changes = [yaml_body_wo] }"
		s.writeOnly("first", ignored)
		s.apply()
		s.create("ns", "metadata: {name: SCENE-next}")
		unchanged := s.uids("secret/login")
		s.writeOnly("second", ignored, `namespace = "SCENE-next"`)
		s.apply().says("left as they are")
		unchanged()

		s.remove("secret/login")
		s.apply().says("Write-only objects are missing")
		s.absent("secret/login", "secret/SCENE-next/login")
		s.settled().says("Write-only objects are missing")
		s.writeOnly("third", `namespace = "SCENE-next"`)
		s.apply()
		s.expect("secret/SCENE-next/login", "data.password", encoded("third"))
		s.settled().lacks("Warning")
	})
}

// An object whose Namespace does not exist yet is dry-run in default, which may have other webhooks.
func TestSecretWithIgnoredValuesIsNeverSentToAnotherNamespace(t *testing.T) {
	s := newScene(t)
	p := s.proxy()
	s.bundle(docs(namespace("SCENE-own"), secret("SCENE-own/login", "canary"), configMap("SCENE-own/conf", "1")),
		`ignore_fields = { "Secret/*" = ["data"] }`)
	s.apply()
	s.expect("secret/SCENE-own/login", "data.password", encoded("canary"))
	s.equal("whether the ConfigMap was tried there", len(p.seen("/namespaces/default/configmaps")) > 0, true)
	s.equal("the Secret's requests there", p.seen("/namespaces/default/secrets"), []string{})
}
