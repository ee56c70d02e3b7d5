package run_test

import (
	"strings"
	"testing"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
)

func TestUpdateNeverDeletesAPVCThroughItsOwnerOrItsNamespace(t *testing.T) {
	s := newScene(t)
	database := func(size string) string {
		return Workload("StatefulSet", "db", "db", "serviceName: db-"+size, "replicas: 0")
	}
	role := Doc("rbac.authorization.k8s.io/v1", "ClusterRole", "SCENE", "")
	rest := []string{WidgetCRD, role, Widget("w", "{}"), Namespace("SCENE-own")}
	s.Bundle(Docs(append(rest, database("1"))...), "wait = false")
	s.Apply()
	s.Create("pvc", PVC(s.ownedBy("of-set", "sts/db"), ""))
	s.Create("cm", ConfigMap(s.ownedBy("between", "widget/w"), "1"))
	s.Create("pvc", PVC(s.ownedBy("of-widget", "cm/between"), ""))
	s.Create("pvc/SCENE-own/", PVC(s.ownedBy("of-role", "clusterrole/SCENE"), ""))

	s.Bundle(Docs(append(rest, database("2"))...), "wait = false", `recreate = ["*"]`)
	s.Fails("plan").Says("PersistentVolumeClaim/SCENE/of-set, which would go with StatefulSet.apps/SCENE/db")
	s.Bundle(Docs(rest[:2]...))
	s.Fails("plan").Says("of-set, which would go", "of-widget, which would go with Widget",
		"of-role, which would go with Namespace/SCENE-own")

	s.Bundle(Docs(append(rest, database("1"))...), "wait = false")
	s.Destroy() // what the bundle's own objects own does not block that
}

func TestKeptPVCKeepsItsVolumeEvenWithForceDestroy(t *testing.T) {
	s := newScene(t)
	arguments := []string{`keep = ["PersistentVolumeClaim/*"]`, "force_destroy = true"}
	s.Bundle(Docs(Namespace("SCENE-own"), Volume, PVC("SCENE-own/data", "SCENE")), arguments...)
	s.Apply()
	unchanged := s.UIDs("ns/SCENE-own", "pv/SCENE", "pvc/SCENE-own/data")
	s.Bundle(Namespace("SCENE-own"), arguments...)
	s.Apply().Says("PersistentVolume/SCENE: PersistentVolumeClaim/SCENE-own/data needs it").Lacks("will be deleted")
	s.Destroy().Says("which is kept, needs it")
	unchanged()
}

func TestRecreateDoesNotCostACRDsResources(t *testing.T) {
	s := newScene(t)
	s.Bundle(Docs(WidgetCRD, Widget("w", "{}")))
	s.Apply()
	changed := Docs(strings.Replace(WidgetCRD, "Namespaced", "Cluster", 1), Widget("w", "{}"))
	s.Bundle(changed, `recreate = ["*"]`)
	s.Fails("plan").Says("Widget.SCENE.example.com/SCENE/w would be deleted too", "force_destroy")
}

func TestPrunedVolumeOfAPVCThatStaysIsReleasedAsPlanned(t *testing.T) {
	s := newScene(t)
	s.Bundle(Docs(Volume, PVC("data", "SCENE")))
	s.Apply()
	s.Expect("pvc/data", "status.phase", "Bound")
	unchanged := s.UIDs("pv/SCENE", "pvc/data")

	s.Bundle(PVC("data", "SCENE"))
	s.Plan().Warning("Objects will be released").
		Says("PersistentVolume/SCENE: PersistentVolumeClaim/SCENE/data needs it")
	s.Apply()
	unchanged()
	s.Expect("pv/SCENE", IDLabel, nil)
	s.Settled()
}

func TestPVCThatAppearsDuringTheWaitStopsThePrune(t *testing.T) {
	s := newScene(t)
	p := s.Proxy()
	s.Bundle(Docs(Workload("StatefulSet", "db", "db", "replicas: 0"), ConfigMap("old", "1")))
	s.Apply()
	unchanged := s.UIDs("sts/db", "cm/old")

	s.Bundle(Service("front", "type: LoadBalancer"), Timeouts("1m"))
	running := s.start()
	Eventually(t, "the apply is waiting", func() bool { return len(p.Seen("/services.*watch=true")) > 0 })
	s.Create("pvc", PVC(s.ownedBy("late", "sts/db"), ""))
	s.SetStatus("svc/front", `{"loadBalancer": {"ingress": [{"ip": "127.79.0.4"}]}}`)
	out, err := running.finish()
	out.Says("Refusing to delete volumes and claims", "PersistentVolumeClaim/SCENE/late")
	s.Equal("whether the apply failed", err != nil, true)
	unchanged()
	s.Expect("pvc/late", "metadata.deletionTimestamp", nil)
}
