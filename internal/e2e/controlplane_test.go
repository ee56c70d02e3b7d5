package e2e

import (
	"fmt"
	"path/filepath"
	"testing"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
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
			test(t, OwnControlPlane(t, plane, size))
		})
	}
}

// installAndRemove requires one apply, an empty plan and a destroy to work on the declared body.
func (s *scene) installAndRemove(body string) {
	s.T.Helper()
	s.Apply()
	paths := s.paths(body)
	s.Exist(paths...)
	s.Settled()
	s.Destroy()
	s.Absent(paths...)
}

func TestCRDAndItsObjectInstallInOneApplyOnProductionControlPlanes(t *testing.T) {
	onProductionControlPlanes(t, testcluster.APIOnly, func(t *testing.T, cluster *testcluster.Cluster) {
		t.Run("as the servers come to serve it", func(t *testing.T) {
			s := sceneOn(t, defaultCLI, cluster)
			s.Proxy()
			body := ReadFile(t, "testdata", "late-crd.yaml")
			s.Bundle(body, Timeouts("1m"))
			s.installAndRemove(body)
		})

		t.Run("when one goes on lagging", func(t *testing.T) {
			s := sceneOn(t, defaultCLI, cluster)
			body := Docs(WidgetCRD, Widget("w", "{}"))
			s.Bundle(body, Timeouts("1m"))
			s.WhileLagging(s.Proxy(), Lag{From: WriteOf("w"), Alternates: true}, func() { s.Apply() })
			s.Exist("widget/w")
			s.Settled()
		})
	})
}

const kubegresDatabase = `apiVersion: kubegres.reactive-tech.io/v1
kind: Kubegres
metadata: {name: orders}
spec: {replicas: 3, image: "postgres:17", database: {size: 1Gi}}`

func TestOperatorsInstallInOneApplyOnProductionControlPlanes(t *testing.T) {
	folder := vendorBundles(t)
	NeedsThorough(t)
	onProductionControlPlanes(t, testcluster.Nodes, func(t *testing.T, cluster *testcluster.Cluster) {
		for _, cli := range bothCLIs { // one at a time, since they declare the same objects
			t.Run("kubegres/"+cli, func(t *testing.T) {
				s := sceneOn(t, cli, cluster)
				s.Proxy()
				file := filepath.Join(folder, "kubegres-1.19.yaml")
				s.Bundle(kubegresDatabase, fmt.Sprintf(`yaml_body = "${file(%q)}\n---\n${file("body.yaml")}"`, file),
					`skip_wait = ["Kubegres/*"]`) // a simulated Pod runs no operator
				s.installAndRemove(Docs(ReadFile(t, file), kubegresDatabase))
			})

			t.Run("kube-prometheus/"+cli, func(t *testing.T) {
				s := sceneOn(t, cli, cluster)
				s.Proxy()
				s.vendor("kube-prometheus.yaml", `skip_wait = ["APIService/*"]`) // a simulated Pod serves no API
				s.installAndRemove(ReadFile(t, folder, "kube-prometheus.yaml"))
			})
		}
	})
}
