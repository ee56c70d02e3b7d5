package e2e

import (
	"strings"
	"testing"
)

// volume has the scene's name as its class too.
var volume = doc("v1", "PersistentVolume", "SCENE",
	"spec: {storageClassName: SCENE, capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], hostPath: {path: /none}}")

func TestUpdateNeverDeletesAPVCThroughItsOwnerOrItsNamespace(t *testing.T) {
	s := newScene(t)
	database := func(size string) string {
		return workload("StatefulSet", "db", "db", "serviceName: db-"+size, "replicas: 0")
	}
	role := doc("rbac.authorization.k8s.io/v1", "ClusterRole", "SCENE", "")
	rest := []string{widgetCRD, role, widget("w", "{}"), namespace("SCENE-own")}
	s.bundle(docs(append(rest, database("1"))...), "wait = false")
	s.apply()
	s.create("pvc", pvc(s.ownedBy("of-set", "sts/db"), ""))
	s.create("cm", configMap(s.ownedBy("between", "widget/w"), "1"))
	s.create("pvc", pvc(s.ownedBy("of-widget", "cm/between"), ""))
	s.create("pvc/SCENE-own/", pvc(s.ownedBy("of-role", "clusterrole/SCENE"), ""))

	s.bundle(docs(append(rest, database("2"))...), "wait = false", `recreate = ["*"]`)
	s.fails("plan").says("PersistentVolumeClaim/SCENE/of-set, which would go with StatefulSet.apps/SCENE/db")
	s.bundle(docs(rest[:2]...))
	s.fails("plan").says("of-set, which would go", "of-widget, which would go with Widget",
		"of-role, which would go with Namespace/SCENE-own")

	s.bundle(docs(append(rest, database("1"))...), "wait = false")
	s.destroy() // what the bundle's own objects own does not block that
}

func TestKeptPVCKeepsItsVolumeEvenWithForceDestroy(t *testing.T) {
	s := newScene(t)
	arguments := []string{`keep = ["PersistentVolumeClaim/*"]`, "force_destroy = true"}
	s.bundle(docs(namespace("SCENE-own"), volume, pvc("SCENE-own/data", "SCENE")), arguments...)
	s.apply()
	unchanged := s.uids("ns/SCENE-own", "pv/SCENE", "pvc/SCENE-own/data")
	s.bundle(namespace("SCENE-own"), arguments...)
	s.apply().says("PersistentVolume/SCENE: PersistentVolumeClaim/SCENE-own/data needs it").lacks("will be deleted")
	s.destroy().says("which was kept, needs it")
	unchanged()
}

func TestRecreateDoesNotCostACRDsResources(t *testing.T) {
	s := newScene(t)
	s.bundle(docs(widgetCRD, widget("w", "{}")))
	s.apply()
	changed := docs(strings.Replace(widgetCRD, "Namespaced", "Cluster", 1), widget("w", "{}"))
	s.bundle(changed, `recreate = ["*"]`)
	s.fails("plan").says("Widget.SCENE.example.com/SCENE/w would be deleted too", "force_destroy")
}

func TestUpdateNeverPrunesAPVCOrAVolume(t *testing.T) {
	s := newScene(t)
	s.bundle(docs(pvc("data", "SCENE"), volume, configMap("conf", "1")))
	s.apply()
	s.expect("pvc/data", "status.phase", "Bound")
	unchanged := s.uids("pvc/data", "pv/SCENE")

	s.bundle(configMap("conf", "2"))
	s.fails("plan").says("Refusing to delete volumes and claims", "PersistentVolumeClaim/SCENE/data",
		"PersistentVolume/SCENE", "force_destroy")
	s.bundle(docs(pvc("data", "SCENE"), volume), `namespace = "default"`)
	s.fails("plan").says("PersistentVolumeClaim/SCENE/data")
	s.write("more.tf", hcl(`resource "terraform_data" "body"`, `input = file("body.yaml")`))
	s.bundle(configMap("conf", "2"), "yaml_body = terraform_data.body.output")
	s.fails("apply").says("Refusing to delete volumes and claims")
	unchanged()
	s.expect("cm/conf", "data.k", "1")

	s.bundle(configMap("conf", "2"), "force_destroy = true")
	s.apply()
	s.absent("pvc/data", "pv/SCENE")
}

func TestPrunedVolumeOfAPVCThatStaysIsReleasedAsPlanned(t *testing.T) {
	s := newScene(t)
	s.bundle(docs(volume, pvc("data", "SCENE")))
	s.apply()
	s.expect("pvc/data", "status.phase", "Bound")
	unchanged := s.uids("pv/SCENE", "pvc/data")

	s.bundle(pvc("data", "SCENE"))
	s.plan().warning("Objects will be released").
		says("PersistentVolume/SCENE: PersistentVolumeClaim/SCENE/data needs it")
	s.apply()
	unchanged()
	s.expect("pv/SCENE", idLabel, nil)
	s.settled()
}

func TestPVCThatAppearsDuringTheWaitStopsThePrune(t *testing.T) {
	s := newScene(t)
	p := s.proxy()
	s.bundle(docs(workload("StatefulSet", "db", "db", "replicas: 0"), configMap("old", "1")))
	s.apply()
	unchanged := s.uids("sts/db", "cm/old")

	s.bundle(service("front", "type: LoadBalancer"), timeouts("1m"))
	finish := s.start()
	eventually(t, "the apply is waiting", func() bool { return len(p.seen("/services.*watch=true")) > 0 })
	s.create("pvc", pvc(s.ownedBy("late", "sts/db"), ""))
	s.setStatus("svc/front", `{"loadBalancer": {"ingress": [{"ip": "127.79.0.4"}]}}`)
	out, err := finish(nil)
	out.says("Refusing to delete volumes and claims", "PersistentVolumeClaim/SCENE/late")
	s.equal("whether the apply failed", err != nil, true)
	unchanged()
	s.expect("pvc/late", "metadata.deletionTimestamp", nil)
}
