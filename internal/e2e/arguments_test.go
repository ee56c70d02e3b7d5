package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
)

func patchBlock(target, body string) string {
	return hcl("patch", fmt.Sprintf("target = %q", target), fmt.Sprintf("body = %q", body))
}

func TestPatchesAndExcludeShapeThePlan(t *testing.T) {
	s := newScene(t)
	body := docs(widgetCRD, widget("w", "{size: 1, drop: me, list: [a]}"), namespace("SCENE"), configMap("conf", "1"),
		deployment("web", "web:1, env: [{name: A, value: a}]}, {name: sidecar, image: sidecar"))
	arguments := []string{
		`exclude = ["namespace/*", "Job/none"]`,
		patchBlock("deployment/web",
			"spec: {template: {spec: {containers: [{name: app, image: 'web:2', env: [{name: B, value: b}]}]}}}"),
		patchBlock("*/SCENE/web",
			`[{"op": "add", "path": "/spec/replicas", "value": 3},
			{"op": "test", "path": "/spec/template/spec/containers/0/image", "value": "web:2"}]`),
		patchBlock("Widget/*", "spec: {drop: null, list: [b]}"),
		patchBlock("ConfigMap/conf", "metadata: {name: renamed}"),
	}
	s.bundle(body, arguments...)
	s.apply().says(`"web:2"`, "replicas = 3", `"ConfigMap/renamed"`, `"Job/none" in exclude matches no object`).
		lacks(`"web:1"`, `"Namespace/`)
	s.expect("deploy/web", "spec.template.spec.containers[name=sidecar].image", "sidecar")
	s.expect("deploy/web", "spec.template.spec.containers[name=app].env[name=A].value", "a")
	s.expect("deploy/web", "spec.template.spec.containers[name=app].env[name=B].value", "b")
	s.expect("widget/w", "spec", map[string]any{"size": 1, "list": []string{"b"}})
	s.settled()

	for _, c := range []struct{ block, want string }{
		{patchBlock("Deployment/nothing", "spec: {}"), `"Deployment/nothing" in patch matches no object`},
		{hcl("wait_for", `target = "Job/*"`, `condition = "Complete"`), `"Job/*" in wait_for matches no object`},
		{patchBlock("Deployment/web", "canary"), "must be a mapping"},
		{patchBlock("Deployment/web", "a: canary\n b: c"), "line 2"},
		{patchBlock("Deployment/web", "spec: {template: {spec: {containers: [{image: canary}]}}}"), `lacks "name"`},
		{
			patchBlock("Deployment/web", `[{op: replace, path: /spec/no/where, value: canary}]`),
			"operation 1 (replace /spec/no/where) failed",
		},
	} {
		s.bundle(body, c.block)
		s.fails("plan").says(c.want, "target = ").lacks("canary")
	}
}

func TestIgnoredFieldsSurviveEveryUpdate(t *testing.T) {
	s := newScene(t)
	body := func(version string, replicas int) string {
		return docs(
			deployment("scaled", "web:"+version, fmt.Sprint("replicas: ", replicas)),
			deployment("untouched", "web:"+version, fmt.Sprint("replicas: ", replicas)),
			doc("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "SCENE", `webhooks:
- {name: a.example.com, admissionReviewVersions: [v1], sideEffects: None, timeoutSeconds: `+version+`,
   clientConfig: {url: "https://127.0.0.1:1", caBundle: b2xk}}`),
			widgetCRD, widget("w", "{size: "+version+", atomic: [{name: a, tuned: 1, fixed: "+version+"}]}"))
	}
	ignore := `ignore_fields = {
		"Deployment/*" = ["spec.replicas"],
		"ValidatingWebhookConfiguration/*" = ["webhooks[*].clientConfig.caBundle"],
		"Widget/w" = ["spec.atomic[name=a].tuned"] }`
	s.bundle(body("1", 2), ignore, "force_conflicts = false")
	s.apply()
	s.expect("deploy/scaled", "spec.replicas", 2)

	s.kubectl("", "scale", "-n", s.name, "deployment/scaled", "--replicas=5")
	s.kubectl("", "patch", "validatingwebhookconfiguration", s.name, "-p",
		`{"webhooks": [{"name": "a.example.com", "clientConfig": {"caBundle": "bmV3"}}]}`)
	s.patch("widget/w", `{"spec": {"atomic": [{"name": "a", "tuned": 9, "fixed": 1}]}}`)
	s.settled()

	for _, version := range []string{"2", "3"} {
		s.bundle(body(version, 3), ignore)
		s.apply().lacks("replicas", "caBundle")
		s.expect("deploy/scaled", "spec.replicas", 5)
		s.expect("deploy/untouched", "spec.replicas", 2)
		s.expect("deploy/untouched", "spec.template.spec.containers[0].image", "web:"+version)
		s.expect("validating/SCENE", "webhooks[0].clientConfig.caBundle", "bmV3")
		s.expect("widget/w", "spec.atomic[0]", map[string]any{"name": "a", "tuned": 9, "fixed": json.Number(version)})
	}
	s.settled()
}

func TestIgnoredFieldChangedDuringTheUpdateIsNotReset(t *testing.T) {
	s := newScene(t)
	p := s.proxy()
	ignore := `ignore_fields = { "*" = ["spec.replicas"] }`
	s.bundle(deployment("web", "web:1", "replicas: 1"), ignore)
	s.apply()
	var once sync.Once
	p.inject(func(_ int, w http.ResponseWriter, r *http.Request, next http.Handler) {
		if isWrite(r) {
			once.Do(func() { s.patch("deploy/web", `{"spec": {"replicas": 4}}`) })
		}
		next.ServeHTTP(w, r)
	})
	s.bundle(deployment("web", "web:2", "replicas: 1"), ignore)
	s.apply()
	s.expect("deploy/web", "spec.replicas", 4)
}

func TestRecreateReplacesOnlyWhatCannotChange(t *testing.T) {
	s := newScene(t)
	body := func(version string, extra ...string) string {
		return docs(job("migrate", "migrate:"+version, extra...),
			workload("StatefulSet", "db", "db", "serviceName: db-"+version), configMap("conf", version),
			doc("v1", "Secret", "sealed", "immutable: true\nstringData: {k: canary-"+version+"}"),
			doc("rbac.authorization.k8s.io/v1", "RoleBinding", "binding",
				"roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: role-"+version+"}"),
			doc("storage.k8s.io/v1", "StorageClass", "SCENE", "provisioner: example.com/v"+version))
	}
	s.bundle(body("1"))
	s.apply()
	unchanged := s.uids("job/migrate", "sts/db", "cm/conf")

	s.bundle(body("2"))
	s.fails("plan").says("Immutable fields would change", `recreate = ["Job.batch/migrate"]`,
		"spec.template.spec.containers[name=app].image",
		"spec.serviceName", "roleRef.name", "provisioner cannot change", "Secret/sealed").lacks("canary")

	for _, validate := range []string{"validate = true", "validate = false"} {
		s.bundle(docs(job("migrate", "migrate:2", "parallelism: -1"),
			workload("StatefulSet", "db", "db", "serviceName: db-1"), configMap("conf", "1")),
			`recreate = ["*"]`, validate)
		s.fails("apply").says("spec.parallelism").lacks("will be deleted and created")
		unchanged()
	}

	unchanged = s.uids("cm/conf")
	s.bundle(body("2"), `recreate = ["*"]`)
	s.apply().says("will be deleted and created again", "Job.batch/SCENE/migrate", "StatefulSet.apps/SCENE/db")
	unchanged()
	s.expect("job/migrate", "spec.template.spec.containers[0].image", "migrate:2")
	s.expect("sts/db", "spec.serviceName", "db-2")
	s.settled()
}

func TestRecreateTakesAServicesOwnPortAndHonoursACRDsRule(t *testing.T) {
	s := newScene(t)
	s.create("crd",
		strings.Replace(widgetCRD, "minimum: 0}", "x-kubernetes-validations: [{rule: self == oldSelf}]}", 1))
	s.await("widget/")
	s.create("svc", service("other", "type: NodePort"))
	body := func(size, nodePort any) string {
		return docs(widget("w", fmt.Sprintf("{size: %v}", size)),
			doc("v1", "Service", "front",
				fmt.Sprintf("spec: {type: LoadBalancer, loadBalancerClass: class-%v, "+
					"ports: [{port: 80, nodePort: %v}]}",
					size, nodePort)))
	}
	s.bundle(body(1, 0), "wait = false")
	s.apply()
	own, taken := at(s.get("svc/front"), "spec.ports[0].nodePort"), at(s.get("svc/other"), "spec.ports[0].nodePort")
	s.bundle(body(2, own), "wait = false")
	s.fails("plan").says("spec.size cannot change", "spec.loadBalancerClass cannot change")

	unchanged := s.uids("svc/front")
	s.bundle(body(2, taken), "wait = false", `recreate = ["*"]`)
	s.fails("apply").says("already allocated")
	unchanged()
	s.bundle(body(2, own), "wait = false", `recreate = ["*"]`)
	s.apply()
	s.expect("svc/front", "spec.ports[0].nodePort", own)
	s.expect("widget/w", "spec.size", 2)
}

func TestHeadlessServiceGetsAnAddressOnlyByRecreate(t *testing.T) {
	s := newScene(t)
	s.bundle(service("web", "clusterIP: None"))
	s.apply()
	s.bundle(service("web", ""))
	s.fails("plan").says("spec.clusterIP cannot change", "recreate")
	s.bundle(service("web", ""), `recreate = ["Service/web"]`)
	s.apply().says("will be deleted and created again")
	s.equal("whether it is headless", at(s.get("svc/web"), "spec.clusterIP") == "None", false)
	s.settled()
}

func TestRecreateDoesNotCostAPVC(t *testing.T) {
	s := newScene(t)
	s.bundle(pvc("data", "first"), "wait = false")
	s.apply()
	s.bundle(pvc("data", "second"), "wait = false", `recreate = ["*"]`)
	s.fails("plan").says("Refusing to delete volumes and claims")
}

func TestKeptObjectsStayWholeWithWhatTheyNeed(t *testing.T) {
	s := newScene(t)
	body := docs(widgetCRD, namespace("SCENE-own"), widget("SCENE-own/kept", "{size: 1}"), configMap("plain", "1"),
		configMap("declared, annotations: {helm.sh/resource-policy: keep}", "1"), configMap("annotated", "1"))
	s.bundle(docs(body, configMap("by-old-list", "1"), configMap("by-new-list", "1")),
		`keep = ["Widget/*", "*/by-old-list"]`)
	s.apply()
	s.patch("cm/annotated", `{"metadata": {"annotations": {"helm.sh/resource-policy": "keep"}}}`)
	kept := []string{crdRef, "ns/SCENE-own", "widget/SCENE-own/kept", "cm/declared", "cm/annotated", "cm/by-old-list",
		"cm/by-new-list"}
	unchanged := s.uids(kept...)

	s.bundle(body, `keep = ["Widget/*", "*/by-new-list"]`)
	s.apply().says("Objects will be released", "by-old-list: keep names it", "by-new-list: keep names it").
		lacks("will be deleted", "matches no object")
	s.destroy().says("Objects were released", "annotated: it has helm.sh/resource-policy")
	s.absent("cm/plain")
	unchanged()
	for _, reference := range kept {
		s.expect(reference, idLabel, nil)
		s.expect(reference, `metadata.annotations["kubeyaml/bundle"]`, "SCENE")
	}
	s.expect("widget/SCENE-own/kept", "spec.size", 1)
}

func TestObjectKeptEarlierStillKeepsItsNamespace(t *testing.T) {
	s := newScene(t)
	s.bundle(docs(namespace("SCENE-own"), configMap("SCENE-own/kept", "1")))
	s.apply()
	s.bundle(namespace("SCENE-own"), `keep = ["ConfigMap/kept"]`)
	s.apply()
	s.bundle(namespace("SCENE-own"), `keep = ["ConfigMap/kept"]`, `name = "SCENE-renamed"`, "force_destroy = true")
	s.apply()
	s.destroy().says("ConfigMap/SCENE-own/kept, which was kept, needs it")
	s.exist("cm/SCENE-own/kept")
}

func dependsOn(name, references string) string {
	return fmt.Sprintf("%s, annotations: {config.kubernetes.io/depends-on: %q}", name, references)
}

func TestDependsOnOrdersApplyAndDelete(t *testing.T) {
	s := newScene(t)
	p := s.proxy()
	s.bundle(docs(
		configMap(dependsOn("third", "apps/namespaces/SCENE/Deployment/second"), "1"),
		deployment(dependsOn("second", "batch/namespaces/SCENE/Job/first, /namespaces/other/Secret/external"), "slow"),
		job("first", "job")))
	p.inject(func(_ int, w http.ResponseWriter, r *http.Request, next http.Handler) {
		if writeOf("third")(r) && at(s.get("deploy/second"), "status.readyReplicas") != int64(1) {
			t.Error("an object was applied before its dependency was ready")
		}
		next.ServeHTTP(w, r)
	})
	s.apply().says("depends on Secret/other/external")
	s.equal("the writes (the last marks the create as finished)", slices.Compact(p.writes()),
		[]string{"PATCH first", "PATCH second", "PATCH third", "PATCH first"})
	p.inject(nil)
	s.destroy()
	s.equal("the writes", slices.Compact(p.writes()), []string{"DELETE third", "DELETE second", "DELETE first"})

	s.bundle(docs(configMap(dependsOn("a", "/namespaces/SCENE/ConfigMap/b"), "1"),
		configMap(dependsOn("b", "/namespaces/SCENE/ConfigMap/a"), "1")))
	s.fails("plan").says("Dependency cycle",
		"ConfigMap/a (yaml_body line 1) -> needs ConfigMap/b (yaml_body line 6) -> needs ConfigMap/a")
}
