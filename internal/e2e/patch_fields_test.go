package e2e

import (
	"context"
	"maps"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldset"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan/patch"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
	patches "github.com/kubeyaml/terraform-provider-kubeyaml/internal/resource/patch"
)

// essence is what a destroy must bring back: an object's UID, its content, and who owns which field.
func essence(object map[string]any) map[string]any {
	var owners []string
	for _, entry := range fieldset.Entries(object) {
		for _, place := range fieldset.Of(entry).Members() {
			if entry.Subresource != "status" {
				owners = append(owners, entry.Manager+" "+string(entry.Operation)+" "+place.String())
			}
		}
	}
	slices.Sort(owners)
	var counters []fieldpath.Path
	for _, path := range []string{
		"status", "metadata.resourceVersion", "metadata.generation", "metadata.managedFields",
		`metadata.annotations["deployment.kubernetes.io/revision"]`,
		`metadata.annotations["deprecated.daemonset.template.generation"]`,
	} {
		counters = append(counters, fieldpath.MustParse(path))
	}
	content := fieldpath.WithoutAll(object, fieldpath.FindAll(counters, object))
	return map[string]any{"content": content, "owners": owners}
}

// patcher calls the engine as Terraform would. What server-side apply does to each
// sort of field needs a real API server and no CLI, which makes many cases affordable.
type patcher struct {
	*scene
	name   string
	engine *patches.Resources
	state  *patch.State
}

func (s *scene) patcher(name string) *patcher {
	p := &patcher{scene: s, name: name}
	p.restart()
	return p
}

// restart forgets all but the state, as a new provider process does.
func (p *patcher) restart() {
	settings := kube.Settings{ConfigPaths: []string{filepath.Join(p.Dir, "kubeconfig")}, Explicit: true}
	p.engine = &patches.Resources{Cluster: kube.New(settings, 4, "test"), Progress: func(context.Context, string) {}}
}

// edit is a body, and the paths to remove from all its objects.
type edit struct {
	body   string
	remove []string
}

func (p *patcher) config(e edit) patch.Config {
	var remove input.Fields
	if len(e.remove) > 0 {
		everything, err := ident.ParsePattern("*")
		must(p.t, err)
		remove = input.Fields{{Target: everything, Paths: e.remove}}
	}
	return patch.Config{
		Source: input.Source{Body: new(p.expand(e.body)), Namespace: p.scene.name},
		Name:   p.name, ForceConflicts: true, Remove: remove,
		Timeouts: input.Timeouts{Create: time.Minute, Update: time.Minute, Delete: time.Minute},
	}
}

func (p *patcher) said(warnings *report.Warnings, err error) (output, error) {
	var lines []string
	for _, problem := range slices.Concat(warnings.All(), report.Problems(err, report.Topic{})) {
		lines = append(lines, problem.Summary+": "+problem.Error())
	}
	return output{p.scene, strings.Join(lines, "\n")}, err
}

// save keeps a state as Terraform does: as text, and only if there is one.
func (p *patcher) save(state *patch.State) {
	if state != nil {
		text, err := state.Record.Encode()
		must(p.t, err)
		state.Record, err = patch.Decode(text)
		must(p.t, err)
		p.state = state
	}
}

func (p *patcher) tryApply(e edit) (output, error) {
	var warnings report.Warnings
	p.restart()
	proposal := patches.Proposal{Config: p.config(e), Prior: p.state, SourceKnown: true, Known: true}
	objects, err := p.engine.Plan(p.t.Context(), proposal, &warnings)
	if err != nil {
		return p.said(&warnings, err)
	}
	state, err := p.engine.Apply(p.t.Context(), proposal.Config, p.state, objects, &warnings)
	p.save(state)
	return p.said(&warnings, err)
}

func (p *patcher) hasDrift() bool {
	state, err := p.engine.Read(p.t.Context(), *p.state, &report.Warnings{})
	must(p.t, err)
	return !state.Complete || !maps.Equal(state.Objects, p.state.Objects)
}

// apply also requires that the patch has then settled.
func (p *patcher) apply(e edit) output {
	p.t.Helper()
	out, err := p.tryApply(e)
	if err != nil || p.hasDrift() {
		p.t.Fatalf("the patch failed, or has drift at once (%v):\n%s", err, out.text)
	}
	return out
}

func (p *patcher) tryDestroy() (output, error) {
	var warnings report.Warnings
	p.restart()
	state, err := p.engine.Delete(p.t.Context(), *p.state, false, &warnings)
	if p.save(state); err == nil {
		p.state = nil
	}
	return p.said(&warnings, err)
}

func (p *patcher) destroy() output {
	p.t.Helper()
	out, err := p.tryDestroy()
	must(p.t, err)
	return out
}

// theirWeb has a field of every sort: lists by name, by port and by value, atomic lists and mappings, and defaults.
var theirWeb = doc("apps/v1", "Deployment", "web, labels: {team: a}, finalizers: [example.com/a]", `spec:
  replicas: 0
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      hostIPC: true
      nodeSelector: {disk: ssd, zone: a}
      tolerations: [{key: a, operator: Exists}, {key: b, operator: Exists}]
      volumes: [{name: scratch, emptyDir: {}}]
      containers:
      - name: app
        image: web:1
        args: [--one]
        ports: [{containerPort: 80}]
        env: [{name: A, value: a}, {name: B, value: b}, {name: C, value: c}, {name: D, value: d}]`)

const (
	podSpec = "spec.template.spec"
	app     = podSpec + ".containers[name=app]"
)

func onWeb(rest string, remove ...string) edit {
	return edit{doc("apps/v1", "Deployment", "web", rest), remove}
}

func onPod(spec string, remove ...string) edit {
	return onWeb("spec: {template: {spec: {"+spec+"}}}", remove...)
}

func onApp(fields string, remove ...string) edit {
	return onPod("containers: [{name: app, "+fields+"}]", remove...)
}

func (s *scene) installWeb() {
	s.kubectl(theirWeb, "apply", "--server-side", "--field-manager=helm", "-n", s.name, "-f-")
}

func (s *scene) envNames() (names string) {
	for _, found := range fieldpath.MustParse(app + ".env[*].name").Find(s.get("deploy/web")) {
		names += fieldpath.Text(found.Value)
	}
	return names
}

func TestPatchRestoresEverySortOfField(t *testing.T) {
	s := newScene(t)
	s.installWeb()
	original := essence(s.get("deploy/web"))
	for _, c := range []struct {
		name  string
		edits []edit
		says  string // at the last edit
		path  string
		want  any
	}{
		{"a scalar", []edit{onApp("image: web:2")},
			`image: "web:1" (set by helm) -> "web:2"`, app + ".image", "web:2"},
		{"one that is edited", []edit{onApp("image: web:2"), onApp("image: web:3")},
			`"web:2" (set by this patch) -> "web:3"`, app + ".image", "web:3"},
		{"one that has the value already", []edit{onApp("image: web:1")},
			`is "web:1" (set by helm) already`, app + ".image", "web:1"},
		{"a shared one that is then changed", []edit{onApp("image: web:1"), onApp("image: web:2")},
			`-> "web:2"`, app + ".image", "web:2"},
		{"a default", []edit{onWeb("spec: {revisionHistoryLimit: 3}")},
			"10 (set by no manager) -> 3", "spec.revisionHistoryLimit", 3},
		{"a zero value, which is not stored", []edit{onPod("hostIPC: false")},
			"true (set by helm) -> false", podSpec + ".hostIPC", nil},
		{"a quantity that is respelled", []edit{onApp("resources: {limits: {cpu: 0.5}}")},
			"(absent) -> 0.5", app + ".resources.limits.cpu", "500m"},
		{"a field in an empty mapping", []edit{onPod("volumes: [{name: scratch, emptyDir: {medium: Memory}}]")},
			"volumes[name=scratch].emptyDir.medium", podSpec + ".volumes[0].emptyDir.medium", "Memory"},
		{"a mapping that gets defaults", []edit{onApp("livenessProbe: {httpGet: {port: 80}}")},
			"httpGet.port", app + ".livenessProbe.periodSeconds", 10},
		{"a container", []edit{onPod("containers: [{name: proxy, image: proxy}]")},
			"containers[name=proxy].image", podSpec + ".containers[name=proxy].image", "proxy"},
		{"a port without its protocol", []edit{onApp("ports: [{containerPort: 80, name: http}, {containerPort: 81}]")},
			"ports[containerPort=81,protocol=TCP]", app + ".ports[0].name", "http"},
		{"an entry that is only a key", []edit{onPod("imagePullSecrets: [{name: login}]")},
			"imagePullSecrets[name=login]", podSpec + ".imagePullSecrets[0].name", "login"},
		{"an entry of a set", []edit{{body: doc("apps/v1", "Deployment", "web, finalizers: [example.com/b]", "")}},
			"example.com/b", "metadata.finalizers", []string{"example.com/a", "example.com/b"}},
		{"an atomic list", []edit{onApp("args: [--two]")},
			`["--one"] (set by helm) -> ["--two"]`, app + ".args", []string{"--two"}},
		{"an atomic mapping", []edit{onPod("nodeSelector: {gpu: any}")},
			`{"disk":"ssd","zone":"a"} (set by helm)`, podSpec + ".nodeSelector", map[string]string{"gpu": "any"}},
		{"a field with two names", []edit{onPod("serviceAccountName: other")},
			"serviceAccountName", podSpec + ".serviceAccount", "other"},
		{"removed entries", []edit{onWeb("", app+".env[name=B]", app+".env[name=C]")},
			`{"name":"B","value":"b"} (set by helm) -> (absent)`, app + ".env[1].name", "D"},
		{"a removed list", []edit{onWeb("", app+".env[*]")}, "env[name=D]", app + ".env", nil},
		{"a removed label", []edit{onWeb("", "metadata.labels.team")}, "labels.team", "metadata.labels", nil},
		{"a removed default", []edit{onWeb("", "spec.revisionHistoryLimit")}, "10", "spec.revisionHistoryLimit", 10},
		{"a part of an atomic list", []edit{onWeb("", podSpec+".tolerations[key=a]")},
			"tolerations: [", podSpec + ".tolerations[0].key", "b"},
		{"all of an atomic list", []edit{onWeb("", podSpec+".tolerations[*]")}, "-> []", podSpec + ".tolerations", nil},
		{"a part of an atomic mapping, then another",
			[]edit{onWeb("", podSpec+".nodeSelector.disk"), onWeb("", podSpec+".nodeSelector.zone")},
			`-> {"disk":"ssd"}`, podSpec + ".nodeSelector", map[string]string{"disk": "ssd"}},
		{"a value that is valid only with a removal",
			[]edit{onWeb("spec: {strategy: {type: Recreate}}", "spec.strategy.rollingUpdate")},
			"rollingUpdate", "spec.strategy", map[string]string{"type": "Recreate"}},
		{"a variable's other source",
			[]edit{onApp("env: [{name: A, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}]",
				app+".env[name=A].value")},
			"valueFrom.fieldRef", app + ".env[0].value", nil},
		{"a volume that is renamed with its mount", []edit{
			onPod("volumes: [{name: x, emptyDir: {}}], " +
				"containers: [{name: app, volumeMounts: [{name: x, mountPath: /x}]}]"),
			onPod("volumes: [{name: z, emptyDir: {}}], " +
				"containers: [{name: app, volumeMounts: [{name: z, mountPath: /x}]}]"),
		}, "restored: Deployment.apps/SCENE/web: " + podSpec + ".volumes[name=x]", podSpec + ".volumes[1].name", "z"},
		{"a field that leaves the body", []edit{onApp("image: web:2, args: [--two]"), onApp("args: [--two]")},
			`"web:2" -> "web:1"`, app + ".image", "web:1"},
		{"one that is set and then removed", []edit{onApp("env: [{name: A, value: x}]"), onWeb("", app+".env[name=A]")},
			"-> (absent)", app + ".env[0].name", "B"},
		{"one that is removed and then set", []edit{onWeb("", app+".env[name=A]"), onApp("env: [{name: A, value: x}]")},
			`-> "x"`, app + ".env[0].value", "x"},
	} {
		t.Log(c.name)
		p := s.patcher("p")
		var out output
		for _, e := range c.edits {
			out = p.apply(e).lacks("not known", "left as they are", "cannot be restored")
		}
		out.says(c.says)
		s.expect("deploy/web", c.path, c.want)
		s.equal("what the destroy says", p.destroy().text, "")
		s.equal("the object after the destroy", essence(s.get("deploy/web")), original)
	}
}

func TestPatchRespectsWhatOthersDoMeanwhile(t *testing.T) {
	s := newScene(t)
	s.create("cm", doc("v1", "ConfigMap", "conf", "data: {a: first, b: first, c: first}"))
	p, ours := s.patcher("p"), edit{body: doc("v1", "ConfigMap", "conf", "data: {a: ours, b: ours, c: ours, d: ours}")}
	p.apply(ours)

	t.Log("a repair returns to the owner's newer value, and not to a stranger's")
	s.patch("cm/conf", `{"data": {"a": "newer"}}`)
	s.patchAs("kubectl-edit", "cm/conf", `{"data": {"b": "stray"}}`)
	s.equal("drift", p.hasDrift(), true)
	p.apply(ours).says(`data.b: "stray" (set by kubectl-edit) -> "ours"`)
	s.patchAs("kubectl-edit", "cm/conf", `{"data": {"c": "since"}}`)
	p.destroy().says("data.c has since been set by kubectl-edit")
	s.expect("cm/conf", "data", map[string]string{"a": "newer", "b": "first", "c": "since"})

	t.Log("a replaced object has earlier values of its own, and one that has gone needs none")
	p.apply(ours)
	s.remove("cm/conf")
	s.create("cm", doc("v1", "ConfigMap", "conf", "data: {a: reborn}"))
	s.equal("drift", p.hasDrift(), true)
	p.apply(ours).says("have been replaced")
	p.name = "renamed"
	p.apply(ours)
	s.equal("the managers", s.managers("cm/conf"), []string{"kubeyaml-patch/v1/renamed", "outsider"})
	p.destroy()
	s.expect("cm/conf", "data", map[string]string{"a": "reborn"})
	p.apply(ours)
	s.remove("cm/conf")
	p.destroy()
	s.absent("cm/conf")
}

func TestPatchesShareAnObjectAndNoField(t *testing.T) {
	s := newScene(t)
	s.installWeb()
	original := essence(s.get("deploy/web"))
	first, second := s.patcher("first"), s.patcher("second")
	first.apply(onApp("env: [{name: X, value: x}], resources: {limits: {cpu: 1}}"))
	for _, fight := range []edit{onApp("env: [{name: X, value: x}]"), onWeb("", app+".resources")} {
		out, _ := second.tryApply(fight)
		out.says(`is changed by patch "second", and is set by patch "first"`)
	}
	second.apply(onApp("env: [{name: Z, value: z}], resources: {limits: {memory: 1Gi}}"))
	s.equal("drift", first.hasDrift(), false)
	first.destroy()
	s.equal("drift", second.hasDrift(), false)
	s.equal("the variables", s.envNames(), "ABCDZ")
	second.destroy()
	s.equal("the object", essence(s.get("deploy/web")), original)

	t.Log("the owner can still drop a container in which a patch has a field")
	first.apply(onApp("env: [{name: X, value: x}]"))
	s.kubectl(strings.Replace(theirWeb, "- name: app", "- name: main", 1),
		"apply", "--server-side", "--field-manager=helm", "-n", s.name, "-f-")
	s.expect("deploy/web", app, nil)
	first.destroy()
}

func TestPatchNeverTakesItsOwnValueForTheEarlierOne(t *testing.T) {
	s := newScene(t)
	s.create("cm", configMap("conf", "first"))
	p := s.patcher("p")
	p.apply(edit{body: configMap("conf", "one")})
	p.state = nil // as after a create that was killed
	p.apply(edit{body: configMap("conf", "two")}).says("Earlier values are not known: ConfigMap/SCENE/conf: data.k")
	_, err := p.engine.Delete(t.Context(), *p.state, true, &report.Warnings{})
	must(t, err)
	p.state = nil // as in a replacement, such as the retry of a tainted create
	p.apply(edit{body: configMap("conf", "two")}).says("Earlier values are not known")
	saved := *p.state
	p.apply(edit{body: doc("v1", "ConfigMap", "conf", "data: {k: two, extra: x}")})
	p.state = &saved // as after an update that was killed
	s.equal("drift", p.hasDrift(), true)
	p.destroy().says("cannot be restored: ConfigMap/SCENE/conf: data.k", "data.extra")
	s.expect("cm/conf", "data", map[string]string{"k": "two", "extra": "x"})

	t.Log("what is kept belongs to no patch")
	p.apply(edit{body: configMap("conf", "three")})
	p.state.Config.KeepOnDestroy = true
	p.destroy()
	next := s.patcher("next")
	next.apply(edit{body: configMap("conf", "four")}).says(`"three" (set by kubeyaml-kept)`)
	next.destroy()
	s.expect("cm/conf", "data.k", "three")
}

func TestPatchOfAnObjectWithoutManagedFields(t *testing.T) {
	s := newScene(t)
	s.create("cm", doc("v1", "ConfigMap", "conf", "data: {k: first, old: x}"))
	forget := func() { s.patch("cm/conf", `{"metadata": {"managedFields": [{}]}}`) }
	p, ours := s.patcher("p"), edit{configMap("conf", "ours"), []string{"data.old"}}
	forget()
	p.apply(ours)
	s.equal("what the destroy says", p.destroy().text, "")
	s.expect("cm/conf", "data", map[string]string{"k": "first", "old": "x"})

	t.Log("the apply is killed once it has written its value")
	forget()
	proxy := s.proxy()
	proxy.inject(func(_ int, w http.ResponseWriter, r *http.Request, next http.Handler) {
		if at(s.get("cm/conf"), "data.k") == "ours" {
			next = broken
		}
		next.ServeHTTP(w, r)
	})
	_, err := p.tryApply(ours)
	s.equal("it has failed", err != nil, true)
	proxy.inject(nil)
	p.state = nil
	p.apply(ours).says("Earlier values are not known")
}

func TestPatchesOfOneNameOnDifferentObjectsAreUnrelated(t *testing.T) {
	s := newScene(t)
	s.create("cm", configMap("old", "theirs"))
	s.create("cm", configMap("new", "theirs"))
	old, next := s.patcher("p"), s.patcher("p")
	old.apply(edit{body: configMap("old", "ours")})
	next.apply(edit{body: configMap("new", "ours")})
	var warnings report.Warnings
	_, err := next.engine.Delete(t.Context(), *old.state, false, &warnings) // in the same run
	must(t, err)
	s.equal("the warnings", len(warnings.All()), 0)
	s.expect("cm/old", "data.k", "theirs")
	s.expect("cm/new", "data.k", "ours")
}

func TestPatchOfOtherKinds(t *testing.T) {
	s := newScene(t)
	s.installWidgets()
	const policy = "/apis/networking.k8s.io/v1/namespaces/SCENE/networkpolicies"
	s.create(policy, "metadata: {name: deny}\nspec: {podSelector: {matchLabels: {a: b}}, policyTypes: [Egress]}")
	s.create("widget", widget("w", `{size: 9007199254740993, free: {list: [1, 2], text: "e\u0301"}}`))
	s.create("job", job("once", "done", "suspend: true"))
	before := map[string]any{}
	for _, reference := range []string{policy + "/deny", "widget/w", "job/once"} {
		before[reference] = essence(s.get(reference))
	}
	p := s.patcher("p")
	p.apply(edit{body: docs(
		doc("networking.k8s.io/v1", "NetworkPolicy", "deny", "spec: {podSelector: {}}"),
		widget("w", "{size: 1, free: {list: [3], text: e, more: {a: b}}}"),
		doc("batch/v1", "Job", "once", "spec: {parallelism: 2}"),
	)}).lacks("labels", "policyTypes")
	s.expect(policy+"/deny", "spec", map[string]any{"podSelector": struct{}{}, "policyTypes": []string{"Egress"}})
	s.expect("widget/w", "spec.free.list", []int{3})

	t.Log("objects that leave the body are restored")
	p.apply(edit{body: emptyList})
	for reference, want := range before {
		s.equal(reference, essence(s.get(reference)), want)
	}
}
