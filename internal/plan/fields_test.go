package plan

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/state/inventory"
)

const deployment = "Deployment.apps/prod/app"

func asJSON(text string) []byte {
	converted, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		panic(err)
	}
	return converted
}

func fields(text string) (content map[string]any) {
	if err := json.Unmarshal(asJSON(text), &content); err != nil {
		panic(err)
	}
	content["apiVersion"], content["kind"] = "apps/v1", "Deployment"
	return content
}

// documentOf returns some fields with an object's own kind.
func documentOf(o *Object, text string) map[string]any {
	content := fields(text)
	content["apiVersion"], content["kind"] = document(o.ID).Content["apiVersion"], o.ID.Kind
	return content
}

func nowDeclares(text string) fact {
	return func(o *Object, _ *Run) { o.Desired.Content = documentOf(o, text) }
}

func wasDeclared(text string) fact {
	return func(o *Object, run *Run) { run.Previous[o.ID].Content = documentOf(o, text) }
}

func ignores(path string) fact {
	return func(o *Object, _ *Run) { o.Desired.Ignored = append(o.Desired.Ignored, fieldpath.MustParse(path)) }
}

// owns adds a managedFields entry. manager may go on with "/subresource", or with "!" for a server-side apply.
// Each path reads like "spec.env[name=A].value", where a final dot stands for the mapping or the entry itself.
func owns(manager string, paths ...string) fact {
	return func(o *Object, _ *Run) {
		var owned map[string]any
		for _, path := range paths {
			var steps []string
			for _, step := range fieldpath.MustParse(strings.TrimSuffix(path, ".")) {
				if step.Kind == fieldpath.Match {
					steps = append(steps, fmt.Sprintf(`k:{%q:%q}`, step.Name, step.Value))
				} else {
					steps = append(steps, "f:"+step.Name)
				}
			}
			if strings.HasSuffix(path, ".") {
				steps = append(steps, ".")
			}
			owned = fieldpath.With(owned, map[string]any{}, steps...)
		}
		text, _ := json.Marshal(owned)
		entry := metav1.ManagedFieldsEntry{FieldsV1: metav1.NewFieldsV1(string(text)), Operation: "Update"}
		if strings.HasSuffix(manager, "!") {
			entry.Operation = metav1.ManagedFieldsOperationApply
		}
		entry.Manager, entry.Subresource, _ = strings.Cut(strings.TrimSuffix(manager, "!"), "/")
		o.Live.Meta.ManagedFields = append(o.Live.Meta.ManagedFields, entry)
	}
}

func describeRemovals(removals []Removal) string {
	var lines []string
	for _, r := range removals {
		line := r.Place.String()
		if len(r.From) > 0 {
			line += " from " + strings.Join(r.From, " and ")
		}
		for _, field := range r.Staying {
			line += fmt.Sprintf(", but %s keeps %s", field.Manager, field.Place)
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "; ")
}

func TestWhatLeavesTheDocumentLeavesTheCluster(t *testing.T) {
	const us = "kubeyaml!"
	dropsReplicas := both(wasDeclared("spec: {replicas: 2, paused: true}"), nowDeclares("spec: {paused: true}"))
	dropsVariable := both(wasDeclared("spec: {env: [{name: A, value: a}]}"), nowDeclares("spec: {}"))
	dropsProbe := both(wasDeclared("spec: {probe: {path: /}}"), nowDeclares("spec: {}"))
	for name, c := range map[string]struct {
		facts facts
		want  string
	}{
		"a field of ours alone": {facts{dropsReplicas, owns(us, "spec.replicas")}, "spec.replicas"},
		"one that was taken":    {facts{dropsReplicas, owns("kubectl-edit", "spec.replicas")}, "... from kubectl-edit"},
		"one that nobody owns":  {facts{dropsReplicas}, "spec.replicas"},
		"one that is shared, whatever the manager": {
			facts{dropsReplicas, owns(us, "spec.replicas"), owns("velero!", "spec.replicas")},
			"spec.replicas from velero",
		},
		"one that a person has scaled": {
			facts{dropsReplicas, owns("kubectl/scale", "spec.replicas")}, "spec.replicas from kubectl",
		},
		"one that an autoscaler writes": {
			facts{dropsReplicas, owns("anything/scale", "spec.replicas"), owns("kubectl!", "spec.replicas")},
			"spec.replicas, but anything keeps spec.replicas",
		},
		"a CA bundle that a Job has injected": {
			facts{wasDeclared("spec: {caBundle: a}"), nowDeclares("spec: {}"), owns("certgen", "spec.caBundle")},
			"spec.caBundle, but certgen keeps spec.caBundle",
		},
		"one that is now ignored": {facts{dropsReplicas, owns("kubectl", "spec.replicas"), ignores("spec.*")}, ""},
		"one that was ignored": {
			facts{wasDeclared("spec: {size: 1, a: 1}"), sizeWasIgnored, nowDeclares("spec: {}"),
				owns("k9s", "spec.size")},
			"spec.a",
		},
		"a list entry, and not its neighbours": {
			facts{dropsVariable, owns("kubectl-set", "spec.env[name=A].value", "spec.env[name=B].value")},
			"spec.env[name=A] from kubectl-set",
		},
		"a list entry that nobody owns": {
			facts{dropsVariable, owns("kubectl-set", "spec.env[name=B].value")}, "spec.env[name=A]",
		},
		"a list entry, with what a controller has put into it": {
			facts{dropsVariable, owns("an-operator", "spec.env[name=A].value")}, "spec.env[name=A]",
		},
		"an atomic list, as a whole": {
			facts{wasDeclared("subjects: [{name: a}]"), nowDeclares("{}"), owns("kubectl-set", "subjects")},
			"subjects from kubectl-set",
		},
		"nothing from within an atomic list": {
			facts{
				wasDeclared("subjects: [{name: a}, {name: b}]"), nowDeclares("subjects: [{name: a}]"),
				owns("kubectl-set", "subjects"),
			}, "",
		},
		"a mapping, with what people have put into it": {
			facts{dropsProbe, owns(us, "spec.probe.path"), owns("kubectl-edit", "spec.probe.timeout")},
			"spec.probe from kubectl-edit",
		},
		"a mapping, but for what a controller has put into it": {
			facts{dropsProbe, owns(us, "spec.probe.path"), owns("manager", "spec.probe.timeout")},
			"spec.probe, but manager keeps spec.probe.timeout",
		},
		"a mapping, but for what is ignored in it": {
			facts{dropsProbe, owns("kubectl-edit", "spec.probe.timeout"), ignores("spec.probe.timeout")},
			"spec.probe.path",
		},
		"nothing from a mapping that was declared empty": {
			facts{
				wasDeclared("spec: {resources: {}}"), nowDeclares("spec: {}"),
				owns(us, "spec.resources"), owns("kubectl-set", "spec.resources.limits.cpu"),
			}, "",
		},
		"our keys of data and labels, and not others'": {
			facts{
				wasDeclared("{data: {a: a}, metadata: {labels: {a: a}}}"), nowDeclares("metadata: {}"),
				owns("kubectl-edit", "data.a", "data.b", "metadata.labels.b"),
			}, "data.a from kubectl-edit; metadata.labels.a",
		},
		"not the ServiceAccount's other name": {
			facts{
				nowDeclares("spec: {template: {spec: {serviceAccountName: a}}}"), wasDeclared("{}"),
				owns(us, "spec.template.spec.serviceAccount"), owns("kubectl!", "spec.template.spec.serviceAccount"),
			}, "",
		},
		"a shared key of a write-only object": {
			facts{writeOnly, pending, nowDeclares("data: {a: a}"), owns(us, "data.a", "data.b"),
				owns("kubectl!", "data.b")},
			"data.b from kubectl",
		},
	} {
		p := decide(object(deployment, installed, both(c.facts...)))
		expect(t, name, describeRemovals(Removals(p.Run, p.Declared[0])), c.want)
	}
}

func TestPortWithoutAProtocolIsNotItsUDPTwin(t *testing.T) {
	both := func(o *Object, _ *Run) {
		o.Live.Meta.ManagedFields = append(o.Live.Meta.ManagedFields, metav1.ManagedFieldsEntry{
			Manager: "kubectl", FieldsV1: metav1.NewFieldsV1(`{"f:ports": {
				"k:{\"port\":53,\"protocol\":\"TCP\"}": {}, "k:{\"port\":53,\"protocol\":\"UDP\"}": {}}}`),
		})
	}
	p := decide(object(deployment, installed, both,
		wasDeclared("ports: [{port: 53}, {port: 53, protocol: UDP}]"), nowDeclares("ports: [{port: 53}]")))
	expect(t, "the removals", describeRemovals(Removals(p.Run, p.Declared[0])),
		"ports[port=53,protocol=UDP] from kubectl")
}

func TestWithoutForceConflictsNoFieldIsTakenToRemoveIt(t *testing.T) {
	polite := func(_ *Object, run *Run) { run.Config.ForceConflicts = false }
	for manager, want := range map[string]string{
		"kubectl-edit":            "Refuse: Fields belong...spec.size has left the body, and belongs to kubectl-edit",
		"kube-controller-manager": "Update",
	} {
		p := decide(object(deployment, installed, polite, nowDeclares("spec: {}"), owns(manager, "spec.size")))
		expect(t, manager, verdicts(p.Declared), want)
	}
}

func TestRetryRemovesWhatTheFailedUpdateWasTo(t *testing.T) {
	taken := owns("kubectl-edit", "spec.size")
	failed := decide(object(deployment, installed, nowDeclares("spec: {}"), taken))
	private, err := NextState(failed, nil, nil, false).Inventory.Encode()
	stored, decodeErr := inventory.Decode(private)
	if err = cmp.Or(err, decodeErr); err != nil {
		t.Fatal(err)
	}
	afterFailure := func(o *Object, _ *Run) { o.Recorded = &stored.Entries[0] }
	for body, want := range map[string]string{"spec: {}": "spec.size from kubectl-edit", "spec: {size: 1}": ""} {
		retry := decide(object(deployment, installed, afterFailure, wasDeclared("spec: {}"), nowDeclares(body), taken))
		expect(t, body, describeRemovals(Removals(retry.Run, retry.Declared[0])), want)
	}
}

func TestWhatCountsAsAManualChange(t *testing.T) {
	const restartedAt = `spec.template.metadata.annotations["kubectl.kubernetes.io/restartedAt"]`
	const label = `metadata.labels["kubeyaml/id"]`
	for name, c := range map[string]struct {
		fact fact
		want string
	}{
		"a field":                {owns("kubectl-patch", "spec.ingress"), "spec.ingress by kubectl-patch"},
		"a label, from k9s":      {owns("k9s", "metadata.labels.", "metadata.labels.a"), "metadata.labels.a by k9s"},
		"a scale, from Lens":     {owns("node-fetch/scale", "spec.replicas"), "spec.replicas by node-fetch"},
		"a controller's field":   {owns("kube-controller-manager", "spec.ingress"), ""},
		"an unknown manager's":   {owns("injector", "spec.ingress"), ""},
		"a declared field":       {owns("kubectl-edit", "spec.size"), ""},
		"a status":               {owns("kubectl-edit/status", "status.phase"), ""},
		"a finalizer":            {owns("kubectl-edit", "metadata.finalizers.", "metadata.finalizers.a"), ""},
		"a restore from a dump":  {owns("kubectl-create", label, "spec.clusterIP"), ""},
		"a restart of a rollout": {owns("kubectl-rollout", "spec.template.metadata.annotations.", restartedAt), ""},
		"a field that a controller shares": {
			both(owns("kubectl!", "spec.volumeName"), owns("kube-controller-manager", "spec.volumeName")), "",
		},
		"a list entry, as one": {
			owns("kubectl-set", "spec.env.", "spec.env[name=B].", "spec.env[name=B].name", "spec.env[name=B].value"),
			"spec.env[name=B] by kubectl-set",
		},
		"nothing in a list entry that someone else has made": {
			owns("kubectl-set", "spec.containers[name=sidecar].env."), "",
		},
		"a new mapping, as one": {
			owns("kubectl-edit", "spec.probe.", "spec.probe.path", "spec.probe.port"), "spec.probe by kubectl-edit",
		},
		"a field in a mapping that was there": {
			owns("kubectl-edit", "spec.strategy.surge"), "spec.strategy.surge by kubectl-edit",
		},
		"what is not ignored of a new mapping": {
			both(owns("kubectl-set", "spec.limits.", "spec.limits.cpu", "spec.limits.memory"),
				ignores("spec.limits.cpu")),
			"spec.limits.memory by kubectl-set",
		},
		"an ignored list entry": {
			both(owns("kubectl-set", "spec.env[name=B].", "spec.env[name=B].value"), ignores("spec.env[name=B]")), "",
		},
	} {
		run, objects := scenario(object(deployment, installed, c.fact))
		var found []string
		for _, field := range ManualCandidates(run, objects[0]) {
			found = append(found, field.Place.String()+" by "+field.Manager)
		}
		expect(t, name, strings.Join(found, "; "), c.want)
		if c.want != "" && manualStampOf(run, objects[0]) == "" {
			t.Errorf("%s: a refresh would not look for it", name)
		}
	}
}

func TestRestartedRolloutCostsARefreshNothing(t *testing.T) {
	run, objects := scenario(object(deployment, installed, owns("kubectl-rollout",
		"spec.template.metadata.annotations.",
		`spec.template.metadata.annotations["kubectl.kubernetes.io/restartedAt"]`)))
	expect(t, "the stamp", manualStampOf(run, objects[0]), "")
}

func TestRevertRemovesOnlyWhatTheRefreshFoundAndIsStillManual(t *testing.T) {
	refreshed := func(o *Object, run *Run) { o.Recorded.Manual = ManualCandidates(run, *o) }
	mode := func(m input.ManualChanges) fact { return func(_ *Object, run *Run) { run.Config.ManualChanges = m } }
	found := both(installed, owns("kubectl-patch", "spec.ingress"), refreshed, mode(input.RevertManualChanges))
	for name, c := range map[string]struct {
		since fact
		want  string
	}{
		"nothing":                      {both(), "Update [spec.ingress]"},
		"another field is added":       {owns("k9s", "spec.egress"), "Update [spec.ingress]"},
		"a controller shares it":       {owns("manager!", "spec.ingress"), "None []"},
		"it is named in ignore_fields": {ignores("spec.ingress"), "None []"},
		"it is declared":               {nowDeclares("spec: {size: 1, ingress: []}"), "Update []"},
		"the argument is warn":         {mode(input.WarnOfManualChanges), "None []"},
	} {
		p := decide(object(deployment, found, c.since))
		expect(t, name, fmt.Sprint(p.Declared[0].Action, fieldsToTake(p.Run, p.Declared[0])), c.want)
	}
}

func TestMaskedKeyOfAListEntryIsNeitherNamedNorRemembered(t *testing.T) {
	masksNames := func(_ *Object, run *Run) {
		run.Prior.Config.Sensitive = input.Fields{{Target: patterns("*")[0], Paths: []string{"spec.users[*].name"}}}
	}
	p := decide(object(deployment, installed, masksNames, nowDeclares("spec: {}"),
		wasDeclared("spec: {users: [{name: canary}], env: [{name: A}]}")))
	var named []string
	for _, removal := range Removals(p.Run, p.Declared[0]) {
		named = append(named, Describe(p.Run, p.Declared[0].Object, removal.Place))
	}
	expect(t, "the names", strings.Join(named, ", "), "spec.env[name=A], spec.users[*]")
	remembered := NextState(p, nil, nil, false).Inventory.Entries[0].Dropped
	expect(t, "private state", fmt.Sprint(remembered), "[spec.env[name=A]]")
}
