package run_test

import (
	"net/http"
	"strings"
	"testing"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
)

// A patch's writes are judged as a bundle's are. The controllers here are the real ones.

const (
	refusesCollection = "Refusing to leave objects without an owner that exists"
	adviceToKeep      = "in keep"
)

func onDB(spec string) string { return Doc("apps/v1", "StatefulSet", "db", "spec: {"+spec+"}") }

// installDB creates a StatefulSet whose claims go when it is scaled down.
func (s *scene) installDB(replicas, lastClaim string) {
	s.T.Helper()
	s.SkipBeforeKubernetes("1.27")
	s.Create("sts", StatefulSetWithClaims("db", "whenScaled: Delete", "replicas: "+replicas))
	s.Await("pvc/" + lastClaim)
}

func TestPatchNamesTheClaimsThatItScalesAway(t *testing.T) {
	s := newScene(t)
	s.installDB("3", "data-db-2")
	s.awaitPodCount(3)
	s.Create("cm", ConfigMap(s.ownedBy("notes", "pvc/data-db-2"), "1"))

	s.DeclarePatch("p", onDB("replicas: 2"), withoutWaiting)
	out := s.Apply().Lacks(adviceToKeep)
	out.Warning(scaleDownLosesData).Says("PersistentVolumeClaim/SCENE/data-db-2").Lacks("data-db-1")
	out.Warning(goesToo).Says("ConfigMap/SCENE/notes")
	s.AwaitAbsence("pvc/data-db-2", "cm/notes")

	s.DeclarePatch("p", onDB("replicas: 1"), withoutWaiting)
	s.Apply().Warning(scaleDownLosesData).Says("data-db-1")
	s.AwaitAbsence("pvc/data-db-1")
}

func TestPatchDoesNotScaleAwayABundlesClaim(t *testing.T) {
	s := newScene(t)
	other := s.neighbour()
	other.Bundle(PVC("data-db-1", "none"), withoutWaiting)
	other.Apply()
	s.installDB("2", "data-db-0")
	s.awaitPodCount(2)

	s.DeclarePatch("p", onDB("replicas: 1"), withoutWaiting)
	s.Fails("plan").Says(refusesData, `data-db-1 (bundle "SCENE")`).Lacks(adviceToKeep)
	s.DeclarePatch("p", onDB("replicas: 1"), withoutWaiting, forceDestroy)
	s.Apply().Warning(scaleDownLosesData).Says("data-db-1")
	s.AwaitAbsence("pvc/data-db-1")
}

func TestSavedPlanOfAPatchScalesAwayOnlyWhatItNamed(t *testing.T) {
	for name, flags := range map[string][]string{"an update": nil, "a destroy": {"-destroy"}} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			s.installDB("1", "data-db-0")
			s.DeclarePatch("p", onDB("replicas: 2"), withoutWaiting)
			s.Apply()
			s.awaitPodCount(2)
			whenScaled := func(policy string) {
				s.Patch("sts/db", `{"spec": {"persistentVolumeClaimRetentionPolicy": {"whenScaled": "`+policy+`"}}}`)
			}
			whenScaled("Retain")

			s.DeclarePatch("p", onDB("replicas: 1"), withoutWaiting)
			plan := append([]string{"plan", "-out=saved"}, flags...)
			s.Run(plan...).Lacks(scaleDownLosesData)
			whenScaled("Delete")

			s.Fails("apply", "saved").ErrorText().Says(planAgain, "data-db-1", "Plan again")
			s.Expect("sts/db", "spec.replicas", 2)
			s.Run(plan...).Warning(scaleDownLosesData).Says("data-db-1")
			s.Run("apply", "saved")
			s.AwaitAbsence("pvc/data-db-1")
		})
	}
}

func TestSavedPlanOfAPatchStopsAtASetThatWasScaledUpSince(t *testing.T) {
	s := newScene(t)
	s.Create("pvc", PVC("data-db-1", "none"))
	s.installDB("1", "data-db-0")
	s.DeclarePatch("p", onDB("replicas: 1"), withoutWaiting)
	s.Apply()
	s.DeclarePatch("p", onDB("replicas: 1, minReadySeconds: 1"), withoutWaiting)
	s.Run("plan", "-out=saved").Lacks(scaleDownLosesData)
	s.Patch("sts/db", `{"spec": {"replicas": 2}}`)

	s.Fails("apply", "saved").ErrorText().Says(planAgain, "data-db-1")
	s.Expect("sts/db", "spec.replicas", 2)
}

func TestReplacementOfAPatchScalesNoClaimAway(t *testing.T) {
	s := newScene(t)
	s.installDB("1", "data-db-0")
	p := s.patcher("p")
	p.apply(Edit{Body: onDB("replicas: 2")})
	s.Await("pvc/data-db-1")
	old := *p.state
	expectRefusal := func(isReplaced bool) {
		out, err := p.tryDeleteInThisRun(old, isReplaced)
		s.Equal("it is refused", err != nil, true)
		out.Says("Refusing a replacement that would delete volumes and claims", "data-db-1")
		s.Expect("sts/db", "spec.replicas", 2)
	}
	p.restart()
	expectRefusal(true)

	t.Log("under create_before_destroy")
	p.state = nil
	p.apply(Edit{Body: onDB("minReadySeconds: 1")})
	expectRefusal(false)
}

func TestPatchSurveysOnlyForAScaleDownAndStopsIfThatFails(t *testing.T) {
	s := newScene(t)
	p := s.Proxy()
	s.installDB("1", "data-db-0")
	listsClaims := func(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, "/persistentvolumeclaims") }
	p.Inject(When(listsClaims, Broken))
	s.DeclarePatch("p", onDB("replicas: 2"), withoutWaiting)
	s.Apply()
	s.Equal("the lists of claims", len(p.Seen("/persistentvolumeclaims")), 0)

	s.DeclarePatch("p", onDB("replicas: 1"), withoutWaiting)
	s.Fails("plan").Says("cannot be checked")
}

func TestPatchDoesNotTakeOrEraseAVolume(t *testing.T) {
	s := newScene(t)
	onVolume := func(spec string) string { return Doc("v1", "PersistentVolume", "SCENE", "spec: {"+spec+"}") }
	s.Create("pv", erasedVolume("Retain"))
	s.Create("pvc", PVC("data", "SCENE"))
	Eventually(t, "it is bound", func() bool { return At(s.Get("pv/SCENE"), "status.phase") == "Bound" })
	for _, claim := range []string{"name: other", "uid: other"} {
		s.DeclarePatch("p", onVolume("claimRef: {"+claim+"}"))
		s.Fails("plan").Says("would name another claim").Lacks("ignore_fields")
	}

	s.Remove("pvc/data")
	Eventually(t, "it is released", func() bool { return At(s.Get("pv/SCENE"), "status.phase") == "Released" })
	s.DeclarePatch("p", onVolume("persistentVolumeReclaimPolicy: Delete"))
	s.Fails("plan").Says("its reclaim policy would no longer be Retain")
	s.DeclarePatch("p", onVolume("persistentVolumeReclaimPolicy: Delete"), forceDestroy)
	s.Plan().Warning("Volumes will be taken from their claims, or erased").Says("PersistentVolume/SCENE")
}

func TestDestroyOfAPatchDoesNotEraseAVolumeThatItRetained(t *testing.T) {
	s := newScene(t)
	s.Create("pv", erasedVolume("Delete"))
	s.Create("pvc", PVC("data", "SCENE"))
	Eventually(t, "it is bound", func() bool { return At(s.Get("pv/SCENE"), "status.phase") == "Bound" })
	s.DeclarePatch("p", Doc("v1", "PersistentVolume", "SCENE", "spec: {persistentVolumeReclaimPolicy: Retain}"))
	s.Apply()
	s.Remove("pvc/data")
	Eventually(t, "it is released", func() bool { return At(s.Get("pv/SCENE"), "status.phase") == "Released" })

	s.Fails("destroy").ErrorText().Says("its reclaim policy would no longer be Retain", "on_destroy")
	s.Expect("pv/SCENE", "spec.persistentVolumeReclaimPolicy", "Retain")
}

func TestPatchOfACRDErasesNoValue(t *testing.T) {
	s := newScene(t)
	s.installStores(SizeField, BackupField)
	s.Create(Stores, Store("orders", "{size: s, backup: canary}"))
	s.DeclarePatch("p", StoreCRD(SizeField))
	s.Fails("plan").Says(WouldErase, "drops spec.backup: Store/SCENE/orders").Lacks("canary")
	s.DeclarePatch("p", StoreCRD(SizeField), allowLoss)
	s.Plan().Warning("A CRD change will erase values").Says("spec.backup: Store/SCENE/orders")

	t.Log("a destroy takes away a field that the patch has added")
	withTier := StoreCRD(SizeField, BackupField, "tier: {type: string}")
	s.DeclarePatch("p", withTier)
	s.Apply()
	Eventually(t, "the field is served", func() bool {
		s.Patch(Stores+"/orders", `{"spec": {"tier": "gold"}}`)
		return At(s.Get(Stores+"/orders"), "spec.tier") == "gold"
	})
	s.Fails("destroy").ErrorText().Says(WouldErase, "drops spec.tier: Store/SCENE/orders")
	s.Expect(Stores+"/orders", "spec.tier", "gold")
	s.DeclarePatch("p", withTier, allowLoss)
	s.Apply()
	s.Destroy().Warning("A CRD change will erase values").Says("spec.tier")
}

func TestPatchDoesNotHandAnObjectToTheGarbageCollector(t *testing.T) {
	s := newScene(t)
	s.Create("cm", ConfigMap("conf", "1"))
	s.Create("cm", ConfigMap("anchor", "1"))
	s.Create("pvc", PVC(s.ownedBy("data", "cm/conf"), ""))
	owned := Doc("v1", "ConfigMap", s.ownedBy("conf", "cm/anchor"), "")
	s.DeclarePatch("p", owned)
	s.Plan().Lacks(refusesCollection)

	s.Remove("cm/anchor")
	s.Create("cm", ConfigMap("anchor", "with another UID"))
	s.Fails("plan").Says(refusesCollection, "ConfigMap/SCENE/anchor")
	s.DeclarePatch("p", owned, forceDestroy, withoutWaiting)
	s.Plan().Says("The garbage collector will delete patched objects",
		"PersistentVolumeClaim/SCENE/data, which goes with ConfigMap/SCENE/conf")
}

func TestPatchDoesNotRestoreAnOwnerThatHasGone(t *testing.T) {
	s := newScene(t)
	s.Create("cm", ConfigMap("anchor", "1"))
	s.Create("cm", ConfigMap(s.ownedBy("conf", "cm/anchor"), "1"))
	const detach = `remove_fields = { "ConfigMap/conf" = ["metadata.ownerReferences"] }`
	s.DeclarePatch("p", Doc("v1", "ConfigMap", "conf", ""), detach)
	s.Apply()
	s.Remove("cm/anchor")

	s.Fails("destroy").ErrorText().Says(refusesCollection, "ConfigMap/SCENE/conf")
	s.DeclarePatch("p", Doc("v1", "ConfigMap", "conf", ""), detach, `on_destroy = "keep"`)
	s.Apply()
	s.Destroy()
	s.expectNoOwner("cm/conf")
}
