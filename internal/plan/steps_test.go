package plan

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
)

// chart plans documents that are each written as "key | annotations | more fields".
func chart(t *testing.T, purpose Purpose, documents ...string) *Plan {
	t.Helper()
	expand := strings.NewReplacer("hook=", "helm.sh/hook: ", "weight=", "helm.sh/hook-weight: ",
		"argo=", "argocd.argoproj.io/hook: ", "wave=", "argocd.argoproj.io/sync-wave: ",
		"after=", "config.kubernetes.io/depends-on: ").Replace
	var body string
	for _, text := range documents {
		parts := append(strings.Split(text, "|"), "", "")
		id := key(strings.TrimSpace(parts[0]))
		body += fmt.Sprintf("- {apiVersion: %s, kind: %s, metadata: {name: %s, annotations: {%s}}, %s}\n",
			strings.TrimPrefix(id.Group+"/v1", "/"), id.Kind, id.Name, expand(parts[1]), parts[2])
	}
	run := &Run{Purpose: purpose, Offline: true}
	run.Config.Source = input.Source{Body: &body, Namespace: "prod"}
	b, err := input.Build(run.Config.Source)
	if err != nil {
		t.Fatal(err)
	}
	return Make(run, Pair("prod", b.Objects, nil), Evidence{})
}

// hookSteps writes the declared objects by their hook or wave, whatever their order within that.
func hookSteps(p *Plan) string {
	nodes := slices.SortedStableFunc(slices.Values(order(p).declared), byStep)
	text := nodes[0].change.ID.Name
	for i, n := range nodes[1:] {
		if n.step != nodes[i].step {
			text += ","
		}
		text += " " + n.change.ID.Name
	}
	return text
}

func TestSteps(t *testing.T) {
	const (
		rbac    = ".rbac.authorization.k8s.io/"
		webhook = "ValidatingWebhookConfiguration.admissionregistration.k8s.io/"
		calls   = "webhooks: [{clientConfig: {service: {namespace: prod, name: front}}}]"
		labels  = "spec: {template: {metadata: {labels: {app: a}}, spec: {volumes: [{configMap: {name: conf}}]}}}"
	)
	for _, c := range []struct {
		what      string
		documents []string
		want      string
	}{
		{"no hooks", []string{"Job.batch/a", "Namespace/prod", "ConfigMap/b | weight='1'"}, "a prod b"},
		{"phases and weights", []string{
			"Job.batch/post | hook=post-install, weight='-9'", "ConfigMap/main",
			"Job.batch/ten | hook=pre-install, weight='10'", "Job.batch/two | hook=pre-install, weight=' 2'",
			"Job.batch/bad | hook=pre-install, weight=soon",
			"Job.batch/both | hook='post-install,pre-install', wave='-1'",
		}, "both, bad, two, ten, main, post"},
		{"one weight", []string{
			"Job.batch/b | hook=pre-install", "Job.batch/a | hook=pre-install", "Secret/z | hook=pre-install",
		}, "z, a, b"},
		{"waves", []string{
			"Job.batch/post | argo=PostSync, wave='-5'", "ConfigMap/one | wave='1'", "Job.batch/sync | argo=Sync",
			"ConfigMap/zero", "ConfigMap/minus | wave='-1'", "Job.batch/b | argo=PreSync", "Job.batch/a | argo=PreSync",
		}, "b a, minus, sync zero, one, post"},
		{"definitions", []string{
			"ConfigMap/main", "Namespace/other | wave='5'", "Job.batch/pre | hook=pre-install",
			"CustomResourceDefinition.apiextensions.k8s.io/crd | hook=crd-install",
		}, "other pre crd, main"},
		{"what a Pod needs", []string{
			"Job.batch/pre | hook=pre-install | spec: {template: {spec: {serviceAccountName: sa, " +
				"priorityClassName: high, containers: [{envFrom: [{secretRef: {name: env}}]}], " +
				"volumes: [{configMap: {name: conf}}, {persistentVolumeClaim: {claimName: claim}}]}}}",
			"ServiceAccount/sa || imagePullSecrets: [{name: pull}]", "Secret/pull", "Secret/env | hook=post-install",
			"ConfigMap/conf", "PriorityClass.scheduling.k8s.io/high",
			"PersistentVolumeClaim/claim || spec: {storageClassName: fast}", "StorageClass.storage.k8s.io/fast",
			"RoleBinding" + rbac + "rb || roleRef: {kind: Role, name: r}, subjects: [{kind: ServiceAccount, name: sa}]",
			"ClusterRoleBinding" + rbac + "crb || roleRef: {kind: ClusterRole, name: cr}, " +
				"subjects: [{kind: Group, name: 'system:serviceaccounts:prod'}]",
			"Role" + rbac + "r", "ClusterRole" + rbac + "cr", "Secret/unused",
			"RoleBinding" + rbac + "others || subjects: [{kind: ServiceAccount, name: sa, namespace: other}]",
		}, "pre sa pull env conf high claim fast rb crb r cr, unused others"},
		{"a hook that depends on a workload", []string{
			"Job.batch/pre | hook=pre-install, after=apps/StatefulSet/db", "StatefulSet.apps/db || " + labels,
			"ConfigMap/conf", "Service/front || spec: {selector: {app: a}}", "Deployment.apps/web",
		}, "pre db conf front, web"},
		{"a workload that depends on a post hook", []string{
			"Deployment.apps/web | after=batch/Job/a",
			"Job.batch/a | hook=post-install", "Job.batch/b | hook=post-install",
		}, "web a, b"},
		{"a webhook whose backend is late", []string{
			webhook + "plain || " + calls, webhook + "placed | wave='0' | " + calls, "ConfigMap/last | wave='2'",
			"Service/front || spec: {selector: {app: a}}", "Deployment.apps/backend | wave='1' | " + labels,
		}, "placed front, plain backend, last"},
	} {
		expect(t, c.what, hookSteps(chart(t, Creating, c.documents...)), c.want)
	}
}

func TestHookHasThePhaseOfTheOccasion(t *testing.T) {
	documents := []string{"Job.batch/migrate | hook='post-install,pre-upgrade'", "StatefulSet.apps/db"}
	expect(t, "an install", hookSteps(chart(t, Creating, documents...)), "db, migrate")
	expect(t, "an upgrade", hookSteps(chart(t, Updating, documents...)), "migrate, db")
}

func TestStagesOrderEachStep(t *testing.T) {
	p := chart(t, Creating, "Deployment.apps/web", "Secret/main", "Namespace/prod",
		"Job.batch/pre | hook=pre-install, after=apps/StatefulSet/db", "StatefulSet.apps/db")
	expect(t, "the order", names(p), "prod, db, pre, main, web")

	p = chart(t, Creating, "Job.batch/a | hook=pre-install, after=batch/Job/b",
		"Job.batch/b | hook=post-install, after=batch/Job/a")
	expect(t, "a cycle across phases", fmt.Sprint(p.Refused()),
		"Job.batch/a...needs Job.batch/b...needs Job.batch/a...")
}

func TestDeletionGoesByStageAndThenByStep(t *testing.T) {
	wave := func(number string) fact { return liveAnnotation("argocd.argoproj.io/sync-wave", number) }
	p := planOf(
		object("Job.batch/prod/pre", removed, liveHook("pre-install")),
		object(statefulSet, removed),
		object("Deployment.apps/prod/web", removed, wave("1")),
		object("Job.batch/prod/post", removed, liveHook("post-install")),
		object("ConfigMap/prod/conf", removed, wave("9")),
		object(widget, removed, wave("-1")))
	expect(t, "the order", names(p), "app, post, web, db, pre, conf")
}

func TestWithheldHookKeepsItsStep(t *testing.T) {
	p := planOf(object(configMap, installed),
		object(migration, installed, writeOnly, withheld, liveHook("pre-upgrade")))
	expect(t, "the steps", hookSteps(p), "migrate, app")
}
