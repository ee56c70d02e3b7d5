package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/marks"
)

type bundle []described

const (
	oldSecret  = "Secret/prod/old"
	oldService = "Service/prod/old"
	newService = "Service/prod/new"
	nodePort   = "spec: {ports: [{nodePort: 30001}]}"
)

func holdsNodePort(o *Object, _ *Run) { o.Whole = fields(nodePort) }

func inWave(number string) fact {
	return func(o *Object, _ *Run) {
		const name = "argocd.argoproj.io/sync-wave"
		o.Desired.Content = fieldpath.With(o.Desired.Content, number, "metadata", "annotations", name)
	}
}

func noWait(_ *Object, run *Run) { run.Config.Wait = false }

// A schedule goes on after a LookAgain, to show what is left. The apply stops there, and makes a new one.
func TestSchedules(t *testing.T) {
	for _, c := range []struct {
		what    string
		objects bundle
		want    string
	}{
		{"nothing to do", bundle{object(configMap, installed), object(deployment, installed)}, ""},
		{"a create", bundle{
			object(webhookConfiguration, declared, creating), object(widget, declared, notServed),
			object(deployment, declared), object(configMap, declared), object("ServiceAccount/prod/app", declared),
			object(crd, declared, definesWidgets), object(namespace, declared),
		}, `
			Apply Namespace/prod [unfinished: ours]
			Apply CustomResourceDefinition/widgets.example.com
			Apply ServiceAccount/app
			Apply ConfigMap/app
			Apply Deployment/app
			Apply Widget/app
			Apply ValidatingWebhookConfiguration/guard
			AwaitReady Widget/app, AwaitReady Deployment/app, AwaitReady CustomResourceDefinition/widgets.example.com
			Unlabel Namespace/prod`},
		{"a create whose label must not go with a Job", bundle{
			object(migration, declared, recorded, selfDeleting, edited, creating, noWait), object(deployment, declared),
		}, `
			Apply Deployment/app [unfinished: ours]
			Apply Job/migrate
			Unlabel Deployment/app`},
		{"an update with a prune", bundle{
			object(configMap, installed, edited), object(deployment, installed, edited), object(statefulSet, installed),
			object(oldSecret, removed), object(oldService, removed), object("Secret/prod/kept", removed, helmKeeps),
		}, `
			Apply ConfigMap/app
			Apply Deployment/app
			AwaitReady Deployment/app
			LookAgain Secret/old, LookAgain Service/old, LookAgain Secret/kept
			Release Secret/kept
			Delete Service/old
			AwaitGone Service/old
			Delete Secret/old
			AwaitGone Secret/old`},
		{"a prune alone, which has just looked", bundle{object(configMap, installed), object(oldSecret, removed)}, `
			Delete Secret/old
			AwaitGone Secret/old`},
		{"a destroy", bundle{
			object(namespace, removed, destroying), object(crd, removed), object(configMap, removed),
			object(deployment, removed), object(widget, removed), object(webhookConfiguration, removed),
			object(oldSecret, recorded), object(statefulSet, removed, isTerminating),
		}, `
			Release Secret/old
			Delete Widget/app
			AwaitGone Widget/app
			Delete ValidatingWebhookConfiguration/guard
			AwaitGone ValidatingWebhookConfiguration/guard
			Delete Deployment/app
			AwaitGone Deployment/app, AwaitGone StatefulSet/db
			Delete ConfigMap/app
			AwaitGone ConfigMap/app
			Delete Namespace/prod, Delete CustomResourceDefinition/widgets.example.com
			AwaitGone Namespace/prod, AwaitGone CustomResourceDefinition/widgets.example.com`},
		{"hooks and waves", bundle{
			object("Job.batch/prod/post", declared, hookOf("post-upgrade")), object(deployment, declared, inWave("1")),
			object(statefulSet, declared), object(migration, declared, hookOf("pre-upgrade")),
			object("Job.batch/prod/install", declared, hookOf("pre-install")), object(namespace, declared),
		}, `
			Apply Namespace/prod
			Apply Job/migrate
			AwaitReady Job/migrate
			Apply StatefulSet/db
			AwaitReady StatefulSet/db
			Apply Deployment/app
			AwaitReady Deployment/app
			Apply Job/post
			AwaitReady Job/post`},
		{"a hook's Pod that runs again", bundle{
			object(configMap, installed, edited), object(hookPod, installed, hookOf(everyApply), edited),
		}, `
			Recreate Pod/check
			AwaitReady Pod/check
			Apply ConfigMap/app`},
		{"depends-on, which waits even for what is unchanged", bundle{
			object(configMap, declared, dependsOn(statefulSet)), object(statefulSet, installed),
			object(deployment, declared, dependsOn(configMap)),
		}, `
			AwaitReady StatefulSet/db
			Apply ConfigMap/app
			Apply Deployment/app
			AwaitReady Deployment/app`},
		{"a restart with the write", bundle{
			object(deployment, installed, mountsApp, restartsOnChange), object(configMap, installed, newData),
		}, `
			Apply ConfigMap/app
			Apply Deployment/app
			AwaitReady Deployment/app`},
		{"a late restart", bundle{
			object(deployment, installed, mountsApp, restartsOnChange),
			object(configMap, installed, newData, dependsOn(deployment)),
		}, `
			AwaitReady Deployment/app
			Apply ConfigMap/app
			Restart Deployment/app
			AwaitReady Deployment/app`},
		{"a node port that a pruned Service holds", bundle{
			object(configMap, installed, edited, noWait), object(newService, declared, nowDeclares(nodePort), recreate),
			object(oldService, removed, holdsNodePort), object(oldSecret, removed),
		}, `
			Apply ConfigMap/app
			LookAgain Service/old, LookAgain Secret/old
			Delete Service/old
			AwaitGone Service/old
			Apply Service/new
			LookAgain Service/old, LookAgain Secret/old
			Delete Secret/old
			AwaitGone Secret/old`},
		{"a node port that a Service gives up", bundle{
			object(newService, declared, nowDeclares(nodePort), noWait),
			object(oldService, installed, withStored, wasDeclared(nodePort)),
		}, `
			Apply Service/old
			Apply Service/new`},
		{"a succession", bundle{
			object(namespace, declared, creating), object(oldSecret, declared, sameName),
		}, `
			Label Secret/old
			Apply Namespace/prod [unfinished: ours]
			Unlabel Namespace/prod`},
		{"a takeover from a bundle of the same name, which is announced", bundle{
			object(namespace, declared, creating, adopt(input.AdoptAlways)), object(configMap, declared, sameName),
		}, `
			Label ConfigMap/app
			Apply Namespace/prod [unfinished: ours]
			Apply ConfigMap/app
			Unlabel Namespace/prod, Unlabel ConfigMap/app`},
		{"a terminating object", bundle{object(configMap, installed, isTerminating)}, "Apply ConfigMap/app"},
		{"a label that an earlier apply has left", bundle{
			object(configMap, installed, hasLabels(map[string]any{marks.UnfinishedPrefix + "ours": "true"})),
		}, "Unlabel ConfigMap/app"},
		{"a CRD's update after a wait", bundle{
			object(crd, installed, edited, dependsOn(deployment)), object(deployment, installed, edited),
		}, `
			Apply Deployment/app
			AwaitReady Deployment/app
			LookAgain CustomResourceDefinition/widgets.example.com
			Apply CustomResourceDefinition/widgets.example.com
			AwaitReady CustomResourceDefinition/widgets.example.com`},
	} {
		p := planOf(c.objects...)
		expect(t, c.what, printed(p.Schedule), lines(c.want))
		if err := p.Refused(); err != nil {
			t.Errorf("%s: %v", c.what, err)
		}
	}
}

func TestLabelsThatAnObjectLeavesWith(t *testing.T) {
	unfinishedLabel := hasLabels(map[string]any{marks.UnfinishedPrefix + "ours": "true"})
	for _, c := range []struct {
		object string
		facts  facts
		want   string
	}{
		{"is kept", facts{removed, keep, unfinishedLabel}, ""},
		{"has a successor", facts{removed, successor("next"), destroying}, "kubeyaml/id=next"},
		{"we are the successor of", facts{succeeded, destroying}, "kubeyaml/id=earlier"},
		{"was only imported", facts{imported, others}, "kubeyaml/id=theirs"},
		{"was taken", facts{recorded, others}, "kubeyaml/id=theirs"},
	} {
		cluster := clusterOf(object(configMap, c.facts...))
		expect(t, "the apply", cluster.apply(), "Release ConfigMap/app")
		expect(t, "an object that "+c.object, cluster.labelsOf(configMap), c.want)
		expect(t, "its entry", summary(cluster.state(), configMap), "not recorded")
	}
}

func TestWhichRefusalsMayComeFromALaggingServer(t *testing.T) {
	for _, c := range []struct {
		when    string
		objects bundle
		want    string
	}{
		{"its CRD is written", bundle{object(crd, declared, definesWidgets), object(widget, declared)}, "app"},
		{"its CRD is not", bundle{
			object(crd, installed, definesWidgets, func(o *Object, run *Run) { run.Previous[o.ID] = o.Desired }),
			object(widget, declared),
		}, ""},
		{"its port was held", bundle{
			object(newService, declared, nowDeclares(nodePort), recreate), object(oldService, removed, holdsNodePort),
		}, "new"},
		{"its port was free", bundle{object(newService, declared, nowDeclares(nodePort))}, ""},
	} {
		var lagging []string
		for _, op := range slices.Concat(planOf(c.objects...).Schedule...) {
			if op.MayLag {
				lagging = append(lagging, op.Change.ID.Name)
			}
		}
		expect(t, "when "+c.when, strings.Join(lagging, " "), c.want)
	}
}

func TestWhetherAnOpHoldsAfterALostRace(t *testing.T) {
	newSpec := func(o *Object, _ *Run) { o.Live.Meta.Generation++ }
	inOtherVersion := func(o *Object, _ *Run) { o.Live.Ref.Version = "v2" }
	const all, ofMarks = "Apply Recreate Relabel Restart Label Unlabel Release Delete", "Label Unlabel Release Delete"
	for _, c := range []struct {
		change string
		now    fact
		want   string
	}{
		{"a new status", both(ours, touched, owns("operator/status", "status.phase")), all},
		{"a new spec", both(ours, newSpec), ofMarks},
		{"a new manager", both(ours, owns("kubectl-edit", "data.a")), ofMarks},
		{"a deletion", both(ours, isTerminating), ofMarks},
		{"a new label", both(ours, successor("next")), "Unlabel"},
		{"a new annotation", both(ours, helmKeeps), "Unlabel"},
		{"another owner", others, ""},
		{"another object", both(ours, replaced), ""},
		{"another version", both(ours, inOtherVersion), ""},
		{"no object", both(), ""},
	} {
		var verbs []string
		judged, now := dependent(configMap, ours), dependent(configMap, c.now)
		for verb := OpApply; verb <= OpDelete; verb++ {
			if (Op{Verb: verb}).HoldsFor(judged, now) {
				verbs = append(verbs, verb.String())
			}
		}
		expect(t, "the ops that hold after "+c.change, strings.Join(verbs, " "), c.want)
	}
	absent := dependent(configMap, both())
	if (Op{Verb: OpApply}).HoldsFor(absent, absent) {
		t.Error("a create that lost a race is sent again")
	}
}

// largeBundle has as many workloads as ServiceAccounts, role bindings and ConfigMaps.
func largeBundle(size int, more ...described) (*Run, []Object) {
	run, objects := scenario(more...)
	add := func(kind, name string, content map[string]any) {
		id := key(kind + "/prod/" + name)
		o := Object{ID: id, PatternKey: id, Desired: document(id), Live: refOf(id).Observed(nil)}
		maps.Copy(o.Desired.Content, content)
		objects = append(objects, o)
	}
	for i := range size / 4 {
		name := fmt.Sprint("app-", i)
		add("ServiceAccount", name, nil)
		add("ConfigMap", name, nil)
		add("Deployment.apps", name, fieldpath.With(nil, name, "spec", "template", "spec", "serviceAccountName"))
		add("RoleBinding.rbac.authorization.k8s.io", name,
			map[string]any{"subjects": []any{map[string]any{"kind": "ServiceAccount", "name": name}}})
	}
	run.Applying = true
	return run, objects
}

// The same number of objects is planned as one bundle and as twenty. If that is linear, both take about equally
// long, and so a busy machine slows both alike.
func TestOneHookDoesNotMakeOrderingQuadratic(t *testing.T) {
	const total, parts, tries, mostTimesSlower = 10_000, 20, 4, 3
	measure := func(size int) time.Duration {
		run, objects := largeBundle(size, object(migration, declared, hookOf(everyApply)))
		start := time.Now()
		for range total / size {
			if p := Make(run, objects, NoEvidence()); p.Schedule[0][0].Change.ID != key(migration) {
				t.Fatal("the hook does not come first")
			}
		}
		return time.Since(start)
	}
	for range tries {
		inParts, whole := measure(total/parts), measure(total)
		t.Logf("%v as %d bundles, and %v as one", inParts, parts, whole)
		if whole < mostTimesSlower*inParts {
			return
		}
	}
	t.Errorf("one large bundle takes more than %d times as long as the small ones together", mostTimesSlower)
}
