package e2e

import (
	"fmt"
	"strings"
	"testing"
)

// These are changes that a plain server-side apply refuses or ignores, because of a live field that it does not own.

func TestStrategyChangesInPlace(t *testing.T) {
	s := newScene(t)
	s.bundle(docs(deployment("web", "web"), workload("StatefulSet", "db", "db")), "wait = false")
	s.apply()
	unchanged := s.uids("deploy/web", "sts/db")
	s.bundle(docs(deployment("web", "web:2", "strategy: {type: Recreate}"), workload("StatefulSet", "db", "db", "updateStrategy: {type: OnDelete}")), "wait = false")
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
	return doc("v1", "Service", "web", fmt.Sprintf("spec: {type: NodePort, ports: [{name: http, port: %d}, {name: other, port: 1}]}", port))
}

func TestServiceAccountChangesUnderEitherName(t *testing.T) {
	s := newScene(t)
	for _, step := range []struct {
		line string
		want any
	}{{"serviceAccount: first", "first"}, {"serviceAccount: second", "second"}, {"serviceAccountName: third", "third"}, {"", nil}} {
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
		s.bundle(withPodSpec(deployment("web", "web"), "volumes: [{name: data, configMap: {name: conf, defaultMode: -1}}]"), "wait = false", "validate = "+validate)
		s.fails("apply").says("defaultMode")
	}
	s.bundle(withPodSpec(deployment("web", "web"), "volumes: [{name: data, configMap: {name: conf}}]"), "wait = false")
	s.apply().lacks("Warning")
	s.expect("deploy/web", "spec.template.spec.volumes[0].emptyDir", nil)
	s.settled()
}

func TestEditsThatRuleADeclaredFieldOutAreShownAndHealed(t *testing.T) {
	s := newScene(t)
	body := docs(namedPort(80), deployment("web", "web, env: [{name: MODE, value: fast}], ports: [{name: http, containerPort: 80}], livenessProbe: {httpGet: {port: 80}}"))
	s.bundle(body, "wait = false")
	s.apply()
	nodePort := at(s.get("svc/web"), "spec.ports[0].nodePort")
	s.kubectl("", "patch", "-n", s.name, "svc/web", "--type=json", "-p", `[{"op": "replace", "path": "/spec/ports/0/port", "value": 8080}]`)
	s.patch("deploy/web", `{"spec": {"template": {"spec": {"containers": [{"name": "app", "image": "web", "livenessProbe": {"tcpSocket": {"port": 81}},
		"ports": [{"name": "http", "containerPort": 8081}], "env": [{"name": "MODE", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}]}]}}}}`)

	s.bundle(body, "wait = false", "force_conflicts = false")
	s.fails("plan").says("spec.ports[name=http] belongs to kubectl-patch", "env[name=MODE] belongs to outsider")
	s.bundle(body, "wait = false")
	s.apply().says("8080 -> 80", "8081 -> 80", "- valueFrom", "- tcpSocket", "spec.ports[name=http], from kubectl-patch")
	s.expect("svc/web", "spec.ports[name=http].port", 80)
	s.expect("svc/web", "spec.ports[name=http].nodePort", nodePort)
	s.expect("deploy/web", "spec.template.spec.containers[0].env", []map[string]string{{"name": "MODE", "value": "fast"}})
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
		s.bundle(docs(doc("v1", "Service", "web, labels: {v: v"+version+"}", `spec: {ports: [{port: 80, protocol: ""}]}`),
			deployment("web", "web:"+version+`, ports: [{containerPort: 80, protocol: ""}]`)), "wait = false")
		s.apply()
	}
	s.expect("deploy/web", "spec.template.spec.containers[0].ports[1]", nil)
	s.settled()
}
