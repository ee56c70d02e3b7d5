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
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/state/inventory"
)

const (
	claim       = "PersistentVolumeClaim/prod/data"
	volume      = "PersistentVolume/disk"
	statefulSet = "StatefulSet.apps/prod/db"
)

var immutableSpec = WriteResult{Err: errors.New("immutable"), Immutable: []string{"spec"}}

// ofSize compares a document with a live object that has the given spec.size.
func ofSize(size int) Comparison {
	live := with(document(key(configMap)).Content, size, "size")
	return Comparison{Live: live, Projected: live}
}

func noForce(_ *Object, run *Run) { run.Config.ForceConflicts = false }

func recreateWasPlanned(o *Object, run *Run) {
	run.PlannedRecreates = append(run.PlannedRecreates, o.ID)
}

func TestWritesThatTheServerObjectsTo(t *testing.T) {
	dryRun := func(result WriteResult) Evidence { return Evidence{DryRuns: about(configMap, result)} }
	compared := func(comparison Comparison) Evidence { return Evidence{Comparisons: about(configMap, comparison)} }
	badSize := errors.New("bad size")
	conflict := dryRun(WriteResult{Conflicts: []api.Conflict{{Field: "spec.size", Manager: "hpa"}}})
	immutable, invalid := dryRun(immutableSpec), dryRun(WriteResult{Err: badSize})
	invalidAsNew := dryRun(WriteResult{Err: immutableSpec.Err, Immutable: []string{"spec"}, CreateErr: badSize})
	noVerdict := dryRun(WriteResult{Err: api.ErrStale})
	adoptable, succeeds := both(others, adopt(input.AdoptAlways)), facts{sameName, creating}
	for _, c := range []struct {
		what    string
		facts   facts
		answers Evidence
		want    string
	}{
		{"no objection", nil, Evidence{}, "Update"},
		{"a conflict", nil, conflict, "Update, taking [{spec.size hpa}]"},
		{"a conflict, without force", facts{noForce}, conflict, "Refuse: ...: spec.size belongs to hpa"},
		{"an invalid document", nil, invalid, "Refuse: The cluster refuses...bad size"},
		{"an immutable field", nil, immutable, `Refuse: ...allow it with recreate = ["` + configMap + `"]`},
		{"an immutable field, under recreate", facts{recreate}, immutable, "Recreate: spec cannot change in place"},
		{"an invalid new object", facts{recreate}, invalidAsNew, "Refuse..."},
		{"one beyond recreate", nil, invalidAsNew, "Refuse: ...bad size"},
		{"an object to adopt", facts{recreate, adoptable}, immutable, "Refuse: ...is ever deleted"},
		{"an unfinished create's object", facts{recreate, unfinished}, immutable, "Recreate..."},
		{"a kept object that holds no data", facts{recreate, keep}, immutable, "Recreate..."},
		{"an invalid document, without validate", facts{unvalidated}, invalid, "Update"},
		{"likewise, under recreate", facts{unvalidated, recreate}, invalid, "Update, may recreate"},
		{"no difference for a successor", succeeds, compared(ofSize(2)), "MarkAsSuccessor"},
		{"a difference for one", succeeds, compared(ofSize(9)), "Refuse: ...would change it"},
		{"no comparison for one", succeeds, compared(Comparison{Err: badSize}), "Refuse: ...compared..."},
		{"no verdict", nil, noVerdict, "Update"},
		{"no verdict, under recreate", facts{recreate}, noVerdict, "Update, may recreate"},
		{"no verdict on another's", facts{recreate, adoptable}, noVerdict, "Adopt"},
	} {
		refined := given(c.answers, object(configMap, installed, edited, both(c.facts...))).Declared[0]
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

func TestApplyRecreatesOnlyWhatItsPlanNamed(t *testing.T) {
	for want, planned := range map[string]fact{
		"Recreate...": recreateWasPlanned, "Refuse: ...the plan did not name it": both(),
	} {
		cluster := clusterOf(object(configMap, installed, edited, recreate, planned))
		cluster.apply(always("Apply", isImmutable))
		expect(t, "the second round", verdicts(cluster.plans[1].Changes), want)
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

func guarded(of string, cost Cost, descriptions ...described) *Plan {
	return given(Evidence{Costs: about(of, cost)}, descriptions...)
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
		{namespace, "a terminating Pod", nil, holding(dependent(pod, both(exists, isTerminating))), "Delete"},
		{namespace, "a workload", nil, holding(dependent(pod, exists)), blocked + namespace + " holds " + pod},
		{namespace, "a claim with our label", nil, holding(dependent(claim, ours)), blocked + "...holds " + claim},
		{namespace, "another bundle's", nil, holding(dependent(configMap, others)), blocked + `...(bundle "billing")`},
		{namespace, "an unreadable owner's", nil, holding(dependent(pod, exists, "x").failing(denied)), "Refuse..."},
		{namespace, "what may not be listed", nil, Cost{ContentsErr: denied}, blocked + "...cannot be checked: denied"},
		{namespace, "a workload, under force_destroy", facts{forceDestroy}, holding(dependent(pod, exists)), "Delete"},
		{namespace, "the unlistable, under force_destroy", facts{forceDestroy}, Cost{ContentsErr: denied}, "Delete"},
		{
			namespace, "what we kept earlier", facts{forceDestroy}, holding(dependent(configMap, wasReleased)),
			"Release: " + configMap + ", which was kept, needs it",
		},
		{namespace, "what keep names", facts{keep, renamed}, holding(dependent(configMap, wasReleased)), "Release..."},
		{crd, "any other object", nil, holding(dependent(widget, exists)), blocked + crd + " holds " + widget},
		{crd, "another bundle's that ours owns", nil, holding(dependent(widget, others, statefulSet)), blocked + "..."},
		{crd, "what ours owns", nil, holding(dependent(widget, exists, statefulSet)), "Delete"},
	} {
		p := guarded(c.of, c.cost, object(c.of, removed, destroying, both(c.facts...)), object(statefulSet, removed))
		expect(t, c.of+" that holds "+c.holds, verdict(p.Removed[0]), c.want)
	}
}

func TestOtherInstancesOfACRDGoFirst(t *testing.T) {
	const other = "Widget.example.com/test/other"
	p := guarded(crd, holding(dependent(widget, ours), dependent(other, exists)),
		object(crd, removed, forceDestroy), object(statefulSet, removed), object(widget, removed))
	expect(t, "the order", names(p), "app other, db, widgets.example.com")

	deletion := p.Schedule[0][1]
	for now, c := range map[string]struct {
		fact  fact
		holds bool
	}{
		"touched":  {both(exists, touched), true},
		"replaced": {both(exists, replaced), false},
		"adopted":  {others, false},
	} {
		if deletion.HoldsFor(deletion.Change.Live, dependent(other, c.fact).Observation) != c.holds {
			t.Errorf("the deletion of an instance that was %s: want %t", now, c.holds)
		}
	}
}

func TestPruningStorage(t *testing.T) {
	const refused = "Refuse: Refusing to delete volumes and claims: "
	claims := func(d Dependent) Cost { return Cost{Claims: []Dependent{d}} }
	boundTo := func(d Dependent) Cost { return Cost{BoundClaim: &d} }
	going := both(exists, isTerminating)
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
		{claim, "that is terminating", facts{isTerminating}, Cost{}, "Delete"},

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
		p := guarded(c.of, c.cost,
			object(c.of, removed, both(c.facts...)), object(configMap, removed), object("Node/n", installed))
		expect(t, c.of+" "+c.when, verdict(p.Removed[0]), c.want)
	}
}

func TestVolumeFollowsTheNamespaceOfItsClaim(t *testing.T) {
	for contents, want := range map[*Cost]string{
		{}: "Delete | Delete",
		new(holding(dependent(claim, wasReleased))): "Release: " + claim + " needs it | Release: ...which was kept...",
	} {
		bound := Cost{BoundClaim: new(dependent(claim, wasReleased))}
		p := given(Evidence{Costs: map[ident.Key]Cost{key(volume): bound, key(namespace): *contents}},
			object(volume, removed, destroying), object(namespace, removed))
		expect(t, "the volume and the Namespace", verdicts(p.Removed), want)
	}
}

func TestRecreatingWhatHoldsData(t *testing.T) {
	ownWidget := holding(dependent(widget, ours))
	ownClaim := Cost{Claims: []Dependent{dependent(claim, exists, statefulSet)}}
	unnamed := func(_ *Object, run *Run) { run.Config.Recreate = nil }
	keepClaims := func(_ *Object, run *Run) { run.Config.Keep = patterns("PersistentVolumeClaim/*") }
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
		p := given(Evidence{DryRuns: about(c.of, immutableSpec), Costs: about(c.of, c.cost)},
			object(c.of, installed, edited, recreate, both(c.facts...)), object(widget, installed))
		expect(t, c.of, verdicts(p.Declared), c.want)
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
		p := decide(object(c.of, removed, both(c.facts...)))
		if got := ChecksFor(p.Run, p.Removed[0]); got != c.want {
			t.Errorf("%s: got %+v, want %+v", c.of, got, c.want)
		}
	}
}

func TestRefusalsAreSortedByWhatGetsPastThem(t *testing.T) {
	p := guarded(namespace, holding(dependent(statefulSet, exists)), object("Secret/test/new", declared, others),
		object("Secret/test/lost", declared, recorded, others), object(namespace, removed))
	expect(t, "at plan", fmt.Sprint(p.Problems(StopsEdit, StopsPlan)), "[Secret/test/new: ...)]")
	expect(t, "at apply", fmt.Sprint(p.Problems(StopsApply, StopsApply)), "[Secret/test/lost: ...)]")
	expect(t, "at prune", fmt.Sprint(p.Problems(StopsPrune, StopsPrune)), "["+namespace+" holds "+statefulSet+"]")
	expect(t, "what was refused", p.Removed[0].Intent().String(), "Delete")
}

func TestPlanWithoutAClusterGoesByTheInventory(t *testing.T) {
	p := planOf(object(configMap, installed, edited, recreate, unobserved), object(widget, installed, unobserved),
		object(claim, removed, unobserved, offline))
	expect(t, "may be recreated", fmt.Sprint(p.Declared[0].MayRecreate, p.Declared[1].MayRecreate), "true false")
	expect(t, "the claim", verdicts(p.Removed), "Refuse: Refusing to delete volumes and claims...")
}

func TestVolumeIsNotPointedAtAnotherClaim(t *testing.T) {
	body := "{apiVersion: v1, kind: PersistentVolume, metadata: {name: disk}, " +
		"spec: {claimRef: {namespace: a, name: c}}}"
	renames := func(o *Object, run *Run) {
		run.Config.Body, run.Config.Fit.RenameNamespaces = &body, map[string]string{"a": "b"}
		built, err := input.Build(run.Config.Source)
		if err != nil {
			t.Fatal(err)
		}
		run.Body, o.Desired = built, built.Objects[0]
	}
	inState := func(o *Object, run *Run) { run.Prior.Inventory.Entries = []inventory.Entry{*o.Recorded} }
	renamedBefore := func(_ *Object, run *Run) { run.Prior.Config.Fit = run.Config.Fit }
	const refused = "Refuse: Volumes would be taken from their claims: ..."
	for _, c := range []struct {
		when  string
		facts facts
		want  string
	}{
		{"in a plan", facts{installed, inState, renames}, refused},
		{"in an apply", facts{installed, inState, renames, applying}, refused},
		{"under force_destroy", facts{installed, inState, renames, applying, forceDestroy}, "Update"},
		{"if it was renamed before", facts{installed, inState, renames, renamedBefore}, "Update"},
		{"if it is new", facts{declared, renames}, "Create"},
	} {
		expect(t, c.when, verdicts(planOf(object(volume, c.facts...)).Declared), c.want)
	}
}
