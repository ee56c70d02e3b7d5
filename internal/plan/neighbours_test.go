package plan

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
)

func withStored(o *Object, run *Run) {
	o.Stored = func() map[ident.Key]*input.Object { return run.Previous }
}

func TestWhoSetsTheReplicas(t *testing.T) {
	const autoscaler = "HorizontalPodAutoscaler.autoscaling/prod/scaler"
	scales := func(target string) string {
		return "{metadata: {name: scaler}, spec: {scaleTargetRef: " + target + "}}"
	}
	scalesApp := scales("{kind: Deployment, name: app}")
	for name, c := range map[string]struct {
		neighbour described
		live      string
		want      string
	}{
		"a declared autoscaler": {object(autoscaler, declared, nowDeclares(scalesApp)), "{}", "Horizontal.../scaler"},
		"a live one":            {object(configMap, declared), scalesApp, "HorizontalPodAutoscaler/scaler"},
		"one that is leaving":   {object(autoscaler, removed), scalesApp, ""},
		"one that is retargeted": {
			object(autoscaler, installed, nowDeclares(scales("{kind: Deployment, name: other}"))), scalesApp, "",
		},
		"one for another kind": {object(configMap, declared), scales("{kind: StatefulSet, name: app}"), ""},
		"one in another namespace": {
			object("HorizontalPodAutoscaler.autoscaling/test/scaler", declared, nowDeclares(scalesApp)), "{}", "",
		},
		"KEDA's, which needs no kind": {
			object("ScaledObject.keda.sh/prod/queue", declared, nowDeclares(scales("{name: app}"))), "{}",
			"ScaledObject/queue",
		},
	} {
		_, objects := scenario(object(deployment, installed), c.neighbour)
		expect(t, name, AutoscalerOf(objects[0], objects, []map[string]any{fields(c.live)}), c.want)
	}
}

func TestWhoGivesUpAPortFirst(t *testing.T) {
	const old, fresh = "Service/prod/old", "Service/prod/new"
	port := func(number int) string {
		return fmt.Sprintf("spec: {clusterIP: None, ports: [{nodePort: %d}]}", number)
	}
	holds := func(number int) fact { return func(o *Object, _ *Run) { o.Whole = fields(port(number)) } }
	moves := func(from, to int) fact {
		return both(installed, withStored, wasDeclared(port(from)), nowDeclares(port(to)))
	}
	wants := both(declared, nowDeclares(port(30001)))
	keepOld := func(_ *Object, run *Run) { run.Config.Keep = patterns("*/old") }
	for name, c := range map[string]struct {
		old, fresh fact
		want       string
	}{
		"a pruned one, if recreate allows it": {both(removed, holds(30001), recreate), wants, "Create after [old]"},
		"a pruned one, if not":                {both(removed, holds(30001)), wants, "Refuse after [old]"},
		"a pruned one with another port":      {both(removed, holds(30002)), wants, "Create after []"},
		"a kept one":                          {both(removed, holds(30001), keepOld), wants, "Create after []"},
		"one that gets another port":          {moves(30001, 30002), wants, "Create after [old]"},
		"one that swaps":                      {moves(30001, 30002), moves(30002, 30001), "Update after []"},
	} {
		p := planOf(object(fresh, c.fresh), object(old, c.old))
		first := []string{}
		for _, displaced := range p.Displaced(p.Declared[0]) {
			first = append(first, displaced.ID.Name)
		}
		expect(t, name, fmt.Sprint(p.Declared[0].Action, " after ", first), c.want)
	}
}

func TestWhatWaitsForAConfigMapThatAWebhookHoldsUp(t *testing.T) {
	workload := func(label, configMap string) fact {
		return nowDeclares(fmt.Sprintf(`spec: {template: {metadata: {labels: {app: %s}},
  spec: {volumes: [{configMap: {name: %s}}]}}}`, label, configMap))
	}
	for name, c := range map[string]struct {
		workload fact
		waits    bool
	}{
		"a workload that reads it":       {workload("web", "app"), true},
		"one that reads another":         {workload("web", "other"), false},
		"the webhook's backend, to mend": {workload("operator", "app"), false},
	} {
		cluster := clusterOf(object(deployment, installed, c.workload), object(configMap, installed, edited),
			object("Service/prod/hook", installed, alwaysDeclares("spec: {selector: {app: operator}}")),
			object(webhookConfiguration, installed, guardWebhook))
		rounds := cluster.apply(once("Apply ConfigMap/app", webhookIsDown))
		waits := strings.LastIndex(rounds, "Apply ConfigMap/app") < strings.Index(rounds, "Apply Deployment/app")
		if waits != c.waits {
			t.Errorf("%s: waits is %t", name, waits)
		}
	}
}

func TestUnchangedObjectWhoseConversionIsDownIsLeftAlone(t *testing.T) {
	unconvertible := func(o *Object, _ *Run) {
		o.Live = api.Observation{Err: apierrors.NewInternalError(errors.New("conversion webhook for v2 failed"))}
	}
	p := decide(object("Widget.example.com/prod/same", installed, unconvertible),
		object("Widget.example.com/prod/edited", installed, edited, unconvertible))
	expect(t, "the changes", verdicts(p.Declared), "None | Create")
}

func TestWhenReplicasLeaveTheDocument(t *testing.T) {
	scaled, had := owns("hpa/scale", "spec.replicas"), wasDeclared("spec: {replicas: 2}")
	for _, c := range []struct {
		when  string
		facts facts
		want  bool
	}{
		{"they were declared", facts{had, scaled}, true},
		{"they still are", facts{had, scaled, nowDeclares("spec: {replicas: 3}")}, false},
		{"they never were", facts{scaled}, false},
		{"the object has none", facts{had}, false},
	} {
		_, objects := scenario(object(deployment, installed, withStored, both(c.facts...)))
		if objects[0].DropsReplicas() != c.want {
			t.Errorf("when %s: want %t", c.when, c.want)
		}
	}
	byAutoscaler := func(o *Object, _ *Run) { o.Autoscaler = UnknownAutoscaler }
	write := planOf(object(deployment, installed, had, byAutoscaler)).Schedule[0][0].Write
	expect(t, "what the write leaves and removes", fmt.Sprint(write.Leave, write.Remove), "[spec.replicas] []")
}
