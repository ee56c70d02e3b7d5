package plan

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan/loss"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/state/inventory"
)

const (
	blueprint = "Blueprint.factory.io/blueprint"
	product   = "Product.made.io/product"
)

func createdLate(o *Object, _ *Run) { o.Recorded.Late = true }

func createdAt(second int64) fact {
	return func(o *Object, _ *Run) { o.Live.Meta.CreationTimestamp = metav1.NewTime(time.Unix(second, 0)) }
}

func TestLateKindsGoBeforeWhatBroughtThem(t *testing.T) {
	const part = "Part.made.io/part"
	crdOf := func(text string) string { return refOf(key(text)).CRD().String() }
	late := object(product, removed, createdLate, createdAt(2))
	for _, c := range []struct {
		what    string
		objects bundle
		survey  *loss.Survey
		want    string
	}{
		{"nothing was late", bundle{object(product, removed, createdAt(2))}, nil, "blueprint product"},
		{"a late object", bundle{late}, nil, "product, blueprint"},
		{"one of the same second", bundle{object(product, removed, createdLate, createdAt(1))}, nil,
			"product, blueprint"},
		{"another of its kind", bundle{late, object("Product.made.io/other", removed, createdAt(2))}, nil,
			"product other, blueprint"},
		{"a newer object of another kind", bundle{late, object(part, removed, createdAt(3))}, nil,
			"product part, blueprint"},
		{"an object that depends on it", bundle{late, object(part, removed, dependsOn(product))}, nil,
			"part, product, blueprint"},
		{"a CRD that has an owner", bundle{object(product, removed)},
			holding(dependent(crdOf(product), exists, blueprint)), "product, blueprint"},
		{"a chain of those", bundle{late, object(part, removed, createdLate)},
			holding(dependent(crdOf(product), exists, blueprint), dependent(crdOf(part), exists, product)),
			"part, product, blueprint"},
	} {
		objects := append(bundle{object(blueprint, removed, createdAt(1))}, c.objects...)
		expect(t, c.what, names(guarded(c.survey, objects...)), c.want)
	}
}

func TestLatenessIsRemembered(t *testing.T) {
	isLate := func(state State) bool { return state.Inventory.Entries[0].Late }
	for what, c := range map[string]struct {
		objects bundle
		want    bool
	}{
		"its kind is served": {bundle{object(widget, declared)}, false},
		"the bundle has its CRD": {bundle{
			object(widget, declared, notServed), object(crd, declared, definesWidgets),
		}, false},
		"its kind is to come": {bundle{object(widget, declared, notServed)}, true},
		"it is updated":       {bundle{object(widget, installed, createdLate, edited)}, true},
	} {
		cluster := clusterOf(c.objects...)
		cluster.apply()
		state := cluster.state()
		state.Inventory = inventory.Inventory{Fresh: &inventory.Fresh{Late: state.CreatedLate()}}
		retried := state.WithEntries().CreatedLate()
		if isLate(cluster.state()) != c.want || (len(retried) > 0) != c.want {
			t.Errorf("%s: late is %v, and a retry has %v", what, isLate(cluster.state()), retried)
		}
	}
}
