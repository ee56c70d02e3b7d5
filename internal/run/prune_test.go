package run_test

import (
	"fmt"
	"slices"
	"testing"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/testcluster"
)

// An Event is one object under two API groups.
func TestObjectStillDeclaredUnderAnotherGroupIsNotPruned(t *testing.T) {
	s := newScene(t)
	p := s.Proxy()
	const subject = "{kind: ConfigMap, namespace: SCENE, name: conf}"
	s.Bundle(Doc("v1", "Event", "note", "involvedObject: "+subject))
	s.Apply()
	unchanged := s.UIDs("event/note")

	s.Bundle(Doc("events.k8s.io/v1", "Event", "note", "regarding: "+subject))
	s.Apply().Says(`- "Event/note"`, `+ "Event.events.k8s.io/note"`).Lacks("will be deleted", "released")
	s.Equal("the deletes", p.Seen("^DELETE"), []string{})
	unchanged()
	s.Expect("event/note", IDLabel, s.Attribute("id"))
	s.Settled()
	s.Destroy()
	s.Absent("event/note")
}

func TestOtherInstancesOfACRDAreDeletedWhileTheOperatorRuns(t *testing.T) {
	s := newScene(t)
	p := s.Proxy()
	s.Bundle(Docs(WidgetCRD, Deployment("operator", "operator")), "force_destroy = true", "wait = false")
	s.Apply()
	s.Await("widget/")
	s.Create("widget", Widget("theirs", "{}"))

	p.Inject(nil)
	s.Destroy()
	s.Equal("the writes", slices.Compact(p.Writes()),
		[]string{"DELETE theirs", "DELETE operator", "DELETE widgets.SCENE.example.com"})
	s.Absent(CRDRef)
}

func TestObjectKeptJustBeforeItsDeleteKeepsItsNamespaceAndCRD(t *testing.T) {
	s := newScene(t)
	p := s.Proxy()
	s.Bundle(Docs(WidgetCRD, Namespace("SCENE-own"), Widget("SCENE-own/w", "{}"), ConfigMap("conf", "1")))
	s.Apply()
	kept := []string{CRDRef, "ns/SCENE-own", "widget/SCENE-own/w"}
	unchanged := s.UIDs(kept...)

	p.Inject(Before(WriteOf("w"), func() {
		s.Patch("widget/SCENE-own/w", `{"metadata": {"annotations": {"helm.sh/resource-policy": "keep"}}}`)
	}))
	s.Destroy().Says("Objects were released", "Namespace/SCENE-own: Widget.SCENE.example.com/SCENE-own/w needs it")
	unchanged()
	for _, reference := range kept {
		s.Expect(reference, IDLabel, nil)
	}
	s.Absent("cm/conf")
}

func TestOwnerReferencesDecideWhatBlocksADelete(t *testing.T) {
	t.Parallel()
	cluster := OwnCluster(t, testcluster.APIOnly) // a garbage collector would take the orphan
	install := func(t *testing.T) *scene {
		s := sceneOn(t, cluster)
		s.Bundle(WidgetCRD, Timeouts("1m"))
		s.Apply()
		s.Await("widget/")
		return s
	}

	t.Run("an orphan does not block", func(t *testing.T) {
		s := install(t)
		s.Create("cm", ConfigMap("owner", "1"))
		s.Create("widget", Widget(s.ownedBy("theirs", "cm/owner"), "{}"))
		s.Fails("destroy").Says("holds Widget.SCENE.example.com/SCENE/theirs")
		s.Remove("cm/owner")
		s.Exist("widget/theirs")
		s.Destroy()
		s.Absent(CRDRef)
	})

	t.Run("an owner of a kind that is not served blocks", func(t *testing.T) {
		s := install(t)
		const owner = "{apiVersion: unserved.example.com/v1, kind: Gadget, name: owner, uid: unknown}"
		s.Create("widget", Widget("theirs, ownerReferences: ["+owner+"]", "{}"))
		s.Fails("destroy").Says("holds Widget.SCENE.example.com/SCENE/theirs")
		s.Exist("widget/theirs")
	})

	t.Run("a cycle of owners ends, and blocks", func(t *testing.T) {
		s := install(t)
		s.Create("widget", Widget("a", "{}"))
		s.Create("widget", Widget(s.ownedBy("b", "widget/a"), "{}"))
		s.Patch("widget/a", fmt.Sprintf(`{"metadata": {"ownerReferences": [
			{"apiVersion": "SCENE.example.com/v1", "kind": "Widget", "name": "b", "uid": %q}]}}`, s.UID("widget/b")))
		s.Fails("destroy").Says("holds Widget.SCENE.example.com/SCENE/a, Widget.SCENE.example.com/SCENE/b")
		s.Exist("widget/a", "widget/b")
	})
}

// The API's own default for a Job is to orphan its Pods.
func TestDeletingAJobRemovesItsPods(t *testing.T) {
	s := newScene(t)
	hasPods := func() bool { return At(s.Get("pod/"), "items[0]") != nil }
	s.Bundle(Job("worker", "endless"), "wait = false")
	s.Apply()
	Eventually(t, "the Job has a Pod", hasPods)
	s.Bundle(EmptyList)
	s.Apply()
	s.Absent("job/worker")
	Eventually(t, "the Pod has gone", func() bool { return !hasPods() })
}

func TestArgoCDsMarksKeepAnObjectInAPruneOrInADestroy(t *testing.T) {
	s := newScene(t)
	marked := func(name, option string) string {
		return ConfigMap(name+", annotations: {argocd.argoproj.io/sync-options: "+option+"}", "1")
	}
	staying := Docs(marked("destroyed", "Prune=false"), marked("survivor", "Delete=false"))
	s.Bundle(Docs(staying, marked("unpruned", "Prune=false"), marked("pruned", "Delete=false")))
	s.Apply()
	unchanged := s.UIDs("cm/unpruned", "cm/survivor")

	s.Bundle(staying)
	s.Apply().Warning("Objects will be released").Says("unpruned: it has argocd.argoproj.io/sync-options: Prune=false")
	s.Absent("cm/pruned")
	s.Destroy().Says("survivor: it has argocd.argoproj.io/sync-options: Delete=false")
	s.Absent("cm/destroyed")
	unchanged()
}
