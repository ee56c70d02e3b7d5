package e2e

import (
	"testing"
)

const (
	addedByHand = "Fields were added by hand"
	denyAllRef  = "/apis/networking.k8s.io/v1/namespaces/SCENE/networkpolicies/deny"
)

var denyAll = doc("networking.k8s.io/v1", "NetworkPolicy", "deny", "spec: {podSelector: {}}")

func TestManualChangesAreNamedIgnoredOrReverted(t *testing.T) {
	s := newScene(t)
	p := s.proxy()
	body := docs(denyAll, secret("login", "x"), service("web", "selector: {app: web}"),
		deployment("web", "web", "replicas: 0"), deployment("restarted", "web", "replicas: 0"))
	s.bundle(body)
	s.apply()

	s.kubectlHere("", "rollout", "restart", "deploy/restarted")
	s.patch("deploy/restarted", `{"spec": {"minReadySeconds": 3}}`) // by a program
	s.applyExport("svc/web")
	s.applyExport("deploy/web")
	s.settled().lacks("Warning")

	s.kubectlHere("", "patch", "netpol/deny", "-p", `{"spec": {"ingress": [{}]}}`)
	s.kubectlHere("", "patch", "secret/login", "-p", `{"stringData": {"extra": "canary"}}`)
	s.kubectlHere("", "set", "env", "deploy/web", "DEBUG=1")
	s.kubectlHere("", "label", "deploy/web", "team=a")
	named := []string{
		"deny: spec.ingress, by kubectl-patch", "login: data.extra, by kubectl-patch",
		"web: spec.template.spec.containers[name=app].env[name=DEBUG], by kubectl-set",
	}
	warning := s.settled().warning(addedByHand).says(named...).says("metadata.labels.team")
	s.equal("the fields that are named", warning.count(", by "), 4)

	s.bundle(body, `manual_changes = "ignore"`)
	p.inject(nil)
	s.apply().lacks("Warning")
	s.equal("the writes", len(p.writes()), 0)
	p.inject(nil)
	s.settled().lacks("Warning")
	s.equal("the dry runs of a refresh that finds the same edits", len(p.seen("dryRun")), 0)

	t.Log("revert takes effect in the apply that sets it, and removes no more than its plan named")
	s.bundle(body, `manual_changes = "revert"`, `ignore_fields = { "Deployment/web" = ["metadata.labels.team"] }`)
	s.run("plan", "-out=reviewed").warning("Fields that were added by hand will be removed").says(named...).
		lacks("team")
	s.kubectlHere("", "set", "env", "deploy/web", "LATER=1")
	s.apply("reviewed")
	s.expect(denyAllRef, "spec.ingress", nil)
	s.expect("secret/login", "data.extra", nil)
	s.expect("deploy/web", "spec.template.spec.containers[0].env", []map[string]string{{"name": "LATER", "value": "1"}})
	s.expect("deploy/web", "metadata.labels.team", "a")

	t.Log("from then on a plan shows them going, as it shows drift")
	s.kubectlHere("", "patch", "netpol/deny", "-p", `{"spec": {"ingress": [{}]}}`)
	s.kubectlHere("", "patch", "secret/login", "-p", `{"stringData": {"extra": "canary"}}`)
	s.apply().says("- ingress", `- name = "LATER"`, `- extra = "(sensitive value`).lacks("canary", encoded("canary"))
	s.expect(denyAllRef, "spec.ingress", nil)
	s.expect("deploy/web", "spec.template.spec.containers[0].env", nil)
	s.expect("deploy/restarted", "spec.minReadySeconds", 3)
	s.settled().lacks("Warning")
}

func TestManualChangesAreSeenByAUserWhoMayOnlyRead(t *testing.T) {
	s := newScene(t)
	s.bundle(docs(denyAll, service("web", "selector: {app: web}")))
	s.apply()
	s.kubectlHere("", "patch", "netpol/deny", "-p", `{"spec": {"ingress": [{}]}}`)
	s.applyExport("svc/web")
	s.actAs(false, `[{apiGroups: ["*"], resources: ["*"], verbs: [get]}]`)
	s.settled().warning(addedByHand).says("spec.ingress").lacks("Service")
}

func TestPlanThatChangesOnlyStatusSaysWhy(t *testing.T) {
	s := newScene(t)
	s.bundle(docs(configMap("conf", "1"), deployment("web", "web")))
	s.apply()
	s.bundle(docs(configMap("conf", "1"), deployment("web", "missing")), timeouts("1s"))
	s.fails("apply")
	s.plan().says(`"incomplete" -> "applied"`).warning("Only status changes").says("The last apply did not finish")

	s.webhook("mutating", "configmaps", func(object map[string]any, _ bool) verdict {
		if at(object, idLabel) == nil {
			return verdict{}
		}
		return verdict{jsonPatch: `[{"op": "remove", "path": "/metadata/labels/kubeyaml~1id"}]`}
	})
	s.bundle(docs(configMap("conf", "2"), deployment("web", "web")))
	s.apply()
	s.plan().says(`"incomplete" -> "applied"`).lacks("did not finish").warning("Only status changes").
		says("ConfigMap/SCENE/conf: the label kubeyaml/id has been removed", "admission webhook")
}

func TestIgnoredPathThatCannotExistGetsTheNearestName(t *testing.T) {
	s := newScene(t)
	s.bundle(docs(deployment("web", "web"), configMap("conf", "1"), widgetCRD, widget("w", "{}")), `ignore_fields = {
		"Deployment/web" = ["spec.replica", "spec.replicas", "spec.template.spec.containers.image"]
		"*"              = ["spec.paused", "metadata.anotations", "metadata.labels.app.kubernetes.io/name"]
		"Widget/w"       = ["spec.anything", "sepc.size"]
	}`)
	warning := s.plan().warning("Field path ignores nothing").says(
		`spec.replica, for "Deployment/web": spec of a Deployment has no field "replica"; the nearest is "replicas"`,
		"containers of a Deployment is a list", `the nearest is "annotations"`, `the nearest is "spec"`,
		"quote the key")
	s.equal("the paths that are named", warning.count(", for "), 5)
}

func TestValueThatIsAddedByHandToAMaskedListIsNeverNamed(t *testing.T) {
	s := newScene(t)
	body := docs(widgetsWith("{tokens: {type: array, x-kubernetes-list-type: set, items: {type: string}}}"),
		widget("w", "{tokens: [declared]}"))
	const masked = `sensitive_fields = { "Widget/w" = ["spec.tokens"] }`
	s.bundle(body, masked)
	s.apply()
	s.patchAs("kubectl-edit", "widget/w", `{"spec": {"tokens": ["declared", "canary"]}}`)
	s.apply().lacks("canary").warning(addedByHand).says("spec.tokens[*], by kubectl-edit")
	output{s, s.private()}.says("kubectl-edit").lacks("canary")
	s.bundle(body, masked, `manual_changes = "revert"`)
	s.apply().lacks("canary")
	s.expect("widget/w", "spec.tokens", []string{"declared"})
}
