package run_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
)

func TestOtherManagersAndWebhooksAreNoDrift(t *testing.T) {
	s := newScene(t)
	s.Webhook("mutating", "deployments", func(object map[string]any, _ bool) Verdict {
		patch := fmt.Sprintf(`{"op": "add", "path": "/metadata/annotations/seen", "value": "%d"},
			{"op": "replace", "path": "/spec/template/spec/containers/0/image", "value": "mirror/web"}`,
			time.Now().UnixNano())
		if At(object, "spec.template.spec.containers[name=sidecar]") == nil {
			patch += `, {"op": "add", "path": "/spec/template/spec/containers/-",
				"value": {"name": "sidecar", "image": "sidecar"}}`
		}
		return Verdict{JSONPatch: "[" + patch + "]"}
	})
	s.Bundle(Deployment("web", "web, env: [{name: A, value: a}]"), "wait = false")
	s.Apply()
	s.Expect("deploy/web", "spec.template.spec.containers[0].image", "mirror/web")
	s.Settled()
	s.Kubectl("", "patch", "-n", s.Name, "deployment/web", "-p",
		`{"metadata": {"labels": {"theirs": "x"}}, "spec": {"replicas": 3,
		"template": {"spec": {"containers": [{"name": "app", "env": [{"name": "B", "value": "b"}]}]}}}}`)
	s.Settled()
	s.ActAs(false, `[{apiGroups: ["*"], resources: ["*"], verbs: [get]}]`)
	s.Settled()
}

func TestDriftThatIsUndoneLeavesNoTrace(t *testing.T) {
	s := newScene(t)
	s.Bundle(Docs(ConfigMap("conf", "1"), Secret("login", "first")))
	s.Apply()
	s.Patch("cm/conf", `{"data": {"k": "2"}}`)
	s.Patch("secret/login", `{"stringData": {"password": "second"}}`)
	s.Apply("-refresh-only")
	s.Patch("cm/conf", `{"data": {"k": "1"}}`)
	s.Patch("secret/login", `{"stringData": {"password": "first"}}`)
	s.Settled()
}

func TestForceConflictsFalseMakesAConflictAnError(t *testing.T) {
	s := newScene(t)
	s.Bundle(ConfigMap("conf", "1"), "force_conflicts = false")
	s.Apply()
	s.Patch("cm/conf", `{"data": {"k": "2"}}`)
	s.Fails("plan").Says("ConfigMap/conf (yaml_body line 1): data.k belongs to outsider", "force_conflicts")
	s.Bundle(ConfigMap("conf", "1"), "force_conflicts = false", "validate = false")
	s.Fails("apply").Says("data.k belongs to outsider")
	s.Expect("cm/conf", "data.k", "2")
}

func TestDriftThatCannotBeHealedDoesNotStopADestroy(t *testing.T) {
	s := newScene(t)
	s.Bundle(ConfigMap("conf", "1"))
	s.Apply()
	s.Patch("cm/conf", `{"immutable": true, "data": {"k": "2"}}`)
	s.Fails("apply").Says(`"2" -> "1"`, "Error: Immutable fields would change")
	s.Destroy()
	s.Absent("cm/conf")
}

func TestRemovedLabelAndAnnotationAreRestored(t *testing.T) {
	s := newScene(t)
	s.Bundle(ConfigMap("conf", "1"))
	s.Apply()
	s.Patch("cm/conf", `{"metadata": {"labels": null, "annotations": null}}`)
	s.Apply().Says(`"incomplete" -> "applied"`)
	s.Expect("cm/conf", IDLabel, s.Attribute("id"))
}

func TestWebhookThatIsDownStopsNeitherPlanNorDestroy(t *testing.T) {
	s := newScene(t)
	hook := s.Webhook("validating", "configmaps", func(map[string]any, bool) Verdict { return Verdict{} })
	s.Bundle(ConfigMap("conf", "1"))
	s.Apply()
	s.Patch("cm/conf", `{"data": {"k": "2"}}`)
	hook.Down.Store(true)
	s.Plan().Says(`"2" -> "1"`, "without a dry run", "failed calling webhook")
	s.Destroy()
	s.Absent("cm/conf")
}

// Read skips an object whose metadata shows no edit. These edits leave the least trace in it.
func TestShortcutsMissNoDrift(t *testing.T) {
	s := newScene(t)
	web := func(env string) string { return Deployment("web", "web, env: ["+env+"]", "replicas: 0") }
	s.Bundle(Docs(web("{name: A, value: a}, {name: B, value: b}"), ConfigMap("conf", "1")))
	s.Apply()

	t.Log("an edit under the bundle's own manager name")
	s.Kubectl(ConfigMap(s.labelled("conf"), "2"),
		"apply", "-n", s.Name, "--server-side", "--field-manager=kubeyaml", "-f", "-")
	s.Apply().Says(`"2" -> "1"`)

	t.Log("a new order, which changes nobody's fields")
	s.Kubectl("", "patch", "-n", s.Name, "deployment/web", "--type=json", "-p",
		`[{"op": "move", "from": "/spec/template/spec/containers/0/env/1",
		"path": "/spec/template/spec/containers/0/env/0"}]`)
	s.Apply()
	if KubernetesAtLeast("1.26") { // before that, an apply keeps the live order
		s.Expect("deploy/web", "spec.template.spec.containers[0].env[0].name", "A")
	}

	t.Log("an edit that also wipes managedFields")
	s.Patch("deploy/web", `{"metadata": {"managedFields": [{}]}, "spec": {"replicas": 1}}`)
	s.Apply().Says("replicas = 1 -> 0")
	s.Settled()
}

// An export holds the bundle's label and annotation, so its manager looks like an earlier field_manager.
func TestUsersServerSideApplyOfAnExportStaysAnotherManager(t *testing.T) {
	s := newScene(t)
	s.Bundle(ConfigMap("conf", "1"))
	s.Apply()
	export := s.Kubectl("", "get", "-n", s.Name, "cm/conf", "-o", "yaml")
	s.Kubectl(strings.Replace(export, "\ndata:\n", "\ndata:\n  theirs: x\n", 1), "apply", "--server-side", "-f", "-")
	s.Expect("cm/conf", `metadata.managedFields[manager=kubectl].fieldsV1["f:metadata"]["f:labels"]`,
		map[string]any{"f:kubeyaml/id": map[string]any{}})

	s.Bundle(ConfigMap("conf", "2"))
	s.Apply()
	s.Expect("cm/conf", "data", map[string]string{"k": "2", "theirs": "x"})
	s.Equal("the managers", s.Managers("cm/conf"), []string{"kubectl", "kubeyaml"})
	s.Settled()
}

func TestPlanAndApplyNameTheSameFieldConflicts(t *testing.T) {
	t.Parallel()
	const budget = "/apis/policy/v1/namespaces/SCENE/poddisruptionbudgets/budget"
	for name, c := range map[string]struct{ body, reference, edit, want string }{
		"another value": {
			body:      ConfigMap("conf", "1"),
			reference: "cm/conf",
			edit:      `{"data": {"k": "2"}}`,
			want:      "ConfigMap/conf (yaml_body line 1): data.k belongs to outsider",
		},
		"an exclusive field": {
			body:      Doc("policy/v1", "PodDisruptionBudget", "budget", "spec: {minAvailable: 1}"),
			reference: budget,
			edit:      `{"spec": {"minAvailable": null, "maxUnavailable": 2}}`,
			want:      "PodDisruptionBudget.policy/budget (yaml_body line 1): spec.maxUnavailable belongs to outsider",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			s.Bundle(c.body, "force_conflicts = false")
			s.Apply()
			s.Patch(c.reference, c.edit)
			planned := s.Fails("plan")
			s.Bundle(c.body, "force_conflicts = false", "validate = false")
			for _, out := range []Output{planned, s.Fails("apply")} {
				out.Says("Error: Fields belong to other managers", c.want)
				s.Equal("the number of conflicts", out.Count("belongs to"), 1)
			}
		})
	}
}

func TestObjectBeyondAPartialListIsStillFound(t *testing.T) {
	s := newScene(t)
	crowd := s.neighbour()
	crowd.Bundle(ConfigMaps(250), `name = "SCENE-crowd"`)
	crowd.Apply()
	s.Bundle(Docs(ConfigMap("x", "1"), ConfigMap("xy", "1"), ConfigMap("z", "1")))
	s.Apply()
	s.Settled()
	s.Patch("cm/z", `{"data": {"k": "2"}}`)
	s.Plan().Says(`"2" -> "1"`)
}
