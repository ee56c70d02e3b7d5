package plan

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/marks"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/state/inventory"
	"github.com/kubeyaml/terraform-provider-kubeyaml/yamlsplit"
)

func TestOverlapOfTwoResources(t *testing.T) {
	const role = "ClusterRole.rbac.authorization.k8s.io/"
	old := Footprint{Bundle: marks.Owner{Name: "old"}, Deleted: []ident.Key{key(configMap), key(role + "view")}}
	declaring := func(text string) Footprint {
		return Footprint{Bundle: marks.Owner{Name: "new"}, Declared: []ident.Key{key(text)}}
	}
	for _, c := range []struct {
		other     string
		footprint Footprint
		want      string
	}{
		{"declares the object", declaring(configMap), `[` + configMap + `: bundle "old" deletes it, and...]`},
		{"declares one in another namespace", declaring("ConfigMap/test/app"), "[]"},
		{"gives a cluster-scoped one a namespace", declaring(role + "test/view"), "[" + role + "view: ...]"},
		{"deletes it too", old, "[]"},
		{"has its name and an unknown body", Footprint{Bundle: old.Bundle, BodyUnknown: true}, "[...known yet...]"},
		{"has another name and an unknown body", Footprint{BodyUnknown: true}, "[]"},
	} {
		expect(t, "another that "+c.other, fmt.Sprint(Overlap(old, c.footprint)), c.want)
		expect(t, "in the other order", fmt.Sprint(Overlap(c.footprint, old)), c.want)
	}
}

func TestDeletedIncludesWhatGoesWithAnObject(t *testing.T) {
	p := guarded(holding(dependent(claim, ours), dependent(widget, others)),
		object(namespace, removed, forceDestroy), object(claim, removed),
		object("Secret/test/app", removed, keeps("Secret/*")))
	expect(t, "deleted", fmt.Sprint(p.Deleted()), "["+namespace+" "+widget+" "+claim+"]")
}

func TestUnrecordedObjectsThatHoldDataAreReleased(t *testing.T) {
	unrecorded := func(o *Object, _ *Run) { o.Unrecorded = true }
	for of, want := range map[string]string{
		configMap: "Delete", "Deployment.apps/prod/web": "Delete",
		claim: "Release...", volume: "Release...", statefulSet: "Release...",
		namespace: "Release...", crd: "Release...", widget: "Release...",
	} {
		expect(t, of, verdicts(decide(object(of, removed, unrecorded, destroying)).Removed), want)
		expect(t, of+" by force", verdicts(decide(object(of, removed, unrecorded, forceDestroy)).Removed), "Delete")
	}
}

func TestSignsOfASuccessor(t *testing.T) {
	for _, c := range []struct {
		object string
		facts  facts
		want   bool
	}{
		{"is ours", facts{removed}, false},
		{"names a successor", facts{removed, successor("next")}, true},
		{"names ourselves, from before it was adopted", facts{removed, successor("ours")}, false},
		{"was taken under our name", facts{recorded, sameName}, true},
		{"was taken under another name", facts{recorded, others}, false},
		{"is our predecessor's", facts{succeeded}, false},
		{"was only imported", facts{imported, sameName}, false},
	} {
		if run, objects := scenario(object(configMap, c.facts...)); HasSuccessor(run, objects[0]) != c.want {
			t.Errorf("an object that %s: want %t", c.object, c.want)
		}
	}
}

func TestCreateLabelsItselfAsSuccessorFirstAndAsUnfinishedNext(t *testing.T) {
	run, objects := scenario(
		object(crd, declared, creating), object(namespace, declared, unfinished),
		object(statefulSet, declared, markedBy("finished", "shop")), object(claim, declared, others))
	expect(t, "the ids to ask about", fmt.Sprint(SameNameIDs(run, objects)), "[earlier finished]")
	expect(t, "the schedule", printed(makeWith(run, objects[:3], Evidence{}).Schedule), lines(`
		Label Namespace/prod
		Label StatefulSet/db
		Apply Namespace/prod [unfinished: earlier ours]
		Apply CustomResourceDefinition/widgets.example.com
		AwaitReady CustomResourceDefinition/widgets.example.com, AwaitReady StatefulSet/db
		Unlabel Namespace/prod`))
}

func TestRefusalsOfACreateOverItsOwnNameDoNotStopThePlan(t *testing.T) {
	for what, c := range map[string]struct {
		adopt   input.Adopt
		answers Evidence
	}{
		"a difference":       {input.AdoptNever, Evidence{Comparisons: about(configMap, ofSize(9))}},
		"an immutable field": {input.AdoptAlways, Evidence{DryRuns: about(configMap, immutableSpec)}},
	} {
		for _, phase := range []fact{both(), applying} {
			p := given(c.answers, object(configMap, declared, sameName, creating, adopt(c.adopt), phase))
			if found := p.Findings(); len(found) != 1 || found[0].Severity != StopsCreate {
				t.Errorf("%s: got %+v", what, found)
			}
		}
	}
}

func TestEntriesByName(t *testing.T) {
	byController := func(o *Object, _ *Run) {
		o.Live.Meta.OwnerReferences, o.Live.Meta.ManagedFields = []metav1.OwnerReference{{}}, nil
	}
	labelled := []api.Observation{
		dependent(configMap, sameName), dependent(configMap, sameName), dependent(claim, others),
		dependent(statefulSet, both(sameName, byController)), dependent("Endpoints/prod/web", markedBy("earlier", "")),
	}
	entries, otherNames := EntriesByName("shop", labelled)
	expect(t, "the result", fmt.Sprint(len(entries), " ", entries[0].Key, " ", otherNames),
		"1 "+configMap+` ["billing"]`)
}

func TestDeletionsOfAFailedApply(t *testing.T) {
	p := decide(object("Secret/prod/a", installed, edited), object("Secret/prod/b", installed, edited),
		object("Secret/prod/c", installed, edited), object("Secret/prod/d", removed), object("Secret/prod/e", removed))
	outcomes := []Outcome{
		{Op: Op{Verb: OpRecreate}, Done: true, Deletion: WasDeleted},
		{Op: Op{Verb: OpRecreate}, Deletion: WasDeleted},
		{Op: Op{Verb: OpApply}, Done: true},
		{Op: Op{Verb: OpDelete}, Done: true, Deletion: WasDeleted},
		{Op: Op{Verb: OpDelete}, Deletion: MayBeDeleted},
	}
	for i := range outcomes {
		outcomes[i].Op.Change = &p.Changes[i]
	}
	expect(t, "the report", strings.Join(p.Deletions(outcomes), "; "),
		"...a: deleted and created again; ...b: deleted, and not created again yet; ...d: pruned; ...e: ...no answer")
}

func parse(t *testing.T, text string) map[string]any {
	value, err := yamlsplit.Value(text)
	if err != nil {
		t.Fatal(err)
	}
	return fieldpath.Map(value)
}

func TestBinds(t *testing.T) {
	user := api.User{Name: "system:serviceaccount:prod:ci", Groups: []string{"ops", "system:authenticated"}}
	for subject, want := range map[string]bool{
		"{kind: ServiceAccount, name: ci}":                    true,
		"{kind: ServiceAccount, name: ci, namespace: test}":   false,
		"{kind: User, name: 'system:serviceaccount:prod:ci'}": true,
		"{kind: User, name: ops}":                             false,
		"{kind: Group, name: ops}":                            true,
		"{kind: Group, name: 'system:authenticated'}":         false,
	} {
		if Binds(parse(t, "{subjects: ["+subject+"]}"), "prod", user) != want {
			t.Errorf("%s: want %t", subject, want)
		}
	}
}

func TestSharedNameAloneMakesNoSuccessor(t *testing.T) {
	stateOf := func(id, name, namespace string) State {
		entry := inventory.Entry{Key: key("ConfigMap/app"), Namespace: namespace, UID: types.UID(id)}
		state := State{ID: id, Config: input.Config{Name: name}}
		state.Inventory.Entries = []inventory.Entry{entry}
		return state
	}
	for _, c := range []struct {
		bundle  string
		created State
		want    bool
	}{
		{"has its name and its object", stateOf("new", "app", "a"), true},
		{"has its name, in another namespace", stateOf("new", "app", "b"), false},
		{"has its name and no object", State{ID: "new", Config: input.Config{Name: "app"}}, false},
		{"has its object under another name", stateOf("new", "other", "a"), false},
		{"is the same", stateOf("old", "app", "a"), false},
	} {
		if stateOf("old", "app", "a").IsSucceededBy(c.created) != c.want {
			t.Errorf("a bundle that %s: want %t", c.bundle, c.want)
		}
	}
}

func TestFailedDestroyDoesNotRecordWhatItFoundByLabel(t *testing.T) {
	unrecorded := func(o *Object, _ *Run) { o.Unrecorded = true }
	cluster := clusterOf(object(claim, removed, unrecorded, destroying), object(configMap, removed))
	expect(t, "the destroy", cluster.apply(once("Release", isDenied)), "Release PersistentVolumeClaim/data (denied)...")
	expect(t, "the claim", summary(cluster.state(), claim), "not recorded")
	expect(t, "the recorded object", summary(cluster.state(), configMap), "as before")
}

func TestCreateCannotCountOnAnUnrelatedFailedCreate(t *testing.T) {
	footprintOf := func(owner fact) Footprint {
		mayRetry := func(_ *Object, run *Run) { run.FailedCreates = []string{"theirs", "earlier"} }
		p := planOf(object(configMap, declared, owner, creating, mayRetry))
		if err := p.Refused(); err != nil || !Resumes(p.Run, p.Declared[0]) {
			t.Errorf("by itself, the plan does not resume the object: %v", err)
		}
		return Footprint{Bundle: p.Run.Owner(), Resumed: p.ResumedByID()}
	}
	tainted := Footprint{Bundle: marks.Owner{ID: "theirs", Name: "billing"}}
	const refused = configMap + `, of bundle "shop": belongs to bundle "billing" (id theirs)`
	for _, c := range []struct {
		when          string
		create, other Footprint
		want          string
	}{
		{"the failed create is another resource's", footprintOf(others), tainted, "[" + refused + "]"},
		{"another resource goes on from it too", footprintOf(others), footprintOf(others), "[" + refused + "...]"},
		{"no other resource has it", footprintOf(others), Footprint{Bundle: marks.Owner{ID: "third"}}, "[]"},
		{"it has the create's name", footprintOf(sameName), tainted, "[]"},
	} {
		expect(t, "when "+c.when, fmt.Sprint(Overlap(c.create, c.other)), c.want)
		expect(t, "in the other order", fmt.Sprint(Overlap(c.other, c.create)), c.want)
	}
}

func TestNewBindingOfTheSameUserReplacesAPrunedOne(t *testing.T) {
	const binding = "RoleBinding.rbac.authorization.k8s.io/"
	user := api.User{Name: "ci"}
	binds := func(name string) fact { return nowDeclares("subjects: [{kind: User, name: " + name + "}]") }
	for _, c := range []struct {
		binding described
		want    bool
	}{
		{object(binding+"prod/new", declared, binds("ci")), true},
		{object(binding+"prod/of-another", declared, binds("ops")), false},
		{object(binding+"test/elsewhere", declared, binds("ci")), false},
	} {
		p := decide(c.binding, object(binding+"prod/old", removed))
		if p.ReplacesBinding(p.Removed[0], user) != c.want {
			t.Errorf("%s: want %t", c.binding.key, c.want)
		}
	}
}
