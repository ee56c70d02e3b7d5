package e2e

import (
	"testing"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
)

// These are changes that a plain server-side apply refuses or ignores, because of a live field that it does not own.

func TestEditsThatRuleADeclaredFieldOutAreShownAndHealed(t *testing.T) {
	s := newScene(t)
	body := Docs(NamedPort(80), Deployment("web", "web, env: [{name: MODE, value: fast}], "+
		"ports: [{name: http, containerPort: 80}], livenessProbe: {httpGet: {port: 80}}"))
	s.Bundle(body, "wait = false")
	s.Apply()
	nodePort := At(s.Get("svc/web"), "spec.ports[0].nodePort")
	s.Kubectl("", "patch", "-n", s.Name, "svc/web", "--type=json", "-p",
		`[{"op": "replace", "path": "/spec/ports/0/port", "value": 8080}]`)
	s.Patch("deploy/web", `{"spec": {"template": {"spec": {"containers": [{"name": "app", "image": "web",
		"livenessProbe": {"tcpSocket": {"port": 81}}, "ports": [{"name": "http", "containerPort": 8081}],
		"env": [{"name": "MODE", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}]}]}}}}`)

	s.Bundle(body, "wait = false", "force_conflicts = false")
	s.Fails("plan").Says("spec.ports[name=http] belongs to kubectl-patch",
		"env[name=MODE].valueFrom belongs to outsider")
	s.Bundle(body, "wait = false")
	s.Apply().Says("8080 -> 80", "8081 -> 80", "- valueFrom", "- tcpSocket",
		"spec.ports[name=http], from kubectl-patch")
	s.Expect("svc/web", "spec.ports[name=http].port", 80)
	s.Expect("svc/web", "spec.ports[name=http].nodePort", nodePort)
	s.Expect("deploy/web", "spec.template.spec.containers[0].env",
		[]map[string]string{{"name": "MODE", "value": "fast"}})
	s.Settled()
}
