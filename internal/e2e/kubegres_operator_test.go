package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/testcluster"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/tools"
)

// runOperator runs a program against the scene's cluster, until stop is called or the test ends.
func (s *scene) runOperator(program string) (stop func()) {
	operator := exec.Command(program, "-metrics-bind-address=0", "-health-probe-bind-address=0")
	operator.Env = []string{"KUBECONFIG=" + s.Cluster.Kubeconfig}
	Must(s.T, operator.Start())
	stop = sync.OnceFunc(func() {
		_ = operator.Process.Kill()
		_ = operator.Wait()
	})
	s.T.Cleanup(stop)
	return stop
}

// KUBEYAML_KUBEGRES names the operator's program: `go build ./cmd` in the source of Kubegres 1.19.
func TestKubegresExampleWithTheRealOperator(t *testing.T) {
	program := os.Getenv("KUBEYAML_KUBEGRES")
	if program == "" {
		t.Skip("set KUBEYAML_KUBEGRES to the operator's program")
	}
	release := filepath.Join(vendorBundles(t), "kubegres-1.19.yaml")
	t.Parallel()
	s := sceneOn(t, defaultCLI, OwnCluster(t, testcluster.Nodes))
	s.Create("/apis/storage.k8s.io/v1/storageclasses", `{provisioner: example.com/none,
		metadata: {name: disks, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}}`)
	for i := range 3 {
		s.Create("/api/v1/persistentvolumes", fmt.Sprintf(`{metadata: {name: disk-%d}, spec: {storageClassName: disks,
			capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], hostPath: {path: /none}}}`, i))
	}
	example := ReadFile(t, tools.Root(), "examples", "kubegres", "main.tf")
	Must(t, os.Remove(filepath.Join(s.Dir, "provider.tf")))
	Must(t, os.Remove(filepath.Join(s.Dir, "requirement.tf")))
	s.WriteFile("main.tf", example)
	s.Env = append(s.Env, "KUBE_CONFIG_PATH=kubeconfig", "TF_VAR_password=canary", "TF_VAR_kubegres_yaml="+release)
	s.Apply("-target=kubeyaml_bundle.kubegres")

	stop := s.runOperator(program)
	for _, image := range []string{"postgres:17.2", "postgres:17.3"} {
		start := time.Now()
		s.Apply("-var=image=" + image).Lacks("Warning")
		t.Logf("%s took %s", image, time.Since(start).Round(time.Second))
		s.expectDatabase("default", 3, image)
	}

	// client-go sends 25 events about one object, and then one in five minutes. The rollout has used those up.
	stop()
	s.runOperator(program)
	s.WriteFile("main.tf", strings.Replace(example, "size: 1Gi", "size: 2Gi", 1))
	for range 2 {
		out := s.Fails("apply", "-var=image=postgres:17.3")
		out.Says("has refused the change of spec.database.size", "last warning: SpecCheckErr")
	}
	s.WriteFile("main.tf", example)
	s.Apply("-var=image=postgres:17.3")
}
