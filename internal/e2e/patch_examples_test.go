package e2e

import (
	"context"
	"net/http"

	kjson "k8s.io/apimachinery/pkg/util/json"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

const standardClass = "/apis/storage.k8s.io/v1/storageclasses/standard"

var corednsExample = example{
	before: func(s *scene) {
		s.Create("cm/kube-system/", Doc("v1", "ConfigMap", "coredns", `data: {Corefile: ".:53 {\n    errors\n}\n"}`))
		s.expectRestoredAtEnd("cm/kube-system/coredns")
	},
	check: func(s *scene) {
		corefile := fieldpath.Text(s.Get("cm/kube-system/coredns"), "data", "Corefile")
		s.Output(corefile).Says(".:53 {", "corp.example.com:53 { forward . 192.0.2.53 }")
	},
}

var storageClassExample = example{
	before: func(s *scene) {
		s.Create("/apis/storage.k8s.io/v1/storageclasses", Doc("storage.k8s.io/v1", "StorageClass",
			`standard, annotations: {storageclass.kubernetes.io/is-default-class: "true"}`,
			"provisioner: example.com/disks"))
		s.expectRestoredAtEnd(standardClass)
	},
	check: func(s *scene) { s.Expect(standardClass, "metadata.annotations", nil) },
}

var daemonSetExample = example{
	before: func(s *scene) {
		s.Create("ds/kube-system/", Doc("apps/v1", "DaemonSet", "aws-node", `spec:
  selector: {matchLabels: {app: cni}}
  template:
    metadata: {labels: {app: cni}}
    spec: {containers: [{name: aws-node, image: cni, env: [{name: MTU, value: "9001"}]}]}`))
		s.expectRestoredAtEnd("ds/kube-system/aws-node")
	},
	check: func(s *scene) {
		s.Expect("ds/kube-system/aws-node", "spec.template.spec.containers[0].env", []map[string]string{
			{"name": "MTU", "value": "9001"}, {"name": "ENABLE_PREFIX_DELEGATION", "value": "true"},
		})
		s.Expect("ds/kube-system/aws-node", "status.updatedNumberScheduled", 2)
	},
}

// expectRestoredAtEnd requires the object to have its UID and its content when the test ends, after its destroy.
func (s *scene) expectRestoredAtEnd(reference string) {
	before := Essence(s.Get(reference))["content"]
	s.T.Cleanup(func() {
		text, err := s.Cluster.Do(context.Background(), http.MethodGet, s.Path(reference), "")
		Must(s.T, err)
		var after map[string]any
		Must(s.T, kjson.Unmarshal(text, &after))
		s.Equal(reference+" after the destroy", Essence(after)["content"], before)
	})
}
