package plan

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/marks"
)

type troubles []trouble

// roundsCase is an apply. It wants the steps that are executed, with "--" between two rounds.
type roundsCase struct {
	what     string
	objects  bundle
	troubles troubles
	want     string
}

func runRounds(t *testing.T, cases []roundsCase) {
	t.Helper()
	for _, c := range cases {
		expect(t, c.what, clusterOf(c.objects...).apply(c.troubles...), lines(c.want))
	}
}

func TestRoundsAfterARefusedWrite(t *testing.T) {
	update := bundle{object(configMap, installed, edited, noForce), object(deployment, installed, edited)}
	mayRecreate := both(installed, edited, recreate, recreateWasPlanned)
	runRounds(t, []roundsCase{
		{"a lost race", update, troubles{once("Apply Deployment", losesRace)}, `
			Apply ConfigMap/app
			Apply Deployment/app (stale)
			--
			Apply Deployment/app
			AwaitReady Deployment/app`},
		{"a wait for what an earlier round has written", bundle{update[1], object(webhookConfiguration, declared)},
			troubles{once("Apply Validating", losesRace)}, `
			Apply Deployment/app
			Apply ValidatingWebhookConfiguration/guard (stale)
			--
			Apply ValidatingWebhookConfiguration/guard
			AwaitReady Deployment/app`},
		{"an object that another bundle has taken", update, troubles{once("Apply", meanwhile(configMap, others))}, `
			Apply ConfigMap/app (stale)
			--
			error: ConfigMap/prod/app: belongs to bundle "billing" (id theirs)`},
		{"a conflict over a field", update, troubles{once("Apply", hasConflict)}, `
			Apply ConfigMap/app (conflict)
			--
			error: ConfigMap/prod/app: spec.size belongs to hpa`},
		{"a conflict that force cannot settle", update[1:], troubles{once("Apply", hasConflict)}, `
			Apply Deployment/app (conflict)
			--
			error: Deployment.apps/prod/app: conflict`},
		{"a denial", update, troubles{once("Apply", isDenied)}, `
			Apply ConfigMap/app (denied)
			error: ConfigMap/prod/app: denied`},
		{"an immutable field", bundle{object(deployment, mayRecreate)}, troubles{always("Apply", isImmutable)}, `
			Apply Deployment/app (immutable)
			--
			Recreate Deployment/app
			AwaitReady Deployment/app`},
		{"an immutable field, without recreate", update, troubles{always("Apply", isImmutable)}, `
			Apply ConfigMap/app (immutable)
			--
			error: ConfigMap/prod/app: spec cannot change; allow it with recreate = ["ConfigMap/prod/app"]`},
		{"an immutable field of an object that is then replaced", bundle{object(configMap, mayRecreate)},
			troubles{once("Apply", isImmutable), once("Apply", meanwhile(configMap, replaced))}, `
			Apply ConfigMap/app (immutable)
			--
			Apply ConfigMap/app`},
		{"an immutable field of an object that is then edited", bundle{object(configMap, mayRecreate)},
			troubles{once("Apply", isImmutable), once("Apply", meanwhile(configMap, helmKeeps))}, `
			Apply ConfigMap/app (immutable)
			--
			Apply ConfigMap/app`},
		{"a Namespace that has gone just before its write",
			bundle{object(namespace, installed, edited), object(configMap, installed)},
			troubles{once("Apply", isRemoved(namespace))}, `
			Apply Namespace/prod (stale)
			--
			Apply Namespace/prod
			Apply ConfigMap/app`},
		{"an object that is taken just before it is recreated", bundle{object(configMap, mayRecreate)},
			troubles{once("Apply", isImmutable), once("Recreate", meanwhile(configMap, others))}, `
			Apply ConfigMap/app (immutable)
			--
			Recreate ConfigMap/app (stale)
			--
			error: ConfigMap/prod/app: belongs to bundle "billing" (id theirs)`},
		{"a recreated CRD", bundle{object(crd, mayRecreate, noWait, forceDestroy), object(widget, installed)},
			troubles{once("Apply", isImmutable)}, `
			Apply CustomResourceDefinition/widgets.example.com (immutable)
			--
			Recreate CustomResourceDefinition/widgets.example.com
			--
			Apply Widget/app`},
		{"a recreated Namespace", bundle{
			object(namespace, mayRecreate, forceDestroy), object(configMap, installed),
			object(deployment, installed, edited), object("Secret/other/app", installed),
		}, troubles{once("Apply", isImmutable)}, `
			Apply Namespace/prod (immutable)
			--
			Recreate Namespace/prod
			--
			Apply ConfigMap/app
			Apply Deployment/app
			AwaitReady Deployment/app`},
		{"a race that is lost until the timeout", update,
			troubles{{"Apply", 2, losesRace}, once("Apply Dep", losesRace), once("Apply Dep", timeIsUp)}, `
			Apply ConfigMap/app (stale)
			--
			Apply ConfigMap/app (stale)
			--
			Apply ConfigMap/app
			Apply Deployment/app (stale)
			error: Deployment.apps/prod/app: timed out; the last try said: ...`},
	})
}

func TestFailedStepIsFinishedAndNoOtherBegun(t *testing.T) {
	update := bundle{
		object(configMap, installed, edited), object(oldSecret, installed, edited, recreate, recreateWasPlanned),
		object(deployment, installed, edited), object(oldService, removed),
	}
	denied := always("Apply ConfigMap", isDenied)
	runRounds(t, []roundsCase{
		{"a lost race", update, troubles{denied, once("Apply Secret", losesRace)}, `
			Apply ConfigMap/app (denied), Apply Secret/old (stale)
			--
			Apply Secret/old
			error: ConfigMap/prod/app: denied`},
		{"an immutable field", update, troubles{denied, once("Apply Secret", isImmutable)}, `
			Apply ConfigMap/app (denied), Apply Secret/old (immutable)
			--
			Recreate Secret/old
			error: ConfigMap/prod/app: denied`},
		{"a prune", bundle{object(configMap, removed), object(oldSecret, removed), object(namespace, removed)},
			troubles{once("Delete ConfigMap", isDenied), once("Delete Secret", losesRace)}, `
			Delete ConfigMap/app (denied), Delete Secret/old (stale)
			--
			error: ConfigMap/prod/app: denied`},
	})
}

func TestRoundsOfACreate(t *testing.T) {
	create := bundle{object(configMap, declared, creating), object(oldSecret, declared), object(deployment, declared)}
	runRounds(t, []roundsCase{
		{"a lost race after the first write", create, troubles{once("Apply Secret", losesRace)}, `
			Apply ConfigMap/app [unfinished: ours]
			Apply Secret/old (stale)
			--
			Apply Secret/old
			Apply Deployment/app
			AwaitReady Deployment/app
			Unlabel ConfigMap/app`},
		{"a refused first write", create, troubles{always("Apply ConfigMap", isDenied)}, `
			Apply ConfigMap/app [unfinished: ours] (denied)
			--
			Apply ConfigMap/app [unfinished: ours] (denied), Apply Secret/old [unfinished: ours]
			error: ConfigMap/prod/app: denied`},
		{"a first write that needed its neighbour", create[:2], troubles{once("Apply ConfigMap", isDenied)}, `
			Apply ConfigMap/app [unfinished: ours] (denied)
			--
			Apply ConfigMap/app [unfinished: ours], Apply Secret/old [unfinished: ours]
			Unlabel ConfigMap/app, Unlabel Secret/old`},
		{"a label that cannot be taken off", create[:1], troubles{always("Unlabel", isDenied)}, `
			Apply ConfigMap/app [unfinished: ours]
			Unlabel ConfigMap/app (denied)`},
		{"such a label, beside one that loses a race", create[:2], troubles{
			once("Apply ConfigMap", isDenied), always("Unlabel ConfigMap", isDenied), once("Unlabel Secret", losesRace),
		}, `
			...
			Unlabel ConfigMap/app (denied), Unlabel Secret/old (stale)`},
		{"a resumed object", bundle{object(configMap, declared, unfinished, creating)}, nil, `
			Label ConfigMap/app
			Apply ConfigMap/app [unfinished: earlier ours]
			Unlabel ConfigMap/app`},
		{"a resumed object that gets our id before it is recreated",
			bundle{object(configMap, declared, unfinished, creating, recreate, recreateWasPlanned)},
			troubles{always("Apply", isImmutable)}, `
			Label ConfigMap/app
			Apply ConfigMap/app [unfinished: earlier ours] (immutable)
			--
			Relabel ConfigMap/app [unfinished: earlier ours]
			LookAgain ConfigMap/app
			--
			Apply ConfigMap/app [unfinished: ours] (immutable)
			--
			Recreate ConfigMap/app [unfinished: ours]
			Unlabel ConfigMap/app`},
		{"a succession that loses a race", bundle{object(configMap, declared, sameName, creating)},
			troubles{once("Label", losesRace)}, `
			Label ConfigMap/app (stale)
			--
			Label ConfigMap/app`},
	})
}

func TestRoundsOfAPrune(t *testing.T) {
	prune := bundle{object(configMap, removed), object(deployment, removed), object(namespace, removed)}
	runRounds(t, []roundsCase{
		{"an object that is kept during the wait", bundle{object(deployment, installed, edited), prune[0]},
			troubles{once("AwaitReady", meanwhile(configMap, helmKeeps))}, `
			Apply Deployment/app
			AwaitReady Deployment/app
			LookAgain ConfigMap/app
			--
			Release ConfigMap/app`},
		{"an object that is kept during the prune, with its Namespace", prune,
			troubles{once("AwaitGone", meanwhile(configMap, helmKeeps))}, `
			Delete Deployment/app
			AwaitGone Deployment/app
			Delete ConfigMap/app (stale)
			--
			Release ConfigMap/app, Release Namespace/prod`},
		{"an object that is only touched", prune[:1], troubles{once("Delete", meanwhile(configMap, touched))}, `
			Delete ConfigMap/app
			AwaitGone ConfigMap/app`},
		{"a lost race beside a deletion", bundle{prune[0], object(oldSecret, removed)},
			troubles{once("Delete Secret", isRemoved(oldSecret))}, `
			Delete ConfigMap/app, Delete Secret/old (stale)
			--
			Release Secret/old
			AwaitGone ConfigMap/app`},
		{"a stuck object", prune, troubles{once("AwaitGone", isStuck)}, `
			Delete Deployment/app
			AwaitGone Deployment/app (stuck)
			error: Deployment.apps/prod/app: stuck`},
		{"a prune after a round that had nothing left to write",
			bundle{object(configMap, installed, writeOnly, renamed), object(oldSecret, removed)},
			troubles{once("Relabel", meanwhile(configMap, markedBy("ours", "store")))}, `
			Relabel ConfigMap/app (stale)
			--
			LookAgain Secret/old
			--
			Delete Secret/old
			AwaitGone Secret/old`},
		{"a node port that changes hands", bundle{
			object(newService, declared, nowDeclares(nodePort), recreate, noWait),
			object(oldService, removed, holdsNodePort), object(oldSecret, removed),
		}, nil, `
			Delete Service/old
			AwaitGone Service/old
			Apply Service/new
			LookAgain Service/old, LookAgain Secret/old
			--
			Delete Secret/old
			AwaitGone Secret/old`},
	})
}

func TestNamespaceThatHoldsOthersStopsOnlyThePrune(t *testing.T) {
	cluster := clusterOf(object("Secret/other/app", declared), object(namespace, removed), object(configMap, removed))
	cluster.answers.Survey = holding(dependent(statefulSet, exists))
	expect(t, "the apply", cluster.apply(), lines(`
		Apply Secret/app
		LookAgain Namespace/prod, LookAgain ConfigMap/app
		--
		error: Namespace/prod holds StatefulSet.apps/prod/db`))
	expect(t, "what was written", summary(cluster.state(), "Secret/other/app"), "as planned")
	expect(t, "what was to go", summary(cluster.state(), configMap), "as before")
}

func TestRoundsAroundAWait(t *testing.T) {
	lateRestart := bundle{
		object(deployment, installed, mountsApp, restartsOnChange),
		object(configMap, installed, newData, dependsOn(deployment)), object(oldSecret, removed),
	}
	runRounds(t, []roundsCase{
		{"a CRD's update", bundle{
			object(crd, installed, edited, dependsOn(deployment)), object(deployment, installed, edited),
		}, nil, `
			Apply Deployment/app
			AwaitReady Deployment/app
			LookAgain CustomResourceDefinition/widgets.example.com
			--
			Apply CustomResourceDefinition/widgets.example.com
			AwaitReady CustomResourceDefinition/widgets.example.com`},
		{"a hook's Pod, which runs once", bundle{
			object(hookPod, installed, hookOf(everyApply), edited), object(configMap, installed, edited),
		}, troubles{once("Apply", losesRace)}, `
			Recreate Pod/check
			AwaitReady Pod/check
			Apply ConfigMap/app (stale)
			--
			Apply ConfigMap/app`},
		{"a failed hook", bundle{object(migration, declared, hookOf(everyApply)), object(configMap, declared)},
			troubles{once("AwaitReady", failsForGood)}, `
			Apply Job/migrate
			AwaitReady Job/migrate (failed)
			error: Job.batch/prod/migrate: failed`},
		{"a late restart, which is made once", lateRestart, nil, `
			AwaitReady Deployment/app
			Apply ConfigMap/app
			Restart Deployment/app
			AwaitReady Deployment/app
			LookAgain Secret/old
			--
			Delete Secret/old
			AwaitGone Secret/old`},
	})
}

func TestRoundsWhileAWebhookIsDown(t *testing.T) {
	own := object(webhookConfiguration, installed, guardWebhook)
	leaving := object(webhookConfiguration, removed, guardWebhook)
	edit, backend := object(configMap, installed, edited), object(deployment, installed, edited)
	runRounds(t, []roundsCase{
		{"the apply repairs it", bundle{edit, backend, own}, troubles{once("Apply ConfigMap", webhookIsDown)}, `
			Apply ConfigMap/app (webhook down)
			--
			Apply Deployment/app
			Apply ConfigMap/app
			AwaitReady Deployment/app`},
		{"it stays down", bundle{edit, own}, troubles{always("Apply", webhookIsDown)}, `
			Apply ConfigMap/app (webhook down)
			--
			Apply ConfigMap/app (webhook down)
			error: ConfigMap/prod/app: ...guard.example.com...`},
		{"it is not the bundle's", bundle{edit, backend}, troubles{once("Apply", webhookIsDown)}, `
			Apply ConfigMap/app (webhook down)
			error: ConfigMap/prod/app: ...guard.example.com...`},
		{"it has left the body", bundle{edit, leaving, object(oldSecret, removed)},
			troubles{once("Apply", webhookIsDown)}, `
			Apply ConfigMap/app (webhook down)
			--
			LookAgain ValidatingWebhookConfiguration/guard, LookAgain Secret/old
			--
			Delete ValidatingWebhookConfiguration/guard
			AwaitGone ValidatingWebhookConfiguration/guard
			Apply ConfigMap/app
			LookAgain ValidatingWebhookConfiguration/guard, LookAgain Secret/old
			--
			Delete Secret/old
			AwaitGone Secret/old`},
		{"it holds up a destroy", bundle{object(widget, removed, destroying), leaving},
			troubles{once("Delete Widget", webhookIsDown)}, `
			Delete Widget/app (webhook down)
			--
			Delete ValidatingWebhookConfiguration/guard
			AwaitGone ValidatingWebhookConfiguration/guard
			Delete Widget/app
			AwaitGone Widget/app`},
		{"it holds up a prune, and stays in the body", bundle{object(widget, removed), own},
			troubles{once("Delete", webhookIsDown)}, `
			Delete Widget/app (webhook down)
			error: Widget.example.com/prod/app: ...guard.example.com...`},
	})
}

func TestContentsOfATerminatingContainerAreCreatedAgain(t *testing.T) {
	for container, content := range map[string]string{namespace: configMap, crd: widget} {
		cluster := clusterOf(object(container, installed, isTerminating), object(content, installed))
		rounds := cluster.apply()
		expect(t, content+" after\n"+rounds, cluster.labelsOf(content), "kubeyaml/id=ours")
	}
}

func TestLateRestartThatLeavesNoMarkIsNotRepeated(t *testing.T) {
	cluster := clusterOf(object(deployment, installed, mountsApp, restartsOnChange),
		object(configMap, installed, newData, dependsOn(deployment)), object(oldSecret, removed))
	// A mutating webhook takes the annotation out of each write.
	rounds := cluster.apply(always("Restart", func(_ *fakeCluster, o *Outcome) { o.Op.Write.Marks.Restart = "" }))
	if restarts := strings.Count(rounds, "Restart "); restarts != 1 || cluster.err != nil {
		t.Errorf("got %d restarts, and the error %v", restarts, cluster.err)
	}
}

func TestWorkloadThatIsLostBeforeItsLateRestart(t *testing.T) {
	update := bundle{
		object(deployment, installed, mountsApp, restartsOnChange),
		object(configMap, installed, newData, dependsOn(deployment)),
	}
	runRounds(t, []roundsCase{
		{"it is deleted", update, troubles{once("Restart", isRemoved(deployment))}, `
			...Restart Deployment/app (stale)
			--
			Apply Deployment/app...`},
		{"it is taken", update, troubles{once("Restart", meanwhile(deployment, others))}, `
			...Restart Deployment/app (stale)
			--
			error: Deployment.apps/prod/app: belongs to bundle "billing" (id theirs)`},
	})
}

func TestWhenThereIsAStateToSave(t *testing.T) {
	takeover := bundle{object(configMap, declared, sameName, creating, adopt(input.AdoptAlways))}
	destroy := bundle{object(configMap, removed, destroying)}
	for _, c := range []struct {
		when    string
		objects bundle
		trouble trouble
		want    bool
	}{
		{"the plan is refused", bundle{object(configMap, declared, others)}, trouble{}, false},
		{"there is nothing to do", bundle{object(configMap, installed)}, trouble{}, true},
		{"a write has failed", bundle{object(configMap, declared)}, once("Apply", isDenied), true},
		{"a later round is refused", bundle{object(configMap, declared)}, once("", meanwhile(configMap, others)), true},
		{"the announcement has failed", takeover, once("Label", isDenied), false},
		{"the announcement was made", takeover, once("Apply", hasConflict), true},
		{"a destroy has deleted nothing", destroy, once("Delete", isDenied), false},
		{"a destroy is stuck", destroy, once("AwaitGone", isStuck), true},
	} {
		cluster := clusterOf(c.objects...)
		cluster.apply(c.trouble)
		if cluster.lastPlan().HasBegun(cluster.outcomes) != c.want {
			t.Errorf("when %s: want %t", c.when, c.want)
		}
	}
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// randomApply returns a bundle in some state, and a few things that happen during its apply.
func randomApply(random *rand.Rand) (*fakeCluster, troubles) {
	keys := []string{
		namespace, crd, widget, configMap, oldSecret, deployment, statefulSet, claim, migration, webhookConfiguration,
	}
	purpose := pick(random, both(), both(), creating, destroying)
	settings := both(purpose, recreate, pick(random, both(), forceDestroy),
		pick(random, both(), adopt(input.AdoptAlways)))
	run, _ := scenario(object(configMap, purpose))
	var objects bundle
	var all troubles
	for _, text := range keys {
		state := pick(random, removed, removed, recorded, both(removed, helmKeeps), both(removed, isTerminating),
			both(recorded, others), both(imported, exists))
		if run.Purpose != Destroying && random.IntN(3) > 0 {
			state = both(pick(random, fact(declared), installed, both(installed, edited), both(installed, edited),
				both(declared, recorded), both(declared, unfinished), both(installed, edited, isTerminating)),
				pick(random, both(), both(), both(), inWave("1"), hookOf(everyApply)), recreateWasPlanned)
		}
		if text == webhookConfiguration && random.IntN(2) == 0 {
			state = both(pick(random, installed, removed), guardWebhook)
		}
		if random.IntN(4) > 0 {
			objects = append(objects, object(text, state, settings))
		}
	}
	for range random.IntN(5) {
		text := pick(random, keys...)
		verb := pick(random, "Apply", "Apply", "Recreate", "Delete", "Release", "AwaitReady", "LookAgain", "Unlabel")
		happens := meanwhile(text, pick(random, fact(helmKeeps), others, touched, successor("next")))
		switch {
		case random.IntN(3) == 0:
			happens = pick(random, happens, isRemoved(text))
		case verb == "Apply":
			happens = pick[event](random, losesRace, isImmutable, isImmutable, webhookIsDown, isDenied, getsNoAnswer)
			verb += " " + key(text).Kind
		case verb == "Delete":
			happens = pick[event](random, losesRace, webhookIsDown, isDenied)
		}
		all = append(all, trouble{verb, 1 + random.IntN(2), happens})
	}
	return clusterOf(objects...), all
}

// whyUnsafe says what is wrong with a deletion that is about to be sent, or returns "".
func whyUnsafe(cluster *fakeCluster, o *Outcome) string {
	c, isPrune := o.Op.Change, o.Op.Verb == OpDelete
	hasWritten := slices.ContainsFunc(cluster.outcomes, func(earlier Outcome) bool {
		return earlier.Op.Change.Desired != nil
	})
	isInstance := c.Recorded == nil && c.Desired == nil
	switch {
	case isInstance && cluster.run.Config.ForceDestroy:
		return ""
	case c.Ownership != Owned || marks.Of(o.Before.Meta).ID != "ours":
		return "it is not the bundle's"
	case isPrune && (!c.IsFreshlyObserved() || hasWritten):
		return "its guards have not seen the cluster as it is"
	case isPrune && keepMarkOf(&Run{}, o.Before) != "":
		return "it is to be kept"
	case kinds.IsStorage(c.Kind()) && !cluster.run.Config.ForceDestroy && cluster.run.Purpose != Destroying:
		return "it holds data"
	default:
		return ""
	}
}

func TestRandomAppliesEndDeleteSafelyAndLoseNoEntry(t *testing.T) {
	deletions, finished := 0, 0
	for seed := range uint64(600) {
		cluster, all := randomApply(rand.New(rand.NewPCG(seed, 0)))
		var faults []string
		check := func(cluster *fakeCluster, o *Outcome) {
			deletions++
			if why := whyUnsafe(cluster, o); why != "" {
				faults = append(faults, nameOf(o.Op)+": "+why)
			}
		}
		rounds := cluster.apply(append(all, always("Delete", check), always("Recreate", check))...)
		if errors.Is(cluster.err, errEndless) {
			faults = append(faults, errEndless.Error())
		}
		if cluster.err == nil {
			finished++
		}
		if faults = append(faults, unrecordedIn(cluster)...); len(faults) > 0 {
			t.Fatalf("seed %d: %s\n%s", seed, strings.Join(faults, "; "), rounds)
		}
	}
	if deletions < 200 || finished < 200 {
		t.Errorf("only %d deletions were checked, and %d applies finished", deletions, finished)
	}
}

// unrecordedIn names the objects that carry the bundle's id, and that its next state lacks.
func unrecordedIn(cluster *fakeCluster) (faults []string) {
	state := cluster.state()
	for id, live := range cluster.live {
		if live.Exists() && marks.Of(live.Meta).ID == "ours" && summary(state, id.String()) == "not recorded" {
			faults = append(faults, fmt.Sprint(id, " is ours, and not recorded"))
		}
	}
	return faults
}
