package harness

import (
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldset"
)

// Essence is what a destroy must bring back: an object's UID, its content, and who owns which field.
func Essence(object map[string]any) map[string]any {
	var owners []string
	for _, entry := range fieldset.Entries(object) {
		for _, place := range fieldset.Of(entry).Members() {
			if entry.Subresource != "status" {
				owners = append(owners, entry.Manager+" "+string(entry.Operation)+" "+place.String())
			}
		}
	}
	slices.Sort(owners)
	var counters []fieldpath.Path
	for _, path := range []string{
		"status", "metadata.resourceVersion", "metadata.generation", "metadata.managedFields",
		`metadata.annotations["deployment.kubernetes.io/revision"]`,
		`metadata.annotations["deprecated.daemonset.template.generation"]`,
	} {
		counters = append(counters, fieldpath.MustParse(path))
	}
	content := fieldpath.WithoutAll(object, fieldpath.FindAll(counters, object))
	return map[string]any{"content": content, "owners": owners}
}

// Edit is a body, and the paths to remove from all its objects.
type Edit struct {
	Body   string
	Remove []string
}

// TheirWeb has a field of every sort: lists by name, by port and by value, atomic lists and mappings, and defaults.
var TheirWeb = Doc("apps/v1", "Deployment", "web, labels: {team: a}, finalizers: [example.com/a]", `spec:
  replicas: 0
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      hostIPC: true
      nodeSelector: {disk: ssd, zone: a}
      tolerations: [{key: a, operator: Exists}, {key: b, operator: Exists}]
      volumes: [{name: scratch, emptyDir: {}}]
      containers:
      - name: app
        image: web:1
        args: [--one]
        ports: [{containerPort: 80}]
        env: [{name: A, value: a}, {name: B, value: b}, {name: C, value: c}, {name: D, value: d}]`)

// The field paths of the Pod spec and the container of TheirWeb.
const (
	PodSpec = "spec.template.spec"
	App     = PodSpec + ".containers[name=app]"
)

// OnWeb is an edit of TheirWeb.
func OnWeb(rest string, remove ...string) Edit {
	return Edit{Doc("apps/v1", "Deployment", "web", rest), remove}
}

// OnPod is an edit of its Pod spec.
func OnPod(spec string, remove ...string) Edit {
	return OnWeb("spec: {template: {spec: {"+spec+"}}}", remove...)
}

// OnApp is an edit of its container.
func OnApp(fields string, remove ...string) Edit {
	return OnPod("containers: [{name: app, "+fields+"}]", remove...)
}

// InstallWeb applies TheirWeb under Helm's name.
func (s *Scene) InstallWeb() {
	s.Kubectl(TheirWeb, "apply", "--server-side", "--field-manager=helm", "-n", s.Name, "-f-")
}

// FaultyPatch sets, adds and removes fields. Its second version also restores some.
var FaultyPatch = map[string]Edit{
	"create": OnApp("image: web:2, env: [{name: X, value: canary}]", App+".env[name=B]"),
	"update": OnApp("args: [--two], env: [{name: A, value: x}]", App+".env[name=C]"),
}
