package plan

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ready"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// names writes the objects of the ops that write or delete, with a comma between two steps.
func names(p *Plan) string {
	var steps []string
	for _, step := range p.Schedule {
		var inStep []string
		for _, op := range step {
			if op.Verb == OpApply || op.Verb == OpDelete {
				inStep = append(inStep, op.Change.ID.Name)
			}
		}
		if len(inStep) > 0 {
			steps = append(steps, strings.Join(inStep, " "))
		}
	}
	return strings.Join(steps, ", ")
}

func TestApplyOrder(t *testing.T) {
	p := planOf(
		object("ValidatingWebhookConfiguration.admissionregistration.k8s.io/hook", declared),
		object("Rule.other.io/late", declared, notServed),
		object(widget, declared, notServed),
		object("Secret/prod/after-db", declared, dependsOn("StatefulSet.apps/db")),
		object(statefulSet, declared, dependsOn("Secret/elsewhere/external")),
		object("ConfigMap/prod/conf", declared),
		object("ServiceAccount/prod/account", declared),
		object(crd, declared, definesWidgets),
		object(namespace, declared))
	expect(t, "the order", names(p), "widgets.example.com prod, account, conf, db, after-db, app, late, hook")
	expect(t, "what is awaited early", printed(p.Schedule),
		"...Apply StatefulSet/db\nAwaitReady StatefulSet/db\nApply Secret/after-db...")
	if p.Declares(key("Secret/elsewhere/external")) || !p.Declares(key("StatefulSet.apps/db")) {
		t.Error("a dependency outside the bundle is not told from one inside it")
	}
}

func TestDependencyCycleIsNamed(t *testing.T) {
	p := planOf(object(configMap, declared, dependsOn(claim)), object(claim, declared, dependsOn(configMap)))
	expect(t, "the schedule", printed(p.Schedule), "")
	expect(t, "the cycle", report.Printable(fmt.Sprint(p.Refused())),
		configMap+"\n  -> needs "+claim+"\n  -> needs "+configMap)
}

func TestDeleteOrder(t *testing.T) {
	aggregates := func(o *Object, _ *Run) {
		o.Live.Meta.ManagedFields[0].FieldsV1 = metav1.NewFieldsV1(`{"f:aggregationRule": {}}`)
	}
	p := planOf(
		object(namespace, removed),
		object("ClusterRole.rbac.authorization.k8s.io/part", removed),
		object("ClusterRole.rbac.authorization.k8s.io/aggregate", removed, aggregates),
		object(statefulSet, removed),
		object("Service/prod/needs-db", removed, dependsOn(statefulSet)),
		object("APIService.apiregistration.k8s.io/api", removed),
		object(widget, removed))
	expect(t, "the order", names(p), "app, api, needs-db, db, aggregate, part, prod")
}

func TestWhatAnApplyWaitsFor(t *testing.T) {
	waitFor := func(condition, status string) fact {
		return func(_ *Object, run *Run) {
			goal := ready.Goal{Condition: condition, Status: status}
			run.Config.WaitFor = []input.WaitFor{{Target: patterns("*")[0], Goal: goal}}
		}
	}
	skipped := func(_ *Object, run *Run) { run.Config.SkipWait = patterns("*") }
	skippedBefore := func(_ *Object, run *Run) { run.Prior.Config.SkipWait = patterns("*") }
	for _, c := range []struct {
		workload string
		facts    facts
		want     string
	}{
		{"is written", facts{edited}, "readiness"},
		{"is not touched", nil, ""},
		{"is not touched, after a failed apply", facts{incomplete}, "readiness"},
		{"was skipped until now", facts{skippedBefore}, "readiness"},
		{"is skipped", facts{edited, skipped}, ""},
		{"is skipped, and has a wait_for", facts{edited, skipped, waitFor("Synced", "True")}, "Synced"},
		{"has a wait_for", facts{waitFor("Synced", "True")}, "readiness Synced"},
		{"is to become unready", facts{edited, waitFor("Ready", "False")}, "Ready"},
	} {
		var awaited []string
		for _, op := range slices.Concat(planOf(object(statefulSet, installed, both(c.facts...))).Schedule...) {
			if op.Wait.MustBeReady {
				awaited = append(awaited, "readiness")
			}
			for _, goal := range op.Wait.Goals {
				awaited = append(awaited, goal.Condition)
			}
		}
		expect(t, "a workload that "+c.workload, strings.Join(awaited, " "), c.want)
	}
}
