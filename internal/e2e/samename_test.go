package e2e

import (
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

const (
	sameNameWarning = "An apply would be refused as things stand. Objects belong to another bundle of the same name"
	replaceBundle   = "-replace=kubeyaml_bundle.b"
)

// contents returns what the app's objects hold, without what the server or a label changes.
func (s *scene) contents() map[string]any {
	contents := map[string]any{}
	for _, reference := range AppObjects {
		object := s.Get(reference)
		contents[reference] = []any{object["data"], object["spec"],
			At(object, `metadata.annotations["kubeyaml/bundle"]`)}
	}
	return contents
}

// instances returns the ids of the resource's instances, deposed ones included.
func (s *scene) instances() []string {
	var ids []string
	for _, instance := range fieldpath.List(At(s.State(), "resources[type=kubeyaml_bundle].instances")) {
		ids = append(ids, fieldpath.Text(instance, "attributes", "id"))
	}
	return ids
}

func TestChangedCopyOfARootModuleTakesNothing(t *testing.T) {
	onBothCLIsIfThorough(t, func(t *testing.T, cli string) {
		s := sceneOn(t, cli, shared)
		s.App(AppBody("1"))
		s.Apply()
		unchanged := s.UIDs(AppObjects...)

		staging := s.neighbour()
		p := staging.Proxy()
		staging.App(Docs(Namespace("SCENE-staging"), AppBody("2")))
		staging.Run("plan", "-out=reviewed").Warning(sameNameWarning).Says("ConfigMap/conf", "Deployment.apps/web")
		staging.Fails("apply", "reviewed").Says(SameNameError, AdoptAlways, `"name=SCENE"`).
			Lacks("The create did not finish")

		t.Log("a change to a Secret alone counts, and so does one without validate")
		staging.App(Docs(ConfigMap("conf", "1"), Secret("login", "staging")), "validate = false")
		staging.Fails("apply").Says(SameNameError, "Secret/login")
		staging.Destroy()
		s.Equal("the copy's writes", len(p.Writes()), 0)
		unchanged()
		s.LabelledOnly(s.Attribute("id"), AppObjects...)
		s.Settled()
	})
}

func TestIdenticalCopyOfARootModuleIsOnlyASuccessor(t *testing.T) {
	onBothCLIsIfThorough(t, func(t *testing.T, cli string) {
		s := sceneOn(t, cli, shared)
		s.App(AppBody("1"))
		s.Apply()
		unchanged, contents := s.UIDs(AppObjects...), s.contents()

		staging := s.neighbour()
		p := staging.Proxy()
		staging.App(AppBody("1"))
		staging.Apply().Says("Warning: Objects belong to a bundle of the same name", "successor")
		s.Equal("the copy's writes", slices.Sorted(slices.Values(p.Writes())),
			[]string{"PATCH conf", "PATCH data", "PATCH login", "PATCH web"})
		s.Equal("the contents", s.contents(), contents)
		for _, reference := range AppObjects {
			s.Expect(reference, "metadata.labels",
				map[string]any{"kubeyaml/id": s.Attribute("id"), "kubeyaml/successor": staging.Attribute("id")})
		}
		s.Settled()
		staging.Settled()

		staging.App(AppBody("2"))
		staging.Fails("apply").Says(SameNameError, "ConfigMap/conf")
		s.Equal("the contents", s.contents(), contents)
		staging.Destroy().Lacks("will delete")
		unchanged()
		s.LabelledOnly(s.Attribute("id"), AppObjects...)

		t.Log("the original's destroy hands over")
		staging.App(AppBody("1"))
		staging.Apply()
		s.Destroy().Says("handed over").Lacks("will delete")
		unchanged()
		s.LabelledOnly(staging.Attribute("id"), AppObjects...)
		staging.App(AppBody("2"))
		staging.Apply()
		s.Expect("cm/conf", "data.k", "2")
		staging.Destroy()
		s.Absent(AppObjects...)
	})
}

func TestReplacementUnderCreateBeforeDestroy(t *testing.T) {
	onBothCLIsIfThorough(t, func(t *testing.T, cli string) {
		s := sceneOn(t, cli, shared)
		p := s.Proxy()
		s.App(AppBody("1"), createBeforeDestroy)
		s.Apply()
		unchanged, first := s.UIDs(AppObjects...), s.Attribute("id")

		t.Log("one that changes nothing gets the objects")
		s.Apply(replaceBundle).Says("1 added, 0 changed, 1 destroyed")
		unchanged()
		second := s.Attribute("id")
		s.Equal("whether the id is new", second != first, true)
		s.LabelledOnly(second, AppObjects...)
		s.Settled()

		t.Log("one that changes them is refused, and the old instance stays current and whole")
		s.App(AppBody("2"), createBeforeDestroy)
		p.Inject(nil)
		s.Fails("apply", replaceBundle).Says(SameNameError, AdoptAlways).Lacks("The create did not finish")
		s.Equal("the writes", len(p.Writes()), 0)
		s.Equal("the instances", s.instances(), []any{second})
		s.App(AppBody("1"), createBeforeDestroy)
		s.Settled()

		s.App(AppBody("2"), createBeforeDestroy, AdoptAlways)
		s.Apply(replaceBundle).Says("1 added, 0 changed, 1 destroyed")
		unchanged()
		s.Expect("cm/conf", "data.k", "2")
		s.LabelledOnly(s.Attribute("id"), AppObjects...)
		s.Settled()
		s.Destroy()
		s.Absent(AppObjects...)
	})
}

func TestReplacementThatFailsMidwayIsHandedOverInALaterRun(t *testing.T) {
	t.Parallel()
	for name, next := range map[string]struct{ cli, value, adopt string }{
		"unchanged":         {"terraform", "1", ""},
		"unchanged on tofu": {"tofu", "1", ""},
		"changed":           {defaultCLI, "2", AdoptAlways},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := sceneOn(t, next.cli, shared)
			p := s.Proxy()
			s.App(AppBody("1"), createBeforeDestroy)
			s.Apply()
			unchanged := s.UIDs(AppObjects...)

			s.App(AppBody(next.value), createBeforeDestroy, next.adopt)
			p.Inject(When(WriteOf("web"), Broken))
			s.Fails("apply", replaceBundle).Says("injected fault")
			unchanged()
			p.Inject(nil)
			s.Apply().Lacks("will delete")
			unchanged()
			s.Equal("the instances", len(s.instances()), 1)
			s.LabelledOnly(s.Attribute("id"), AppObjects...)
			s.Expect("deploy/web", "spec.template.spec.containers[0].image", "web:"+next.value)
			s.Settled()
		})
	}
}

func TestHandoverThatFailsIsFinishedInALaterRun(t *testing.T) {
	s := newScene(t)
	p := s.Proxy()
	s.App(AppBody("1"), createBeforeDestroy)
	s.Apply()
	unchanged, old := s.UIDs(AppObjects...), s.Attribute("id")

	// The first write of the Deployment labels it, and the second hands it over.
	var writes atomic.Int64
	p.Inject(When(func(r *http.Request) bool { return WriteOf("web")(r) && writes.Add(1) > 1 }, Broken))
	s.Fails("apply", replaceBundle).Says("injected fault")
	s.Expect("deploy/web", IDLabel, old)
	s.Equal("the instances", len(s.instances()), 2)

	p.Inject(nil)
	s.Apply().Says("deposed", "0 added, 0 changed, 1 destroyed")
	unchanged()
	s.LabelledOnly(s.Attribute("id"), AppObjects...)
	s.Settled()
}

func TestDestroyAfterAFailedReplacementNamesAllThatItLeaves(t *testing.T) {
	s := newScene(t)
	p := s.Proxy()
	s.App(AppBody("1"), createBeforeDestroy)
	s.Apply()
	p.Inject(When(WriteOf("web"), Broken))
	s.Fails("apply", replaceBundle)
	p.Inject(nil)

	// Terraform destroys the two instances side by side, and the old one cannot know that its successor goes too.
	out := s.Destroy()
	for _, reference := range AppObjects {
		if _, name, _ := strings.Cut(reference, "/"); s.Get(reference) != nil {
			out.Warning("Objects were released").Says("/SCENE/" + name)
			s.Expect(reference, "metadata.labels", nil)
		}
	}
}

func TestNoPathDeletesAnObjectWithAnotherBundlesID(t *testing.T) {
	s := newScene(t)
	immutable := func(name, value string) string { return ConfigMap(name, value) + "\nimmutable: true" }
	all := []string{"cm/pruned", "cm/recreated", "cm/replaced", "cm/destroyed", "cm/raced"}
	arguments := []string{`recreate = ["ConfigMap/recreated"]`, "force_destroy = true"}
	last := Docs(ConfigMap("destroyed", "1"), ConfigMap("raced", "1"))
	s.Bundle(Docs(ConfigMap("pruned", "1"), immutable("recreated", "1"), ConfigMap("replaced", "1"), last),
		arguments...)
	s.Apply()
	unchanged := s.UIDs(all...)
	takeOver := func(name, bundle string) {
		s.Patch("cm/"+name,
			`{"metadata": {"labels": {"kubeyaml/id": "other"}, "annotations": {"kubeyaml/bundle": "`+bundle+`"}}}`)
	}

	t.Log("a recreate, whose plan was made before another bundle of the same name took the object")
	s.Bundle(Docs(immutable("recreated", "2"), ConfigMap("replaced", "1"), last), arguments...)
	s.Run("plan", "-out=stale")
	takeOver("recreated", "SCENE")
	takeOver("pruned", "SCENE")
	s.Fails("apply", "stale").Says("ConfigMap/recreated")
	unchanged()

	t.Log("a create that adopts, and a prune")
	other := s.neighbour()
	other.Bundle(immutable("recreated", "2"), append(arguments, AdoptAlways)...)
	other.Fails("apply").Says("Immutable fields would change")
	s.Bundle(Docs(ConfigMap("replaced", "1"), last), arguments...)
	s.Apply("-refresh=false")
	unchanged()

	t.Log("a replacement, and a destroy that loses a race")
	takeOver("replaced", "SCENE-other")
	unchanged = s.UIDs("cm/pruned", "cm/recreated", "cm/replaced")
	s.Bundle(last, arguments...)
	s.Apply(replaceBundle, "-refresh=false")
	unchanged()
	unchanged = s.UIDs(all...)
	takeOver("destroyed", "SCENE-other")
	s.Proxy().Inject(Before(WriteOf("raced"), func() { takeOver("raced", "SCENE") }))
	s.Destroy()
	unchanged()
}
