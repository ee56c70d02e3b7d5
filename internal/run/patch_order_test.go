package run_test

import (
	"testing"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
)

func TestPatchKeepsTheOrderOfInitContainers(t *testing.T) {
	s := newScene(t)
	s.InstallWeb()
	s.Patch("deploy/web", `{"spec": {"template": {"spec": {"initContainers": [
		{"name": "migrate", "image": "m:1"}, {"name": "seed", "image": "s:1"}]}}}}`)
	original := Essence(s.Get("deploy/web"))
	p := s.patcher("p")
	p.apply(OnPod("initContainers: [{name: seed, image: s:2}, {name: migrate, image: m:2}]"))
	s.Expect("deploy/web", PodSpec+".initContainers[0].image", "m:2")
	p.destroy()
	s.Equal("the object", Essence(s.Get("deploy/web")), original)
}

func TestPatchKeepsTheOrderOfVariables(t *testing.T) {
	s := newScene(t)
	s.InstallWeb()
	original := Essence(s.Get("deploy/web"))
	const b, c = App + ".env[name=B]", App + ".env[name=C]"
	for _, test := range []struct {
		edits []Edit
		want  string
	}{
		{[]Edit{OnApp("env: [{name: D, value: $(A)}, {name: A, value: x}]")}, "ABCD"},
		{[]Edit{OnApp("env: [{name: X, value: x}, {name: B, value: $(X)}]")}, "AXBCD"},
		{[]Edit{OnApp("env: [{name: C}, {name: X, value: $(C)}, {name: A, value: x}]")}, "ABCDX"},
		{[]Edit{OnApp("env: [{name: Z, value: z}, {name: X, value: x}, {name: A, value: x}]", c)}, "ZXABD"},
		{[]Edit{OnApp("env: [{name: X, value: x}]"), OnApp("env: [{name: X, value: z}, {name: A}]")}, "ABCDX"},
		{[]Edit{OnWeb("", b, c), OnWeb("", c)}, "ABD"},
		{[]Edit{OnWeb("", b), OnApp("env: [{name: D, value: x}, {name: B, value: x}]")}, "ABCD"},
		{[]Edit{OnWeb("", b), OnApp("env: [{name: B}]")}, "ABCD"},
	} {
		p := s.patcher("p")
		for _, e := range test.edits {
			p.apply(e)
		}
		s.Equal("the variables", s.envNames(), test.want)
		p.destroy()
		s.Equal("the object", Essence(s.Get("deploy/web")), original)
	}

	t.Log("an atomic list is the document's, in the document's order")
	s.patcher("p").apply(OnPod("tolerations: [{key: b, operator: Exists}, {key: a, operator: Exists}]"))
	s.Expect("deploy/web", PodSpec+".tolerations[0].key", "b")
}
