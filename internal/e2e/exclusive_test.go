package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

// These are changes that a plain server-side apply refuses or ignores, because of a live field that it does not own.

func TestStrategyChangesInPlace(t *testing.T) {
	s := newScene(t)
	s.bundle(docs(deployment("web", "web"), workload("StatefulSet", "db", "db")), "wait = false")
	s.apply()
	unchanged := s.uids("deploy/web", "sts/db")
	s.bundle(docs(deployment("web", "web:2", "strategy: {type: Recreate}"),
		workload("StatefulSet", "db", "db", "updateStrategy: {type: OnDelete}")), "wait = false")
	s.apply()
	unchanged()
	s.expect("deploy/web", "spec.strategy", map[string]string{"type": "Recreate"})
	s.expect("sts/db", "spec.updateStrategy", map[string]string{"type": "OnDelete"})
	s.equal("the managers", s.managers("deploy/web"), []string{"kubeyaml"})
	s.settled()

	s.bundle(docs(deployment("web", "web:2"), workload("StatefulSet", "db", "db")), "wait = false")
	s.apply()
	s.expect("deploy/web", "spec.strategy.type", "RollingUpdate")
}

// withPodSpec adds a line to the Pod spec of a workload.
func withPodSpec(workload, line string) string {
	return strings.Replace(workload, "      containers:", "      "+line+"\n      containers:", 1)
}

func namedPort(port int) string {
	return doc("v1", "Service", "web",
		fmt.Sprintf("spec: {type: NodePort, ports: [{name: http, port: %d}, {name: other, port: 1}]}", port))
}

func TestServiceAccountChangesUnderEitherName(t *testing.T) {
	s := newScene(t)
	for _, step := range []struct {
		line string
		want any
	}{
		{"serviceAccount: first", "first"},
		{"serviceAccount: second", "second"},
		{"serviceAccountName: third", "third"},
		{"", nil},
	} {
		s.bundle(withPodSpec(deployment("web", "web"), step.line), "wait = false")
		s.apply()
		s.expect("deploy/web", "spec.template.spec.serviceAccountName", step.want)
		s.patch("deploy/web", `{"spec": {"replicas": 0}}`) // so that its fields are compared
		s.settled()
	}
}

func TestVolumeWithADefaultedSourceGetsAnother(t *testing.T) {
	s := newScene(t)
	s.bundle(withPodSpec(deployment("web", "web"), "volumes: [{name: data, emptyDir: null}]"), "wait = false")
	s.apply()
	for _, validate := range []string{"true", "false"} {
		s.bundle(withPodSpec(deployment("web", "web"),
			"volumes: [{name: data, configMap: {name: conf, defaultMode: -1}}]"), "wait = false",
			"validate = "+validate)
		s.fails("apply").says("defaultMode")
	}
	s.bundle(withPodSpec(deployment("web", "web"), "volumes: [{name: data, configMap: {name: conf}}]"), "wait = false")
	s.apply().lacks("Warning")
	s.expect("deploy/web", "spec.template.spec.volumes[0].emptyDir", nil)
	s.settled()
}

func TestEditsThatRuleADeclaredFieldOutAreShownAndHealed(t *testing.T) {
	s := newScene(t)
	body := docs(namedPort(80), deployment("web", "web, env: [{name: MODE, value: fast}], "+
		"ports: [{name: http, containerPort: 80}], livenessProbe: {httpGet: {port: 80}}"))
	s.bundle(body, "wait = false")
	s.apply()
	nodePort := at(s.get("svc/web"), "spec.ports[0].nodePort")
	s.kubectl("", "patch", "-n", s.name, "svc/web", "--type=json", "-p",
		`[{"op": "replace", "path": "/spec/ports/0/port", "value": 8080}]`)
	s.patch("deploy/web", `{"spec": {"template": {"spec": {"containers": [{"name": "app", "image": "web",
		"livenessProbe": {"tcpSocket": {"port": 81}}, "ports": [{"name": "http", "containerPort": 8081}],
		"env": [{"name": "MODE", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}]}]}}}}`)

	s.bundle(body, "wait = false", "force_conflicts = false")
	s.fails("plan").says("spec.ports[name=http] belongs to kubectl-patch",
		"env[name=MODE].valueFrom belongs to outsider")
	s.bundle(body, "wait = false")
	s.apply().says("8080 -> 80", "8081 -> 80", "- valueFrom", "- tcpSocket",
		"spec.ports[name=http], from kubectl-patch")
	s.expect("svc/web", "spec.ports[name=http].port", 80)
	s.expect("svc/web", "spec.ports[name=http].nodePort", nodePort)
	s.expect("deploy/web", "spec.template.spec.containers[0].env",
		[]map[string]string{{"name": "MODE", "value": "fast"}})
	s.settled()
}

func TestTakeoverMayRenumberAPort(t *testing.T) {
	s := newScene(t)
	s.kubectl(namedPort(80), "apply", "-n", s.name, "-f", "-")
	s.bundle(namedPort(8080), `adopt = "unowned"`, "force_conflicts = false")
	s.apply().says("spec.ports[name=http].port: 80 -> 8080")
	s.expect("svc/web", "spec.ports[name=http].port", 8080)
	s.settled()
}

func TestPortWithAnEmptyProtocolIsUpdated(t *testing.T) {
	s := newScene(t)
	for _, version := range []string{"1", "2"} {
		s.bundle(docs(doc("v1", "Service", "web, labels: {v: v"+version+"}",
			`spec: {ports: [{port: 80, protocol: ""}]}`),
			deployment("web", "web:"+version+`, ports: [{containerPort: 80, protocol: ""}]`)), "wait = false")
		s.apply()
	}
	s.expect("deploy/web", "spec.template.spec.containers[0].ports[1]", nil)
	s.settled()
}

func TestExclusiveFieldGoesInTheSameWriteAsTheRestAndTakesNothingElse(t *testing.T) {
	s := newScene(t)
	running := deployment("web", "web:1, livenessProbe: {httpGet: {port: 80}, timeoutSeconds: 30}, env: [{name: OLD}]")
	s.kubectl(withPodSpec(running, "volumes: [{name: data, emptyDir: {}}]"), "apply", "-n", s.name, "-f", "-")
	s.bundle(withPodSpec(deployment("web", "web:2, livenessProbe: {tcpSocket: {port: 80}}, env: [{name: NEW}]"),
		"volumes: [{name: data, configMap: {name: conf}}]"),
		`adopt = "unowned"`, "wait = false")
	s.apply().says("Entries that the body lacks will stay", "containers[name=app].env[name=OLD]").
		lacks("timeoutSeconds")
	s.expect("deploy/web", "spec.template.spec.containers[0].livenessProbe.timeoutSeconds", 30)
	s.expect("deploy/web", "spec.template.spec.volumes[0].emptyDir", nil)
	for _, set := range fieldpath.List(s.get("rs/"), "items") {
		isNew := at(set, "spec.template.spec.containers[0].image") == "web:2"
		s.equal("whether a ReplicaSet has the new volume", at(set, "spec.template.spec.volumes[0].configMap") != nil,
			isNew)
	}
	s.settled()
}

func TestIgnoredFieldsAreNeitherRemovedAsExclusiveNorMirrored(t *testing.T) {
	s := newScene(t)
	ignored := `ignore_fields = { "*" = ["spec.template.spec.containers[*].env[*].valueFrom",
		"spec.template.spec.serviceAccountName"] }`
	declare := func(container string) {
		s.bundle(withPodSpec(withPodSpec(deployment("web", container), "serviceAccount: first"),
			"serviceAccountName: first"), ignored, "wait = false")
	}
	declare("web:1, env: [{name: MODE}]")
	s.apply()
	s.kubectl("", "set", "serviceaccount", "-n", s.name, "deployment/web", "second")
	declare("web:2, env: [{name: MODE}]")
	s.apply()
	s.expect("deploy/web", "spec.template.spec.serviceAccountName", "second")

	s.kubectl("", "patch", "-n", s.name, "deployment/web", "-p",
		`{"spec": {"template": {"spec": {"containers": [{"name": "app",
		"env": [{"name": "MODE", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}]}]}}}}`)
	declare("web:2, env: [{name: MODE, value: fast}]")
	s.fails("plan").says("valueFrom", "remove that from the object")
}

func TestExclusiveFieldsInOtherKinds(t *testing.T) {
	s := newScene(t)
	const (
		budget = "/apis/policy/v1/namespaces/SCENE/poddisruptionbudgets/budget"
		policy = "/apis/networking.k8s.io/v1/namespaces/SCENE/networkpolicies/policy"
	)
	declare := func(conversion, egress string) {
		s.bundle(docs(widgetCRD+conversion,
			doc("policy/v1", "PodDisruptionBudget", "budget", "spec: {minAvailable: 1}"),
			deployment("web", "web", "strategy: {rollingUpdate: {maxSurge: 2}}"),
			doc("networking.k8s.io/v1", "NetworkPolicy", "policy", "spec: {podSelector: {}, egress: "+egress+"}")),
			"wait = false")
	}
	declare("  conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], "+
		"clientConfig: {service: {namespace: SCENE, name: absent}}}}", "[]")
	s.apply()
	s.patch(crdRef, fmt.Sprintf(`{"spec": {"conversion": {"webhook": {"clientConfig": {"caBundle": %q}}}}}`,
		encoded(string(s.cluster.Certificate))))
	s.patch(budget, `{"spec": {"minAvailable": null, "maxUnavailable": 2}}`)
	s.patch("deploy/web", `{"spec": {"strategy": {"type": "Recreate", "rollingUpdate": null}}}`)

	declare("", "[{}]")
	s.apply().says("spec.conversion, from outsider", "spec.maxUnavailable, from outsider",
		"spec.strategy.type, from outsider")
	s.expect(crdRef, "spec.conversion", map[string]string{"strategy": "None"})
	s.expect(budget, "spec", map[string]int{"minAvailable": 1})
	s.expect("deploy/web", "spec.strategy.rollingUpdate.maxSurge", 2)
	s.expect(policy, "spec.policyTypes", []string{"Ingress", "Egress"})
	s.settled()
}
