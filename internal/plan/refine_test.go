package plan

import (
	"errors"
	"fmt"
	"io"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
)

const (
	claim       = "PersistentVolumeClaim/prod/data"
	volume      = "PersistentVolume/disk"
	statefulSet = "StatefulSet.apps/prod/db"
)

func TestWritesThatTheServerObjectsTo(t *testing.T) {
	conflict := WriteResult{Conflicts: []api.Conflict{{Field: "spec.size", Manager: "hpa"}}}
	immutable, invalid := WriteResult{Immutable: "spec"}, errors.New("bad size")
	noForce := func(_ *Object, p *Policy) { p.Config.ForceConflicts = false }
	noValidate := func(_ *Object, p *Policy) { p.Config.Validate = false }
	adoptable := both(others, adopt(input.AdoptAlways))
	planned := func(o *Object, p *Policy) { p.PlannedRecreates = []ident.Key{o.ID} }
	for _, c := range []struct {
		what   string
		facts  facts
		result WriteResult
		want   string
	}{
		{"no objection", nil, WriteResult{}, "Update"},
		{"a conflict", nil, conflict, "Update, taking [{spec.size hpa}]"},
		{"a conflict, without force", facts{noForce}, conflict, "Refuse: ...: spec.size belongs to hpa"},
		{"an invalid document", nil, WriteResult{Rejected: invalid}, "Refuse: The cluster refuses...bad size"},
		{"an immutable field", nil, immutable, `Refuse: ...allow it with recreate = ["` + configMap + `"]`},
		{"an immutable field, under recreate", facts{recreate}, immutable, "Recreate: spec cannot change in place"},
		{"an invalid new object", facts{recreate}, WriteResult{Immutable: "spec", Rejected: invalid}, "Refuse..."},
		{"one beyond recreate", nil, WriteResult{Immutable: "spec", Rejected: invalid}, "Refuse: ...bad size"},
		{"an object to adopt", facts{recreate, adoptable}, immutable, "Refuse: ...is ever deleted"},
		{"an unfinished create's object", facts{recreate, unfinished}, immutable, "Recreate..."},
		{"a kept object that holds no data", facts{recreate, keep}, immutable, "Recreate..."},
		{"an invalid document, without validate", facts{noValidate}, WriteResult{Rejected: invalid}, "Update"},
		{"no difference for a successor", facts{sameName, creating}, WriteResult{}, "Succeed"},
		{"a difference for one", facts{sameName, creating}, WriteResult{Differs: true}, "Refuse: ...would change it"},
		{"no comparison for one", facts{sameName, creating}, WriteResult{Rejected: invalid}, "Refuse: ...compared..."},
		{"an apply whose plan named it", facts{recreate, applying, planned}, immutable, "Recreate..."},
		{"an apply whose plan did not", facts{recreate, applying}, immutable, "Refuse: ...the plan did not name it"},
		{"no verdict", nil, WriteResult{Inconclusive: true}, "Update"},
		{"no verdict, under recreate", facts{recreate}, WriteResult{Inconclusive: true}, "Update, may recreate"},
		{"no verdict on another's", facts{recreate, adoptable}, WriteResult{Inconclusive: true}, "Adopt"},
	} {
		set := decide(object(configMap, installed, edited, both(c.facts...)))
		set = Refine(set, Evidence{Writes: map[ident.Key]WriteResult{key(configMap): c.result}})
		refined := guarded(set, configMap, Cost{}).Declared[0]
		got := verdict(refined)
		if len(refined.TakesFields) > 0 {
			got += fmt.Sprint(", taking ", refined.TakesFields)
		}
		if refined.MayRecreate {
			got += ", may recreate"
		}
		expect(t, c.what, got, c.want)
	}
}

// dependent describes an object that a guard has found. It is owned by the objects with the given keys.
func dependent(text string, f fact, owners ...types.UID) Dependent {
	_, objects := scenario(object(text, f))
	return Dependent{Observation: objects[0].Live, Owners: Owners{UIDs: owners}}
}

func (d Dependent) orphaned() Dependent {
	d.Owners.Orphaned = true
	return d
}

func (d Dependent) failing(err error) Dependent {
	d.Owners.Err = err
	return d
}

func holding(contents ...Dependent) Cost { return Cost{Contents: contents} }

func guarded(set Set, of string, cost Cost) Set {
	return Refine(set, Evidence{Costs: map[ident.Key]Cost{key(of): cost}})
}

func TestDeletingANamespaceOrACRD(t *testing.T) {
	const pod, blocked = "Pod/prod/p", "Refuse: Refusing to delete what holds others' objects: "
	denied := errors.New("denied")
	for _, c := range []struct {
		of, holds string
		facts     facts
		cost      Cost
		want      string
	}{
		{namespace, "nothing", nil, Cost{}, "Delete"},
		{namespace, "only our own object", nil, holding(dependent(statefulSet, ours)), "Delete"},
		{namespace, "what ours owns", nil, holding(dependent(pod, exists, "between", statefulSet)), "Delete"},
		{namespace, "a ConfigMap made by hand", nil, holding(dependent(configMap, exists)), "Delete"},
		{namespace, "an orphan", nil, holding(dependent(pod, exists, "gone").orphaned()), "Delete"},
		{namespace, "a terminating Pod", nil, holding(dependent(pod, both(exists, terminating))), "Delete"},
		{namespace, "a workload", nil, holding(dependent(pod, exists)), blocked + namespace + " holds " + pod},
		{namespace, "a claim with our label", nil, holding(dependent(claim, ours)), blocked + "...holds " + claim},
		{namespace, "another bundle's", nil, holding(dependent(configMap, others)), blocked + `...(bundle "billing")`},
		{namespace, "an unreadable owner's", nil, holding(dependent(pod, exists, "x").failing(denied)), "Refuse..."},
		{namespace, "what may not be listed", nil, Cost{ContentsErr: denied}, blocked + "...cannot be checked: denied"},
		{namespace, "a workload, under force_destroy", facts{forceDestroy}, holding(dependent(pod, exists)), "Delete"},
		{namespace, "the unlistable, under force_destroy", facts{forceDestroy}, Cost{ContentsErr: denied}, "Delete"},
		{
			namespace, "what we kept earlier", facts{forceDestroy}, holding(dependent(configMap, released)),
			"Release: " + configMap + ", which was kept, needs it",
		},
		{namespace, "what keep names", facts{keep, renamed}, holding(dependent(configMap, released)), "Release..."},
		{crd, "any other object", nil, holding(dependent(widget, exists)), blocked + crd + " holds " + widget},
		{crd, "another bundle's that ours owns", nil, holding(dependent(widget, others, statefulSet)), blocked + "..."},
		{crd, "what ours owns", nil, holding(dependent(widget, exists, statefulSet)), "Delete"},
	} {
		set := decide(object(c.of, removed, destroying, both(c.facts...)), object(statefulSet, removed))
		expect(t, c.of+" that holds "+c.holds, verdict(guarded(set, c.of, c.cost).Removed[0]), c.want)
	}
}

func TestOtherInstancesOfACRDGoFirst(t *testing.T) {
	const other = "Widget.example.com/test/other"
	set := decide(object(crd, removed, forceDestroy), object(statefulSet, removed), object(widget, removed))
	set = guarded(set, crd, holding(dependent(widget, ours), dependent(other, exists)))
	expect(t, "the order", fmt.Sprint(set.DeleteOrder()), "[["+widget+" "+other+"] ["+statefulSet+"] ["+crd+"]]")

	instance := set.Instances[0]
	expect(t, "once touched", verdict(set.DecideAgain(instance, dependent(other, both(exists, touched)).Observation)),
		"Delete")
	expect(t, "once replaced", verdict(set.DecideAgain(instance, dependent(other, both(exists, replaced)).Observation)),
		"Forget")
	expect(t, "once adopted", verdict(set.DecideAgain(instance, dependent(other, others).Observation)), "Release")
}

func TestPruningStorage(t *testing.T) {
	const refused = "Refuse: Refusing to delete volumes and claims: "
	claims := func(d Dependent) Cost { return Cost{Claims: []Dependent{d}} }
	boundTo := func(d Dependent) Cost { return Cost{BoundClaim: &d} }
	going := both(exists, terminating)
	forbidden := apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("no"))
	for _, c := range []struct {
		of, when string
		facts    facts
		cost     Cost
		want     string
	}{
		{claim, "in an update", nil, Cost{}, refused + claim},
		{claim, "under force_destroy", facts{forceDestroy}, Cost{}, "Delete"},
		{claim, "in a destroy", facts{destroying}, Cost{}, "Delete"},
		{claim, "that is terminating", facts{terminating}, Cost{}, "Delete"},

		{volume, "that is free", nil, Cost{}, refused + volume},
		{volume, "whose claim stays", nil, boundTo(dependent(claim, exists)), "Release: " + claim + " needs it"},
		{volume, "likewise, in an apply", facts{applying}, boundTo(dependent(claim, exists)), "Release..."},
		{volume, "likewise, in a destroy", facts{destroying}, boundTo(dependent(claim, exists)), "Release..."},
		{volume, "whose claim is going", facts{destroying}, boundTo(dependent(claim, exists, configMap)), "Delete"},

		{statefulSet, "beside another's claim", nil, claims(dependent(claim, exists)), "Delete"},
		{
			statefulSet, "that owns a claim", nil, claims(dependent(claim, exists, statefulSet)),
			refused + claim + ", which would go with " + statefulSet,
		},
		{statefulSet, "whose claim is going", nil, claims(dependent(claim, going, statefulSet)), "Delete"},
		{statefulSet, "if owners may not be read", nil, claims(dependent(claim, exists).failing(forbidden)), "Delete"},
		{statefulSet, "if owners fail", nil, claims(dependent(claim, exists).failing(io.EOF)), "Refuse: Cannot..."},
		{statefulSet, "if the list fails", nil, Cost{ClaimsErr: io.EOF}, "Refuse: Cannot read..."},
		{namespace, "with a declared object's claim", nil, claims(dependent(claim, exists, "Node/n")), refused + "..."},
	} {
		set := decide(object(c.of, removed, both(c.facts...)), object(configMap, removed), object("Node/n", installed))
		expect(t, c.of+" "+c.when, verdict(guarded(set, c.of, c.cost).Removed[0]), c.want)
	}
}

func TestVolumeFollowsTheNamespaceOfItsClaim(t *testing.T) {
	for contents, want := range map[*Cost]string{
		{}:                                       "Delete | Delete",
		new(holding(dependent(claim, released))): "Release: " + claim + " needs it | Release: ...which was kept...",
	} {
		set := decide(object(volume, removed, destroying), object(namespace, removed))
		bound := Cost{BoundClaim: new(dependent(claim, released))}
		set = Refine(set, Evidence{Costs: map[ident.Key]Cost{key(volume): bound, key(namespace): *contents}})
		expect(t, "the volume and the Namespace", verdicts(set.Removed), want)
	}
}

func TestRecreatingWhatHoldsData(t *testing.T) {
	ownWidget := holding(dependent(widget, ours))
	ownClaim := Cost{Claims: []Dependent{dependent(claim, exists, statefulSet)}}
	unnamed := func(_ *Object, p *Policy) { p.Config.Recreate = nil }
	keepClaims := func(_ *Object, p *Policy) { p.Config.Keep = patterns("PersistentVolumeClaim/*") }
	for _, c := range []struct {
		of    string
		facts facts
		cost  Cost
		want  string
	}{
		{claim, nil, Cost{}, "Refuse: Refusing to delete volumes and claims: ...its data would be lost | None"},
		{claim, facts{unnamed}, Cost{}, "Refuse: ...data would be lost; allow...and force_destroy = true | None"},
		{claim, facts{forceDestroy, keepClaims}, Cost{}, "Refuse: ...keep names it | None"},
		{statefulSet, facts{forceDestroy, keepClaims}, ownClaim, "Refuse: ...keep names " + claim + "... | None"},
		{statefulSet, facts{unnamed}, ownClaim, "Refuse: ...so " + claim + " would be deleted too; allow... | None"},
		{statefulSet, facts{unnamed}, Cost{}, `Refuse: ...allow it with recreate = ["` + statefulSet + `"] | None`},
		{claim, facts{forceDestroy}, Cost{}, "Recreate... | None"},
		{statefulSet, nil, ownClaim, "Refuse: ...which would go with... | None"},
		{crd, nil, ownWidget, "Refuse: ...so " + widget + " would be deleted too | None"},
		{crd, nil, Cost{ContentsErr: io.EOF}, "Refuse: ...cannot be checked... | None"},
		{crd, facts{forceDestroy}, ownWidget, "Recreate: ...deleted too | Recreate: it goes with " + crd},
	} {
		set := decide(object(c.of, installed, edited, recreate, both(c.facts...)), object(widget, installed))
		set = Refine(set, Evidence{Writes: map[ident.Key]WriteResult{key(c.of): {Immutable: "spec"}}})
		expect(t, c.of, verdicts(guarded(set, c.of, c.cost).Declared), c.want)
	}
}

func TestChecksBeforeADelete(t *testing.T) {
	for _, c := range []struct {
		of    string
		facts facts
		want  Checks
	}{
		{configMap, nil, Checks{}},
		{"Deployment.apps/prod/web", nil, Checks{}},
		{statefulSet, nil, Checks{Claims: true, ClaimsIn: "prod"}},
		{statefulSet, facts{destroying}, Checks{Claims: true, ClaimsIn: "prod"}},
		{statefulSet, facts{destroying, applying}, Checks{}},
		{"Widget.example.com/global", nil, Checks{Claims: true}},
		{volume, nil, Checks{BoundClaim: true}},
		{crd, facts{forceDestroy}, Checks{Contents: true}},
		{namespace, nil, Checks{Contents: true, Claims: true, ClaimsIn: "prod"}},
		{namespace, facts{helmKeeps}, Checks{}},
	} {
		set := decide(object(c.of, removed, both(c.facts...)))
		if got := set.Policy.Checks(set.Removed[0]); got != c.want {
			t.Errorf("%s: got %+v, want %+v", c.of, got, c.want)
		}
	}
}

func TestRefusalsAreSortedByWhatGetsPastThem(t *testing.T) {
	set := decide(object("Secret/test/new", declared, others), object("Secret/test/lost", declared, recorded, others),
		object(namespace, removed))
	set = guarded(set, namespace, holding(dependent(statefulSet, exists)))
	refusals := set.Refusals()
	expect(t, "at plan", fmt.Sprint(refusals.StopPlan), "[Secret/test/new: ...)]")
	expect(t, "at apply", fmt.Sprint(refusals.StopApply), "[Secret/test/lost: ...)]")
	expect(t, "at prune", fmt.Sprint(refusals.StopPrune), "["+namespace+" holds "+statefulSet+"]")
	expect(t, "what was refused", set.Removed[0].Intent().String(), "Delete")
}

func TestPlanWithoutAClusterGoesByTheInventory(t *testing.T) {
	set := decide(object(configMap, installed, edited, recreate, unobserved), object(widget, installed, unobserved),
		object(claim, removed, unobserved))
	set = Refine(set, WithoutCluster(set))
	expect(t, "may be recreated", fmt.Sprint(set.Declared[0].MayRecreate, set.Declared[1].MayRecreate), "true false")
	expect(t, "the claim", verdicts(set.Removed), "Refuse: Refusing to delete volumes and claims...")
}
