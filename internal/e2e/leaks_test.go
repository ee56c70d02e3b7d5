package e2e

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
)

// The tables in internal/bundle have every case of each kind of leak. These tests follow some through Terraform.

// plansCleanly saves a plan, and looks at what it prints and at both of its values of the objects attribute.
func (s *scene) plansCleanly(args ...string) Output {
	s.T.Helper()
	out := s.Run(append([]string{"plan", "-out=saved"}, args...)...).Clean()
	var plan any
	Must(s.T, json.Unmarshal([]byte(s.Run("show", "-json", "saved").Text), &plan))
	objects := fmt.Sprint(At(plan, "resource_changes[0].change.before.objects"),
		At(plan, "resource_changes[0].change.after.objects"), At(plan, "resource_drift[0].change.before.objects"))
	s.Output(objects).Says("(sensitive value").Clean()
	return out
}

func TestMovedValuesNearMissesAndMalformedSecretsAreRefused(t *testing.T) {
	s := newScene(t)
	declare := func(variable, flags, name string, index int) {
		s.Bundle(Docs(
			Deployment("env", "web, env: [{name: "+variable+", value: canary}]"),
			Deployment("args", "web, args: ["+flags+", canary]"),
			ConfigMap(name, "canary")), "wait = false", fmt.Sprintf(`sensitive_fields = {
"Deployment/env" = ["spec.template.spec.containers[*].env[name=TOKEN].value"]
"Deployment/args" = ["spec.template.spec.containers[0].args[%d]"]
"ConfigMap/first" = ["data.k"]
}`, index))
	}
	declare("TOKEN", "--password", "first", 1)
	s.Apply().Clean()
	declare("API_KEY", "-v, --password", "second", 1)
	for _, flag := range []string{"-refresh=false", "-replace=kubeyaml_bundle.b"} {
		s.Fails("plan", flag).Clean().Says("A sensitive value would be shown",
			"env[0].value holds", "args[2] holds",
			"data.k holds the value that was masked at data.k of ConfigMap/first")
	}
	declare("TOKEN", "-v, --password", "first", 2)
	s.plansCleanly()
	s.Apply("saved").Clean()
	s.Settled()

	s.Bundle(Docs(
		Doc("v1", "Secret", "colon", "stringData: {password:canary}"),
		Doc("v1", "Secret", "comma", "stringData: {password: abc,canary}"),
		"apiVersion: v1\nkind: Secret\nmetadata:\n  name: joined\n    password:canary",
		Doc("v1", "ConfigMap", "conf", "data: {password: canary-new}"), Deployment("web", "web, args: [canary-new]")),
		`sensitive_fields = { "ConfigMap/conf" = ["data.pasword"], "Deploymnet/web" = ["spec.template"] }`)
	s.Fails("plan").Clean().Says("Malformed Secret", "Secret/colon", "Secret/comma", "Secret/joined",
		"has data.pasword", `"Deploymnet/web" matches no object`)
}

func TestCopiesReachNeitherPlansNorDataSources(t *testing.T) {
	s := newScene(t)
	s.InstallWidgets()
	declare := func(value string) {
		s.Bundle(Docs(
			Widget("nested", "{note: open, items: [{kind: Secret, data: {k: "+Encoded(value)+"}}]}"),
			Secret(`login, annotations: {copy: "stringData:\n  password: `+value+`"}`, value),
			Doc("v1", "ConfigMap", `conf, annotations: {kapp.k14s.io/original: '{"data":{"k":"canary-0"}}'}`,
				"data: {k: &value "+value+", alias: *value}"), ConfigMap("plain", "open")),
			`sensitive_fields = { "ConfigMap/conf" = ["data.k"] }`, `show_full = ["*"]`)
	}
	declare("canary")
	s.Apply().Clean().Says(`"open"`)
	s.Patch("cm/conf", `{"data": {"alias": "canary-drifted"}}`)
	declare("canary2")
	s.WriteFile("read.tf", HCL(`data "kubeyaml_objects" "all"`, `api_version = "v1"`, `kind = "ConfigMap"`,
		`namespace = "SCENE"`)+HCL(`output "yaml"`, "value = data.kubeyaml_objects.all.yaml"))
	s.plansCleanly().Says("changed in the cluster", "name: plain").
		Warning("Objects with sensitive values are left out").Says("ConfigMap/SCENE/conf")
	s.Apply("saved").Clean()
	s.Settled().Clean()
	s.Destroy().Clean()
}

// echoOldObject denies every update and deletion of a Secret or a ConfigMap, and quotes the stored object.
func (s *scene) echoOldObject() {
	server := s.Cluster.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if json.NewDecoder(r.Body).Decode(&review) != nil {
			panic(http.ErrAbortHandler)
		}
		review.Response = &admissionv1.AdmissionResponse{
			UID:    review.Request.UID,
			Result: &metav1.Status{Message: fmt.Sprintf("saw %q", review.Request.OldObject.Raw)},
		}
		_ = json.NewEncoder(w).Encode(review)
	}))
	s.T.Cleanup(server.Close)
	s.Create("cm", "metadata: {name: probe}")
	s.Create("validating", fmt.Sprintf(`
metadata: {name: SCENE}
webhooks:
- name: SCENE.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig: {url: %q, caBundle: %s}
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: SCENE}}
  rules: [{apiGroups: [""], apiVersions: [v1], operations: [UPDATE, DELETE], resources: [secrets, configmaps]}]
`, server.URL, base64.StdEncoding.EncodeToString(s.Cluster.Certificate)))
	Eventually(s.T, "the webhook is called", func() bool {
		_, err := s.Cluster.Do(s.T.Context(), http.MethodDelete, s.Path("cm/probe")+"?dryRun=All", "")
		return err != nil
	})
}

func TestMessagesQuoteNoStoredValue(t *testing.T) {
	s := newScene(t)
	declare := func(value string, arguments ...string) {
		s.Bundle(Docs(Secret("login", value), ConfigMap("conf", "<"+value+">"), ConfigMap("plain", "open"),
			Deployment("web", "web, env: [{name: canary, value: a}]")), append(arguments, "wait = false",
			`sensitive_fields = { "ConfigMap/conf" = ["data"], "Deployment/*" = ["spec.template.spec"] }`)...)
	}
	declare("canary")
	s.Apply().Clean()
	s.Kubectl("", "set", "env", "-n", s.Name, "deployment/web", "canary=b")
	declare("canary", "force_conflicts = false")
	s.Fails("plan").Clean().Says("env[name=(sensitive)].value")

	s.echoOldObject()
	declare("next")
	s.Fails("plan").Clean().Says("saw", "(sensitive)")
	declare("canary")
	s.Fails("destroy").Clean().Says("Secret/login: admission webhook", "Its reason is not shown", "open")
}

func TestDependenciesOfAWriteOnlyBodyAndAProxysPasswordAreNotQuoted(t *testing.T) {
	s := newScene(t)
	s.needs("1.11")
	s.Env = append(s.Env, "TF_VAR_body="+Deployment(DependsOn("web", "/namespaces/other/Secret/canary"),
		"web, env: [{name: canary, value: a}, {name: canary, value: b}]"))
	s.WriteFile("variables.tf", HCL(`variable "body"`, "ephemeral = true"))
	s.Bundle(ConfigMap("conf", "1"), "yaml_body_wo = var.body")
	s.Plan().Clean().Says("env repeats (not shown)", "depends on an object whose name is not shown")
	s.Env = append(s.Env, "KUBE_PROXY_URL=http://user:canary%@127.0.0.1:1")
	s.Fails("plan").Clean().Says("proxy_url", "urlencode")
}

// leakyFixture declares what the first release saved the files in testdata/leaks from.
func (s *scene) leakyFixture(arguments ...string) {
	s.Bundle(ReadFile(s.T, "testdata", "leaks", "body.yaml"), append(arguments, `name = "leaky"`, `namespace = "leaky"`,
		`sensitive_fields = { "ConfigMap/near-miss" = ["data.pasword"], "ConfigMap/kapp" = ["data.token"] }`)...)
}

func TestSecretsInAReleasedStateAreMaskedAsItOpens(t *testing.T) {
	s := newScene(t)
	released := ReadFile(t, "testdata", "leaks", "released.tfstate")
	if !strings.Contains(released, `\"password\":\"canary\"`) {
		t.Fatal("the fixture shows no secret")
	}
	s.Create("ns", "metadata: {name: leaky}")
	s.Kubectl(ReadFile(t, "testdata", "leaks", "objects.yaml"), "create", "-f", "-")
	s.leakyFixture()
	s.openState(released)
	s.plansCleanly("-refresh=false").Says("No changes").Lacks("Warning")
	s.plansCleanly().Says("No changes").Lacks("Warning")
	s.plansCleanly("-destroy", "-refresh=false")
	s.Run("plan", "-refresh-only").Clean().Says("No changes")

	s.Fails("plan", "-replace=kubeyaml_bundle.b").Clean().Says("Error: Malformed Secret")

	t.Log("another edit is not refused for the old mistakes")
	s.leakyFixture(patchBlock("ConfigMap/near-miss", "data: {password: canary-new, added: other}"))
	s.Apply().Clean().Says("Warning: Malformed Secret", "Warning: sensitive_fields masks nothing", `"other"`)
	s.Settled()

	s.leakyFixture()
	s.openState(released)
	s.Patch("cm/leaky/near-miss", `{"data": {"password": "canary-drifted"}}`)
	s.Run("taint", "kubeyaml_bundle.b") // the plan before a destroy is then that of a create
	s.Destroy().Clean()
	s.Absent("secret/leaky/comma", "cm/leaky/near-miss")
}
