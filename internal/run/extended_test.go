package run_test

import (
	"encoding/json"
	"fmt"
	"testing"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
)

const addsHash = `{"spec": {"selector": {"rollouts-pod-template-hash": "abc"}}}`

func (s *scene) expectSelector(fields string) {
	s.T.Helper()
	s.Expect("svc/stable", "spec.selector", json.RawMessage("{"+fields+"}"))
}

func TestControllersAdditionToASelectorStays(t *testing.T) {
	t.Parallel()
	const hash = `,"rollouts-pod-template-hash":"abc"`
	for _, force := range []string{"force_conflicts = true", "force_conflicts = false"} {
		t.Run(force, func(t *testing.T) {
			s := newScene(t)
			s.Bundle(Service("stable", "selector: {app: web, line: a}"), force)
			s.Apply()
			s.PatchAs("rollouts-controller", "svc/stable", addsHash)
			s.Settled().Lacks("Warning")
			s.Apply()
			s.expectSelector(`"app":"web","line":"a"` + hash)

			// The first update makes the bundle the selector's only owner.
			for _, app := range []string{"second", "third"} {
				s.Bundle(Service("stable", "selector: {app: "+app+"}"), force)
				s.Apply().Lacks("Warning")
				s.expectSelector(fmt.Sprintf(`"app":%q`, app) + hash)
				s.Patch("svc/stable", `{"metadata": {"labels": {"touched": "`+app+`"}}}`)
				s.Settled()
			}

			s.PatchAs("rollouts-controller", "svc/stable",
				`{"spec": {"selector": {"rollouts-pod-template-hash": null}}}`)
			s.Settled()
		})
	}
}

func TestOtherEditsOfASelectorAreDrift(t *testing.T) {
	s := newScene(t)
	s.Bundle(Service("stable", "selector: {app: web}"))
	s.Apply()
	for _, edit := range []struct{ manager, patch string }{
		{"kubectl-edit", addsHash},
		{"argocd-controller", addsHash},
		{"rollouts-controller", `{"spec": {"selector": {"app": "other"}}}`},
	} {
		s.PatchAs(edit.manager, "svc/stable", edit.patch)
		s.Apply()
		s.expectSelector(`"app":"web"`)
	}

	s.PatchAs("rollouts-controller", "svc/stable", addsHash)
	s.Bundle(Service("stable", "selector: {app: second}"))
	s.Apply()
	s.PatchAs("kubectl-edit", "svc/stable", `{"spec": {"selector": {"debug": "on"}}}`)
	s.Apply()
	s.Expect("svc/stable", "spec.selector.debug", nil)
	s.Settled()
}

func TestRetryTellsAnAdditionFromWhatHasLeftTheDocument(t *testing.T) {
	s := newScene(t)
	p := s.Proxy()
	s.Bundle(Service("stable", "selector: {app: web, line: a}"))
	s.Apply()
	s.PatchAs("rollouts-controller", "svc/stable", addsHash)
	s.Bundle(Service("stable", "selector: {app: web}"))
	p.Inject(When(WriteOf("stable"), Broken))
	s.Fails("apply")
	s.Fails("apply")
	p.Inject(nil)
	s.Apply()
	s.expectSelector(`"app":"web","rollouts-pod-template-hash":"abc"`)
	s.Settled()
}

func TestPlatformsAdditionsStay(t *testing.T) {
	s := newScene(t)
	const ownRule = `{"key": "scene", "operator": "In", "values": ["%s"]}`
	body := func(name string) string {
		return Docs(
			Doc("v1", "ServiceAccount", "app", "imagePullSecrets: [{name: "+name+"}]"),
			Doc("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "SCENE", `webhooks:
- name: guard.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig: {service: {name: none, namespace: SCENE}}
  namespaceSelector: {matchExpressions: [`+fmt.Sprintf(ownRule, name)+"]}"))
	}
	s.Bundle(body("first"), "force_conflicts = false")
	s.Apply()
	s.PatchAs("openshift-controller-manager", "sa/app", `{"imagePullSecrets": [{"name": "first"}, {"name": "added"}]}`)
	s.Kubectl("", "patch", "validatingwebhookconfiguration", s.Name, "--field-manager=admissionsenforcer",
		"--type=json", "-p", `[{"op": "add", "path": "/webhooks/0/namespaceSelector/matchExpressions/-",
		"value": {"key": "control-plane", "operator": "DoesNotExist"}}]`)
	s.Settled()

	reader := *s // who cannot make a dry run
	reader.ActAs(true, `[{apiGroups: ["*"], resources: ["*"], verbs: [get, list]}]`)
	s.Patch("sa/app", `{"metadata": {"labels": {"touched": "yes"}}}`)
	reader.Settled()
	s.Connect(s.Cluster.Host, s.Cluster.Token)

	s.Bundle(body("second"), "force_conflicts = false")
	s.Apply()
	s.Expect("sa/app", "imagePullSecrets", json.RawMessage(`[{"name":"second"},{"name":"added"}]`))
	s.Expect("validating/SCENE", "webhooks[0].namespaceSelector.matchExpressions", json.RawMessage(
		`[{"key":"scene","operator":"In","values":["second"]},{"key":"control-plane","operator":"DoesNotExist"}]`))
	s.Settled()
	s.Destroy()
}
