package plan

import (
	"errors"
	"fmt"
	"testing"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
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

func TestRefusalsAreSortedByWhatGetsPastThem(t *testing.T) {
	p := guarded(holding(dependent(statefulSet, exists)), object("Secret/test/new", declared, others),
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
