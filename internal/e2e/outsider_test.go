package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/testcluster"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldset"
)

// This file is how tests see and change the cluster without the provider.
// A reference reads "cm/name" in the scene's namespace, or "cm/namespace/name".

var collections = map[string]string{
	"ns":                 "/api/v1/namespaces",
	"node":               "/api/v1/nodes",
	"pv":                 "/api/v1/persistentvolumes",
	"cm":                 "/api/v1/*/configmaps",
	"secret":             "/api/v1/*/secrets",
	"svc":                "/api/v1/*/services",
	"sa":                 "/api/v1/*/serviceaccounts",
	"pvc":                "/api/v1/*/persistentvolumeclaims",
	"pod":                "/api/v1/*/pods",
	"event":              "/api/v1/*/events",
	"deploy":             "/apis/apps/v1/*/deployments",
	"sts":                "/apis/apps/v1/*/statefulsets",
	"ds":                 "/apis/apps/v1/*/daemonsets",
	"rs":                 "/apis/apps/v1/*/replicasets",
	"job":                "/apis/batch/v1/*/jobs",
	"hpa":                "/apis/autoscaling/v2/*/horizontalpodautoscalers",
	"role":               "/apis/rbac.authorization.k8s.io/v1/*/roles",
	"rolebinding":        "/apis/rbac.authorization.k8s.io/v1/*/rolebindings",
	"clusterrole":        "/apis/rbac.authorization.k8s.io/v1/clusterroles",
	"clusterrolebinding": "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings",
	"crd":                "/apis/apiextensions.k8s.io/v1/customresourcedefinitions",
	"apiservice":         "/apis/apiregistration.k8s.io/v1/apiservices",
	"mutating":           "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations",
	"validating":         "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations",
	"widget":             "/apis/SCENE.example.com/v1/*/widgets",
}

func (s *scene) path(reference string) string {
	if strings.HasPrefix(reference, "/") {
		return s.expand(reference)
	}
	parts := strings.Split(reference, "/")
	namespace := "SCENE"
	if len(parts) == 3 {
		namespace, parts = parts[1], []string{parts[0], parts[2]}
	}
	parts[0] = strings.Replace(collections[parts[0]], "*", "namespaces/"+namespace, 1)
	return s.expand(strings.TrimSuffix(strings.Join(parts, "/"), "/"))
}

// request returns nil if a GET finds nothing.
func (s *scene) request(method, reference, body string) (answer map[string]any) {
	s.t.Helper()
	text, err := s.cluster.Do(s.t.Context(), method, s.path(reference), s.expand(body))
	status, refused := errors.AsType[*testcluster.StatusError](err)
	if refused && status.Code == http.StatusNotFound && method == http.MethodGet {
		return nil
	}
	must(s.t, err)
	must(s.t, kjson.Unmarshal(text, &answer))
	return answer
}

func (s *scene) get(reference string) map[string]any {
	s.t.Helper()
	return s.request(http.MethodGet, reference, "")
}

func (s *scene) create(collection, body string) {
	s.t.Helper()
	s.request(http.MethodPost, collection, body)
}

func (s *scene) patch(reference, patch string) {
	s.t.Helper()
	s.request(http.MethodPatch, reference, patch)
}

// patchAs is patch under another field manager.
func (s *scene) patchAs(manager, reference, patch string) {
	s.t.Helper()
	s.patch(s.path(reference)+"?fieldManager="+manager, patch)
}

func (s *scene) setStatus(reference, status string) {
	s.t.Helper()
	s.patch(s.path(reference)+"/status", `{"status": `+status+`}`)
}

func (s *scene) remove(reference string) {
	s.t.Helper()
	s.request(http.MethodDelete, reference, "")
}

func (s *scene) await(reference string) {
	s.t.Helper()
	eventually(s.t, reference+" exists", func() bool { return s.get(reference) != nil })
}

func (s *scene) expect(reference, path string, want any) {
	s.t.Helper()
	s.exist(reference)
	s.equal(reference+" "+path, at(s.get(reference), s.expand(path)), want)
}

func (s *scene) exist(references ...string) {
	s.t.Helper()
	for _, reference := range references {
		if object := s.get(reference); object == nil {
			s.t.Fatalf("%s does not exist", s.expand(reference))
		}
	}
}

func (s *scene) absent(references ...string) {
	s.t.Helper()
	for _, reference := range references {
		if s.get(reference) != nil {
			s.t.Fatalf("%s exists", s.expand(reference))
		}
	}
}

const idLabel = `metadata.labels["kubeyaml/id"]`

// uid returns "" for an object that does not exist.
func (s *scene) uid(reference string) string {
	s.t.Helper()
	return fieldpath.Text(s.get(reference), "metadata", "uid")
}

// uids notes the objects that exist now. The result fails if one of them has gone or been replaced.
func (s *scene) uids(references ...string) (unchanged func()) {
	s.t.Helper()
	before := map[string]any{}
	for _, reference := range references {
		if object := s.get(reference); object != nil {
			before[reference] = at(object, "metadata.uid")
		}
	}
	return func() {
		s.t.Helper()
		for reference, uid := range before {
			s.expect(reference, "metadata.uid", uid)
			s.expect(reference, "metadata.deletionTimestamp", nil)
		}
	}
}

func (s *scene) managers(reference string) []string {
	var names []string
	for _, entry := range fieldset.Entries(s.get(reference)) {
		if entry.Subresource == "" {
			names = append(names, entry.Manager)
		}
	}
	slices.Sort(names)
	return names
}

func (s *scene) kubectl(stdin string, args ...string) string {
	s.t.Helper()
	command, err := s.cluster.Kubectl(s.t.Context(), args...)
	must(s.t, err)
	command.Stdin = strings.NewReader(s.expand(stdin))
	text, err := command.CombinedOutput()
	if err != nil {
		s.t.Fatalf("kubectl %s: %v\n%s", args, err, text)
	}
	return string(text)
}

// installWidgets installs the scene's CRD outside any bundle.
func (s *scene) installWidgets() {
	s.t.Helper()
	s.create("crd", widgetCRD)
	s.await("widget/")
	s.await("/apis/SCENE.example.com/v1")
}

// actAs connects as a user with the given rules: in the scene's namespace or, with cluster, everywhere.
func (s *scene) actAs(cluster bool, rules string) {
	s.t.Helper()
	role, collection := "Role", "role"
	if cluster {
		role, collection = "ClusterRole", "clusterrole"
	}
	name := fmt.Sprintf("SCENE-user-%d", scenes.Add(1))
	s.create("sa", "metadata: {name: "+name+"}")
	s.create(collection, "metadata: {name: "+name+"}\nrules: "+rules)
	s.create(collection+"binding", fmt.Sprintf(`
metadata: {name: %s}
roleRef: {kind: %s, name: %[1]s}
subjects: [{kind: ServiceAccount, name: %[1]s, namespace: SCENE}]`, name, role))
	s.connect(s.cluster.Host,
		fieldpath.Text(s.request(http.MethodPost, s.path("sa/"+name)+"/token", "{}"), "status", "token"))
}
