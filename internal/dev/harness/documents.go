package harness

import (
	"encoding/base64"
	"fmt"
	"path/filepath"
	"strings"
)

const (
	// EmptyList is a body without objects.
	EmptyList = "{apiVersion: v1, kind: List, items: []}"

	// readyByDefault stands in for an operator, so that no apply waits for a first status.
	readyByDefault = ", default: {ready: true}"

	// WidgetCRD serves v1 and v2 of a kind that takes anything in its spec and status, and is ready at once.
	WidgetCRD = `apiVersion: apiextensions.k8s.io/v1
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
          status: {type: object, x-kubernetes-preserve-unknown-fields: true` + readyByDefault + `}
  - {name: v2, served: true, storage: false, subresources: {status: {}}, schema: *schema}
`
	// CRDRef is the reference of WidgetCRD.
	CRDRef = "crd/widgets.SCENE.example.com"
)

// OperatedWidgetCRD is WidgetCRD with no status until the test writes one.
var OperatedWidgetCRD = strings.Replace(WidgetCRD, readyByDefault, "", 1)

// Docs joins documents into a body.
func Docs(documents ...string) string { return strings.Join(documents, "\n---\n") }

// Doc writes a document. name may be "namespace/name", and may go on with more metadata: "a, labels: {b: c}".
func Doc(apiVersion, kind, name, rest string) string {
	if namespace, own, found := strings.Cut(name, "/"); found && !strings.Contains(namespace, ",") {
		name = own + ", namespace: " + namespace
	}
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: %s}\n%s", apiVersion, kind, name, rest)
}

// ConfigMap writes a ConfigMap that has a value under the key k.
func ConfigMap(name, value string) string {
	return Doc("v1", "ConfigMap", name, fmt.Sprintf("data: {k: %q}", value))
}

// Secret writes a Secret that has a value under the key password.
func Secret(name, value string) string {
	return Doc("v1", "Secret", name, fmt.Sprintf("stringData: {password: %q}", value))
}

// Namespace writes a Namespace.
func Namespace(name string) string { return Doc("v1", "Namespace", name, "") }

// Widget writes an object of WidgetCRD.
func Widget(name, spec string) string {
	return Doc("SCENE.example.com/v1", "Widget", name, "spec: "+spec)
}

// PVC writes a PersistentVolumeClaim of a storage class.
func PVC(name, class string) string {
	return Doc("v1", "PersistentVolumeClaim", name,
		fmt.Sprintf("spec: {storageClassName: %q, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}",
			class))
}

// Workload writes a Deployment, a StatefulSet or a DaemonSet. image may go on with more of the container.
func Workload(kind, name, image string, spec ...string) string {
	label := strings.Fields(strings.ReplaceAll(filepath.Base(strings.Split(name, ",")[0]), ",", " "))[0]
	return Doc("apps/v1", kind, name, fmt.Sprintf(`spec:
  selector: {matchLabels: {app: %s}}
  template:
    metadata: {labels: {app: %[1]s}}
    spec:
      containers: [{name: app, image: %s}]
  %s`, label, image, strings.Join(spec, "\n  ")))
}

// Deployment writes a Deployment, as Workload does.
func Deployment(name, image string, spec ...string) string {
	return Workload("Deployment", name, image, spec...)
}

// Job writes a Job that is not retried. The image's name decides how its Pod ends; see testcluster's stages.yaml.
func Job(name, image string, spec ...string) string {
	return Doc("batch/v1", "Job", name, fmt.Sprintf(`spec:
  backoffLimit: 0
  template: {spec: {restartPolicy: Never, containers: [{name: app, image: %s}]}}
  %s`, image, strings.Join(spec, "\n  ")))
}

// Service writes a Service with port 80, and more fields of its spec.
func Service(name, spec string) string {
	return Doc("v1", "Service", name, "spec: {ports: [{port: 80}], "+spec+"}")
}

// Timeouts writes a timeouts block that gives every operation the same time.
func Timeouts(duration string) string {
	return fmt.Sprintf("timeouts {\ncreate = %q\nupdate = %[1]q\ndelete = %[1]q\n}", duration)
}

// HCL writes a block of the given arguments.
func HCL(header string, arguments ...string) string {
	return header + " {\n" + strings.Join(arguments, "\n") + "\n}\n"
}

// Encoded returns a text in base64.
func Encoded(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

// DependsOn writes a name for Doc, with the annotation that orders it after other objects.
func DependsOn(name, references string) string {
	return fmt.Sprintf("%s, annotations: {config.kubernetes.io/depends-on: %q}", name, references)
}

// Hook writes a name for Doc, with the annotations of a Helm hook.
func Hook(name, events, weight string) string {
	return fmt.Sprintf("%s, annotations: {helm.sh/hook: %q, helm.sh/hook-weight: %q}", name, events, weight)
}

// HookPod reads the ConfigMap settings.
func HookPod(name, image string) string {
	return Doc("v1", "Pod", name, fmt.Sprintf(`spec: {restartPolicy: Never,
  containers: [{name: app, image: %s, envFrom: [{configMapRef: {name: settings}}]}]}`, image))
}

// StatefulSetWithClaims gives each Pod the claim data-NAME-ORDINAL, which the Pod can run without binding.
func StatefulSetWithClaims(name, retention string, spec ...string) string {
	return Workload("StatefulSet", name, "db", append(spec,
		"podManagementPolicy: Parallel",
		"persistentVolumeClaimRetentionPolicy: {"+retention+"}",
		"volumeClaimTemplates: [{metadata: {name: data}, "+
			"spec: {storageClassName: none, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]")...)
}

// ConfigMaps writes the ConfigMaps conf-0, conf-1 and so on.
func ConfigMaps(count int) string {
	documents := make([]string, count)
	for i := range documents {
		documents[i] = ConfigMap(fmt.Sprint("conf-", i), fmt.Sprint("value-", i, "."))
	}
	return Docs(documents...)
}

// SelfDeletingHook writes the Job hook, which goes as soon as it has finished.
func SelfDeletingHook(image string) string { return Job("hook", image, "ttlSecondsAfterFinished: 0") }
