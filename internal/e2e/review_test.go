package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
)

// Package review has the many cases. These tests hold what takes Terraform and a cluster to see.

var reviewWarnings = []string{
	"CRDs will change", "Permissions will change", "List entries will change", "Long text will change",
}

// numberedLines returns 900 lines, of which the middle one is given.
func numberedLines(middle string) string {
	lines := make([]string, 900)
	for i := range lines {
		lines[i] = fmt.Sprintf("setting %d.", i+1)
	}
	lines[449] = middle
	return strings.Join(lines, "\n")
}

// operatorRelease returns the first or the second release of a bundle in which there is something for each warning.
func operatorRelease(second bool) string {
	crd, verbs, version := WidgetCRD, "get", "one"
	containers := "{name: proxy, image: proxy}, {name: app, image: app, env: [{name: TOKEN, value: hunter-one}]}"
	if second {
		crd = strings.Replace(crd, "minimum: 0}", "minimum: 1}\n              colour: {type: string}", 1)
		verbs, version = "get, list", "two"
		containers = "{name: app, image: app, env: [{name: MODE, value: fast}, {name: TOKEN, value: hunter-two}]}"
	}
	const rbac = "rbac.authorization.k8s.io/v1"
	return Docs(crd,
		Doc(rbac, "Role", "reader", `rules: [{apiGroups: [""], resources: [secrets], verbs: [`+verbs+`]}]`),
		Doc(rbac, "RoleBinding", "reader", "roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: reader}\n"+
			"subjects: [{kind: ServiceAccount, name: app}]"),
		strings.Replace(Deployment("web", "app"), "{name: app, image: app}", containers, 1),
		ConfigMap("open", numberedLines("release "+version)),
		ConfigMap("masked", strings.Repeat("hunter, masked "+version+"\n", 900)),
		Secret("secret", strings.Repeat("hunter-"+version+"\n", 900)))
}

const operatorMasks = `sensitive_fields = {
  "ConfigMap/masked" = ["data.k"]
  "Deployment/web"   = ["spec.template.spec.containers[*].env[name=TOKEN].value"]
}`

func explainsTheUpgrade(o Output) {
	o.T.Helper()
	o.Warning("CRDs will change").Says("! [v1, v2] spec.size: minimum 0 -> 1", "spec.colour: added (string)")
	o.Warning("Permissions will change").Says("ServiceAccount SCENE/app ! gains list on secrets (in SCENE)")
	o.Warning("List entries will change").Says("containers[name=proxy]: removed", "env[name=MODE]: added")
	o.Warning("Long text will change").Says("setting 449. - release one + release two setting 451.")
	o.Lacks("hunter", "setting 1.", "cannot be compared")
}

func TestPlanExplainsAnUpgradeAndItsRetry(t *testing.T) {
	onBothCLIsIfThorough(t, func(t *testing.T, cli string) {
		s := sceneOn(t, cli, shared)
		p := s.Proxy()
		s.Bundle(operatorRelease(false), operatorMasks, "wait = false")
		s.Apply().Lacks(reviewWarnings...)

		s.Bundle(operatorRelease(true), operatorMasks, "wait = false")
		explainsTheUpgrade(s.Plan())

		// The failed update stores the new body, so only the cluster still knows the old schema and the old text.
		p.Inject(When(IsWrite, Answer(http.StatusForbidden, metav1.StatusReasonForbidden, "not today")))
		s.Fails("apply").Says("not today")
		p.Inject(nil)
		explainsTheUpgrade(s.Plan())

		s.Apply()
		s.Settled().Lacks(reviewWarnings...)
	})
}

func TestPlanExplainsTheDriftThatItReverts(t *testing.T) {
	s := newScene(t)
	s.Bundle(operatorRelease(false), operatorMasks, "wait = false")
	s.Apply()
	s.Patch("cm/open", fmt.Sprintf(`{"data": {"k": %q}}`, numberedLines("by hand")))
	s.Patch("cm/masked", fmt.Sprintf(`{"data": {"k": %q}}`, strings.Repeat("hunter by hand\n", 900)))
	s.Patch("rolebinding/reader", `{"subjects": [{"kind": "User", "name": "mallory"}]}`)
	s.Kubectl("", "patch", s.Expand(CRDRef), "--type=json", "--patch", `[{"op": "add", "value": {"type": "string"},
		"path": "/spec/versions/0/schema/openAPIV3Schema/properties/extra"}]`)

	out := s.Plan().Lacks("hunter")
	out.Warning("Long text will change").Says("- by hand + release one")
	out.Warning("Permissions will change").Says("User mallory loses get on secrets", "SCENE/app ! gains get on secrets")
	out.Warning("CRDs will change").Says("widgets.SCENE.example.com ! [v1] extra: removed A line with")
}

func TestOneChangedLineOfLongTextMakesAShortPlan(t *testing.T) {
	s := newScene(t)
	s.Bundle(ConfigMap("conf", numberedLines("before")))
	s.Apply()
	s.Bundle(ConfigMap("conf", numberedLines("after")))
	if out := s.Plan().Says("@@ line 448", "- before + after"); out.Lines() >= 90 {
		t.Errorf("the plan has %d lines:\n%s", out.Lines(), out.Text)
	}

	// The provider's configuration is unknown, as when the cluster changes in the same run.
	s.WriteFile("cluster.tf", HCL(`resource "terraform_data" "cluster"`, `input = "kubeconfig"`))
	s.Provider("config_path = terraform_data.cluster.output")
	s.Plan().Says("- before + after")
}

func TestShowFullShowsAllButSecretsAndWritesNothing(t *testing.T) {
	s := newScene(t)
	p := s.Proxy()
	arguments := []string{operatorMasks, "wait = false"}
	inFull := append(slices.Clip(arguments), `show_full = ["CustomResourceDefinition/*", "ConfigMap/*", "Secret/*"]`)
	s.Bundle(operatorRelease(false), arguments...)
	s.Apply().Says("(schema of", "(text of").Lacks("setting 1.")

	p.Inject(nil)
	s.Bundle(operatorRelease(false), inFull...)
	s.Apply().Says("setting 1.", "x-kubernetes-int-or-string").Lacks("hunter").Lacks(reviewWarnings...)
	s.Equal("the writes of turning it on", len(p.Writes()), 0)
	s.Output(fmt.Sprint(s.Attribute("objects"))).Lacks("sha256", "hunter", Encoded("hunter"))
	s.Settled()

	s.Patch("cm/open", fmt.Sprintf(`{"data": {"k": %q}}`, numberedLines("by hand")))
	s.Patch("cm/masked", fmt.Sprintf(`{"data": {"k": %q}}`, strings.Repeat("hunter by hand\n", 900)))
	s.Bundle(operatorRelease(true), inFull...)
	s.Apply().Says("~ minimum = 0 -> 1", "- by hand + release two").Lacks("hunter", Encoded("hunter"), "sha256")

	p.Inject(nil)
	s.Bundle(operatorRelease(true), arguments...)
	s.Apply().Says("(schema of", "(text of").Lacks("hunter").Lacks(reviewWarnings...)
	s.Equal("the writes of turning it off", len(p.Writes()), 0)
	s.Settled()
}
