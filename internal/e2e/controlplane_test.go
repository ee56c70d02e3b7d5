package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"testing"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/testcluster"
)

// onProductionControlPlanes gives a test each control plane that has, or expects, several API servers.
func onProductionControlPlanes(t *testing.T, size testcluster.Size, test func(*testing.T, *testcluster.Cluster)) {
	t.Parallel()
	for name, plane := range map[string]testcluster.ControlPlane{
		"apiserver-count=3": {APIServerCount: 3},
		"two servers":       {Servers: 2},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, ownControlPlane(t, plane, size))
		})
	}
}

// installAndRemove requires one apply, an empty plan and a destroy to work on the declared body.
func (s *scene) installAndRemove(body string) {
	s.t.Helper()
	s.apply()
	paths := s.paths(body)
	s.exist(paths...)
	s.settled()
	s.destroy()
	s.absent(paths...)
}

func TestCRDAndItsObjectInstallInOneApplyOnProductionControlPlanes(t *testing.T) {
	onProductionControlPlanes(t, testcluster.APIOnly, func(t *testing.T, cluster *testcluster.Cluster) {
		t.Run("as the servers come to serve it", func(t *testing.T) {
			s := sceneOn(t, defaultCLI, cluster)
			s.proxy()
			body := readFile(t, "testdata", "late-crd.yaml")
			s.bundle(body, timeouts("1m"))
			s.installAndRemove(body)
		})

		t.Run("when one goes on lagging", func(t *testing.T) {
			s := sceneOn(t, defaultCLI, cluster)
			body := docs(widgetCRD, widget("w", "{}"))
			s.bundle(body, timeouts("1m"))
			s.whileLagging(s.proxy(), lag{from: writeOf("w"), alternates: true}, func() { s.apply() })
			s.exist("widget/w")
			s.settled()
		})
	})
}

const kubegresDatabase = `apiVersion: kubegres.reactive-tech.io/v1
kind: Kubegres
metadata: {name: orders}
spec: {replicas: 3, image: "postgres:17", database: {size: 1Gi}}`

func TestOperatorsInstallInOneApplyOnProductionControlPlanes(t *testing.T) {
	folder := vendorBundles(t)
	needsThorough(t)
	onProductionControlPlanes(t, testcluster.Nodes, func(t *testing.T, cluster *testcluster.Cluster) {
		for _, cli := range bothCLIs { // one at a time, since they declare the same objects
			t.Run("kubegres/"+cli, func(t *testing.T) {
				s := sceneOn(t, cli, cluster)
				s.proxy()
				file := filepath.Join(folder, "kubegres-1.19.yaml")
				s.bundle(kubegresDatabase, fmt.Sprintf(`yaml_body = "${file(%q)}\n---\n${file("body.yaml")}"`, file))
				s.installAndRemove(docs(readFile(t, file), kubegresDatabase))
			})

			t.Run("kube-prometheus/"+cli, func(t *testing.T) {
				s := sceneOn(t, cli, cluster)
				s.proxy()
				s.vendor("kube-prometheus.yaml", `skip_wait = ["APIService/*"]`) // a simulated Pod serves no API
				s.installAndRemove(readFile(t, folder, "kube-prometheus.yaml"))
			})
		}
	})
}

// Crossplane and kro make CRDs from custom resources.
func TestObjectsThatWaitForTheirKindDoNotStarveTheOneThatBringsIt(t *testing.T) {
	s := newScene(t)
	s.create("crd", `
metadata: {name: blueprints.SCENE.factory.example.com}
spec:
  group: SCENE.factory.example.com
  scope: Namespaced
  names: {kind: Blueprint, plural: blueprints}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]`)
	s.await("/apis/SCENE.factory.example.com/v1")

	const count = 45
	var documents, references []string
	for i := range count {
		documents = append(documents, widget(fmt.Sprint("w-", i), "{}"))
		references = append(references, fmt.Sprint("widget/w-", i))
	}
	// It comes last in the body, and by its group and its name too.
	s.bundle(docs(append(documents, doc("SCENE.factory.example.com/v1", "Blueprint", "zz", ""))...), timeouts("30s"))

	s.proxy().inject(func(_ int, w http.ResponseWriter, r *http.Request, next http.Handler) {
		next.ServeHTTP(w, r)
		if writeOf("zz")(r) && s.get(crdRef) == nil { // the stand-in controller
			s.create("crd", widgetCRD)
		}
	})
	s.apply()
	s.exist(references...)
	s.settled()
}
