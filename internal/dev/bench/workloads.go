package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/kubeyaml/terraform-provider-kubeyaml/diff"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/yamlsplit"
)

type workload struct {
	name, body string
	runners    []runner
}

func workloads() ([]workload, error) {
	everyone := []runner{kubectl, kubeyaml, terraformAlone, kubernetesProvider, kubectlProvider}
	readers := []runner{kubeyamlReader, kubernetesReader}
	var all []workload
	if folder := os.Getenv("KUBEYAML_BUNDLES"); folder == "" {
		fmt.Fprintln(os.Stderr, "Set KUBEYAML_BUNDLES to a folder with "+
			"argo-cd.yaml, prometheus-operator.yaml and kube-prometheus.yaml to include them.")
	} else {
		all = []workload{
			{name: "argo-cd", runners: everyone},
			{name: "prometheus-operator", runners: everyone},
			{name: "kube-prometheus", runners: []runner{kubeyaml}},
		}
		for i := range all {
			body, err := os.ReadFile(filepath.Join(folder, all[i].name+".yaml"))
			if err != nil {
				return nil, err
			}
			all[i].body = string(body)
		}
	}
	return append(all,
		workload{"1000 ConfigMaps", repeat(1000, configMap), everyone},
		workload{"10000 ConfigMaps", repeat(10_000, configMap), []runner{kubeyaml}},
		workload{"1000 Pods", repeat(1000, pod), readers},
		workload{"5000 Pods", repeat(5000, pod), readers},
	), nil
}

const (
	configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: conf-%d\ndata:\n  key: value\n"
	pod       = `apiVersion: v1
kind: Pod
metadata: {name: pod-%d, labels: {app: web, tier: front}}
spec:
  containers:
  - name: web
    image: registry.example.com/web:1
    ports: [{containerPort: 80}]
    env: [{name: MODE, value: fast}]
    resources: {requests: {cpu: 100m, memory: 64Mi}}
    readinessProbe: {httpGet: {port: 80}}
`
)

func repeat(count int, format string) string {
	documents := make([]string, count)
	for i := range documents {
		documents[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(documents, "---\n")
}

var smallObject = regexp.MustCompile(`(?m)^kind: (ConfigMap|ServiceAccount)\nmetadata:\n`)

// withOneChange annotates one small object.
func withOneChange(body string) (string, error) {
	at := smallObject.FindStringIndex(body)
	if at == nil {
		return "", errors.New("the body has no ConfigMap or ServiceAccount to change")
	}
	return body[:at[1]] + "  annotations: {changed: once}\n" + body[at[1]:], nil
}

// splitForPeers does beforehand what their users must: one object each, with a namespace,
// and nothing that the server owns.
func splitForPeers(body string) (map[string]map[string]any, error) {
	docs, _, err := yamlsplit.Split(body)
	objects := map[string]map[string]any{}
	for _, doc := range docs {
		object, _, normalizeErr := diff.Normalize(doc.Object)
		key := ident.Of(doc.Object)
		if key.Namespace == "" && key.GroupKind() != kinds.CRD && !strings.HasPrefix(key.Kind, "Cluster") {
			object = fieldpath.With(object, "default", "metadata", "namespace")
		}
		objects[key.String()], err = object, errors.Join(err, normalizeErr)
	}
	return objects, err
}
