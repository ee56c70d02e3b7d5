package plan

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/marks"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/state/inventory"
)

const migration = "Job.batch/prod/migrate"

// trigger gives the object a trigger's old and new value. "" stands for no key, and "?" for unknown.
func trigger(was, is string) fact {
	return func(o *Object, run *Run) {
		of := func(value string) input.Triggers {
			if value == "" {
				return nil
			}
			return input.Triggers{{Target: patterns(o.ID.Kind + "/*")[0], Value: value, Unknown: value == "?"}}
		}
		run.Prior.Config.Triggers, run.Config.Triggers, run.RestartID = of(was), of(is), "new"
	}
}

func restartsOnChange(_ *Object, run *Run) {
	run.Prior.Config.RestartOnChange, run.Config.RestartOnChange, run.RestartID = patterns("*"), patterns("*"), "new"
}

func owed(o *Object, _ *Run) { o.Recorded.Restart = "x" }

func restarted(id string) fact {
	return func(o *Object, _ *Run) { o.Live.Meta.Annotations[marks.RestartAnnotation] = id }
}

func alwaysDeclares(text string) fact { return both(wasDeclared(text), nowDeclares(text)) }

func podSpec(spec string) fact { return alwaysDeclares("spec: {template: {spec: " + spec + "}}") }

var (
	mountsApp = podSpec("{volumes: [{configMap: {name: app}}]}")
	newData   = both(wasDeclared("data: {k: a}"), nowDeclares("data: {k: b}"))
	sameData  = alwaysDeclares("data: {k: a}")
)

// restarting writes a change as its action, the id that is sent with it, and the causes of its restart.
func restartVerdict(c Change) string {
	return strings.Join(strings.Fields(fmt.Sprint(c.Action, " ", c.restartID(), " ",
		strings.Join(c.Restart.Causes, "; "))), " ")
}

func TestTriggers(t *testing.T) {
	changed := trigger("1", "2")
	for _, c := range []struct {
		when, key string
		facts     facts
		want      string
	}{
		{"is the same", deployment, facts{installed, trigger("1", "1")}, "None"},
		{"is added", deployment, facts{installed, trigger("", "1")}, "None"},
		{"is added, and unknown", deployment, facts{installed, trigger("", "?")}, "None"},
		{"is removed", deployment, facts{installed, restarted("old"), trigger("1", "")}, "None old"},
		{"stays in an update", deployment, facts{installed, restarted("old"), edited}, "Update old"},
		{"changes", deployment, facts{installed, changed}, `Update new triggers["Deployment/*"] has changed`},
		{"is unknown", deployment, facts{installed, trigger("1", "?")}, "Update new ... not known until apply"},
		{"changes with no cluster", deployment, facts{installed, unobserved, changed}, "Create new ..."},
		{"changes for a StatefulSet", "StatefulSet.apps/prod/db", facts{installed, changed}, "Update new ..."},
		{"changes for a DaemonSet", "DaemonSet.apps/prod/agent", facts{installed, changed}, "Update new ..."},
		{"changes for a CronJob", "CronJob.batch/prod/app", facts{installed, changed}, "None"},
		{"changes for a Pod", "Pod/prod/app", facts{installed, restarted("copied"), changed}, "None"},
		{"changes for a new workload", deployment, facts{declared, changed}, "Create"},
		{"changes for a missing workload", deployment, facts{declared, recorded, changed}, "Create"},
		{"changes in a takeover", deployment, facts{declared, imported, exists, changed}, "Adopt"},
		{"changes for a write-only workload", deployment, facts{installed, writeOnly, changed}, "Relabel new ..."},
		{"changes for a withheld one", deployment, facts{installed, writeOnly, withheld, changed}, "Relabel new ..."},
		{"changes for a Job", migration, facts{installed, changed}, "Update new ..."},
		{"changes for a write-only Job", migration, facts{installed, writeOnly, changed}, "Update new ..."},
		{"changes for a withheld Job", migration, facts{installed, writeOnly, withheld, changed}, "Refuse new ..."},
		{"changes for a gone Job", migration, facts{declared, recorded, selfDeleting, changed}, "Create new ..."},
		{"is added to a gone Job", migration, facts{declared, recorded, selfDeleting, trigger("", "1")}, "None"},
		{"is owed", deployment, facts{installed, owed, trigger("2", "2")}, "Update x an earlier apply failed..."},
		{"is owed, and changes again", deployment, facts{installed, owed, changed}, "Update new ..."},
		{"is owed, and was made", migration, facts{installed, owed, restarted("x"), trigger("2", "2")}, "None x"},
		{"is owed, and removed", deployment, facts{installed, owed, trigger("2", "")}, "None"},
	} {
		expect(t, "when the trigger "+c.when, restartVerdict(decide(object(c.key, c.facts...)).Declared[0]), c.want)
	}
}

func TestTriggeredJobIsRecreatedOnce(t *testing.T) {
	job := object(migration, installed, trigger("1", "2"))
	p := given(Evidence{DryRuns: about(migration, immutableSpec)}, job)
	expect(t, "without recreate", restartVerdict(p.Declared[0]), "Recreate new ...")
	expect(t, "once it has gone", restartVerdict(afterLostRace(p).Declared[0]), "Create new ...")

	cluster := clusterOf(job)
	expect(t, "the apply", cluster.apply(always("Apply", isImmutable)), lines(`
		Apply Job/migrate (immutable)
		--
		Recreate Job/migrate
		AwaitReady Job/migrate`))
	expect(t, "the new Job's restart", marks.LastRestart(cluster.live[key(migration)].Meta), "new")

	p = given(Evidence{DryRuns: about(migration, immutableSpec)},
		object(migration, installed, unfinished, trigger("1", "2")))
	first := p.Schedule[0][0]
	expect(t, "an earlier try's Job gets our id and no restart", nameOf(first)+first.Write.Marks.Restart,
		"Relabel Job/migrate")
}

func TestWhatChangesAWorkloadsConfiguration(t *testing.T) {
	newVersion := func(_ *Object, run *Run) { run.Config.WriteOnlyVersion = new("2") }
	keyAddedByHand := func(o *Object, run *Run) {
		owns("kubectl-edit", "data.extra")(o, run)
		run.Config.ManualChanges, o.Recorded.Manual = input.RevertManualChanges, ManualCandidates(run, *o)
	}
	const rolls = "Update new ConfigMap/prod/app "
	for _, c := range []struct {
		when  string
		facts facts
		want  string
	}{
		{"is the same", facts{installed, sameData}, "None"},
		{"has a new value", facts{installed, newData}, rolls + "changes"},
		{"loses a key", facts{installed, sameData, nowDeclares("data: {}")}, rolls + "changes"},
		{"gains bytes", facts{installed, sameData, nowDeclares("{data: {k: a}, binaryData: {b: AA}}")}, rolls + "..."},
		{"is labelled", facts{installed, sameData, nowDeclares("{data: {k: a}, metadata: {labels: {a: b}}}")}, "None"},
		{"changes an ignored key", facts{installed, newData, ignores("data.k")}, "None"},
		{"is newly masked", facts{installed, sameData, masked}, "None"},
		{"is in a renamed bundle", facts{installed, sameData, func(o *Object, _ *Run) {
			o.Live.Meta.Annotations[marks.NameAnnotation] = "before"
		}}, "None"},
		{"has an edited label", facts{installed, sameData, drifted, owns("kubeyaml!", "data.k")}, "None"},
		{"has edited data", facts{installed, sameData, drifted, owns("kubectl", "data.k")}, rolls + "was edited..."},
		{"loses a key that was added by hand", facts{installed, sameData, keyAddedByHand}, rolls + "was edited..."},
		{"is missing", facts{declared, recorded, sameData}, rolls + "is created"},
		{"is taken over", facts{declared, exists, adopt(input.AdoptUnowned)}, rolls + "...is not known"},
		{"leaves the bundle", facts{removed}, "None"},
		{"is write-only", facts{installed, newData, writeOnly}, "None"},
		{"is write-only, with no cluster", facts{installed, writeOnly, unobserved}, "None"},
		{"is write-only, with a new version", facts{installed, writeOnly, newVersion}, rolls + "...is not known"},
		{"is withheld", facts{installed, writeOnly, withheld, newVersion}, "None"},
		{"becomes write-only", facts{installed, sameData, becomesWriteOnly}, "None"},
	} {
		p := decide(object(deployment, installed, mountsApp, restartsOnChange), object(configMap, c.facts...))
		expect(t, "when the ConfigMap "+c.when, restartVerdict(p.Declared[0]), c.want)
	}
}

func TestEveryWayToReadConfiguration(t *testing.T) {
	const secret = "Secret/prod/app"
	for spec, want := range map[string]string{
		"{containers: [{}, {env: [{}, {valueFrom: {configMapKeyRef: {name: app}}}]}]}": configMap,
		"{containers: [{env: [{valueFrom: {secretKeyRef: {name: app}}}]}]}":            secret,
		"{containers: [{envFrom: [{configMapRef: {name: app}}]}]}":                     configMap,
		"{initContainers: [{envFrom: [{secretRef: {name: app}}]}]}":                    secret,
		"{volumes: [{configMap: {name: app}}, {configMap: {name: app}}]}":              configMap,
		"{volumes: [{secret: {secretName: app}}]}":                                     secret,
		"{volumes: [{projected: {sources: [{configMap: {name: app}}]}}]}":              configMap,
		"{volumes: [{projected: {sources: [{secret: {name: app}}]}}]}":                 secret,
		"{volumes: [{configMap: {name: elsewhere}}]}":                                  "",
		"{imagePullSecrets: [{name: app}]}":                                            "",
		"{volumes: nonsense, containers: [{envFrom: [{secretRef: {name: 1}}]}]}":       "",
	} {
		p := decide(object(deployment, installed, podSpec(spec), restartsOnChange),
			object(configMap, installed, newData), object(secret, installed, newData),
			object("ConfigMap/test/elsewhere", installed, newData))
		got := strings.Join(p.Declared[0].Restart.Causes, "; ")
		expect(t, spec, strings.TrimSuffix(got, " changes"), want)
	}
}

func TestRestartOnChangeCountsFromTheApplyThatSetsIt(t *testing.T) {
	decideWith := func(f fact) Change {
		return decide(object(deployment, installed, mountsApp, restartsOnChange, f),
			object(configMap, installed, newData)).Declared[0]
	}
	added := decideWith(func(_ *Object, run *Run) { run.Prior.Config.RestartOnChange = nil })
	expect(t, "added", restartVerdict(added), "Update new ConfigMap/prod/app changes")
	dropped := decideWith(func(_ *Object, run *Run) { run.Config.RestartOnChange = nil })
	expect(t, "removed", restartVerdict(dropped), "None")
}

func TestWithheldWorkloadRestartsByWhatItWasKnownToRead(t *testing.T) {
	first := decide(object(deployment, installed, mountsApp, writeOnly), object(configMap, installed))
	entry := NextState(first, nil, nil, true).Inventory.Entries[0]
	asRecorded := func(o *Object, _ *Run) { o.Recorded = &entry }
	second := decide(object(deployment, installed, writeOnly, withheld, asRecorded, restartsOnChange),
		object(configMap, installed, newData))
	expect(t, "the workload", restartVerdict(second.Declared[0]), "Relabel new ConfigMap/prod/app changes")
}

func TestRestartFollowsAConfigMapThatDependsOnItsWorkload(t *testing.T) {
	p := planOf(object(deployment, installed, mountsApp, restartsOnChange, restarted("old")),
		object(configMap, installed, newData, dependsOn(deployment)))
	expect(t, "in its turn", restartVerdict(p.Declared[0]), "None old ...")
	restart := p.Schedule[2][0]
	expect(t, "after the ConfigMap", nameOf(restart)+" "+restart.Write.Marks.Restart, "Restart Deployment/app new")
}

func TestRestartIsOwedUntilTheObjectShowsIt(t *testing.T) {
	workload := object(deployment, installed, writeOnly, trigger("1", "2"))
	for when, want := range map[string]struct {
		trouble trouble
		owed    string
	}{
		"it is refused":      {once("Relabel", isDenied), "new"},
		"its answer is lost": {once("Relabel", getsNoAnswer), "new"},
		"it is made":         {trouble{}, ""},
	} {
		cluster := clusterOf(workload)
		cluster.apply(want.trouble)
		state := cluster.state()
		expect(t, "when "+when, state.Inventory.Entries[0].Restart, want.owed)

		state.Inventory = inventory.Inventory{Fresh: &inventory.Fresh{Restarts: state.OwedRestarts()}}
		state.Objects = map[string]string{deployment: "{}"}
		expect(t, "in the retry of a create, when "+when, state.WithEntries().Inventory.Entries[0].Restart, want.owed)
	}
	p := planOf(workload)
	expect(t, "when it is not reached", NextState(p, nil, nil, false).Inventory.Entries[0].Restart, "new")
	expect(t, "awaited", printed(p.Schedule), "Relabel Deployment/app\nAwaitReady Deployment/app")
}

func TestPlanOfARetryHasTheRestartsOfItsApply(t *testing.T) {
	run, objects := scenario(object(migration, declared, ours, creating, trigger("1", "2")))
	failed := run.Prior
	failed.Objects = map[string]string{migration: "{}"}
	run.Prior.Config = input.Config{}
	run.Body = &input.Bundle{Objects: []*input.Object{objects[0].Desired}}
	run.AsRetryOf(failed)
	p := Decide(run, objects)
	expect(t, "the Job", restartVerdict(p.Declared[0]), `Update new triggers["Job/*"] has changed`)
	expect(t, "what is recreated", fmt.Sprint(p.Recreates()), "["+migration+"]")
}
