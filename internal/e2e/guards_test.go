package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"testing"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/testcluster"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

func TestExistingObjectsAreRefusedWithTheirOwners(t *testing.T) {
	s := newScene(t)
	other := s.neighbour()
	other.bundle(configMap("bundled", "theirs"), `name = "SCENE-other"`)
	other.apply()
	s.create("cm", configMap("loose", "theirs"))
	s.create("cm", configMap("charted, annotations: {meta.helm.sh/release-name: chart}", "theirs"))

	s.bundle(docs(configMap("bundled", "1"), configMap("loose", "1"), configMap("charted", "1"),
		configMap("innocent", "1")), "validate = false")
	s.fails("plan").says(`ConfigMap/bundled (yaml_body line 1): belongs to bundle "SCENE-other"`,
		"was written by outsider", `Helm release "chart"`, "adopt", "import")
}

func TestOwnershipIsCheckedAgainAtApplyAndAtEachWrite(t *testing.T) {
	s := newScene(t)
	p := s.proxy()
	s.bundle(docs(configMap("innocent", "1"), service("late", "type: ClusterIP")))
	s.run("plan", "-out=saved")
	s.create("svc", service("late", "type: ClusterIP"))
	s.fails("apply", "saved").says("Service/late", "is in no bundle")
	s.absent("cm/innocent")

	s.remove("svc/late")
	p.inject(func(_ int, w http.ResponseWriter, r *http.Request, next http.Handler) {
		if writeOf("innocent")(r) {
			s.create("svc", service("late", "type: ClusterIP"))
		}
		next.ServeHTTP(w, r)
	})
	s.fails("apply").says("Service/late", "is in no bundle")
	s.expect("svc/late", idLabel, nil)
	p.inject(nil)
	s.destroy()
	s.absent("cm/innocent")
	s.exist("svc/late")
}

func TestReplacedOrTakenObjectsAreNeverDeleted(t *testing.T) {
	s := newScene(t)
	s.bundle(docs(configMap("replaced", "1"), configMap("taken", "1"), configMap("pruned", "1"), configMap("own", "1")))
	s.apply()
	for _, name := range []string{"replaced", "pruned"} {
		s.remove("cm/" + name)
		s.create("cm", configMap(name, "theirs"))
	}
	other := s.neighbour()
	other.bundle(configMap("taken", "theirs"), `name = "SCENE-other"`, `adopt = "always"`)
	other.apply()
	unchanged := s.uids("cm/replaced", "cm/taken", "cm/pruned")

	s.fails("apply").says("no longer this bundle's", "Objects exist and are not this bundle's")
	s.expect("cm/replaced", "data.k", "theirs")
	s.destroy().says("Objects were not deleted", "ConfigMap/SCENE/taken")
	s.absent("cm/own")
	unchanged()
	other.settled()
}

func TestObjectTakenJustBeforeItsDeleteSurvives(t *testing.T) {
	s := newScene(t)
	p := s.proxy()
	s.bundle(configMap("conf", "1"))
	s.apply()
	p.inject(func(_ int, w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method == http.MethodDelete {
			s.patch("cm/conf",
				`{"metadata": {"labels": {"kubeyaml/id": "another"}, "annotations": {"kubeyaml/bundle": "another"}}}`)
		}
		next.ServeHTTP(w, r)
	})
	s.destroy().says("Objects were not deleted")
	s.exist("cm/conf")
}

func TestWrongClusterLosesNothingAndEmptyClusterIsRefilled(t *testing.T) {
	s := newScene(t)
	body := docs(namespace("SCENE-own"), configMap("SCENE-own/conf", "1"))
	s.provider("config_raw = terraform_data.cluster.output")
	s.write("more.tf", hcl(`resource "terraform_data" "cluster"`, `input = sensitive(file("kubeconfig"))`))
	s.bundle(body)
	s.apply()

	t.Log("a replaced cluster, unknown at plan, is refilled in one run")
	there := *s
	there.cluster = ownCluster(t, testcluster.APIOnly)
	there.connect(there.cluster.Host, there.cluster.Token)
	s.apply().says("IS THIS THE RIGHT CLUSTER?")
	there.exist("cm/SCENE-own/conf")
	s.settled()

	t.Log("a bundle of the same name in the wrong cluster is neither taken nor deleted")
	twin := s.neighbour()
	twin.bundle(body, adoptAlways)
	twin.apply()
	unchanged := s.uids("cm/SCENE-own/conf", "ns/SCENE-own")
	s.provider(`config_path = "kubeconfig"`)
	s.connect(s.cluster.Host, s.cluster.Token)
	s.fails("apply").says("IS THIS THE RIGHT CLUSTER?", "was applied to "+there.cluster.Host, "not this bundle's")

	t.Log("pointing back finds everything again")
	there.connect(there.cluster.Host, there.cluster.Token)
	s.apply().lacks("Warning", "kubeyaml_bundle.b will be")

	s.connect(s.cluster.Host, s.cluster.Token)
	s.destroy().says("IS THIS THE RIGHT CLUSTER?")
	unchanged()
	twin.settled()
}

func TestEveryCommandAsksWhetherAnEmptiedClusterIsTheRightOne(t *testing.T) {
	t.Parallel()
	for name, command := range map[string][]string{
		"refresh": {"plan", "-refresh-only"},
		"apply":   {"apply", "-auto-approve", "-refresh=false"},
		"destroy": {"destroy", "-auto-approve", "-refresh=false"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			s.bundle(configMap("conf", "1"))
			s.apply()
			s.remove("cm/conf")
			s.bundle(configMap("conf", "2"))
			s.run(command...).says("IS THIS THE RIGHT CLUSTER?", s.cluster.Host)
		})

		t.Run(name+" after a failed update", func(t *testing.T) {
			s := newScene(t)
			p := s.proxy()
			s.bundle(configMap("conf", "1"))
			s.apply()
			s.bundle(configMap("conf", "2"))
			p.inject(when(writeOf("conf"), broken))
			s.fails("apply").lacks("RIGHT CLUSTER")
			p.inject(nil)
			s.remove("cm/conf")
			s.run(command...).says("IS THIS THE RIGHT CLUSTER?", p.URL)
		})
	}
}

func TestCRDWithOthersResourcesIsNotDeleted(t *testing.T) {
	s := newScene(t)
	body := docs(widgetCRD, deployment("operator", "operator"), widget("own", "{}"))
	s.bundle(body)
	s.apply()
	s.create("widget", widget("theirs", "{}"))
	s.create("cm", configMap(s.ownedBy("between", "widget/own"), "1"))
	s.create("widget", widget(s.ownedBy("grandchild", "cm/between"), "{}"))

	s.fails("destroy").says("holds Widget.SCENE.example.com/SCENE/theirs", "force_destroy", "untaint").
		lacks("grandchild")
	s.exist("deploy/operator", "widget/own")

	s.bundle(deployment("operator", "operator"))
	s.fails("apply").says("An apply would be refused", "Refusing to delete what holds")
	s.exist("widget/own")

	s.bundle(body, "force_destroy = true")
	s.apply()
	s.destroy()
	s.absent(crdRef)
}

// labelled returns a name with the bundle's label and annotation, for doc.
func (s *scene) labelled(name string) string {
	return fmt.Sprintf("%s, labels: {kubeyaml/id: %q}, annotations: {kubeyaml/bundle: SCENE}", name, s.attribute("id"))
}

// ownedBy returns a name with an ownerReference, for doc.
func (s *scene) ownedBy(name, reference string) string {
	owner := s.get(reference)
	return fmt.Sprintf("%s, ownerReferences: [{apiVersion: %s, kind: %s, name: %s, uid: %s}]",
		name, owner["apiVersion"], owner["kind"], at(owner, "metadata.name"), at(owner, "metadata.uid"))
}

func TestNamespaceWithOthersDataIsNotDeleted(t *testing.T) {
	s := newScene(t)
	s.bundle(docs(namespace("SCENE-own"), deployment("SCENE-own/own", "web", "replicas: 2"),
		service("SCENE-own/own", "selector: {app: own}")))
	s.apply()
	other := s.neighbour()
	other.bundle(configMap("SCENE-own/bundled", "1"), `name = "SCENE-other"`)
	other.apply()
	// Operators copy a resource's labels onto the PersistentVolumeClaims that they make.
	s.create("pvc/SCENE-own/", pvc(fmt.Sprintf("data, labels: {kubeyaml/id: %s}", s.attribute("id")), ""))
	s.create("deploy/SCENE-own/", deployment("theirs", "web", "replicas: 0"))
	s.create("cm/SCENE-own/", configMap("trifle", "1"))

	s.fails("destroy").says(`ConfigMap/SCENE-own/bundled (bundle "SCENE-other")`,
		"PersistentVolumeClaim/SCENE-own/data", "Deployment.apps/SCENE-own/theirs").
		lacks("Pod/SCENE-own/own", "trifle")
	s.exist("deploy/SCENE-own/own")

	other.destroy()
	s.remove("pvc/SCENE-own/data")
	s.remove("deploy/SCENE-own/theirs")
	s.destroy()
	s.absent("ns/SCENE-own")
}

func TestNotBeingAllowedToListBlocksADelete(t *testing.T) {
	s := newScene(t)
	s.bundle(docs(widgetCRD, namespace("SCENE-own"), configMap("conf", "1")))
	s.apply()
	s.actAs(true, `[{apiGroups: ["*"], resources: ["*"], verbs: [get, patch, delete]}]`)
	s.fails("destroy").says("Namespace/SCENE-own: what it holds cannot be checked",
		"widgets.SCENE.example.com: what it holds cannot be checked")
	s.exist("cm/conf")
}

func TestNamespaceAndCRDThatTheBodyNeedsAreReleased(t *testing.T) {
	s := newScene(t)
	w := widget("SCENE-own/w", "{}")
	s.bundle(docs(widgetCRD, namespace("SCENE-own"), namespace("kube-SCENE"), w))
	s.apply()
	unchanged := s.uids(crdRef, "ns/SCENE-own", "ns/kube-SCENE", "widget/SCENE-own/w")
	s.bundle(w, "force_destroy = true")
	s.apply().says("Objects will be released", "Namespace/SCENE-own: Widget.SCENE.example.com/SCENE-own/w needs it",
		"kube-* are never deleted").lacks("will be deleted")
	unchanged()
	s.expect(crdRef, idLabel, nil)
	s.settled()
}

func TestStuckDeletionNamesTheFinalizersAndStaysInState(t *testing.T) {
	s := newScene(t)
	s.bundle(docs(configMap("held", "1"), deployment("web", "web")), timeouts("8s"), "wait = false")
	s.apply()
	s.patch("cm/held", `{"metadata": {"finalizers": ["example.com/hold"]}}`)
	s.fails("destroy").says("stuck in deletion", "ConfigMap/SCENE/held", "example.com/hold")
	s.equal("the keys", slices.Collect(maps.Keys(fieldpath.Map(s.attribute("objects")))), []string{"ConfigMap/held"})

	t.Log("a terminating object is not taken as applied")
	s.fails("apply").says("Objects are being deleted", "example.com/hold")
	awaitReport := s.logProgress()
	finish := s.start()
	awaitReport("waiting for the deletion of ConfigMap/SCENE/held")
	s.patch("cm/held", `{"metadata": {"finalizers": null}}`)
	_, err := finish(nil)
	must(t, err)
	s.expect("cm/held", "metadata.deletionTimestamp", nil)
	s.settled()
}

func TestTerminatingNamespaceIsAwaitedAndRefilled(t *testing.T) {
	s := newScene(t)
	s.bundle(docs(namespace("SCENE-own"), configMap("SCENE-own/conf", "1")))
	s.apply()
	s.remove("ns/SCENE-own")
	s.apply()
	s.expect("ns/SCENE-own", "status.phase", "Active")
	s.exist("cm/SCENE-own/conf")
	s.settled()
}

func TestCopyOfAnObjectIsNotDestroyedWithTheOriginal(t *testing.T) {
	s := newScene(t)
	s.bundle(configMap("conf", "1"))
	s.apply()
	s.create("ns", "metadata: {name: SCENE-restored}")
	s.kubectl(configMap(s.labelled("conf"), "1"), "apply", "-n", s.name+"-restored", "--server-side",
		"--field-manager=kubeyaml", "-f", "-")
	s.kubectl(configMap(s.labelled("backup"), "1"), "apply", "-n", s.name, "--server-side", "-f", "-")
	s.destroy().says("ConfigMap/SCENE-restored/conf", "ConfigMap/SCENE/backup", "copies")
	s.exist("cm/SCENE-restored/conf", "cm/backup")
}
