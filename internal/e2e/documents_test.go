package e2e

import (
	"encoding/base64"
	"fmt"
	"path/filepath"
	"strings"
)

const (
	emptyList = "{apiVersion: v1, kind: List, items: []}"

	// widgetCRD serves v1 and v2 of a kind that takes anything in its spec and status.
	widgetCRD = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.SCENE.example.com}
spec:
  group: SCENE.example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema: &schema
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            x-kubernetes-preserve-unknown-fields: true
            properties:
              size: {type: integer, minimum: 0}
              optional: {type: string, nullable: true}
              port: {x-kubernetes-int-or-string: true}
          status: {type: object, x-kubernetes-preserve-unknown-fields: true}
  - {name: v2, served: true, storage: false, subresources: {status: {}}, schema: *schema}
`
	crdRef = "crd/widgets.SCENE.example.com"
)

func docs(documents ...string) string { return strings.Join(documents, "\n---\n") }

// doc writes a document. name may be "namespace/name", and may go on with more metadata: "a, labels: {b: c}".
func doc(apiVersion, kind, name, rest string) string {
	if namespace, own, found := strings.Cut(name, "/"); found && !strings.Contains(namespace, ",") {
		name = own + ", namespace: " + namespace
	}
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: %s}\n%s", apiVersion, kind, name, rest)
}

func configMap(name, value string) string {
	return doc("v1", "ConfigMap", name, fmt.Sprintf("data: {k: %q}", value))
}
func secret(name, value string) string {
	return doc("v1", "Secret", name, fmt.Sprintf("stringData: {password: %q}", value))
}
func namespace(name string) string { return doc("v1", "Namespace", name, "") }
func widget(name, spec string) string {
	return doc("SCENE.example.com/v1", "Widget", name, "spec: "+spec)
}

func pvc(name, class string) string {
	return doc("v1", "PersistentVolumeClaim", name,
		fmt.Sprintf("spec: {storageClassName: %q, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}",
			class))
}

// workload writes a Deployment, a StatefulSet or a DaemonSet. image may go on with more of the container.
func workload(kind, name, image string, spec ...string) string {
	label := strings.Fields(strings.ReplaceAll(filepath.Base(strings.Split(name, ",")[0]), ",", " "))[0]
	return doc("apps/v1", kind, name, fmt.Sprintf(`spec:
  selector: {matchLabels: {app: %s}}
  template:
    metadata: {labels: {app: %[1]s}}
    spec:
      containers: [{name: app, image: %s}]
  %s`, label, image, strings.Join(spec, "\n  ")))
}

func deployment(name, image string, spec ...string) string {
	return workload("Deployment", name, image, spec...)
}

func job(name, image string, spec ...string) string {
	return doc("batch/v1", "Job", name, fmt.Sprintf(`spec:
  backoffLimit: 0
  template: {spec: {restartPolicy: Never, containers: [{name: app, image: %s}]}}
  %s`, image, strings.Join(spec, "\n  ")))
}

func service(name, spec string) string {
	return doc("v1", "Service", name, "spec: {ports: [{port: 80}], "+spec+"}")
}

func timeouts(duration string) string {
	return fmt.Sprintf("timeouts {\ncreate = %q\nupdate = %[1]q\ndelete = %[1]q\n}", duration)
}

// hcl writes a block of the given arguments.
func hcl(header string, arguments ...string) string {
	return header + " {\n" + strings.Join(arguments, "\n") + "\n}\n"
}

func encoded(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
