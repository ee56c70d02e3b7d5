package run_test

import (
	"net/http"
	"slices"
	"testing"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
)

func TestApplyGoesInStagesAndDestroyGoesBack(t *testing.T) {
	s := newScene(t)
	p := s.Proxy()
	hook := Doc("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "SCENE", "")
	s.Bundle(Docs(hook, Widget("w", "{}"), Deployment("web", "web"), ConfigMap("conf", "1"),
		Doc("v1", "ServiceAccount", "account", ""), WidgetCRD), "wait = false")
	s.Apply()
	s.Equal("the writes", slices.Compact(p.Writes()),
		[]string{"PATCH widgets.SCENE.example.com", "PATCH account", "PATCH conf", "PATCH web", "PATCH w",
			"PATCH SCENE", "PATCH widgets.SCENE.example.com"}) // the last marks the create as finished
	p.Inject(nil)
	s.Destroy()
	s.Equal("the writes", slices.Compact(p.Writes()),
		[]string{"DELETE w", "DELETE SCENE", "DELETE web", "DELETE conf", "DELETE account",
			"DELETE widgets.SCENE.example.com"})
}

func TestDestroyWaitsForCustomResourcesWhileTheOperatorRuns(t *testing.T) {
	s := newScene(t)
	s.Bundle(Docs(WidgetCRD, Deployment("operator", "operator"), Widget("w, finalizers: [example.com/hold]", "{}")))
	s.Apply()
	running := s.start("-destroy")
	running.awaitReport("waiting for the deletion of Widget.SCENE.example.com/SCENE/w")
	s.Equal("whether it is terminating", At(s.Get("widget/w"), "metadata.deletionTimestamp") != nil, true)
	s.Exist("deploy/operator")
	s.Patch("widget/w", `{"metadata": {"finalizers": null}}`)
	_, err := running.finish()
	Must(t, err)
	s.Absent("deploy/operator", CRDRef)
}

func TestNewAPIVersionOrWrittenNamespaceIsTheSameObject(t *testing.T) {
	s := newScene(t)
	role := func(name string) string { return Doc("rbac.authorization.k8s.io/v1", "ClusterRole", name, "") }
	s.Bundle(Docs(WidgetCRD, Widget("w", "{size: 1}"), ConfigMap("conf", "1"), role("SCENE")))
	s.Apply()
	unchanged := s.UIDs("widget/w", "cm/conf", "clusterrole/SCENE")
	s.Bundle(Docs(WidgetCRD, Doc("SCENE.example.com/v2", "Widget", "w", "spec: {size: 1}"),
		ConfigMap("SCENE/conf", "1"), role("anywhere/SCENE")))
	s.Apply().Lacks("will be deleted")
	unchanged()
	s.Settled()
}

func TestChangingNamespaceMovesObjects(t *testing.T) {
	s := newScene(t)
	s.Create("ns", "metadata: {name: SCENE-next}")
	s.Bundle(ConfigMap("conf", "1"))
	s.Apply()
	s.Bundle(ConfigMap("conf", "1"), `namespace = "SCENE-next"`)
	s.Apply().Says("Objects will be deleted", "ConfigMap/SCENE/conf")
	s.Absent("cm/conf")
	s.Exist("cm/SCENE-next/conf")
	s.Settled()
}

func TestRenamingAndChangingTheFieldManagerHappenInPlace(t *testing.T) {
	s := newScene(t)
	s.Bundle(Doc("v1", "ConfigMap", "conf", "data: {a: b, gone: soon}"), "force_conflicts = false")
	s.Apply()
	unchanged := s.UIDs("cm/conf")
	s.Bundle(Doc("v1", "ConfigMap", "conf", "data: {a: c}"), `name = "any text: ünï/SCENE"`, `field_manager = "second"`,
		"force_conflicts = false")
	s.Apply().Lacks("Warning")
	unchanged()
	s.Equal("the managers", s.Managers("cm/conf"), []string{"second"})
	s.Expect("cm/conf", "data", map[string]string{"a": "c"})
	s.Expect("cm/conf", `metadata.annotations["kubeyaml/bundle"]`, "any text: ünï/SCENE")
	s.Settled()

	s.Bundle(Doc("v1", "ConfigMap", "conf", "data: {a: c}")) // a removed argument goes back to its default
	s.Apply()
	s.Equal("the managers", s.Managers("cm/conf"), []string{"kubeyaml"})
}

func TestEmptyListRemovesEverything(t *testing.T) {
	s := newScene(t)
	s.Bundle(ConfigMap("conf", "1"))
	s.Apply()
	s.Bundle("# nothing\n---\n")
	s.Fails("plan").Says("there are no objects", "kind: List")
	s.Bundle(EmptyList)
	s.Apply().Says("Objects will be deleted")
	s.Absent("cm/conf")
	s.Settled()
	s.Destroy()
}

func TestNullsInCustomResourcesFollowTheClustersSchema(t *testing.T) {
	s := newScene(t)
	s.InstallWidgets()
	s.Bundle(Widget("w", "{size: null, optional: null, port: 80}"))
	s.Apply()
	s.Expect("widget/w", "spec", map[string]any{"optional": nil, "port": 80})
	s.Patch("widget/w", `{"spec": {"more": 1}}`)
	s.Settled()
}

func TestObjectsThatComeWithANamespaceCanBeDeclared(t *testing.T) {
	s := newScene(t)
	p := s.Proxy()
	p.Inject(func(_ int, w http.ResponseWriter, r *http.Request, next http.Handler) {
		if WriteOf("default")(r) {
			s.Await("sa/SCENE-own/default") // the controller wins the race
		}
		next.ServeHTTP(w, r)
	})
	s.Bundle(Docs(Namespace("SCENE-own"),
		Doc("v1", "ServiceAccount", "SCENE-own/default", "automountServiceAccountToken: false")))
	s.Apply()
	s.Expect("sa/SCENE-own/default", "automountServiceAccountToken", false)
}

func TestAggregatedRoleIsDeletedBeforeTheRolesThatItGathers(t *testing.T) {
	s := newScene(t)
	p := s.Proxy()
	const rbac = "rbac.authorization.k8s.io/v1"
	s.Bundle(Docs(Doc(rbac, "ClusterRole", "SCENE-all",
		"aggregationRule: {clusterRoleSelectors: [{matchLabels: {of: SCENE}}]}"),
		Doc(rbac, "ClusterRole", "SCENE-part, labels: {of: SCENE}",
			`rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]`)))
	s.Apply()
	Eventually(t, "the rules are aggregated", func() bool {
		return At(s.Get("clusterrole/SCENE-all"), "rules[0]") != nil
	})
	p.Inject(func(_ int, w http.ResponseWriter, r *http.Request, next http.Handler) {
		if WriteOf(s.Name+"-part")(r) && len(p.Seen("^GET .*-all$")) < 3 { // two reads come before the deletes
			t.Error("the aggregated role has not been seen to go")
		}
		next.ServeHTTP(w, r)
	})
	s.Destroy()
	s.Absent("clusterrole/SCENE-all", "clusterrole/SCENE-part")
}
