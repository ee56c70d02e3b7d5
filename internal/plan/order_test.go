package plan

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ready"
)

func names(order [][]Change) string {
	var waves []string
	for _, wave := range order {
		var inWave []string
		for _, c := range wave {
			inWave = append(inWave, c.ID.Name)
		}
		waves = append(waves, strings.Join(inWave, " "))
	}
	return strings.Join(waves, ", ")
}

func TestApplyOrder(t *testing.T) {
	set := decide(
		object("ValidatingWebhookConfiguration.admissionregistration.k8s.io/hook", declared),
		object("Rule.other.io/late", declared, notServed),
		object(widget, declared, notServed),
		object("Secret/prod/after-db", declared, dependsOn("StatefulSet.apps/db")),
		object(statefulSet, declared, dependsOn("Secret/elsewhere/external")),
		object("ConfigMap/prod/conf", declared),
		object("ServiceAccount/prod/account", declared),
		object(crd, declared, definesWidgets),
		object(namespace, declared))
	order, err := set.ApplyOrder()
	expect(t, "the order", fmt.Sprint(names(order), " ", err),
		"widgets.example.com prod, account, conf, db, after-db, app, late, hook <nil>")

	awaited, external := set.Dependencies()
	expect(t, "the dependencies", fmt.Sprint(awaited, external),
		"map["+statefulSet+":true] map["+statefulSet+":[Secret/elsewhere/external]]")
}

func TestDependencyCycleIsNamed(t *testing.T) {
	set := decide(object(configMap, declared, dependsOn(claim)), object(claim, declared, dependsOn(configMap)))
	_, err := set.ApplyOrder()
	expect(t, "the cycle", fmt.Sprint(err), configMap+"\n  -> needs "+claim+"\n  -> needs "+configMap)
}

func TestDeleteOrder(t *testing.T) {
	aggregates := func(o *Object, _ *Policy) {
		o.Live.Meta.ManagedFields[0].FieldsV1 = metav1.NewFieldsV1(`{"f:aggregationRule": {}}`)
	}
	set := decide(
		object(namespace, removed),
		object("ClusterRole.rbac.authorization.k8s.io/part", removed),
		object("ClusterRole.rbac.authorization.k8s.io/aggregate", removed, aggregates),
		object(statefulSet, removed),
		object("Service/prod/needs-db", removed, dependsOn(statefulSet)),
		object("APIService.apiregistration.k8s.io/api", removed),
		object(widget, removed))
	expect(t, "the order", names(set.DeleteOrder()), "app, api, needs-db, db, aggregate, part, prod")
}

func TestWhatAnApplyWaitsFor(t *testing.T) {
	waitFor := func(condition, status string) fact {
		return func(_ *Object, p *Policy) {
			goal := ready.Goal{Condition: condition, Status: status}
			p.Config.WaitFor = []input.WaitFor{{Target: patterns("*")[0], Goal: goal}}
		}
	}
	skipped := func(_ *Object, p *Policy) { p.Config.SkipWait = patterns("*") }
	wasSkipped := func(_ *Object, p *Policy) { p.Prior.Config.SkipWait = patterns("*") }
	for _, c := range []struct {
		workload           string
		facts              facts
		result             Result
		awaited, readiness bool
	}{
		{"was written", nil, Written, true, true},
		{"was not touched", nil, AlreadyApplied, false, true},
		{"was not touched, after a failed apply", facts{incomplete}, AlreadyApplied, true, true},
		{"was skipped until now", facts{wasSkipped}, AlreadyApplied, true, true},
		{"is skipped", facts{skipped}, Written, true, false},
		{"has a wait_for", facts{waitFor("Synced", "True")}, AlreadyApplied, true, true},
		{"is to become unready", facts{waitFor("Ready", "False")}, Written, true, false},
	} {
		set := decide(object(statefulSet, installed, both(c.facts...)))
		awaited := len(set.Awaited([]Outcome{set.Declared[0].Outcome(c.result, nil)})) > 0
		readiness := set.Policy.MustBeReady(set.Declared[0].Object)
		if awaited != c.awaited || readiness != c.readiness {
			t.Errorf("a workload that %s: awaited is %t, and readiness %t", c.workload, awaited, readiness)
		}
	}
}
