package run_test

import (
	"testing"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/testcluster"
)

func TestDestroyAgainstTheWrongClusterIsUndoneByAnImport(t *testing.T) {
	s := newScene(t)
	s.App(AppBody("1"))
	s.Apply()
	unchanged := s.UIDs(AppObjects...)

	wrong := OwnCluster(t, testcluster.APIOnly)
	s.WriteFile("kubeconfig", wrong.KubeconfigFor(wrong.Host, wrong.Token))
	s.Destroy().Says("IS THIS THE RIGHT CLUSTER?", "name=")
	s.Fails("import", "kubeyaml_bundle.b", "name=SCENE").Says("The bundles found are: none")

	s.Connect(s.Cluster.Host, s.Cluster.Token)
	s.Run("import", "kubeyaml_bundle.b", "name=SCENE")
	s.Apply()
	unchanged()
	s.Settled()
	s.Destroy()
	s.Absent(AppObjects...)
}

func TestOldStateDeletesNoUnrecordedDataWithItsNamespace(t *testing.T) {
	s := newScene(t)
	s.App(Namespace("SCENE-own"))
	s.Apply()
	old := s.StateText()
	s.App(Docs(Namespace("SCENE-own"), PVC("SCENE-own/data", "")))
	s.Apply()
	unchanged := s.UIDs("ns/SCENE-own", "pvc/SCENE-own/data")
	s.WriteFile("terraform.tfstate", old)
	s.Destroy().Says("PersistentVolumeClaim/SCENE-own/data needs it")
	unchanged()
}
