package e2e

import (
	"testing"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
)

func TestWaitFollowsRolloutsAndLogsProgress(t *testing.T) {
	s := newScene(t)
	s.Env = append(s.Env, "TF_LOG_PROVIDER=INFO")
	body := func(image string) string {
		return Docs(Deployment("web", image, "replicas: 2"), Workload("StatefulSet", "db", image),
			Workload("DaemonSet", "agent", image), ConfigMap("conf", "1"),
			Job("once", "slow"), Doc("v1", "Pod", "single", "spec: {containers: [{name: app, image: slow}]}"),
			Doc("storage.k8s.io/v1", "StorageClass", "SCENE",
				"provisioner: example.com/none\nvolumeBindingMode: WaitForFirstConsumer"), PVC("lazy", "SCENE"))
	}
	for _, image := range []string{"slow:1", "slow:2"} {
		s.Bundle(body(image))
		s.Apply().Says("of 8 ready; waiting for", "8 of 8 ready")
		s.Expect("deploy/web", "status.updatedReplicas", 2)
		s.Expect("deploy/web", "status.replicas", 2)
		s.Expect("sts/db", "status.updatedReplicas", 1)
		s.Expect("sts/db", "status.readyReplicas", 1)
		s.Expect("ds/agent", "status.updatedNumberScheduled", 2)
		s.Expect("ds/agent", "status.numberAvailable", 2)
	}
	s.Expect("job/once", "status.succeeded", 1)
	s.Expect("pod/single", "status.phase", "Running")
	s.Expect("pvc/lazy", "status.phase", "Pending")
}
