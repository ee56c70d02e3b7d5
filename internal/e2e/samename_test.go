package e2e

import (
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

const (
	sameNameError   = "Error: Objects belong to another bundle of the same name"
	sameNameWarning = "An apply would be refused as things stand. Objects belong to another bundle of the same name"
	replaceBundle   = "-replace=kubeyaml_bundle.b"
)

// appBody is applied in the order of appObjects. The value is in the ConfigMap and the Deployment.
func appBody(value string) string {
	return docs(configMap("conf", value), secret("login", "x"), pvc("data", ""),
		deployment("web", "web:"+value, "replicas: 0"))
}

var appObjects = []string{"cm/conf", "secret/login", "pvc/data", "deploy/web"}

// app declares a bundle that does not wait, since nothing binds its PersistentVolumeClaim.
func (s *scene) app(body string, arguments ...string) {
	s.bundle(body, append(arguments, "wait = false")...)
}

// labelledOnly requires that the objects carry this id, and no other label.
func (s *scene) labelledOnly(id any, references ...string) {
	s.t.Helper()
	for _, reference := range references {
		s.expect(reference, "metadata.labels", map[string]any{"kubeyaml/id": id})
	}
}

// contents returns what the app's objects hold, without what the server or a label changes.
func (s *scene) contents() map[string]any {
	contents := map[string]any{}
	for _, reference := range appObjects {
		object := s.get(reference)
		contents[reference] = []any{object["data"], object["spec"],
			at(object, `metadata.annotations["kubeyaml/bundle"]`)}
	}
	return contents
}

// instances returns the ids of the resource's instances, deposed ones included.
func (s *scene) instances() []string {
	var ids []string
	for _, instance := range fieldpath.List(at(s.state(), "resources[type=kubeyaml_bundle].instances")) {
		ids = append(ids, fieldpath.Text(instance, "attributes", "id"))
	}
	return ids
}

func TestChangedCopyOfARootModuleTakesNothing(t *testing.T) {
	onBothCLIsIfThorough(t, func(t *testing.T, cli string) {
		s := sceneOn(t, cli, shared)
		s.app(appBody("1"))
		s.apply()
		unchanged := s.uids(appObjects...)

		staging := s.neighbour()
		p := staging.proxy()
		staging.app(docs(namespace("SCENE-staging"), appBody("2")))
		staging.run("plan", "-out=reviewed").warning(sameNameWarning).says("ConfigMap/conf", "Deployment.apps/web")
		staging.fails("apply", "reviewed").says(sameNameError, adoptAlways, `"name=SCENE"`).
			lacks("The create did not finish")

		t.Log("a change to a Secret alone counts, and so does one without validate")
		staging.app(docs(configMap("conf", "1"), secret("login", "staging")), "validate = false")
		staging.fails("apply").says(sameNameError, "Secret/login")
		staging.destroy()
		s.equal("the copy's writes", len(p.writes()), 0)
		unchanged()
		s.labelledOnly(s.attribute("id"), appObjects...)
		s.settled()
	})
}

func TestIdenticalCopyOfARootModuleIsOnlyASuccessor(t *testing.T) {
	onBothCLIsIfThorough(t, func(t *testing.T, cli string) {
		s := sceneOn(t, cli, shared)
		s.app(appBody("1"))
		s.apply()
		unchanged, contents := s.uids(appObjects...), s.contents()

		staging := s.neighbour()
		p := staging.proxy()
		staging.app(appBody("1"))
		staging.apply().says("Warning: Objects belong to a bundle of the same name", "successor")
		s.equal("the copy's writes", slices.Sorted(slices.Values(p.writes())),
			[]string{"PATCH conf", "PATCH data", "PATCH login", "PATCH web"})
		s.equal("the contents", s.contents(), contents)
		for _, reference := range appObjects {
			s.expect(reference, "metadata.labels",
				map[string]any{"kubeyaml/id": s.attribute("id"), "kubeyaml/successor": staging.attribute("id")})
		}
		s.settled()
		staging.settled()

		staging.app(appBody("2"))
		staging.fails("apply").says(sameNameError, "ConfigMap/conf")
		s.equal("the contents", s.contents(), contents)
		staging.destroy().lacks("will delete")
		unchanged()
		s.labelledOnly(s.attribute("id"), appObjects...)

		t.Log("the original's destroy hands over")
		staging.app(appBody("1"))
		staging.apply()
		s.destroy().says("handed over").lacks("will delete")
		unchanged()
		s.labelledOnly(staging.attribute("id"), appObjects...)
		staging.app(appBody("2"))
		staging.apply()
		s.expect("cm/conf", "data.k", "2")
		staging.destroy()
		s.absent(appObjects...)
	})
}

func TestOriginalCarriesOnBesideItsCopy(t *testing.T) {
	s := newScene(t)
	s.app(appBody("1"))
	s.apply()
	staging := s.neighbour()
	staging.app(docs(appBody("1"), configMap("extra", "1")))
	staging.apply()
	s.labelledOnly(staging.attribute("id"), "cm/extra")
	unchanged := s.uids(appObjects...)

	t.Log("the copy neither undoes the original's edit nor prunes its objects")
	s.app(appBody("2"))
	s.apply()
	staging.fails("apply").says(sameNameError)
	staging.app(docs(appBody("2"), configMap("extra", "1")))
	staging.apply()
	staging.settled()
	staging.app(docs(secret("login", "x"), configMap("extra", "1")))
	staging.apply().lacks("will be deleted")
	s.labelledOnly(s.attribute("id"), "cm/conf", "pvc/data", "deploy/web")
	s.expect("cm/conf", "data.k", "2")

	t.Log("the copy's destroy deletes only what it made itself")
	staging.destroy()
	unchanged()
	s.absent("cm/extra")
	s.labelledOnly(s.attribute("id"), appObjects...)
	s.settled()
}

// The refusal advises a copy to take another name and other objects.
func TestCopyThatMovesOutLeavesTheOriginalAsItWas(t *testing.T) {
	s := newScene(t)
	s.bundle(configMap("conf", "1"))
	s.apply()
	unchanged := s.uids("cm/conf")
	staging := s.neighbour()
	staging.bundle(configMap("conf", "1"))
	staging.apply()
	staging.bundle(configMap("conf", "1"), `name = "SCENE-staging"`)
	staging.apply()
	s.expect("cm/conf", `metadata.annotations["kubeyaml/bundle"]`, "SCENE")
	staging.bundle(configMap("staging", "2"), `name = "SCENE-staging"`)
	staging.apply()
	unchanged()
	s.labelledOnly(s.attribute("id"), "cm/conf")
	s.destroy()
	s.absent("cm/conf")
	staging.settled()
}

func TestReplacementUnderCreateBeforeDestroy(t *testing.T) {
	onBothCLIsIfThorough(t, func(t *testing.T, cli string) {
		s := sceneOn(t, cli, shared)
		p := s.proxy()
		s.app(appBody("1"), createBeforeDestroy)
		s.apply()
		unchanged, first := s.uids(appObjects...), s.attribute("id")

		t.Log("one that changes nothing gets the objects")
		s.apply(replaceBundle).says("1 added, 0 changed, 1 destroyed")
		unchanged()
		second := s.attribute("id")
		s.equal("whether the id is new", second != first, true)
		s.labelledOnly(second, appObjects...)
		s.settled()

		t.Log("one that changes them is refused, and the old instance stays current and whole")
		s.app(appBody("2"), createBeforeDestroy)
		p.inject(nil)
		s.fails("apply", replaceBundle).says(sameNameError, adoptAlways).lacks("The create did not finish")
		s.equal("the writes", len(p.writes()), 0)
		s.equal("the instances", s.instances(), []any{second})
		s.app(appBody("1"), createBeforeDestroy)
		s.settled()

		s.app(appBody("2"), createBeforeDestroy, adoptAlways)
		s.apply(replaceBundle).says("1 added, 0 changed, 1 destroyed")
		unchanged()
		s.expect("cm/conf", "data.k", "2")
		s.labelledOnly(s.attribute("id"), appObjects...)
		s.settled()
		s.destroy()
		s.absent(appObjects...)
	})
}

func TestReplacementThatFailsMidwayIsHandedOverInALaterRun(t *testing.T) {
	t.Parallel()
	for name, next := range map[string]struct{ cli, value, adopt string }{
		"unchanged":         {"terraform", "1", ""},
		"unchanged on tofu": {"tofu", "1", ""},
		"changed":           {defaultCLI, "2", adoptAlways},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := sceneOn(t, next.cli, shared)
			p := s.proxy()
			s.app(appBody("1"), createBeforeDestroy)
			s.apply()
			unchanged := s.uids(appObjects...)

			s.app(appBody(next.value), createBeforeDestroy, next.adopt)
			p.inject(when(writeOf("web"), broken))
			s.fails("apply", replaceBundle).says("injected fault")
			unchanged()
			p.inject(nil)
			s.apply().lacks("will delete")
			unchanged()
			s.equal("the instances", len(s.instances()), 1)
			s.labelledOnly(s.attribute("id"), appObjects...)
			s.expect("deploy/web", "spec.template.spec.containers[0].image", "web:"+next.value)
			s.settled()
		})
	}
}

func TestHandoverThatFailsIsFinishedInALaterRun(t *testing.T) {
	s := newScene(t)
	p := s.proxy()
	s.app(appBody("1"), createBeforeDestroy)
	s.apply()
	unchanged, old := s.uids(appObjects...), s.attribute("id")

	// The first write of the Deployment labels it, and the second hands it over.
	var writes atomic.Int64
	p.inject(when(func(r *http.Request) bool { return writeOf("web")(r) && writes.Add(1) > 1 }, broken))
	s.fails("apply", replaceBundle).says("injected fault")
	s.expect("deploy/web", idLabel, old)
	s.equal("the instances", len(s.instances()), 2)

	p.inject(nil)
	s.apply().says("deposed", "0 added, 0 changed, 1 destroyed")
	unchanged()
	s.labelledOnly(s.attribute("id"), appObjects...)
	s.settled()
}

func TestDestroyAfterAFailedReplacementNamesAllThatItLeaves(t *testing.T) {
	s := newScene(t)
	p := s.proxy()
	s.app(appBody("1"), createBeforeDestroy)
	s.apply()
	p.inject(when(writeOf("web"), broken))
	s.fails("apply", replaceBundle)
	p.inject(nil)

	// Terraform destroys the two instances side by side, and the old one cannot know that its successor goes too.
	out := s.destroy()
	for _, reference := range appObjects {
		if _, name, _ := strings.Cut(reference, "/"); s.get(reference) != nil {
			out.warning("Objects were released").says("/SCENE/" + name)
			s.expect(reference, "metadata.labels", nil)
		}
	}
}

func TestNoPathDeletesAnObjectWithAnotherBundlesID(t *testing.T) {
	s := newScene(t)
	immutable := func(name, value string) string { return configMap(name, value) + "\nimmutable: true" }
	all := []string{"cm/pruned", "cm/recreated", "cm/replaced", "cm/destroyed", "cm/raced"}
	arguments := []string{`recreate = ["ConfigMap/recreated"]`, "force_destroy = true"}
	last := docs(configMap("destroyed", "1"), configMap("raced", "1"))
	s.bundle(docs(configMap("pruned", "1"), immutable("recreated", "1"), configMap("replaced", "1"), last),
		arguments...)
	s.apply()
	unchanged := s.uids(all...)
	takeOver := func(name, bundle string) {
		s.patch("cm/"+name,
			`{"metadata": {"labels": {"kubeyaml/id": "other"}, "annotations": {"kubeyaml/bundle": "`+bundle+`"}}}`)
	}

	t.Log("a recreate, whose plan was made before another bundle of the same name took the object")
	s.bundle(docs(immutable("recreated", "2"), configMap("replaced", "1"), last), arguments...)
	s.run("plan", "-out=stale")
	takeOver("recreated", "SCENE")
	takeOver("pruned", "SCENE")
	s.fails("apply", "stale").says("ConfigMap/recreated")
	unchanged()

	t.Log("a create that adopts, and a prune")
	other := s.neighbour()
	other.bundle(immutable("recreated", "2"), append(arguments, adoptAlways)...)
	other.fails("apply").says("Immutable fields would change")
	s.bundle(docs(configMap("replaced", "1"), last), arguments...)
	s.apply("-refresh=false")
	unchanged()

	t.Log("a replacement, and a destroy that loses a race")
	takeOver("replaced", "SCENE-other")
	unchanged = s.uids("cm/pruned", "cm/recreated", "cm/replaced")
	s.bundle(last, arguments...)
	s.apply(replaceBundle, "-refresh=false")
	unchanged()
	unchanged = s.uids(all...)
	takeOver("destroyed", "SCENE-other")
	s.proxy().inject(before(writeOf("raced"), func() { takeOver("raced", "SCENE") }))
	s.destroy()
	unchanged()
}
