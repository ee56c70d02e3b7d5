package run_test

import (
	"testing"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// replace creates a new instance and then destroys the old one, as create_before_destroy does.
func (p *patcher) replace(e Edit) Output {
	p.T.Helper()
	old := *p.state
	p.state = nil
	p.apply(e)
	return p.deleteInThisRun(old, false)
}

func TestPatchHandsItsEarlierValuesToItsSuccessor(t *testing.T) {
	s := newScene(t)
	s.InstallWeb()
	original := Essence(s.Get("deploy/web"))
	const b = App + ".env[name=B]"
	for _, test := range []struct {
		old, next Edit
		want      string
	}{
		{OnWeb("", b), OnWeb("", b), "ACD"},
		{OnWeb("", b), OnApp("image: web:2"), "ABCD"},
		{OnApp("env: [{name: X, value: x}]"), OnApp("env: [{name: X, value: z}]", b), "ACDX"},
		{OnApp("env: [{name: X, value: x}]"), OnApp("env: [{name: Z, value: z}]"), "ABCDZ"},
		{OnWeb("", b), OnApp("env: [{name: B, value: x}]"), "ABCD"},
		{OnPod("containers: [{name: proxy, image: p:1}]"), OnApp("image: web:2"), "ABCD"},
		{OnApp("env: [{name: B, value: x}]"), OnWeb("", b), "ACD"},
		{OnApp("env: [{name: B, value: x}]"), OnWeb("", b+".value"), "ABCD"},
		{OnApp("env: [{name: B, value: x}]"), OnWeb("", App+".env"), ""},
		{OnApp("env: [{name: X, value: x}]"), OnWeb("", App+".env[name=X]"), "ABCD"},
		{OnWeb("", b+".value"), OnWeb("", b), "ACD"},
		{OnWeb("", b), OnWeb("", App+".env"), ""},
	} {
		t.Log(test.old, test.next)
		p := s.patcher("p")
		p.apply(test.old)
		s.Equal("what the old instance's destroy says", p.replace(test.next).Text, "")
		s.Equal("the variables", s.envNames(), test.want)
		s.Equal("drift", p.hasDrift(), false)
		s.Equal("what the destroy says", p.destroy().Text, "")
		s.Equal("the object", Essence(s.Get("deploy/web")), original)
	}
}

func TestPatchKeepsWhatWasHandedOverInItsState(t *testing.T) {
	s := newScene(t)
	s.Create("cm", ConfigMap("conf", "theirs"))
	p, ours := s.patcher("p"), Edit{Body: ConfigMap("conf", "ours")}
	p.apply(ours)
	p.replace(ours)

	t.Log("an update takes the annotation away")
	p.apply(Edit{Body: ConfigMap("conf", "edited")})
	s.Expect("cm/conf", "metadata.annotations", nil)

	t.Log("after a refresh, anyone may")
	p.replace(ours)
	refreshed, err := p.verbs.Read(t.Context(), *p.state, &report.Warnings{})
	Must(t, err)
	p.save(&refreshed)
	s.Patch("cm/conf", `{"metadata": {"annotations": null}}`)
	p.destroy()
	s.Expect("cm/conf", "data.k", "theirs")
}
