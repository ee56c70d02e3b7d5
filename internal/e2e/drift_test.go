package e2e

import (
	"testing"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
)

func TestScalingShowsAsDriftAndApplyHealsIt(t *testing.T) {
	onBothCLIs(t, func(t *testing.T, cli string) {
		s := sceneOn(t, cli, shared)
		s.Bundle(Deployment("web", "web", "replicas: 2"))
		s.Apply()
		s.Kubectl("", "scale", "-n", s.Name, "deployment/web", "--replicas=5")
		s.Plan().Says("replicas = 5 -> 2", "Fields will be taken", "spec.replicas, from kubectl")
		s.Apply()
		s.Expect("deploy/web", "spec.replicas", 2)
		s.Settled()
	})
}

func TestDriftOfEveryShapeIsFoundWithAndWithoutADryRun(t *testing.T) {
	s := newScene(t)
	s.Bundle(Docs(
		Deployment("web, labels: {tier: front}",
			"web, env: [{name: A, value: a}, {name: B, value: b}], args: [one], resources: {limits: {cpu: 0.5}}"),
		Service("web", "selector: {app: web}"), Secret("login", "canary-declared"), ConfigMap("gone", "1"),
	), "wait = false")
	s.Apply()
	s.Kubectl("", "patch", "-n", s.Name, "deployment/web", "-p",
		`{"metadata": {"labels": {"tier": null}}, "spec": {"template": {"spec": {"containers": [
		{"name": "app", "env": [{"name": "A", "$patch": "delete"}],
		"args": ["one", "two"], "resources": {"limits": {"cpu": "2"}}}]}}}}`)
	s.Patch("svc/web", `{"spec": {"selector": {"extra": "label"}}}`)
	s.Patch("secret/login", `{"stringData": {"password": "canary-live"}}`)
	s.Remove("cm/gone")

	check := func(out Output) {
		out.Says(`+ tier = "front"`, `"A"`, `- "two"`, `cpu = "2" -> 0.5`, `- extra = "label"`, `+ "ConfigMap/gone"`,
			`password = "(sensitive value 1, changed in the cluster)" -> "(sensitive value 1)"`).
			Lacks("canary", "Y2FuYXJ5")
	}
	check(s.Plan())
	s.ActAs(false, `[{apiGroups: ["*"], resources: ["*"], verbs: [get]}]`)
	check(s.Plan().Says("without a dry run"))

	s.Connect(s.Cluster.Host, s.Cluster.Token)
	s.Apply()
	s.Expect("secret/login", "data.password", Encoded("canary-declared"))
	s.Expect("svc/web", "spec.selector", map[string]string{"app": "web"})
	s.Settled()
}
