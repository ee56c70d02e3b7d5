package run_test

import (
	"net/http"
	"strings"
	"testing"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

func (s *scene) envNames() (names string) {
	for _, found := range fieldpath.MustParse(App + ".env[*].name").Find(s.Get("deploy/web")) {
		names += fieldpath.Text(found.Value)
	}
	return names
}

func TestPatchRestoresEverySortOfField(t *testing.T) {
	s := newScene(t)
	s.InstallWeb()
	original := Essence(s.Get("deploy/web"))
	for _, c := range []struct {
		name  string
		edits []Edit
		says  string // at the last edit
		path  string
		want  any
	}{
		{"a scalar", []Edit{OnApp("image: web:2")},
			`image: "web:1" (set by helm) -> "web:2"`, App + ".image", "web:2"},
		{"one that is edited", []Edit{OnApp("image: web:2"), OnApp("image: web:3")},
			`"web:2" (set by this patch) -> "web:3"`, App + ".image", "web:3"},
		{"one that has the value already", []Edit{OnApp("image: web:1")},
			`is "web:1" (set by helm) already`, App + ".image", "web:1"},
		{"a shared one that is then changed", []Edit{OnApp("image: web:1"), OnApp("image: web:2")},
			`-> "web:2"`, App + ".image", "web:2"},
		{"a default", []Edit{OnWeb("spec: {revisionHistoryLimit: 3}")},
			"10 (set by no manager) -> 3", "spec.revisionHistoryLimit", 3},
		{"a zero value, which is not stored", []Edit{OnPod("hostIPC: false")},
			"true (set by helm) -> false", PodSpec + ".hostIPC", nil},
		{"a quantity that is respelled", []Edit{OnApp("resources: {limits: {cpu: 0.5}}")},
			"(absent) -> 0.5", App + ".resources.limits.cpu", "500m"},
		{"a field in an empty mapping", []Edit{OnPod("volumes: [{name: scratch, emptyDir: {medium: Memory}}]")},
			"volumes[name=scratch].emptyDir.medium", PodSpec + ".volumes[0].emptyDir.medium", "Memory"},
		{"a mapping that gets defaults", []Edit{OnApp("livenessProbe: {httpGet: {port: 80}}")},
			"httpGet.port", App + ".livenessProbe.periodSeconds", 10},
		{"a container", []Edit{OnPod("containers: [{name: proxy, image: proxy}]")},
			"containers[name=proxy].image", PodSpec + ".containers[name=proxy].image", "proxy"},
		{"a port without its protocol", []Edit{OnApp("ports: [{containerPort: 80, name: http}, {containerPort: 81}]")},
			"ports[containerPort=81,protocol=TCP]", App + ".ports[0].name", "http"},
		{"an entry that is only a key", []Edit{OnPod("imagePullSecrets: [{name: login}]")},
			"imagePullSecrets[name=login]", PodSpec + ".imagePullSecrets[0].name", "login"},
		{"an entry of a set", []Edit{{Body: Doc("apps/v1", "Deployment", "web, finalizers: [example.com/b]", "")}},
			"example.com/b", "metadata.finalizers", []string{"example.com/a", "example.com/b"}},
		{"an atomic list", []Edit{OnApp("args: [--two]")},
			`["--one"] (set by helm) -> ["--two"]`, App + ".args", []string{"--two"}},
		{"an atomic mapping", []Edit{OnPod("nodeSelector: {gpu: any}")},
			`{"disk":"ssd","zone":"a"} (set by helm)`, PodSpec + ".nodeSelector", map[string]string{"gpu": "any"}},
		{"a field with two names", []Edit{OnPod("serviceAccountName: other")},
			"serviceAccountName", PodSpec + ".serviceAccount", "other"},
		{"removed entries", []Edit{OnWeb("", App+".env[name=B]", App+".env[name=C]")},
			`{"name":"B","value":"b"} (set by helm) -> (absent)`, App + ".env[1].name", "D"},
		{"a removed list", []Edit{OnWeb("", App+".env[*]")}, "env[name=D]", App + ".env", nil},
		{"a removed label", []Edit{OnWeb("", "metadata.labels.team")}, "labels.team", "metadata.labels", nil},
		{"a removed default", []Edit{OnWeb("", "spec.revisionHistoryLimit")}, "10", "spec.revisionHistoryLimit", 10},
		{"a part of an atomic list", []Edit{OnWeb("", PodSpec+".tolerations[key=a]")},
			"tolerations: [", PodSpec + ".tolerations[0].key", "b"},
		{"all of an atomic list", []Edit{OnWeb("", PodSpec+".tolerations[*]")}, "-> []", PodSpec + ".tolerations", nil},
		{"a part of an atomic mapping, then another",
			[]Edit{OnWeb("", PodSpec+".nodeSelector.disk"), OnWeb("", PodSpec+".nodeSelector.zone")},
			`-> {"disk":"ssd"}`, PodSpec + ".nodeSelector", map[string]string{"disk": "ssd"}},
		{"a value that is valid only with a removal",
			[]Edit{OnWeb("spec: {strategy: {type: Recreate}}", "spec.strategy.rollingUpdate")},
			"rollingUpdate", "spec.strategy", map[string]string{"type": "Recreate"}},
		{"a variable's other source",
			[]Edit{OnApp("env: [{name: A, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}]",
				App+".env[name=A].value")},
			"valueFrom.fieldRef", App + ".env[0].value", nil},
		{"a volume that is renamed with its mount", []Edit{
			OnPod("volumes: [{name: x, emptyDir: {}}], " +
				"containers: [{name: app, volumeMounts: [{name: x, mountPath: /x}]}]"),
			OnPod("volumes: [{name: z, emptyDir: {}}], " +
				"containers: [{name: app, volumeMounts: [{name: z, mountPath: /x}]}]"),
		}, "restored: Deployment.apps/SCENE/web: " + PodSpec + ".volumes[name=x]", PodSpec + ".volumes[1].name", "z"},
		{"a field that leaves the body", []Edit{OnApp("image: web:2, args: [--two]"), OnApp("args: [--two]")},
			`"web:2" -> "web:1"`, App + ".image", "web:1"},
		{"one that is set and then removed", []Edit{OnApp("env: [{name: A, value: x}]"), OnWeb("", App+".env[name=A]")},
			"-> (absent)", App + ".env[0].name", "B"},
		{"one that is removed and then set", []Edit{OnWeb("", App+".env[name=A]"), OnApp("env: [{name: A, value: x}]")},
			`-> "x"`, App + ".env[0].value", "x"},
	} {
		t.Log(c.name)
		p := s.patcher("p")
		var out Output
		for _, e := range c.edits {
			out = p.apply(e).Lacks("not known", "left as they are", "cannot be restored")
		}
		out.Says(c.says)
		s.Expect("deploy/web", c.path, c.want)
		s.Equal("what the destroy says", p.destroy().Text, "")
		s.Equal("the object after the destroy", Essence(s.Get("deploy/web")), original)
	}
}

func TestPatchRespectsWhatOthersDoMeanwhile(t *testing.T) {
	s := newScene(t)
	s.Create("cm", Doc("v1", "ConfigMap", "conf", "data: {a: first, b: first, c: first}"))
	p, ours := s.patcher("p"), Edit{Body: Doc("v1", "ConfigMap", "conf", "data: {a: ours, b: ours, c: ours, d: ours}")}
	p.apply(ours)

	t.Log("a repair returns to the owner's newer value, and not to a stranger's")
	s.Patch("cm/conf", `{"data": {"a": "newer"}}`)
	s.PatchAs("kubectl-edit", "cm/conf", `{"data": {"b": "stray"}}`)
	s.Equal("drift", p.hasDrift(), true)
	p.apply(ours).Says(`data.b: "stray" (set by kubectl-edit) -> "ours"`)
	s.PatchAs("kubectl-edit", "cm/conf", `{"data": {"c": "since"}}`)
	p.destroy().Says("data.c has since been set by kubectl-edit")
	s.Expect("cm/conf", "data", map[string]string{"a": "newer", "b": "first", "c": "since"})

	t.Log("a replaced object has earlier values of its own, and one that has gone needs none")
	p.apply(ours)
	s.Remove("cm/conf")
	s.Create("cm", Doc("v1", "ConfigMap", "conf", "data: {a: reborn}"))
	s.Equal("drift", p.hasDrift(), true)
	p.apply(ours).Says("have been replaced")
	p.name = "renamed"
	p.apply(ours)
	s.Equal("the managers", s.Managers("cm/conf"), []string{"kubeyaml-patch/v1/renamed", "outsider"})
	p.destroy()
	s.Expect("cm/conf", "data", map[string]string{"a": "reborn"})
	p.apply(ours)
	s.Remove("cm/conf")
	p.destroy()
	s.Absent("cm/conf")
}

func TestPatchesShareAnObjectAndNoField(t *testing.T) {
	s := newScene(t)
	s.InstallWeb()
	original := Essence(s.Get("deploy/web"))
	first, second := s.patcher("first"), s.patcher("second")
	first.apply(OnApp("env: [{name: X, value: x}], resources: {limits: {cpu: 1}}"))
	for _, fight := range []Edit{OnApp("env: [{name: X, value: x}]"), OnWeb("", App+".resources")} {
		out, _ := second.tryApply(fight)
		out.Says(`is changed by patch "second", and is set by patch "first"`)
	}
	second.apply(OnApp("env: [{name: Z, value: z}], resources: {limits: {memory: 1Gi}}"))
	s.Equal("drift", first.hasDrift(), false)
	first.destroy()
	s.Equal("drift", second.hasDrift(), false)
	s.Equal("the variables", s.envNames(), "ABCDZ")
	second.destroy()
	s.Equal("the object", Essence(s.Get("deploy/web")), original)

	t.Log("the owner can still drop a container in which a patch has a field")
	first.apply(OnApp("env: [{name: X, value: x}]"))
	s.Kubectl(strings.Replace(TheirWeb, "- name: app", "- name: main", 1),
		"apply", "--server-side", "--field-manager=helm", "-n", s.Name, "-f-")
	s.Expect("deploy/web", App, nil)
	first.destroy()
}

func TestPatchNeverTakesItsOwnValueForTheEarlierOne(t *testing.T) {
	s := newScene(t)
	s.Create("cm", ConfigMap("conf", "first"))
	p := s.patcher("p")
	p.apply(Edit{Body: ConfigMap("conf", "one")})
	p.state = nil // as after a create that was killed
	p.apply(Edit{Body: ConfigMap("conf", "two")}).Says("Earlier values are not known: ConfigMap/SCENE/conf: data.k")
	p.deleteInThisRun(*p.state, true)
	p.state = nil // as in a replacement, such as the retry of a tainted create
	p.apply(Edit{Body: ConfigMap("conf", "two")}).Says("Earlier values are not known")
	saved := *p.state
	p.apply(Edit{Body: Doc("v1", "ConfigMap", "conf", "data: {k: two, extra: x}")})
	p.state = &saved // as after an update that was killed
	s.Equal("drift", p.hasDrift(), true)
	p.destroy().Says("cannot be restored: ConfigMap/SCENE/conf: data.k", "data.extra")
	s.Expect("cm/conf", "data", map[string]string{"k": "two", "extra": "x"})

	t.Log("what is kept belongs to no patch")
	p.apply(Edit{Body: ConfigMap("conf", "three")})
	p.state.Config.KeepOnDestroy = true
	p.destroy()
	next := s.patcher("next")
	next.apply(Edit{Body: ConfigMap("conf", "four")}).Says(`"three" (set by kubeyaml-kept)`)
	next.destroy()
	s.Expect("cm/conf", "data.k", "three")
}

func TestPatchOfAnObjectWithoutManagedFields(t *testing.T) {
	s := newScene(t)
	s.Create("cm", Doc("v1", "ConfigMap", "conf", "data: {k: first, old: x}"))
	forget := func() { s.Patch("cm/conf", `{"metadata": {"managedFields": [{}]}}`) }
	p, ours := s.patcher("p"), Edit{Body: ConfigMap("conf", "ours"), Remove: []string{"data.old"}}
	forget()
	p.apply(ours)
	s.Equal("what the destroy says", p.destroy().Text, "")
	s.Expect("cm/conf", "data", map[string]string{"k": "first", "old": "x"})

	t.Log("the apply is killed once it has written its value")
	forget()
	proxy := s.Proxy()
	proxy.Inject(func(_ int, w http.ResponseWriter, r *http.Request, next http.Handler) {
		if At(s.Get("cm/conf"), "data.k") == "ours" {
			next = Broken
		}
		next.ServeHTTP(w, r)
	})
	_, err := p.tryApply(ours)
	s.Equal("it has failed", err != nil, true)
	proxy.Inject(nil)
	p.state = nil
	p.apply(ours).Says("Earlier values are not known")
}

func TestPatchesOfOneNameOnDifferentObjectsAreUnrelated(t *testing.T) {
	s := newScene(t)
	s.Create("cm", ConfigMap("old", "theirs"))
	s.Create("cm", ConfigMap("new", "theirs"))
	old, next := s.patcher("p"), s.patcher("p")
	old.apply(Edit{Body: ConfigMap("old", "ours")})
	next.apply(Edit{Body: ConfigMap("new", "ours")})
	s.Equal("what the delete says", next.deleteInThisRun(*old.state, false).Text, "")
	s.Expect("cm/old", "data.k", "theirs")
	s.Expect("cm/new", "data.k", "ours")
}

func TestPatchOfOtherKinds(t *testing.T) {
	s := newScene(t)
	s.InstallWidgets()
	const policy = "/apis/networking.k8s.io/v1/namespaces/SCENE/networkpolicies"
	s.Create(policy, "metadata: {name: deny}\nspec: {podSelector: {matchLabels: {a: b}}, policyTypes: [Egress]}")
	s.Create("widget", Widget("w", `{size: 9007199254740993, free: {list: [1, 2], text: "e\u0301"}}`))
	s.Create("job", Job("once", "done", "suspend: true"))
	before := map[string]any{}
	for _, reference := range []string{policy + "/deny", "widget/w", "job/once"} {
		before[reference] = Essence(s.Get(reference))
	}
	p := s.patcher("p")
	p.apply(Edit{Body: Docs(
		Doc("networking.k8s.io/v1", "NetworkPolicy", "deny", "spec: {podSelector: {}}"),
		Widget("w", "{size: 1, free: {list: [3], text: e, more: {a: b}}}"),
		Doc("batch/v1", "Job", "once", "spec: {parallelism: 2}"),
	)}).Lacks("labels", "policyTypes")
	s.Expect(policy+"/deny", "spec", map[string]any{"podSelector": struct{}{}, "policyTypes": []string{"Egress"}})
	s.Expect("widget/w", "spec.free.list", []int{3})

	t.Log("objects that leave the body are restored")
	p.apply(Edit{Body: EmptyList})
	for reference, want := range before {
		s.Equal(reference, Essence(s.Get(reference)), want)
	}
}
