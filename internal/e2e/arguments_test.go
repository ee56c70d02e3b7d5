package e2e

import (
	"fmt"
	"testing"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
)

func patchBlock(target, body string) string {
	return HCL("patch", fmt.Sprintf("target = %q", target), fmt.Sprintf("body = %q", body))
}

func TestPatchesAndExcludeShapeThePlan(t *testing.T) {
	s := newScene(t)
	body := Docs(WidgetCRD, Widget("w", "{size: 1, drop: me, list: [a]}"), Namespace("SCENE"), ConfigMap("conf", "1"),
		Deployment("web", "web:1, env: [{name: A, value: a}]}, {name: sidecar, image: sidecar"))
	arguments := []string{
		`exclude = ["namespace/*", "Job/none"]`,
		patchBlock("deployment/web",
			"spec: {template: {spec: {containers: [{name: app, image: 'web:2', env: [{name: B, value: b}]}]}}}"),
		patchBlock("*/SCENE/web",
			`[{"op": "add", "path": "/spec/replicas", "value": 3},
			{"op": "test", "path": "/spec/template/spec/containers/0/image", "value": "web:2"}]`),
		patchBlock("Widget/*", "spec: {drop: null, list: [b]}"),
		patchBlock("ConfigMap/conf", "metadata: {name: renamed}"),
	}
	s.Bundle(body, arguments...)
	s.Apply().Says(`"web:2"`, "replicas = 3", `"ConfigMap/renamed"`, `"Job/none" in exclude matches no object`).
		Lacks(`"web:1"`, `"Namespace/`)
	s.Expect("deploy/web", "spec.template.spec.containers[name=sidecar].image", "sidecar")
	s.Expect("deploy/web", "spec.template.spec.containers[name=app].env[name=A].value", "a")
	s.Expect("deploy/web", "spec.template.spec.containers[name=app].env[name=B].value", "b")
	s.Expect("widget/w", "spec", map[string]any{"size": 1, "list": []string{"b"}})
	s.Settled()

	for _, c := range []struct{ block, want string }{
		{patchBlock("Deployment/nothing", "spec: {}"), `"Deployment/nothing" in patch matches no object`},
		{HCL("wait_for", `target = "Job/*"`, `condition = "Complete"`), `"Job/*" in wait_for matches no object`},
		{patchBlock("Deployment/web", "canary"), "must be a mapping"},
		{patchBlock("Deployment/web", "a: canary\n b: c"), "line 2"},
		{patchBlock("Deployment/web", "spec: {template: {spec: {containers: [{image: canary}]}}}"), `lacks "name"`},
		{
			patchBlock("Deployment/web", `[{op: replace, path: /spec/no/where, value: canary}]`),
			"operation 1 (replace /spec/no/where) failed",
		},
	} {
		s.Bundle(body, c.block)
		s.Fails("plan").Says(c.want, "target = ").Lacks("canary")
	}
}
