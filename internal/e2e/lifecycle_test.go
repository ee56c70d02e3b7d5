package e2e

import (
	"net/http"
	"slices"
	"strings"
	"testing"
)

func TestBundleInstallsUpgradesAndIsRemoved(t *testing.T) {
	onBothCLIs(t, func(t *testing.T, cli string) {
		s := sceneOn(t, cli, shared)
		common := docs(widget("SCENE-own/w", "{size: 1}"), widgetCRD, namespace("SCENE-own"))
		s.bundle(docs(common, configMap("old", "1"), deployment("web", "web:1", "replicas: 2")))
		s.apply().says(`"Deployment.apps/web"`, "replicas = 2").lacks("Warning")
		s.expect("deploy/web", "status.readyReplicas", 2)
		s.expect("deploy/web", idLabel, s.attribute("id"))
		s.expect("deploy/web", `metadata.annotations["kubeyaml/bundle"]`, "SCENE")
		s.expect("deploy/web", "spec.template.metadata.labels", map[string]string{"app": "web"})
		s.equal("status", s.attribute("status"), "applied")
		s.settled()

		unchanged := s.uids(crdRef, "deploy/web", "widget/SCENE-own/w")
		s.bundle(docs(common, configMap("new", "1"), deployment("web", "web:2", "replicas: 2")))
		s.plan().says(`"web:1" -> "web:2"`, "Objects will be deleted", "ConfigMap/SCENE/old")
		s.apply()
		unchanged()
		s.absent("cm/old")
		s.expect("deploy/web", "status.updatedReplicas", 2)
		s.settled()

		s.destroy()
		s.absent(crdRef, "ns/SCENE-own", "deploy/web", "cm/new")
	})
}

func TestApplyGoesInStagesAndDestroyGoesBack(t *testing.T) {
	s := newScene(t)
	p := s.proxy()
	hook := doc("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "SCENE", "")
	s.bundle(docs(hook, widget("w", "{}"), deployment("web", "web"), configMap("conf", "1"),
		doc("v1", "ServiceAccount", "account", ""), widgetCRD), "wait = false")
	s.apply()
	s.equal("the writes", slices.Compact(p.writes()),
		[]string{"PATCH widgets.SCENE.example.com", "PATCH account", "PATCH conf", "PATCH web", "PATCH w",
			"PATCH SCENE", "PATCH widgets.SCENE.example.com"}) // the last marks the create as finished
	p.inject(nil)
	s.destroy()
	s.equal("the writes", slices.Compact(p.writes()),
		[]string{"DELETE w", "DELETE SCENE", "DELETE web", "DELETE conf", "DELETE account",
			"DELETE widgets.SCENE.example.com"})
}

func TestDestroyWaitsForCustomResourcesWhileTheOperatorRuns(t *testing.T) {
	s := newScene(t)
	s.bundle(docs(widgetCRD, deployment("operator", "operator"), widget("w, finalizers: [example.com/hold]", "{}")))
	s.apply()
	awaitReport := s.logProgress()
	finish := s.start("-destroy")
	awaitReport("waiting for the deletion of Widget.SCENE.example.com/SCENE/w")
	s.equal("whether it is terminating", at(s.get("widget/w"), "metadata.deletionTimestamp") != nil, true)
	s.exist("deploy/operator")
	s.patch("widget/w", `{"metadata": {"finalizers": null}}`)
	_, err := finish(nil)
	must(t, err)
	s.absent("deploy/operator", crdRef)
}

func TestNewAPIVersionOrWrittenNamespaceIsTheSameObject(t *testing.T) {
	s := newScene(t)
	role := func(name string) string { return doc("rbac.authorization.k8s.io/v1", "ClusterRole", name, "") }
	s.bundle(docs(widgetCRD, widget("w", "{size: 1}"), configMap("conf", "1"), role("SCENE")))
	s.apply()
	unchanged := s.uids("widget/w", "cm/conf", "clusterrole/SCENE")
	s.bundle(docs(widgetCRD, doc("SCENE.example.com/v2", "Widget", "w", "spec: {size: 1}"),
		configMap("SCENE/conf", "1"), role("anywhere/SCENE")))
	s.apply().lacks("will be deleted")
	unchanged()
	s.settled()
}

func TestChangingNamespaceMovesObjects(t *testing.T) {
	s := newScene(t)
	s.create("ns", "metadata: {name: SCENE-next}")
	s.bundle(configMap("conf", "1"))
	s.apply()
	s.bundle(configMap("conf", "1"), `namespace = "SCENE-next"`)
	s.apply().says("Objects will be deleted", "ConfigMap/SCENE/conf")
	s.absent("cm/conf")
	s.exist("cm/SCENE-next/conf")
	s.settled()
}

func TestRenamingAndChangingTheFieldManagerHappenInPlace(t *testing.T) {
	s := newScene(t)
	s.bundle(doc("v1", "ConfigMap", "conf", "data: {a: b, gone: soon}"), "force_conflicts = false")
	s.apply()
	unchanged := s.uids("cm/conf")
	s.bundle(doc("v1", "ConfigMap", "conf", "data: {a: c}"), `name = "any text: ünï/SCENE"`, `field_manager = "second"`,
		"force_conflicts = false")
	s.apply().lacks("Warning")
	unchanged()
	s.equal("the managers", s.managers("cm/conf"), []string{"second"})
	s.expect("cm/conf", "data", map[string]string{"a": "c"})
	s.expect("cm/conf", `metadata.annotations["kubeyaml/bundle"]`, "any text: ünï/SCENE")
	s.settled()

	s.bundle(doc("v1", "ConfigMap", "conf", "data: {a: c}")) // a removed argument goes back to its default
	s.apply()
	s.equal("the managers", s.managers("cm/conf"), []string{"kubeyaml"})
}

func TestEmptyListRemovesEverything(t *testing.T) {
	s := newScene(t)
	s.bundle(configMap("conf", "1"))
	s.apply()
	s.bundle("# nothing\n---\n")
	s.fails("plan").says("there are no objects", "kind: List")
	s.bundle(emptyList)
	s.apply().says("Objects will be deleted")
	s.absent("cm/conf")
	s.settled()
	s.destroy()
}

func TestUnusualTextArrivesIntactAndSettles(t *testing.T) {
	s := newScene(t)
	s.bundle(doc("v1", "ConfigMap", "conf",
		`data: {k: "e\u0301 \x85 \x7f \uFEFF \U0001F600 <&>", long: "`+strings.Repeat("x", 5000)+`"}`))
	s.apply().says("(text of 5000 bytes, sha256")
	s.expect("cm/conf", "data.k", "e\u0301 \u0085 \x7f \uFEFF \U0001F600 <&>")
	s.patch("cm/conf", `{"data": {"other": "x"}}`)
	s.settled()
}

func TestNullsInCustomResourcesFollowTheClustersSchema(t *testing.T) {
	s := newScene(t)
	s.installWidgets()
	s.bundle(widget("w", "{size: null, optional: null, port: 80}"))
	s.apply()
	s.expect("widget/w", "spec", map[string]any{"optional": nil, "port": 80})
	s.patch("widget/w", `{"spec": {"more": 1}}`)
	s.settled()
}

func TestObjectsThatComeWithANamespaceCanBeDeclared(t *testing.T) {
	s := newScene(t)
	p := s.proxy()
	p.inject(func(_ int, w http.ResponseWriter, r *http.Request, next http.Handler) {
		if writeOf("default")(r) {
			s.await("sa/SCENE-own/default") // the controller wins the race
		}
		next.ServeHTTP(w, r)
	})
	s.bundle(docs(namespace("SCENE-own"),
		doc("v1", "ServiceAccount", "SCENE-own/default", "automountServiceAccountToken: false")))
	s.apply()
	s.expect("sa/SCENE-own/default", "automountServiceAccountToken", false)
}

func TestAggregatedRoleIsDeletedBeforeTheRolesThatItGathers(t *testing.T) {
	s := newScene(t)
	p := s.proxy()
	const rbac = "rbac.authorization.k8s.io/v1"
	s.bundle(docs(doc(rbac, "ClusterRole", "SCENE-all",
		"aggregationRule: {clusterRoleSelectors: [{matchLabels: {of: SCENE}}]}"),
		doc(rbac, "ClusterRole", "SCENE-part, labels: {of: SCENE}",
			`rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]`)))
	s.apply()
	eventually(t, "the rules are aggregated", func() bool {
		return at(s.get("clusterrole/SCENE-all"), "rules[0]") != nil
	})
	p.inject(func(_ int, w http.ResponseWriter, r *http.Request, next http.Handler) {
		if writeOf(s.name+"-part")(r) && len(p.seen("^GET .*-all$")) < 3 { // two reads come before the deletes
			t.Error("the aggregated role has not been seen to go")
		}
		next.ServeHTTP(w, r)
	})
	s.destroy()
	s.absent("clusterrole/SCENE-all", "clusterrole/SCENE-part")
}
