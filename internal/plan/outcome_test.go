package plan

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

func withSummaries(problems ...*report.Problem) string {
	var all []string
	for _, problem := range problems {
		all = append(all, problem.Summary+": "+problem.Error())
	}
	return strings.Join(all, " | ")
}

func failsWith(err error) event { return func(_ *fakeCluster, o *Outcome) { o.Err = err } }

func TestWhatAnApplyWarnsOf(t *testing.T) {
	serverWarns := func(_ *fakeCluster, o *Outcome) { o.Warnings = []string{"v1 is deprecated"} }
	adopts := adopt(input.AdoptAlways)
	const app = ": " + configMap + ": "
	for _, c := range []struct {
		object  string
		facts   facts
		trouble trouble
		want    string
	}{
		{"is updated", facts{installed, edited}, trouble{}, ""},
		{"is deleted", facts{removed}, trouble{}, ""},
		{"has gone", facts{recorded}, trouble{}, ""},
		{"the server warns of", facts{declared}, once("Apply", serverWarns), "The cluster warns" + app + "v1 is..."},
		{"is taken over", facts{declared, others, adopts}, trouble{}, "...taken over" + app + `...bundle "billing"...`},
		{
			"has our marks by the second try", facts{declared, others, adopts},
			once("Apply", meanwhile(configMap, ours)), "...taken over" + app + `...bundle "billing"...`,
		},
		{"was imported", facts{declared, imported, exists}, trouble{}, ""},
		{"is succeeded to", facts{declared, sameName, creating}, trouble{}, "...its successor" + app + "...earlier)"},
		{"is kept", facts{removed, keep}, trouble{}, "Objects were released" + app + "keep names it"},
		{"is handed over", facts{removed, successor("next"), destroying}, trouble{}, "...handed over...the id next"},
		{"was taken", facts{recorded, others}, trouble{}, "Objects were not deleted..." + app + "belongs to..."},
		{"keeps its label", facts{declared, creating}, once("Unlabel", isDenied), "...not be removed" + app + "denied"},
	} {
		cluster := clusterOf(object(configMap, c.facts...))
		if rounds := cluster.apply(c.trouble); cluster.err != nil {
			t.Errorf("an object that %s:\n%s", c.object, rounds)
		}
		expect(t, "an object that "+c.object, withSummaries(cluster.warnings...), c.want)
	}
}

func TestWhyAnApplyFails(t *testing.T) {
	isInterrupted := func(_ *fakeCluster, o *Outcome) { o.Blocker = &Blocker{Reason: "busy", Interrupted: true} }
	conversionDown := apierrors.NewInternalError(errors.New("conversion webhook for v2 failed"))
	workload, job, old := object(deployment, declared), object(migration, declared), object(oldSecret, removed)
	for _, c := range []struct {
		object  described
		trouble trouble
		want    string
	}{
		{workload, once("Apply", isDenied), "Applying objects failed: " + deployment + ": denied"},
		{workload, once("Apply", failsWith(api.CannotReach("host", io.EOF))), "Cannot use the cluster: ...host: EOF"},
		{workload, once("Apply", webhookIsDown), "An admission webhook cannot be reached: " + deployment + "..."},
		{workload, once("Apply", failsWith(conversionDown)), "A conversion webhook cannot be reached: ..."},
		{workload, once("AwaitReady", isNotReady), "Objects are not ready: " + deployment + ": not ready"},
		{workload, once("AwaitReady", failsForGood), "Objects are not ready: " + deployment + ": failed"},
		{workload, once("AwaitReady", isInterrupted), "The wait was interrupted: " + deployment + ": busy"},
		{workload, once("AwaitReady", failsWith(Unreadable.Errorf("no watch"))), "Cannot read objects: no watch"},
		{
			job, once("AwaitReady", failsForGood),
			"Objects are not ready: ...failed" + report.Break + "    A Job runs once...",
		},
		{
			object(migration, declared, hookOf(everyApply)), once("AwaitReady", failsForGood),
			"A hook has failed: " + migration + ": failed",
		},
		{old, once("Delete", isDenied), "Deleting objects failed: " + oldSecret + ": denied"},
		{old, once("AwaitGone", isStuck), "Objects are stuck in deletion: " + oldSecret + ": stuck"},
		{old, once("AwaitGone", isDenied), "Cannot read objects: " + oldSecret + ": denied"},
	} {
		cluster := clusterOf(c.object)
		cluster.apply(c.trouble)
		if problem, isReported := errors.AsType[*report.Problem](cluster.err); isReported {
			expect(t, c.trouble.op, withSummaries(problem), c.want)
		} else {
			t.Errorf("got %v, want %s", cluster.err, c.want)
		}
	}
}

func TestSeverities(t *testing.T) {
	dryRun := func(result WriteResult) Evidence { return Evidence{DryRuns: about(configMap, result)} }
	update, patched := both(installed, edited), both(owns("p!", "spec.size"), byPatch)
	for _, c := range []struct {
		what    string
		object  described
		answers Evidence
		want    Severity
	}{
		{"a server's warning", object(configMap, update), dryRun(WriteResult{Warnings: []string{"old"}}), Warning},
		{
			"a Namespace with others' objects", object(namespace, removed),
			Evidence{Survey: holding(dependent(statefulSet, exists))}, StopsPrune,
		},
		{
			"a create over its own name", object(configMap, declared, sameName, creating),
			Evidence{Comparisons: about(configMap, ofSize(9))}, StopsCreate,
		},
		{"our object that was taken", object(configMap, declared, recorded, others), Evidence{}, StopsApply},
		{"ours, taken under our name", object(configMap, declared, recorded, sameName), Evidence{}, StopsApply},
		{"a lost withheld one", object(configMap, declared, recorded, writeOnly, withheld), Evidence{}, StopsApply},
		{"another's object", object(configMap, declared, others), Evidence{}, StopsEdit},
		{"a replaced import", object(configMap, declared, imported, exists, replaced), Evidence{}, StopsEdit},
		{"an immutable field", object(configMap, update), dryRun(immutableSpec), StopsEdit},
		{"a pruned claim", object(claim, removed), Evidence{}, StopsEdit},
		{"a field of a patch", object(configMap, update, patched), Evidence{}, StopsEdit},
		{
			"a conflict", object(configMap, update, noForce),
			dryRun(WriteResult{Conflicts: []api.Conflict{{Field: "spec"}}}), StopsFinishedBundle,
		},
		{"no cluster", object(configMap, update), dryRun(WriteResult{Err: api.CannotReach("host", io.EOF)}), StopsPlan},
		{"a cycle", object(configMap, declared, dependsOn(configMap)), Evidence{}, StopsPlan},
	} {
		p := given(c.answers, c.object)
		if found := p.Findings(); len(found) != 1 || found[0].Severity != c.want {
			t.Errorf("%s: got %+v, want the severity %d", c.what, found, c.want)
		}
		if isRefused := p.Refused() != nil; isRefused != (c.want > Warning) {
			t.Errorf("%s: refused is %t", c.what, isRefused)
		}
	}
}

func TestRefusalAsAWarningKeepsItsAdvice(t *testing.T) {
	warning := AsWarnings(NotOwned.Errorf("it is theirs"))[0]
	expect(t, "the warning", withSummaries(warning), WillFail+NotOwned.Summary+": it is theirs")
	expect(t, "its advice", fmt.Sprint(warning.Advice), NotOwned.Advice)
}
