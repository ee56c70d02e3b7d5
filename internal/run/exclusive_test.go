package run_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

// These are changes that a plain server-side apply refuses or ignores, because of a live field that it does not own.

func TestStrategyChangesInPlace(t *testing.T) {
	s := newScene(t)
	s.Bundle(Docs(Deployment("web", "web"), Workload("StatefulSet", "db", "db")), "wait = false")
	s.Apply()
	unchanged := s.UIDs("deploy/web", "sts/db")
	s.Bundle(Docs(Deployment("web", "web:2", "strategy: {type: Recreate}"),
		Workload("StatefulSet", "db", "db", "updateStrategy: {type: OnDelete}")), "wait = false")
	s.Apply()
	unchanged()
	s.Expect("deploy/web", "spec.strategy", map[string]string{"type": "Recreate"})
	s.Expect("sts/db", "spec.updateStrategy", map[string]string{"type": "OnDelete"})
	s.Equal("the managers", s.Managers("deploy/web"), []string{"kubeyaml"})
	s.Settled()

	s.Bundle(Docs(Deployment("web", "web:2"), Workload("StatefulSet", "db", "db")), "wait = false")
	s.Apply()
	s.Expect("deploy/web", "spec.strategy.type", "RollingUpdate")
}

// withPodSpec adds a line to the Pod spec of a workload.
func withPodSpec(workload, line string) string {
	return strings.Replace(workload, "      containers:", "      "+line+"\n      containers:", 1)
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
		s.Bundle(withPodSpec(Deployment("web", "web"), step.line), "wait = false")
		s.Apply()
		s.Expect("deploy/web", "spec.template.spec.serviceAccountName", step.want)
		s.Patch("deploy/web", `{"spec": {"replicas": 0}}`) // so that its fields are compared
		s.Settled()
	}
}

func TestVolumeWithADefaultedSourceGetsAnother(t *testing.T) {
	s := newScene(t)
	s.Bundle(withPodSpec(Deployment("web", "web"), "volumes: [{name: data, emptyDir: null}]"), "wait = false")
	s.Apply()
	for _, validate := range []string{"true", "false"} {
		s.Bundle(withPodSpec(Deployment("web", "web"),
			"volumes: [{name: data, configMap: {name: conf, defaultMode: -1}}]"), "wait = false",
			"validate = "+validate)
		s.Fails("apply").Says("defaultMode")
	}
	s.Bundle(withPodSpec(Deployment("web", "web"), "volumes: [{name: data, configMap: {name: conf}}]"), "wait = false")
	s.Apply().Lacks("Warning")
	s.Expect("deploy/web", "spec.template.spec.volumes[0].emptyDir", nil)
	s.Settled()
}

func TestTakeoverMayRenumberAPort(t *testing.T) {
	s := newScene(t)
	s.Kubectl(NamedPort(80), "apply", "-n", s.Name, "-f", "-")
	s.Bundle(NamedPort(8080), `adopt = "unowned"`, "force_conflicts = false")
	s.Apply().Says("spec.ports[name=http].port: 80 -> 8080")
	s.Expect("svc/web", "spec.ports[name=http].port", 8080)
	s.Settled()
}

func TestPortWithAnEmptyProtocolIsUpdated(t *testing.T) {
	s := newScene(t)
	for _, version := range []string{"1", "2"} {
		s.Bundle(Docs(Doc("v1", "Service", "web, labels: {v: v"+version+"}",
			`spec: {ports: [{port: 80, protocol: ""}]}`),
			Deployment("web", "web:"+version+`, ports: [{containerPort: 80, protocol: ""}]`)), "wait = false")
		s.Apply()
	}
	s.Expect("deploy/web", "spec.template.spec.containers[0].ports[1]", nil)
	s.Settled()
}

func TestExclusiveFieldGoesInTheSameWriteAsTheRestAndTakesNothingElse(t *testing.T) {
	s := newScene(t)
	running := Deployment("web", "web:1, livenessProbe: {httpGet: {port: 80}, timeoutSeconds: 30}, env: [{name: OLD}]")
	s.Kubectl(withPodSpec(running, "volumes: [{name: data, emptyDir: {}}]"), "apply", "-n", s.Name, "-f", "-")
	s.Bundle(withPodSpec(Deployment("web", "web:2, livenessProbe: {tcpSocket: {port: 80}}, env: [{name: NEW}]"),
		"volumes: [{name: data, configMap: {name: conf}}]"),
		`adopt = "unowned"`, "wait = false")
	s.Apply().Says("Entries that the body lacks will stay", "containers[name=app].env[name=OLD]").
		Lacks("timeoutSeconds")
	s.Expect("deploy/web", "spec.template.spec.containers[0].livenessProbe.timeoutSeconds", 30)
	s.Expect("deploy/web", "spec.template.spec.volumes[0].emptyDir", nil)
	for _, set := range fieldpath.List(s.Get("rs/"), "items") {
		isNew := At(set, "spec.template.spec.containers[0].image") == "web:2"
		s.Equal("whether a ReplicaSet has the new volume", At(set, "spec.template.spec.volumes[0].configMap") != nil,
			isNew)
	}
	s.Settled()
}

func TestIgnoredFieldsAreNeitherRemovedAsExclusiveNorMirrored(t *testing.T) {
	s := newScene(t)
	ignored := `ignore_fields = { "*" = ["spec.template.spec.containers[*].env[*].valueFrom",
		"spec.template.spec.serviceAccountName"] }`
	declare := func(container string) {
		s.Bundle(withPodSpec(withPodSpec(Deployment("web", container), "serviceAccount: first"),
			"serviceAccountName: first"), ignored, "wait = false")
	}
	declare("web:1, env: [{name: MODE}]")
	s.Apply()
	s.Kubectl("", "set", "serviceaccount", "-n", s.Name, "deployment/web", "second")
	declare("web:2, env: [{name: MODE}]")
	s.Apply()
	s.Expect("deploy/web", "spec.template.spec.serviceAccountName", "second")

	s.Kubectl("", "patch", "-n", s.Name, "deployment/web", "-p",
		`{"spec": {"template": {"spec": {"containers": [{"name": "app",
		"env": [{"name": "MODE", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}]}]}}}}`)
	declare("web:2, env: [{name: MODE, value: fast}]")
	s.Fails("plan").Says("valueFrom", "remove that from the object")
}

func TestExclusiveFieldsInOtherKinds(t *testing.T) {
	s := newScene(t)
	const (
		budget = "/apis/policy/v1/namespaces/SCENE/poddisruptionbudgets/budget"
		policy = "/apis/networking.k8s.io/v1/namespaces/SCENE/networkpolicies/policy"
	)
	declare := func(conversion, egress string) {
		s.Bundle(Docs(WidgetCRD+conversion,
			Doc("policy/v1", "PodDisruptionBudget", "budget", "spec: {minAvailable: 1}"),
			Deployment("web", "web", "strategy: {rollingUpdate: {maxSurge: 2}}"),
			Doc("networking.k8s.io/v1", "NetworkPolicy", "policy", "spec: {podSelector: {}, egress: "+egress+"}")),
			"wait = false")
	}
	declare("  conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], "+
		"clientConfig: {service: {namespace: SCENE, name: absent}}}}", "[]")
	s.Apply()
	s.Patch(CRDRef, fmt.Sprintf(`{"spec": {"conversion": {"webhook": {"clientConfig": {"caBundle": %q}}}}}`,
		Encoded(string(s.Cluster.Certificate))))
	s.Patch(budget, `{"spec": {"minAvailable": null, "maxUnavailable": 2}}`)
	s.Patch("deploy/web", `{"spec": {"strategy": {"type": "Recreate", "rollingUpdate": null}}}`)

	declare("", "[{}]")
	s.Apply().Says("spec.conversion, from outsider", "spec.maxUnavailable, from outsider",
		"spec.strategy.type, from outsider")
	s.Expect(CRDRef, "spec.conversion", map[string]string{"strategy": "None"})
	s.Expect(budget, "spec", map[string]int{"minAvailable": 1})
	s.Expect("deploy/web", "spec.strategy.rollingUpdate.maxSurge", 2)
	s.Expect(policy, "spec.policyTypes", []string{"Ingress", "Egress"})
	s.Settled()
}
