package run_test

import (
	"fmt"
	"net/http"
	"testing"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
)

// What goes with a deleted object is named, refused or detached. The garbage collector here is the real one.

const (
	refusesData    = "Refusing to delete volumes and claims"
	goesToo        = "Other objects will be deleted too"
	willDetach     = "Objects will be detached from their owners, and stay"
	planAgain      = "Refusing to delete data that the plan could not name"
	keepClaims     = `keep = ["PersistentVolumeClaim/*"]`
	forceDestroy   = "force_destroy = true"
	withoutWaiting = "wait = false"
)

// giveOwner replaces an object's ownerReferences, as a controller would.
func (s *scene) giveOwner(reference, ownerReference string) {
	s.T.Helper()
	owner := s.Get(ownerReference)
	s.Patch(reference, fmt.Sprintf(
		`{"metadata": {"ownerReferences": [{"apiVersion": %q, "kind": %q, "name": %q, "uid": %q}]}}`,
		owner["apiVersion"], owner["kind"], At(owner, "metadata.name"), At(owner, "metadata.uid")))
}

func (s *scene) expectNoOwner(references ...string) {
	s.T.Helper()
	for _, reference := range references {
		s.Expect(reference, "metadata.ownerReferences", nil)
	}
}

func TestPruneNamesRefusesOrDetachesWhatItsObjectOwns(t *testing.T) {
	s := newScene(t)
	s.Bundle(Docs(ConfigMap("anchor", "1"), Secret("declared", "1")))
	s.Apply()
	other := s.neighbour()
	other.Bundle(ConfigMap("theirs", "1"), `name = "SCENE-other"`)
	other.Apply()
	s.Create("cm", ConfigMap(s.ownedBy("between", "cm/anchor"), "1"))
	s.Create("pvc", PVC(s.ownedBy("data", "cm/between"), ""))
	s.giveOwner("secret/declared", "cm/between")
	s.giveOwner("cm/theirs", "cm/anchor")
	unchanged := s.UIDs("secret/declared", "pvc/data", "cm/theirs")

	s.Bundle(Secret("declared", "1"))
	s.Fails("plan").ErrorText().Says(refusesData,
		"PersistentVolumeClaim/SCENE/data, which would go with ConfigMap/SCENE/anchor",
		`ConfigMap/SCENE/theirs (bundle "SCENE-other"), which would go with ConfigMap/SCENE/anchor`)

	s.Bundle(Secret("declared", "1"), forceDestroy)
	s.Plan().Says("PersistentVolumeClaim/SCENE/data, which goes with", "ConfigMap/SCENE/theirs, which goes with")

	s.Bundle(Secret("declared", "1"), `keep = ["PersistentVolumeClaim/data", "ConfigMap/theirs"]`)
	out := s.Apply()
	out.Warning(goesToo).Says("ConfigMap/SCENE/between").Lacks("data", "theirs")
	out.Warning(willDetach).Says("Secret/SCENE/declared", "PersistentVolumeClaim/SCENE/data", "ConfigMap/SCENE/theirs")
	s.Absent("cm/anchor", "cm/between")
	unchanged()
	s.expectNoOwner("secret/declared", "pvc/data", "cm/theirs")
	s.Settled()
	other.Settled()
}

func TestDestroyIsRefusedForAnotherBundlesObjectThatItOwns(t *testing.T) {
	s := newScene(t)
	s.Bundle(Doc("rbac.authorization.k8s.io/v1", "ClusterRole", "SCENE", ""))
	s.Apply()
	other := s.neighbour()
	other.Bundle(ConfigMap("theirs", "1"), `name = "SCENE-other"`)
	other.Apply()
	s.giveOwner("cm/theirs", "clusterrole/SCENE")
	s.Fails("destroy").Says(DestroyIsBlocked).ErrorText().Says(`ConfigMap/SCENE/theirs (bundle "SCENE-other")`)
	s.Exist("clusterrole/SCENE", "cm/theirs")
	other.Destroy()
	s.Destroy()
}

func TestKeptClaimOutlastsItsStatefulSet(t *testing.T) {
	s := newScene(t)
	s.SkipBeforeKubernetes("1.27")
	declare := func(service string) {
		s.Bundle(Docs(PVC("data-db-0", "none"),
			StatefulSetWithClaims("db", "whenDeleted: Delete", "replicas: 2", "serviceName: "+service)),
			keepClaims, withoutWaiting, `recreate = ["StatefulSet/db"]`)
	}
	declare("first")
	s.Apply().Lacks("Warning")
	s.AwaitOwner("pvc/data-db-0")
	s.AwaitOwner("pvc/data-db-1")
	unchanged := s.UIDs("pvc/data-db-0", "pvc/data-db-1")

	declare("second")
	s.Apply().Warning(willDetach).Says("data-db-0", "data-db-1")
	s.Expect("sts/db", "spec.serviceName", "second")
	s.AwaitOwner("pvc/data-db-1")
	unchanged()

	s.Destroy().Lacks(DestroyLosesData)
	s.AwaitAbsence("pod/db-0", "pod/db-1")
	unchanged()
}

func TestKeptObjectStaysThoughItsControllerTakesItBack(t *testing.T) {
	s := newScene(t)
	p := s.Proxy()
	s.Bundle(Docs(ConfigMap("anchor", "1"), PVC("data", "none")), keepClaims, withoutWaiting)
	s.Apply()
	s.giveOwner("pvc/data", "cm/anchor")
	s.Create("cm", ConfigMap(s.ownedBy("witness", "cm/anchor"), "1"))
	unchanged := s.UIDs("pvc/data")

	p.Inject(func(_ int, w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method == http.MethodDelete && At(s.Get("pvc/data"), "metadata.ownerReferences[name=anchor]") == nil {
			s.giveOwner("pvc/data", "cm/anchor")
		}
		next.ServeHTTP(w, r)
	})
	s.Destroy()
	s.AwaitAbsence("cm/witness")
	unchanged()
	s.expectNoOwner("pvc/data")
}

func TestKeptClaimOutlastsAScaleDown(t *testing.T) {
	s := newScene(t)
	s.SkipBeforeKubernetes("1.27")
	s.Bundle(StatefulSetWithClaims("db", "whenScaled: Delete", "replicas: 3"), withoutWaiting)
	s.Apply()
	s.awaitPodCount(3)
	unchanged := s.UIDs("pvc/data-db-0", "pvc/data-db-1")

	s.Bundle(StatefulSetWithClaims("db", "whenScaled: Delete", "replicas: 1"), withoutWaiting,
		`keep = ["PersistentVolumeClaim/data-db-1"]`)
	out := s.Apply().Lacks("matches nothing")
	out.Warning(scaleDownLosesData).Says("data-db-2").Lacks("data-db-1")
	out.Warning(willDetach).Says("data-db-1")
	s.AwaitAbsence("pod/db-1", "pvc/data-db-2")
	unchanged()
}

func TestSavedPlanDoesNotScaleAwayClaimsThatItDidNotName(t *testing.T) {
	s := newScene(t)
	s.SkipBeforeKubernetes("1.27")
	declare := func(more string) {
		s.Bundle(StatefulSetWithClaims("db", "whenScaled: Delete", "replicas: 1", more), withoutWaiting)
	}
	declare("")
	s.Apply()
	declare("minReadySeconds: 1")
	s.Run("plan", "-out=saved").Lacks(scaleDownLosesData)
	s.Patch("sts/db", `{"spec": {"replicas": 2}}`)
	s.awaitPodCount(2)

	s.Fails("apply", "saved").ErrorText().Says(planAgain, "data-db-1", "Plan again")
	s.Expect("sts/db", "spec.replicas", 2)
	s.Apply().Warning(scaleDownLosesData).Says("data-db-1")
	s.AwaitAbsence("pvc/data-db-1")
}

func TestSavedPlanDeletesOnlyTheDataThatItNamed(t *testing.T) {
	for name, flags := range map[string][]string{"a prune": nil, "a destroy": {"-destroy"}} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			s.Bundle(Docs(ConfigMap("anchor", "1"), ConfigMap("base", "1")), forceDestroy)
			s.Apply()
			s.Create("pvc", PVC(s.ownedBy("named", "cm/anchor"), ""))
			s.Bundle(ConfigMap("base", "1"), forceDestroy)
			plan := append([]string{"plan", "-out=saved"}, flags...)
			s.Run(plan...).Says("PersistentVolumeClaim/SCENE/named")
			s.Create("pvc", PVC(s.ownedBy("late", "cm/anchor"), ""))

			s.Fails("apply", "saved").ErrorText().Says(planAgain, "SCENE/late").Lacks("SCENE/named")
			s.Exist("cm/anchor")
			s.Run(plan...).Says("PersistentVolumeClaim/SCENE/late")
			s.Run("apply", "saved")
			s.AwaitAbsence("pvc/named", "pvc/late")
		})
	}
}

func TestStatefulSetDoesNotMoveAwayFromItsClaims(t *testing.T) {
	s := newScene(t)
	s.Create("ns", "metadata: {name: SCENE-new}")
	set := StatefulSetWithClaims("db", "whenDeleted: Retain")
	s.Bundle(set, withoutWaiting)
	s.Apply()
	s.Await("pvc/data-db-0")
	unchanged := s.UIDs("pvc/data-db-0")

	s.Bundle(set, withoutWaiting, `namespace = "SCENE-new"`)
	s.Fails("plan").Says("PersistentVolumeClaim/SCENE/data-db-0 stays behind when StatefulSet.apps/SCENE/db moves")
	s.Bundle(set, withoutWaiting, `namespace = "SCENE-new"`, forceDestroy)
	s.Plan().Warning("A StatefulSet will start on empty volumes").Says("data-db-0")
	s.Bundle(set, withoutWaiting, `namespace = "SCENE-new"`, keepClaims)
	s.Apply()
	s.Exist("sts/SCENE-new/db")
	s.Absent("sts/db")
	unchanged()
}

// erasedVolume is bound to a claim of the class SCENE, and its reclaim policy is given.
func erasedVolume(policy string) string {
	return Doc("v1", "PersistentVolume", "SCENE", "spec: {storageClassName: SCENE, capacity: {storage: 1Gi}, "+
		"accessModes: [ReadWriteOnce], csi: {driver: example.com, volumeHandle: SCENE}, "+
		"persistentVolumeReclaimPolicy: "+policy+"}")
}

func TestVolumeGoesWithItsClaimOnlyIfItsPolicySaysSo(t *testing.T) {
	s := newScene(t)
	s.Create("pv", erasedVolume("Delete"))
	s.Bundle(PVC("data", "SCENE"))
	s.Apply()
	s.Run("plan", "-destroy").Warning(DestroyLosesData).
		Says("PersistentVolume/SCENE, which goes with PersistentVolumeClaim/SCENE/data")

	s.Bundle(PVC("data", "SCENE"), `keep = ["PersistentVolume/SCENE"]`)
	s.Apply()
	s.Run("plan", "-destroy").Says("PersistentVolume/SCENE, which is kept, needs it").Lacks(DestroyLosesData)

	s.Patch("pv/SCENE", `{"spec": {"persistentVolumeReclaimPolicy": "Retain"}}`)
	s.Destroy().Warning(DestroyLosesData).Lacks("PersistentVolume/")
	s.Absent("pvc/data")
}

func TestReleasedVolumeIsNotErasedByAnEdit(t *testing.T) {
	s := newScene(t)
	s.Bundle(erasedVolume("Retain"))
	s.Apply()
	s.Create("pvc", PVC("data", "SCENE"))
	s.AwaitPhase("pv/SCENE", "Bound")
	s.Remove("pvc/data")
	s.AwaitPhase("pv/SCENE", "Released")

	s.Bundle(erasedVolume("Delete"))
	s.Fails("plan").Says("its reclaim policy would no longer be Retain")
}

func TestUserOfOneNamespaceNeedsToListClaimsOnlyToPruneWhatMayOwnThem(t *testing.T) {
	s := newScene(t)
	const everyday = `{apiGroups: ["", apps], resources: [configmaps, deployments, statefulsets], verbs: ["*"]}`
	set := Workload("StatefulSet", "db", "db", "replicas: 0")
	s.ActAs(false, "["+everyday+"]")
	s.Bundle(Docs(ConfigMap("conf", "1"), Deployment("web", "web"), set))
	s.Apply()

	s.Bundle(set)
	s.Apply().Says("Some kinds were not checked")
	s.Absent("cm/conf", "deploy/web")

	s.Bundle(EmptyList)
	s.Fails("plan").Says("StatefulSet.apps/SCENE/db: you need the permission to list persistentvolumeclaims " +
		"in the namespace SCENE")
	s.ActAs(false, "["+everyday+`, {apiGroups: [""], resources: [persistentvolumeclaims], verbs: [list]}]`)
	s.Apply()
	s.Absent("sts/db")
}

func TestSurveyCostsRequestsByKindAndOnlyInAPlanThatDeletes(t *testing.T) {
	s := newScene(t)
	p := s.Proxy()
	surveys := func() int { return len(p.Seen("/persistentvolumeclaims")) }
	s.Bundle(ConfigMaps(30))
	s.Apply()
	s.Bundle(ConfigMaps(31))
	s.Apply()
	s.Equal("the lists of claims without a deletion", surveys(), 0)
	s.Bundle(ConfigMaps(1))
	s.Plan()
	s.Equal("the lists of claims for 30 deletions", surveys(), 1)
}

func TestDeclaredObjectIsNotGivenAnOwnerThatDoesNotExist(t *testing.T) {
	s := newScene(t)
	s.Bundle(PVC("data", "none"), withoutWaiting)
	s.Apply()
	s.Create("cm", ConfigMap("owner", "1"))
	const stale = "data, ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: owner, uid: from-another-cluster}]"
	s.Bundle(PVC(stale, "none"), withoutWaiting, forceDestroy)
	s.Fails("plan").Says("Refusing to give objects owners that do not exist", "would name only ConfigMap/SCENE/owner")

	s.Bundle(PVC(s.ownedBy("data", "cm/owner"), "none"), withoutWaiting)
	s.Apply().Lacks("Warning")
	s.Expect("pvc/data", "metadata.ownerReferences[0].name", "owner")
}
