package e2e

import (
	"regexp"
	"strings"
	"testing"
)

const willRemoveFields = "Fields that have left the body will be removed"

func adminBinding(subjects string) string {
	return doc("rbac.authorization.k8s.io/v1", "RoleBinding", "admins",
		"roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: admin}\n"+subjects)
}

const firstSubject = "subjects: [{apiGroup: rbac.authorization.k8s.io, kind: User, name: first}]"

func (s *scene) kubectlHere(stdin string, args ...string) string {
	s.t.Helper()
	return s.kubectl(stdin, append([]string{"-n", s.name}, args...)...)
}

// applyExport has a user apply an object as it is, which makes them a second owner of all its fields.
func (s *scene) applyExport(reference string) {
	s.t.Helper()
	export := s.kubectlHere("", "get", reference, "-o", "yaml")
	export = regexp.MustCompile(`(?m)^  resourceVersion: .*$`).ReplaceAllString(export, "") // its status may move on
	s.kubectlHere(export, "apply", "--server-side", "--force-conflicts", "-f", "-")
}

func TestFieldThatLeavesTheBodyLeavesTheClusterWhoeverElseOwnsIt(t *testing.T) {
	s := newScene(t)
	twoKeys := func(name string) string { return doc("v1", "ConfigMap", name, "data: {k: '1', old: '1'}") }
	const probe = ", livenessProbe: {httpGet: {port: 80}}"
	s.bundle(docs(adminBinding(firstSubject), twoKeys("edited"), twoKeys("restored"), twoKeys("wiped"),
		deployment("exported", "web, env: [{name: A, value: a}, {name: B, value: b}]"+probe, "replicas: 0"),
		deployment("scaled", "web", "replicas: 0")), "wait = false")
	s.apply()

	s.kubectlHere("", "set", "subject", "rolebinding", "admins", "--user=second")
	s.kubectlHere("", "patch", "cm/edited", "-p", `{"data": {"old": "2", "theirs": "x"}}`)
	dump := s.kubectlHere("", "get", "cm/restored", "-o", "yaml")
	s.kubectlHere(dump, "replace", "--force", "--field-manager=backup", "-f", "-")
	s.patch("cm/wiped", `{"metadata": {"managedFields": [{}]}}`)
	s.applyExport("deploy/exported")
	s.kubectlHere("", "patch", "deploy/exported", "--type=json", "-p",
		`[{"op": "add", "path": "/spec/template/spec/containers/0/livenessProbe/initialDelaySeconds", "value": 9}]`)
	s.patch(s.path("deploy/scaled")+"/scale", `{"spec": {"replicas": 2}}`) // as an autoscaler does

	s.bundle(docs(adminBinding(""), configMap("edited", "1"), configMap("restored", "1"), configMap("wiped", "1"),
		deployment("exported", "web, env: [{name: A, value: a}]", "replicas: 0"), deployment("scaled", "web")),
		"wait = false")
	generation := at(s.get("deploy/exported"), "metadata.generation").(int64)
	out := s.apply()
	out.warning(willRemoveFields).says("admins: subjects, from kubectl-set", "edited: data.old, from kubectl-patch",
		"restored: data.old, from backup", "containers[name=app].env[name=B], from kubectl",
		"containers[name=app].livenessProbe, from kubectl").lacks("theirs", "scaled")
	out.warning(addedByHand).says("data.theirs").lacks("livenessProbe.initialDelaySeconds")
	out.warning("Fields leave the body and stay").says("scaled: spec.replicas, which outsider writes")

	s.expect("rolebinding/admins", "subjects", nil)
	s.expect("cm/edited", "data", map[string]string{"k": "1", "theirs": "x"})
	s.expect("cm/restored", "data", map[string]string{"k": "1"})
	s.expect("cm/wiped", "data", map[string]string{"k": "1"})
	s.expect("deploy/exported", "spec.template.spec.containers[0].env",
		[]map[string]string{{"name": "A", "value": "a"}})
	s.expect("deploy/exported", "spec.template.spec.containers[0].livenessProbe", nil)
	s.expect("deploy/exported", "metadata.generation", generation+1)
	s.expect("deploy/scaled", "spec.replicas", 2)
	s.settled()
}

func TestRemovalOfATakenFieldObeysTheArgumentsAndSurvivesAFailure(t *testing.T) {
	s := newScene(t)
	p := s.proxy()
	body := func(rest string) string {
		return doc("v1", "ConfigMap", "conf", "data: {k: '1', "+rest+"}")
	}
	s.bundle(body("a: '1', b: '1'"))
	s.apply()
	s.kubectlHere("", "patch", "cm/conf", "-p", `{"data": {"a": "2", "b": "2"}}`)

	s.bundle(body(""), "force_conflicts = false")
	s.fails("plan").says("Fields belong to other managers", "data.a has left the body, and belongs to kubectl-patch")

	s.bundle(body(""), `ignore_fields = { "ConfigMap/conf" = ["data.b"] }`)
	p.inject(when(writeOf("conf"), broken))
	s.fails("apply")
	p.inject(nil)
	s.apply().warning(willRemoveFields).says("data.a, from kubectl-patch").lacks("data.b")
	s.expect("cm/conf", "data", map[string]string{"k": "1", "b": "2"})
}

func TestDryRunJudgesAnObjectWithoutTheFieldsThatWillGo(t *testing.T) {
	s := newScene(t)
	oneOf := strings.Replace(widgetCRD, "            properties:\n              size:",
		"            oneOf: [{required: [size]}, {required: [port]}]\n            properties:\n              size:", 1)
	frozen := func(data string) string { return doc("v1", "ConfigMap", "frozen", "immutable: true\ndata: "+data) }
	s.bundle(docs(oneOf, widget("w", "{size: 1}"), frozen("{a: a, b: b}")))
	s.apply()
	s.applyExport("widgets." + s.name + ".example.com/w")
	s.applyExport("cm/frozen")

	s.bundle(docs(oneOf, widget("w", "{port: 1}"), frozen("{a: a}")))
	s.fails("plan").says("Immutable fields would change", "ConfigMap/frozen").lacks("refuses objects")
	s.bundle(docs(oneOf, widget("w", "{port: 1}"), frozen("{a: a}")), `recreate = ["ConfigMap/frozen"]`)
	s.apply()
	s.expect("widget/w", "spec", map[string]int{"port": 1})
	s.expect("cm/frozen", "data", map[string]string{"a": "a"})
}

func TestMetricLeavesAnAutoscalerThatWasWrittenInAnotherVersion(t *testing.T) {
	s := newScene(t)
	autoscaler := func(version, name, rest string) string {
		return doc("autoscaling/"+version, "HorizontalPodAutoscaler", name,
			"spec: {maxReplicas: 3, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, "+rest+"}")
	}
	metrics := func(resources ...string) string {
		for i, name := range resources {
			resources[i] = "{type: Resource, resource: {name: " + name +
				", target: {type: Utilization, averageUtilization: 50}}}"
		}
		return "metrics: [" + strings.Join(resources, ", ") + "]"
	}
	s.kubectlHere(autoscaler("v2", "upgraded", metrics("cpu")+", behavior: {scaleDown: {selectPolicy: Disabled}}"),
		"create", "-f", "-")
	s.bundle(docs(autoscaler("v2", "downgraded", metrics("cpu", "memory")),
		autoscaler("v1", "upgraded", "targetCPUUtilizationPercentage: 50"),
		autoscaler("v2", "emptied", metrics("cpu", "memory")), autoscaler("v2", "shortened", metrics("cpu", "memory"))),
		adoptAlways)
	s.apply()
	s.applyExport("horizontalpodautoscalers.v1.autoscaling/emptied")
	s.applyExport("horizontalpodautoscalers.v1.autoscaling/shortened")

	s.bundle(docs(autoscaler("v1", "downgraded", "targetCPUUtilizationPercentage: 50"),
		autoscaler("v2", "upgraded", metrics("memory")),
		autoscaler("v2", "emptied", ""), autoscaler("v2", "shortened", metrics("cpu"))))
	s.apply().says("emptied: spec.targetCPUUtilizationPercentage in autoscaling/v1, from kubectl")
	for name, want := range map[string]string{
		"downgraded": "cpu", "upgraded": "memory", "emptied": "cpu", "shortened": "cpu",
	} {
		s.expect("hpa/"+name, "spec.metrics[0].resource.name", want)
		s.expect("hpa/"+name, "spec.metrics[1]", nil)
	}
	s.expect("hpa/upgraded", "spec.behavior.scaleDown.selectPolicy", "Disabled")      // no document ever had it
	s.expect("hpa/emptied", "spec.metrics[0].resource.target.averageUtilization", 80) // the default
	s.settled()
}

func TestIgnoredServiceAccountIsLeftUnderBothItsNames(t *testing.T) {
	s := newScene(t)
	declare := func(image string) {
		s.bundle(strings.Replace(deployment("web", image, "replicas: 0"),
			"containers:", "serviceAccountName: first\n      containers:", 1),
			"force_conflicts = false", `ignore_fields = { "*" = ["spec.template.spec.serviceAccountName"] }`)
	}
	declare("web:1")
	s.apply()
	s.kubectlHere("", "set", "serviceaccount", "deploy/web", "second")
	declare("web:2")
	s.apply().lacks("Warning")
	s.expect("deploy/web", "spec.template.spec.serviceAccountName", "second")
}
