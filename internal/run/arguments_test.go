package run_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
)

func TestIgnoredFieldsSurviveEveryUpdate(t *testing.T) {
	s := newScene(t)
	body := func(version string, replicas int) string {
		return Docs(
			Deployment("scaled", "web:"+version, fmt.Sprint("replicas: ", replicas)),
			Deployment("untouched", "web:"+version, fmt.Sprint("replicas: ", replicas)),
			Doc("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "SCENE", `webhooks:
- {name: a.example.com, admissionReviewVersions: [v1], sideEffects: None, timeoutSeconds: `+version+`,
   clientConfig: {url: "https://127.0.0.1:1", caBundle: b2xk}}`),
			WidgetCRD, Widget("w", "{size: "+version+", atomic: [{name: a, tuned: 1, fixed: "+version+"}]}"))
	}
	ignore := `ignore_fields = {
		"Deployment/*" = ["spec.replicas"],
		"ValidatingWebhookConfiguration/*" = ["webhooks[*].clientConfig.caBundle"],
		"Widget/w" = ["spec.atomic[name=a].tuned"] }`
	s.Bundle(body("1", 2), ignore, "force_conflicts = false")
	s.Apply()
	s.Expect("deploy/scaled", "spec.replicas", 2)

	s.Kubectl("", "scale", "-n", s.Name, "deployment/scaled", "--replicas=5")
	s.Kubectl("", "patch", "validatingwebhookconfiguration", s.Name, "-p",
		`{"webhooks": [{"name": "a.example.com", "clientConfig": {"caBundle": "bmV3"}}]}`)
	s.Patch("widget/w", `{"spec": {"atomic": [{"name": "a", "tuned": 9, "fixed": 1}]}}`)
	s.Settled()

	for _, version := range []string{"2", "3"} {
		s.Bundle(body(version, 3), ignore)
		s.Apply().Lacks("replicas", "caBundle")
		s.Expect("deploy/scaled", "spec.replicas", 5)
		s.Expect("deploy/untouched", "spec.replicas", 2)
		s.Expect("deploy/untouched", "spec.template.spec.containers[0].image", "web:"+version)
		s.Expect("validating/SCENE", "webhooks[0].clientConfig.caBundle", "bmV3")
		s.Expect("widget/w", "spec.atomic[0]", map[string]any{"name": "a", "tuned": 9, "fixed": json.Number(version)})
	}
	s.Settled()
}

func TestIgnoredFieldChangedDuringTheUpdateIsNotReset(t *testing.T) {
	s := newScene(t)
	p := s.Proxy()
	ignore := `ignore_fields = { "*" = ["spec.replicas"] }`
	s.Bundle(Deployment("web", "web:1", "replicas: 1"), ignore)
	s.Apply()
	var once sync.Once
	p.Inject(func(_ int, w http.ResponseWriter, r *http.Request, next http.Handler) {
		if IsWrite(r) {
			once.Do(func() { s.Patch("deploy/web", `{"spec": {"replicas": 4}}`) })
		}
		next.ServeHTTP(w, r)
	})
	s.Bundle(Deployment("web", "web:2", "replicas: 1"), ignore)
	s.Apply()
	s.Expect("deploy/web", "spec.replicas", 4)
}

func TestRecreateReplacesOnlyWhatCannotChange(t *testing.T) {
	s := newScene(t)
	body := func(version string, extra ...string) string {
		return Docs(Job("migrate", "migrate:"+version, extra...),
			Workload("StatefulSet", "db", "db", "serviceName: db-"+version), ConfigMap("conf", version),
			Doc("v1", "Secret", "sealed", "immutable: true\nstringData: {k: canary-"+version+"}"),
			Doc("rbac.authorization.k8s.io/v1", "RoleBinding", "binding",
				"roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: role-"+version+"}"),
			Doc("storage.k8s.io/v1", "StorageClass", "SCENE", "provisioner: example.com/v"+version))
	}
	s.Bundle(body("1"))
	s.Apply()
	unchanged := s.UIDs("job/migrate", "sts/db", "cm/conf")

	s.Bundle(body("2"))
	s.Fails("plan").Says("Immutable fields would change", `recreate = ["Job.batch/migrate"]`,
		"spec.template.spec.containers[name=app].image",
		"spec.serviceName", "roleRef.name", "provisioner cannot change", "Secret/sealed").Lacks("canary")

	for _, validate := range []string{"validate = true", "validate = false"} {
		s.Bundle(Docs(Job("migrate", "migrate:2", "parallelism: -1"),
			Workload("StatefulSet", "db", "db", "serviceName: db-1"), ConfigMap("conf", "1")),
			`recreate = ["*"]`, validate)
		s.Fails("apply").Says("spec.parallelism").Lacks("will be deleted and created")
		unchanged()
	}

	unchanged = s.UIDs("cm/conf")
	s.Bundle(body("2"), `recreate = ["*"]`)
	s.Apply().Says("will be deleted and created again", "Job.batch/SCENE/migrate", "StatefulSet.apps/SCENE/db")
	unchanged()
	s.Expect("job/migrate", "spec.template.spec.containers[0].image", "migrate:2")
	s.Expect("sts/db", "spec.serviceName", "db-2")
	s.Settled()
}

func TestRecreateTakesAServicesOwnPortAndHonoursACRDsRule(t *testing.T) {
	s := newScene(t)
	s.Create("crd",
		strings.Replace(WidgetCRD, "minimum: 0}", "x-kubernetes-validations: [{rule: self == oldSelf}]}", 1))
	s.Await("widget/")
	s.Create("svc", Service("other", "type: NodePort"))
	body := func(size, nodePort any) string {
		return Docs(Widget("w", fmt.Sprintf("{size: %v}", size)),
			Doc("v1", "Service", "front",
				fmt.Sprintf("spec: {type: LoadBalancer, loadBalancerClass: class-%v, "+
					"ports: [{port: 80, nodePort: %v}]}",
					size, nodePort)))
	}
	s.Bundle(body(1, 0), "wait = false")
	s.Apply()
	own, taken := At(s.Get("svc/front"), "spec.ports[0].nodePort"), At(s.Get("svc/other"), "spec.ports[0].nodePort")
	s.Bundle(body(2, own), "wait = false")
	s.Fails("plan").Says("spec.size cannot change", "spec.loadBalancerClass cannot change")

	unchanged := s.UIDs("svc/front")
	s.Bundle(body(2, taken), "wait = false", `recreate = ["*"]`)
	s.Fails("apply").Says("already allocated")
	unchanged()
	s.Bundle(body(2, own), "wait = false", `recreate = ["*"]`)
	s.Apply()
	s.Expect("svc/front", "spec.ports[0].nodePort", own)
	s.Expect("widget/w", "spec.size", 2)
}

func TestHeadlessServiceGetsAnAddressOnlyByRecreate(t *testing.T) {
	s := newScene(t)
	s.Bundle(Service("web", "clusterIP: None"))
	s.Apply()
	s.Bundle(Service("web", ""))
	s.Fails("plan").Says("spec.clusterIP cannot change", "recreate")
	s.Bundle(Service("web", ""), `recreate = ["Service/web"]`)
	s.Apply().Says("will be deleted and created again")
	s.Equal("whether it is headless", At(s.Get("svc/web"), "spec.clusterIP") == "None", false)
	s.Settled()
}

func TestRecreateDoesNotCostAPVC(t *testing.T) {
	s := newScene(t)
	s.Bundle(PVC("data", "first"), "wait = false")
	s.Apply()
	s.Bundle(PVC("data", "second"), "wait = false", `recreate = ["*"]`)
	s.Fails("plan").Says("Refusing to delete volumes and claims")
}

func TestKeptObjectsStayWholeWithWhatTheyNeed(t *testing.T) {
	s := newScene(t)
	body := Docs(WidgetCRD, Namespace("SCENE-own"), Widget("SCENE-own/kept", "{size: 1}"), ConfigMap("plain", "1"),
		ConfigMap("declared, annotations: {helm.sh/resource-policy: keep}", "1"), ConfigMap("annotated", "1"))
	s.Bundle(Docs(body, ConfigMap("by-old-list", "1"), ConfigMap("by-new-list", "1")),
		`keep = ["Widget/*", "*/by-old-list"]`)
	s.Apply()
	s.Patch("cm/annotated", `{"metadata": {"annotations": {"helm.sh/resource-policy": "keep"}}}`)
	kept := []string{CRDRef, "ns/SCENE-own", "widget/SCENE-own/kept", "cm/declared", "cm/annotated", "cm/by-old-list",
		"cm/by-new-list"}
	unchanged := s.UIDs(kept...)

	s.Bundle(body, `keep = ["Widget/*", "*/by-new-list"]`)
	s.Apply().Says("Objects will be released", "by-old-list: keep names it", "by-new-list: keep names it").
		Lacks("will be deleted", "matches no object")
	s.Destroy().Says("Objects were released", "annotated: it has helm.sh/resource-policy")
	s.Absent("cm/plain")
	unchanged()
	for _, reference := range kept {
		s.Expect(reference, IDLabel, nil)
		s.Expect(reference, `metadata.annotations["kubeyaml/bundle"]`, "SCENE")
	}
	s.Expect("widget/SCENE-own/kept", "spec.size", 1)
}

func TestObjectKeptEarlierStillKeepsItsNamespace(t *testing.T) {
	s := newScene(t)
	s.Bundle(Docs(Namespace("SCENE-own"), ConfigMap("SCENE-own/kept", "1")))
	s.Apply()
	s.Bundle(Namespace("SCENE-own"), `keep = ["ConfigMap/kept"]`)
	s.Apply()
	s.Bundle(Namespace("SCENE-own"), `keep = ["ConfigMap/kept"]`, `name = "SCENE-renamed"`, "force_destroy = true")
	s.Apply()
	s.Destroy().Says("ConfigMap/SCENE-own/kept, which is kept, needs it")
	s.Exist("cm/SCENE-own/kept")
}

func TestDependsOnOrdersApplyAndDelete(t *testing.T) {
	s := newScene(t)
	p := s.Proxy()
	s.Bundle(Docs(
		ConfigMap(DependsOn("third", "apps/namespaces/SCENE/Deployment/second"), "1"),
		Deployment(DependsOn("second", "batch/namespaces/SCENE/Job/first, /namespaces/other/Secret/external"), "slow"),
		Job("first", "job")))
	p.Inject(func(_ int, w http.ResponseWriter, r *http.Request, next http.Handler) {
		if WriteOf("third")(r) && At(s.Get("deploy/second"), "status.readyReplicas") != int64(1) {
			t.Error("an object was applied before its dependency was ready")
		}
		next.ServeHTTP(w, r)
	})
	s.Apply().Says("depends on Secret/other/external")
	s.Equal("the writes (the last marks the create as finished)", slices.Compact(p.Writes()),
		[]string{"PATCH first", "PATCH second", "PATCH third", "PATCH first"})
	p.Inject(nil)
	s.Destroy()
	s.Equal("the writes", slices.Compact(p.Writes()), []string{"DELETE third", "DELETE second", "DELETE first"})

	s.Bundle(Docs(ConfigMap(DependsOn("a", "/namespaces/SCENE/ConfigMap/b"), "1"),
		ConfigMap(DependsOn("b", "/namespaces/SCENE/ConfigMap/a"), "1")))
	s.Fails("plan").Says("Dependency cycle",
		"ConfigMap/a (yaml_body line 1) -> needs ConfigMap/b (yaml_body line 6) -> needs ConfigMap/a")
}
