package e2e

import (
	"testing"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
)

const denyAllRef = "/apis/networking.k8s.io/v1/namespaces/SCENE/networkpolicies/deny"

func TestManualChangesAreNamedIgnoredOrReverted(t *testing.T) {
	s := newScene(t)
	p := s.Proxy()
	body := Docs(DenyAll, Secret("login", "x"), Service("web", "selector: {app: web}"),
		Deployment("web", "web", "replicas: 0"), Deployment("restarted", "web", "replicas: 0"))
	s.Bundle(body)
	s.Apply()

	s.KubectlHere("", "rollout", "restart", "deploy/restarted")
	s.Patch("deploy/restarted", `{"spec": {"minReadySeconds": 3}}`) // by a program
	s.ApplyExport("svc/web")
	s.ApplyExport("deploy/web")
	s.Settled().Lacks("Warning")

	s.KubectlHere("", "patch", "netpol/deny", "-p", `{"spec": {"ingress": [{}]}}`)
	s.KubectlHere("", "patch", "secret/login", "-p", `{"stringData": {"extra": "canary"}}`)
	s.KubectlHere("", "set", "env", "deploy/web", "DEBUG=1")
	s.KubectlHere("", "label", "deploy/web", "team=a")
	named := []string{
		"deny: spec.ingress, by kubectl-patch", "login: data.extra, by kubectl-patch",
		"web: spec.template.spec.containers[name=app].env[name=DEBUG], by kubectl-set",
	}
	warning := s.Settled().Warning(AddedByHand).Says(named...).Says("metadata.labels.team")
	s.Equal("the fields that are named", warning.Count(", by "), 4)

	s.Bundle(body, `manual_changes = "ignore"`)
	p.Inject(nil)
	s.Apply().Lacks("Warning")
	s.Equal("the writes", len(p.Writes()), 0)
	p.Inject(nil)
	s.Settled().Lacks("Warning")
	s.Equal("the dry runs of a refresh that finds the same edits", len(p.Seen("dryRun")), 0)

	t.Log("revert takes effect in the apply that sets it, and removes no more than its plan named")
	s.Bundle(body, `manual_changes = "revert"`, `ignore_fields = { "Deployment/web" = ["metadata.labels.team"] }`)
	s.Run("plan", "-out=reviewed").Warning("Fields that were added by hand will be removed").Says(named...).
		Lacks("team")
	s.KubectlHere("", "set", "env", "deploy/web", "LATER=1")
	s.Apply("reviewed")
	s.Expect(denyAllRef, "spec.ingress", nil)
	s.Expect("secret/login", "data.extra", nil)
	s.Expect("deploy/web", "spec.template.spec.containers[0].env", []map[string]string{{"name": "LATER", "value": "1"}})
	s.Expect("deploy/web", "metadata.labels.team", "a")

	t.Log("from then on a plan shows them going, as it shows drift")
	s.KubectlHere("", "patch", "netpol/deny", "-p", `{"spec": {"ingress": [{}]}}`)
	s.KubectlHere("", "patch", "secret/login", "-p", `{"stringData": {"extra": "canary"}}`)
	s.Apply().Says("- ingress", `- name = "LATER"`, `- extra = "(sensitive value`).Lacks("canary", Encoded("canary"))
	s.Expect(denyAllRef, "spec.ingress", nil)
	s.Expect("deploy/web", "spec.template.spec.containers[0].env", nil)
	s.Expect("deploy/restarted", "spec.minReadySeconds", 3)
	s.Settled().Lacks("Warning")
}
