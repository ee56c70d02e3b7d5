package run_test

import (
	"strings"
	"testing"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
)

const willRemoveFields = "Fields that have left the body will be removed"

func adminBinding(subjects string) string {
	return Doc("rbac.authorization.k8s.io/v1", "RoleBinding", "admins",
		"roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: admin}\n"+subjects)
}

const firstSubject = "subjects: [{apiGroup: rbac.authorization.k8s.io, kind: User, name: first}]"

func TestFieldThatLeavesTheBodyLeavesTheClusterWhoeverElseOwnsIt(t *testing.T) {
	s := newScene(t)
	twoKeys := func(name string) string { return Doc("v1", "ConfigMap", name, "data: {k: '1', old: '1'}") }
	const probe = ", livenessProbe: {httpGet: {port: 80}}"
	s.Bundle(Docs(adminBinding(firstSubject), twoKeys("edited"), twoKeys("restored"), twoKeys("wiped"),
		Deployment("exported", "web, env: [{name: A, value: a}, {name: B, value: b}]"+probe, "replicas: 0"),
		Deployment("scaled", "web", "replicas: 0")), "wait = false")
	s.Apply()

	s.KubectlHere("", "set", "subject", "rolebinding", "admins", "--user=second")
	s.KubectlHere("", "patch", "cm/edited", "-p", `{"data": {"old": "2", "theirs": "x"}}`)
	dump := s.KubectlHere("", "get", "cm/restored", "-o", "yaml")
	s.KubectlHere(dump, "replace", "--force", "--field-manager=backup", "-f", "-")
	s.Patch("cm/wiped", `{"metadata": {"managedFields": [{}]}}`)
	s.ApplyExport("deploy/exported")
	s.KubectlHere("", "patch", "deploy/exported", "--type=json", "-p",
		`[{"op": "add", "path": "/spec/template/spec/containers/0/livenessProbe/initialDelaySeconds", "value": 9}]`)
	s.Patch(s.Path("deploy/scaled")+"/scale", `{"spec": {"replicas": 2}}`) // as an autoscaler does

	s.Bundle(Docs(adminBinding(""), ConfigMap("edited", "1"), ConfigMap("restored", "1"), ConfigMap("wiped", "1"),
		Deployment("exported", "web, env: [{name: A, value: a}]", "replicas: 0"), Deployment("scaled", "web")),
		"wait = false")
	generation := At(s.Get("deploy/exported"), "metadata.generation").(int64)
	out := s.Apply()
	out.Warning(willRemoveFields).Says("admins: subjects, from kubectl-set", "edited: data.old, from kubectl-patch",
		"restored: data.old, from backup", "containers[name=app].env[name=B], from kubectl",
		"containers[name=app].livenessProbe, from kubectl").Lacks("theirs", "scaled")
	out.Warning(AddedByHand).Says("data.theirs").Lacks("livenessProbe.initialDelaySeconds")
	out.Warning("Fields leave the body and stay").Says("scaled: spec.replicas, which outsider writes")

	s.Expect("rolebinding/admins", "subjects", nil)
	s.Expect("cm/edited", "data", map[string]string{"k": "1", "theirs": "x"})
	s.Expect("cm/restored", "data", map[string]string{"k": "1"})
	s.Expect("cm/wiped", "data", map[string]string{"k": "1"})
	s.Expect("deploy/exported", "spec.template.spec.containers[0].env",
		[]map[string]string{{"name": "A", "value": "a"}})
	s.Expect("deploy/exported", "spec.template.spec.containers[0].livenessProbe", nil)
	s.Expect("deploy/exported", "metadata.generation", generation+1)
	s.Expect("deploy/scaled", "spec.replicas", 2)
	s.Settled()
}

func TestRemovalOfATakenFieldObeysTheArgumentsAndSurvivesAFailure(t *testing.T) {
	s := newScene(t)
	p := s.Proxy()
	body := func(rest string) string {
		return Doc("v1", "ConfigMap", "conf", "data: {k: '1', "+rest+"}")
	}
	s.Bundle(body("a: '1', b: '1'"))
	s.Apply()
	s.KubectlHere("", "patch", "cm/conf", "-p", `{"data": {"a": "2", "b": "2"}}`)

	s.Bundle(body(""), "force_conflicts = false")
	s.Fails("plan").Says("Fields belong to other managers", "data.a has left the body, and belongs to kubectl-patch")

	s.Bundle(body(""), `ignore_fields = { "ConfigMap/conf" = ["data.b"] }`)
	p.Inject(When(WriteOf("conf"), Broken))
	s.Fails("apply")
	p.Inject(nil)
	s.Apply().Warning(willRemoveFields).Says("data.a, from kubectl-patch").Lacks("data.b")
	s.Expect("cm/conf", "data", map[string]string{"k": "1", "b": "2"})
}

func TestDryRunJudgesAnObjectWithoutTheFieldsThatWillGo(t *testing.T) {
	s := newScene(t)
	oneOf := strings.Replace(WidgetCRD, "            properties:\n              size:",
		"            oneOf: [{required: [size]}, {required: [port]}]\n            properties:\n              size:", 1)
	frozen := func(data string) string { return Doc("v1", "ConfigMap", "frozen", "immutable: true\ndata: "+data) }
	s.Bundle(Docs(oneOf, Widget("w", "{size: 1}"), frozen("{a: a, b: b}")))
	s.Apply()
	s.ApplyExport("widgets." + s.Name + ".example.com/w")
	s.ApplyExport("cm/frozen")

	s.Bundle(Docs(oneOf, Widget("w", "{port: 1}"), frozen("{a: a}")))
	s.Fails("plan").Says("Immutable fields would change", "ConfigMap/frozen").Lacks("refuses objects")
	s.Bundle(Docs(oneOf, Widget("w", "{port: 1}"), frozen("{a: a}")), `recreate = ["ConfigMap/frozen"]`)
	s.Apply()
	s.Expect("widget/w", "spec", map[string]int{"port": 1})
	s.Expect("cm/frozen", "data", map[string]string{"a": "a"})
}

func TestMetricLeavesAnAutoscalerThatWasWrittenInAnotherVersion(t *testing.T) {
	s := newScene(t)
	autoscaler := func(version, name, rest string) string {
		return Doc("autoscaling/"+version, "HorizontalPodAutoscaler", name,
			"spec: {maxReplicas: 3, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, "+rest+"}")
	}
	metrics := func(resources ...string) string {
		for i, name := range resources {
			resources[i] = "{type: Resource, resource: {name: " + name +
				", target: {type: Utilization, averageUtilization: 50}}}"
		}
		return "metrics: [" + strings.Join(resources, ", ") + "]"
	}
	s.KubectlHere(autoscaler("v2", "upgraded", metrics("cpu")+", behavior: {scaleDown: {selectPolicy: Disabled}}"),
		"create", "-f", "-")
	s.Bundle(Docs(autoscaler("v2", "downgraded", metrics("cpu", "memory")),
		autoscaler("v1", "upgraded", "targetCPUUtilizationPercentage: 50"),
		autoscaler("v2", "emptied", metrics("cpu", "memory")), autoscaler("v2", "shortened", metrics("cpu", "memory"))),
		AdoptAlways)
	s.Apply()
	s.ApplyExport("horizontalpodautoscalers.v1.autoscaling/emptied")
	s.ApplyExport("horizontalpodautoscalers.v1.autoscaling/shortened")

	s.Bundle(Docs(autoscaler("v1", "downgraded", "targetCPUUtilizationPercentage: 50"),
		autoscaler("v2", "upgraded", metrics("memory")),
		autoscaler("v2", "emptied", ""), autoscaler("v2", "shortened", metrics("cpu"))))
	s.Apply().Says("emptied: spec.targetCPUUtilizationPercentage in autoscaling/v1, from kubectl")
	for name, want := range map[string]string{
		"downgraded": "cpu", "upgraded": "memory", "emptied": "cpu", "shortened": "cpu",
	} {
		s.Expect("hpa/"+name, "spec.metrics[0].resource.name", want)
		s.Expect("hpa/"+name, "spec.metrics[1]", nil)
	}
	s.Expect("hpa/upgraded", "spec.behavior.scaleDown.selectPolicy", "Disabled")      // no document ever had it
	s.Expect("hpa/emptied", "spec.metrics[0].resource.target.averageUtilization", 80) // the default
	s.Settled()
}

func TestIgnoredServiceAccountIsLeftUnderBothItsNames(t *testing.T) {
	s := newScene(t)
	declare := func(image string) {
		s.Bundle(strings.Replace(Deployment("web", image, "replicas: 0"),
			"containers:", "serviceAccountName: first\n      containers:", 1),
			"force_conflicts = false", `ignore_fields = { "*" = ["spec.template.spec.serviceAccountName"] }`)
	}
	declare("web:1")
	s.Apply()
	s.KubectlHere("", "set", "serviceaccount", "deploy/web", "second")
	declare("web:2")
	s.Apply().Lacks("Warning")
	s.Expect("deploy/web", "spec.template.spec.serviceAccountName", "second")
}
