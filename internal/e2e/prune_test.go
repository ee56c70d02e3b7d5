package e2e

import (
	"fmt"
	"slices"
	"testing"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/testcluster"
)

// An Event is one object under two API groups.
func TestObjectStillDeclaredUnderAnotherGroupIsNotPruned(t *testing.T) {
	s := newScene(t)
	p := s.proxy()
	const subject = "{kind: ConfigMap, namespace: SCENE, name: conf}"
	s.bundle(doc("v1", "Event", "note", "involvedObject: "+subject))
	s.apply()
	unchanged := s.uids("event/note")

	s.bundle(doc("events.k8s.io/v1", "Event", "note", "regarding: "+subject))
	s.apply().says(`- "Event/note"`, `+ "Event.events.k8s.io/note"`).lacks("will be deleted", "released")
	s.equal("the deletes", p.seen("^DELETE"), []string{})
	unchanged()
	s.expect("event/note", idLabel, s.attribute("id"))
	s.settled()
	s.destroy()
	s.absent("event/note")
}

func TestOtherInstancesOfACRDAreDeletedWhileTheOperatorRuns(t *testing.T) {
	s := newScene(t)
	p := s.proxy()
	s.bundle(docs(widgetCRD, deployment("operator", "operator")), "force_destroy = true", "wait = false")
	s.apply()
	s.await("widget/")
	s.create("widget", widget("theirs", "{}"))

	p.inject(nil)
	s.destroy()
	s.equal("the writes", slices.Compact(p.writes()),
		[]string{"DELETE theirs", "DELETE operator", "DELETE widgets.SCENE.example.com"})
	s.absent(crdRef)
}

func TestObjectKeptJustBeforeItsDeleteKeepsItsNamespaceAndCRD(t *testing.T) {
	s := newScene(t)
	p := s.proxy()
	s.bundle(docs(widgetCRD, namespace("SCENE-own"), widget("SCENE-own/w", "{}"), configMap("conf", "1")))
	s.apply()
	kept := []string{crdRef, "ns/SCENE-own", "widget/SCENE-own/w"}
	unchanged := s.uids(kept...)

	p.inject(before(writeOf("w"), func() {
		s.patch("widget/SCENE-own/w", `{"metadata": {"annotations": {"helm.sh/resource-policy": "keep"}}}`)
	}))
	s.destroy().says("Objects were released", "Namespace/SCENE-own: Widget.SCENE.example.com/SCENE-own/w needs it")
	unchanged()
	for _, reference := range kept {
		s.expect(reference, idLabel, nil)
	}
	s.absent("cm/conf")
}

func TestCreateBeforeDestroyReleasesTheOldObjectsThoughTheBodiesShareNone(t *testing.T) {
	s := newScene(t)
	s.bundle(configMap("old", "1"), createBeforeDestroy)
	s.apply()
	unchanged := s.uids("cm/old")

	s.bundle(configMap("new", "1"), createBeforeDestroy)
	s.apply("-replace=kubeyaml_bundle.b").says("Objects were released", "ConfigMap/SCENE/old: a newer bundle")
	unchanged()
	s.expect("cm/old", idLabel, nil)
	s.expect("cm/new", idLabel, s.attribute("id"))
	s.settled()
}

func TestOwnerReferencesDecideWhatBlocksADelete(t *testing.T) {
	t.Parallel()
	cluster := ownCluster(t, testcluster.APIOnly) // a garbage collector would take the orphan
	install := func(t *testing.T) *scene {
		s := sceneOn(t, defaultCLI, cluster)
		s.bundle(widgetCRD, timeouts("1m"))
		s.apply()
		s.await("widget/")
		return s
	}

	t.Run("an orphan does not block", func(t *testing.T) {
		s := install(t)
		s.create("cm", configMap("owner", "1"))
		s.create("widget", widget(s.ownedBy("theirs", "cm/owner"), "{}"))
		s.fails("destroy").says("holds Widget.SCENE.example.com/SCENE/theirs")
		s.remove("cm/owner")
		s.exist("widget/theirs")
		s.destroy()
		s.absent(crdRef)
	})

	t.Run("an owner of a kind that is not served blocks", func(t *testing.T) {
		s := install(t)
		const owner = "{apiVersion: unserved.example.com/v1, kind: Gadget, name: owner, uid: unknown}"
		s.create("widget", widget("theirs, ownerReferences: ["+owner+"]", "{}"))
		s.fails("destroy").says("holds Widget.SCENE.example.com/SCENE/theirs")
		s.exist("widget/theirs")
	})

	t.Run("a cycle of owners ends, and blocks", func(t *testing.T) {
		s := install(t)
		s.create("widget", widget("a", "{}"))
		s.create("widget", widget(s.ownedBy("b", "widget/a"), "{}"))
		s.patch("widget/a", fmt.Sprintf(`{"metadata": {"ownerReferences": [
			{"apiVersion": "SCENE.example.com/v1", "kind": "Widget", "name": "b", "uid": %q}]}}`, s.uid("widget/b")))
		s.fails("destroy").says("holds Widget.SCENE.example.com/SCENE/a, Widget.SCENE.example.com/SCENE/b")
		s.exist("widget/a", "widget/b")
	})
}

// The API's own default for a Job is to orphan its Pods.
func TestDeletingAJobRemovesItsPods(t *testing.T) {
	s := newScene(t)
	hasPods := func() bool { return at(s.get("pod/"), "items[0]") != nil }
	s.bundle(job("worker", "endless"), "wait = false")
	s.apply()
	eventually(t, "the Job has a Pod", hasPods)
	s.bundle(emptyList)
	s.apply()
	s.absent("job/worker")
	eventually(t, "the Pod has gone", func() bool { return !hasPods() })
}
