package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
	crd, verbs, version := widgetCRD, "get", "one"
	containers := "{name: proxy, image: proxy}, {name: app, image: app, env: [{name: TOKEN, value: hunter-one}]}"
	if second {
		crd = strings.Replace(crd, "minimum: 0}", "minimum: 1}\n              colour: {type: string}", 1)
		verbs, version = "get, list", "two"
		containers = "{name: app, image: app, env: [{name: MODE, value: fast}, {name: TOKEN, value: hunter-two}]}"
	}
	const rbac = "rbac.authorization.k8s.io/v1"
	return docs(crd,
		doc(rbac, "Role", "reader", `rules: [{apiGroups: [""], resources: [secrets], verbs: [`+verbs+`]}]`),
		doc(rbac, "RoleBinding", "reader", "roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: reader}\n"+
			"subjects: [{kind: ServiceAccount, name: app}]"),
		strings.Replace(deployment("web", "app"), "{name: app, image: app}", containers, 1),
		configMap("open", numberedLines("release "+version)),
		configMap("masked", strings.Repeat("hunter, masked "+version+"\n", 900)),
		secret("secret", strings.Repeat("hunter-"+version+"\n", 900)))
}

const operatorMasks = `sensitive_fields = {
  "ConfigMap/masked" = ["data.k"]
  "Deployment/web"   = ["spec.template.spec.containers[*].env[name=TOKEN].value"]
}`

func (o output) explainsTheUpgrade() {
	o.t.Helper()
	o.warning("CRDs will change").says("! [v1, v2] spec.size: minimum 0 -> 1", "spec.colour: added (string)")
	o.warning("Permissions will change").says("ServiceAccount SCENE/app ! gains list on secrets (in SCENE)")
	o.warning("List entries will change").says("containers[name=proxy]: removed", "env[name=MODE]: added")
	o.warning("Long text will change").says("setting 449. - release one + release two setting 451.")
	o.lacks("hunter", "setting 1.", "cannot be compared")
}

func TestPlanExplainsAnUpgradeAndItsRetry(t *testing.T) {
	onBothCLIsIfThorough(t, func(t *testing.T, cli string) {
		s := sceneOn(t, cli, shared)
		p := s.proxy()
		s.bundle(operatorRelease(false), operatorMasks, "wait = false")
		s.apply().lacks(reviewWarnings...)

		s.bundle(operatorRelease(true), operatorMasks, "wait = false")
		s.plan().explainsTheUpgrade()

		// The failed update stores the new body, so only the cluster still knows the old schema and the old text.
		p.inject(when(isWrite, answer(http.StatusForbidden, metav1.StatusReasonForbidden, "not today")))
		s.fails("apply").says("not today")
		p.inject(nil)
		s.plan().explainsTheUpgrade()

		s.apply()
		s.settled().lacks(reviewWarnings...)
	})
}

func TestPlanExplainsTheDriftThatItReverts(t *testing.T) {
	s := newScene(t)
	s.bundle(operatorRelease(false), operatorMasks, "wait = false")
	s.apply()
	s.patch("cm/open", fmt.Sprintf(`{"data": {"k": %q}}`, numberedLines("by hand")))
	s.patch("cm/masked", fmt.Sprintf(`{"data": {"k": %q}}`, strings.Repeat("hunter by hand\n", 900)))
	s.patch("rolebinding/reader", `{"subjects": [{"kind": "User", "name": "mallory"}]}`)
	s.kubectl("", "patch", s.expand(crdRef), "--type=json", "--patch", `[{"op": "add", "value": {"type": "string"},
		"path": "/spec/versions/0/schema/openAPIV3Schema/properties/extra"}]`)

	out := s.plan().lacks("hunter")
	out.warning("Long text will change").says("- by hand + release one")
	out.warning("Permissions will change").says("User mallory loses get on secrets", "SCENE/app ! gains get on secrets")
	out.warning("CRDs will change").says("widgets.SCENE.example.com ! [v1] extra: removed A line with")
}

func TestOneChangedLineOfLongTextMakesAShortPlan(t *testing.T) {
	s := newScene(t)
	s.bundle(configMap("conf", numberedLines("before")))
	s.apply()
	s.bundle(configMap("conf", numberedLines("after")))
	if out := s.plan().says("@@ line 448", "- before + after"); out.lines() >= 90 {
		t.Errorf("the plan has %d lines:\n%s", out.lines(), out.text)
	}

	// The provider's configuration is unknown, as when the cluster changes in the same run.
	s.write("cluster.tf", hcl(`resource "terraform_data" "cluster"`, `input = "kubeconfig"`))
	s.provider("config_path = terraform_data.cluster.output")
	s.plan().says("- before + after")
}

func TestShowFullShowsAllButSecretsAndWritesNothing(t *testing.T) {
	s := newScene(t)
	p := s.proxy()
	arguments := []string{operatorMasks, "wait = false"}
	inFull := append(slices.Clip(arguments), `show_full = ["CustomResourceDefinition/*", "ConfigMap/*", "Secret/*"]`)
	s.bundle(operatorRelease(false), arguments...)
	s.apply().says("(schema of", "(text of").lacks("setting 1.")

	p.inject(nil)
	s.bundle(operatorRelease(false), inFull...)
	s.apply().says("setting 1.", "x-kubernetes-int-or-string").lacks("hunter").lacks(reviewWarnings...)
	s.equal("the writes of turning it on", len(p.writes()), 0)
	output{s, fmt.Sprint(s.attribute("objects"))}.lacks("sha256", "hunter", encoded("hunter"))
	s.settled()

	s.patch("cm/open", fmt.Sprintf(`{"data": {"k": %q}}`, numberedLines("by hand")))
	s.patch("cm/masked", fmt.Sprintf(`{"data": {"k": %q}}`, strings.Repeat("hunter by hand\n", 900)))
	s.bundle(operatorRelease(true), inFull...)
	s.apply().says("~ minimum = 0 -> 1", "- by hand + release two").lacks("hunter", encoded("hunter"), "sha256")

	p.inject(nil)
	s.bundle(operatorRelease(true), arguments...)
	s.apply().says("(schema of", "(text of").lacks("hunter").lacks(reviewWarnings...)
	s.equal("the writes of turning it off", len(p.writes()), 0)
	s.settled()
}
