package change

import (
	"fmt"
	"testing"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/bundle"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/ident"
)

func withStored(o *Object, p *Policy) {
	o.Stored = func() map[ident.Key]*bundle.Object { return p.Previous }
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
	holds := func(number int) fact { return func(o *Object, _ *Policy) { o.Whole = fields(port(number)) } }
	moves := func(from, to int) fact {
		return both(installed, withStored, wasDeclared(port(from)), nowDeclares(port(to)))
	}
	wants := both(declared, nowDeclares(port(30001)))
	keepOld := func(_ *Object, p *Policy) { p.Config.Keep = patterns("*/old") }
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
		set := Refine(decide(object(fresh, c.fresh), object(old, c.old)), Evidence{Costs: map[ident.Key]Cost{}})
		first := []string{}
		for _, displaced := range set.Displaced(set.Declared[0]) {
			first = append(first, displaced.ID.Name)
		}
		expect(t, name, fmt.Sprint(set.Declared[0].Action, " after ", first), c.want)
	}
}
