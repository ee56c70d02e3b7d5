package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/testcluster"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/yamlsplit"
)

func exportSource(label string, arguments ...string) string {
	return hcl(fmt.Sprintf(`data "kubeyaml_export" %q`, label), arguments...)
}

// exported is the state of a kubeyaml_export.
type exported struct {
	*scene
	attributes map[string]any
}

// exported also checks that no secret is outside secrets_yaml.
func (s *scene) exported(label string) exported {
	s.t.Helper()
	attributes := fieldpath.Map(at(s.state(), "resources[name="+label+"].instances[0].attributes"))
	s.leaks("the export", fmt.Sprint(fieldpath.With(attributes, nil, "secrets_yaml")))
	return exported{s, attributes}
}

func (e exported) text(name string) string { return fieldpath.Text(e.attributes, name) }

func (e exported) body() string { return docs(e.text("yaml"), e.text("secrets_yaml")) }

func (e exported) skips(key, reason string) {
	e.t.Helper()
	if skipped := fieldpath.Map(e.attributes, "skipped"); skipped[e.expand(key)] == nil {
		e.t.Fatalf("want %s in %v", key, skipped)
	}
	output{e.scene, fieldpath.Text(e.attributes, "skipped", e.expand(key))}.says(reason)
}

// documentsByKey reads a body. What names no namespace is given the scene's.
func (s *scene) documentsByKey(body string) map[string]map[string]any {
	s.t.Helper()
	documents, _, err := yamlsplit.Split(s.expand(body))
	must(s.t, err)
	byKey := map[string]map[string]any{}
	for _, document := range documents {
		key := ident.Of(document.Object).In(s.name)
		byKey[key.String()] = fieldpath.With(document.Object, key.Namespace, "metadata", "namespace")
	}
	return byKey
}

func (s *scene) sameDocuments(got, want string) {
	s.t.Helper()
	gotByKey, wantByKey := s.documentsByKey(got), s.documentsByKey(want)
	s.equal("the keys", slices.Sorted(maps.Keys(gotByKey)), slices.Sorted(maps.Keys(wantByKey)))
	for key, document := range wantByKey {
		s.equal(key, gotByKey[key], document)
	}
}

// imports saves an export's files and takes its objects over, as the migration guide does. No workload may roll.
func (s *scene) imports(e exported, id string) output {
	s.t.Helper()
	for name, text := range fieldpath.Map(e.attributes, "files") {
		s.write("shop/"+name, fieldpath.Text(text))
	}
	s.write("shop-secrets.yaml", e.text("secrets_yaml"))
	s.bundle("", "yaml_body = null", "wait = false", sourceAt("shop"), sourceAt("shop-secrets.yaml"))
	s.write("import-id.txt", id)
	s.write("import.tf", importBlock(`file("import-id.txt")`))
	if !s.atLeast("1.6") { // which takes only a literal
		s.write("import.tf", importBlock(strconv.Quote(id)))
	}
	deployments := len(fieldpath.List(s.get("deploy/"), "items"))
	replicaSets := func() int { return len(fieldpath.List(s.get("rs/"), "items")) }
	eventually(s.t, "each Deployment has a ReplicaSet", func() bool { return replicaSets() >= deployments })
	before := replicaSets()
	out := s.takeOver(s.paths(e.body())...).says("1 imported").lacks("will be released")
	s.leaks("the output", out.text)
	s.equal("the ReplicaSets", replicaSets(), before)
	return out
}

// allocated are the fields in which two copies of an application differ.
var allocated = []string{
	"metadata", "status", "spec.volumeName",
	"spec.clusterIP", "spec.clusterIPs", "spec.ports[*].nodePort", "spec.healthCheckNodePort",
}

// sameApplication compares the live objects of a body with those of its copy, server defaults and all.
func (s *scene) sameApplication(body string, other *scene, otherBody string) {
	s.t.Helper()
	essence := func(s *scene, path string) map[string]any {
		object := s.get(path)
		fields := allocated
		switch object["kind"] {
		case "Job":
			fields = append(slices.Clip(fields), "spec.selector", `spec.template.metadata.labels.controller-uid`,
				`spec.template.metadata.labels["batch.kubernetes.io/controller-uid"]`)
		case "DaemonSet": // one is restarted by kubectl
			fields = append(slices.Clip(fields), "spec.template.metadata.annotations")
		case "Pod":
			fields = append(slices.Clip(fields), "spec.nodeName", "spec.volumes[*].name",
				"spec.containers[*].volumeMounts[*].name")
		}
		for _, field := range fields {
			object = fieldpath.MustParse(field).Without(object)
		}
		return object
	}
	otherPaths := other.paths(otherBody)
	for i, path := range s.paths(body) {
		s.equal("the copy of "+path, essence(other, otherPaths[i]), essence(s, path))
	}
}

func TestExportedNamespaceIsImportedAndCopied(t *testing.T) {
	onBothCLIsIfThorough(t, func(t *testing.T, cli string) {
		s := sceneOn(t, cli, shared)
		const defaults = `size: {type: integer, default: 3}
              tuning: {type: object, default: {}, properties: {mode: {type: string, default: fast}}}
              parts:
                type: array
                items: {type: object, properties: {name: {type: string}, weight: {type: integer, default: 1}}}`
		s.create("crd", strings.Replace(widgetCRD, "size: {type: integer, minimum: 0}", defaults, 1))
		s.await("widget/")
		s.await("/apis/SCENE.example.com/v2")
		s.await("sa/default")
		s.create("pv", "metadata: {name: SCENE}\nspec: {storageClassName: SCENE, accessModes: [ReadWriteOnce], "+
			"capacity: {storage: 1Gi}, hostPath: {path: /data}}")
		shop := readFile(t, "testdata", "export-shop.yaml")
		s.kubectl(shop, "apply", "-n", s.name, "-f", "-")
		s.kubectl("", "rollout", "restart", "-n", s.name, "daemonset/agent")
		s.patchAs("widget-operator", "widget/plain",
			`{"metadata": {"finalizers": ["example.com/tidy"], "annotations": {"example.com/seen": "1"}}}`)
		defer s.patch("widget/plain", `{"metadata": {"finalizers": null}}`)
		s.await("pvc/data-db-0")
		s.await("rs/")
		eventually(t, "the claim is bound", func() bool { return at(s.get("pvc/uploads"), "spec.volumeName") != nil })

		reader := s.neighbour()
		reader.write("main.tf", exportSource("all", `namespace = "SCENE"`)+
			exportSource("labelled", `namespace = "SCENE"`, `label_selector = "app in (web, db)"`)+
			exportSource("picked", `namespace = "SCENE"`, `include = ["Service/*", "Namespace/SCENE"]`,
				`exclude = ["*/legacy"]`))
		reader.apply().lacks("Pattern matches nothing")
		all := reader.exported("all")
		s.sameDocuments(all.body(), shop)
		s.equal("the sensitive objects", slices.Sorted(maps.Keys(s.documentsByKey(all.text("secrets_yaml")))),
			[]string{"Secret/SCENE/login", "Widget.SCENE.example.com/SCENE/with-secret"})
		var files []string
		for _, text := range fieldpath.Map(all.attributes, "files") {
			files = append(files, fieldpath.Text(text))
		}
		s.sameDocuments(docs(files...), all.text("yaml"))
		all.skips("PersistentVolumeClaim/SCENE/data-db-0", "it belongs to StatefulSet/db")
		all.skips("ServiceAccount/SCENE/default", "every namespace gets it")
		s.equal("the labelled", reader.exported("labelled").attributes["keys"], []string{"Deployment.apps/SCENE/web"})
		s.equal("the picked", reader.exported("picked").attributes["keys"],
			[]string{"Namespace/SCENE", "Service/SCENE/db", "Service/SCENE/web"})

		other := sceneOn(t, cli, shared)
		other.await("sa/default")
		moved := strings.ReplaceAll(all.body(), "namespace: "+s.name, "namespace: "+other.name)
		other.bundle(moved, "wait = false")
		other.apply()
		s.sameApplication(all.body(), other, moved)

		s.imports(all, all.text("import_id"))
		reader.apply()
		s.equal("the export of a bundle's objects", reader.exported("all").body(), all.body())
	})
}

func TestExportKeepsChosenValuesAndMaskedObjects(t *testing.T) {
	s := newScene(t)
	s.bundle(docs(configMap("masked", "canary"), configMap("open", "1")),
		`sensitive_fields = { "ConfigMap/masked" = ["data.k"] }`)
	s.apply()
	// The server allocates from the upper parts of its ranges.
	var number int
	_, err := fmt.Sscanf(s.name, "s%d", &number)
	must(t, err)
	chosen := doc("v1", "Service", "chosen", fmt.Sprintf(
		"spec: {type: NodePort, clusterIP: 127.77.0.%d, ports: [{port: 80, nodePort: %d}]}",
		100+number%100, 30040+number%40))
	bound := doc("v1", "PersistentVolumeClaim", "chosen",
		"spec: {volumeName: SCENE, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}")
	account := doc("v1", "ServiceAccount", "default", "imagePullSecrets: [{name: registry}]")
	s.await("sa/default")
	s.kubectl(docs(chosen, bound, account), "apply", "-n", s.name, "-f", "-")

	reader := s.neighbour()
	reader.actAs(false, `[{apiGroups: [""], verbs: [list],
		resources: [configmaps, services, serviceaccounts, persistentvolumeclaims]}]`)
	reader.write("main.tf",
		exportSource("all", `namespace = "SCENE"`, `exclude = ["Pod/*", "ServiceAccount/*-user-*"]`))
	s.leaks("the output", reader.apply().
		says("The export may be incomplete", "Objects with sensitive values are in secrets_yaml").text)
	all := reader.exported("all")
	s.sameDocuments(all.text("yaml"), docs(chosen, bound, account, configMap("open", "1")))
	s.sameDocuments(all.text("secrets_yaml"), configMap("masked", "canary"))
	all.skips("Secret/*", "you may not list them")
	s.equal("the excluded kind", fieldpath.Get(all.attributes, "skipped", "Pod/*"), nil)
}

func TestHelmReleasesAreExportedAndImported(t *testing.T) {
	s := newScene(t)
	chart := docs(
		deployment("RELEASE", "{{ .Values.image | quote }}"),
		doc("v1", "Secret", "RELEASE", "stringData: {password: {{ .Values.password }} }"),
		doc("rbac.authorization.k8s.io/v1", "ClusterRole", "SCENE/SCENE-RELEASE", ""),
		configMap("RELEASE-hook, annotations: {helm.sh/hook: test}", "1"))
	chart = strings.ReplaceAll(chart, "RELEASE", "{{ .Release.Name }}")
	const values = "--set=password=canary,unused=canary,image="
	s.helmWithChart("secret", chart, "install", values+"web:1", "web")
	s.helmWithChart("secret", chart, "upgrade", values+"web:2", "web")
	s.helmWithChart("configmap", chart, "install", values+"api:1", "api")
	eventually(t, "the upgrade has rolled", func() bool { return len(fieldpath.List(s.get("rs/"), "items")) == 3 })

	reader := s.neighbour()
	reader.write("main.tf", exportSource("web", `namespace = "SCENE"`, `helm_release = "web"`)+
		exportSource("api", `namespace = "SCENE"`, `helm_release = "api"`)+exportSource("all", `namespace = "SCENE"`))
	s.leaks("the output", reader.apply().text)
	web, api, all := reader.exported("web"), reader.exported("api"), reader.exported("all")
	s.equal("the keys", web.attributes["keys"],
		[]string{"ClusterRole.rbac.authorization.k8s.io/SCENE-web", "Secret/SCENE/web", "Deployment.apps/SCENE/web"})
	output{s, web.text("yaml")}.says("image: web:2")
	web.skips("ConfigMap/SCENE/web-hook", "it is a hook")
	all.skips("Secret/SCENE/sh.helm.release.v1.web.v2", "Helm's record")
	all.skips("ConfigMap/SCENE/sh.helm.release.v1.api.v1", "Helm's record")
	output{s, all.body()}.lacks("helm", "Helm")

	s.imports(web, web.text("import_id"))
	second := s.neighbour()
	second.write("name_override.tf", hcl(`resource "kubeyaml_bundle" "b"`, `name = "SCENE-api"`))
	const forget = "kubectl delete configmaps --namespace SCENE --selector owner=helm,name=api"
	second.imports(api, "helm=SCENE/api\n").says("Helm still has its record of the release", forget)

	unchanged := s.uids("deploy/api", "secret/api", "clusterrole/SCENE-api")
	s.kubectl("", strings.Fields(s.expand(forget))[1:]...)
	second.settled()
	unchanged()
	reader.write("more.tf", exportSource("typo", `namespace = "SCENE-typo"`))
	reader.fails("plan").says(`Namespace SCENE has no release "api"`, "releases are: SCENE/web",
		"Namespace/SCENE-typo does not exist")
}

// chartWithHooks has hooks that Helm leaves in the cluster, one that it deletes, and one that it never creates.
var chartWithHooks = docs(
	deployment("web", "web:1"),
	secret(hook("login", "pre-install", "0"), "canary"),
	job(hook("seed", "post-install", "0"), "seed:1"),
	job(hook("check", "post-install,post-upgrade", "1"), "check:1"),
	job("migrate, annotations: {helm.sh/hook: 'pre-install,pre-upgrade', helm.sh/hook-delete-policy: hook-succeeded}",
		"migrate:1"),
	job("setup, annotations: {helm.sh/hook: pre-install, helm.sh/hook-delete-policy: hook-succeeded}", "setup:1"),
	job(hook("test", "test", "0"), "test:1"))

func TestImportedReleaseTakesItsHooksOverAsAnUpgrade(t *testing.T) {
	s := newScene(t)
	s.helmInstall(chartWithHooks)
	unchanged := s.uids("deploy/web", "secret/login", "job/seed", "job/check")
	eventually(t, "Helm's deletions are done", func() bool { return s.uid("job/migrate")+s.uid("job/setup") == "" })

	s.bundle(chartWithHooks)
	s.write("import.tf", importBlock(`"helm=SCENE/release"`))
	s.fails("plan").warning("Parts of the Helm release are not imported").
		says("Secret/SCENE/login is a hook", "Job.batch/SCENE/seed is a hook", `adopt = "unowned"`).
		lacks("migrate", "SCENE/test")

	s.bundle(chartWithHooks, `adopt = "unowned"`)
	out := s.apply()
	s.leaks("the output", out.text)
	out.warning("Upgrade hooks of the Helm release may run").says("Job.batch/SCENE/migrate").
		lacks("seed", "check", "setup")
	unchanged()
	s.exist("job/migrate")
	s.absent("job/setup", "job/test")
	s.settled()
}

func TestChartsCRDFolderIsNamedAndCanBeAdopted(t *testing.T) {
	s := newScene(t)
	s.write("chart/crds/widgets.yaml", widgetCRD)
	s.helmInstall(widget("w", "{}"))
	unchanged := s.uids("crd/widgets.SCENE.example.com")

	reader := s.neighbour()
	reader.write("main.tf", exportSource("release", `namespace = "SCENE"`, `helm_release = "release"`))
	reader.apply()
	release := reader.exported("release")
	s.equal("the keys", release.attributes["keys"], []string{"Widget.SCENE.example.com/SCENE/w"})
	release.skips("CustomResourceDefinition.apiextensions.k8s.io/*", "crds/widgets.yaml")

	body := docs(widgetCRD, widget("w", "{}"))
	s.bundle(body)
	s.write("import.tf", importBlock(`"helm=SCENE/release"`))
	s.fails("plan").warning("Parts of the Helm release are not imported").
		says("crds/widgets.yaml", `adopt = "unowned"`)

	s.bundle(body, `adopt = "unowned"`)
	s.apply()
	unchanged()
	s.settled()
}

func TestExportedHooksDoNotRunAgain(t *testing.T) {
	needsThorough(t)
	s := newScene(t)
	s.helmInstall(chartWithHooks)
	eventually(t, "Helm's deletions are done", func() bool { return s.uid("job/migrate")+s.uid("job/setup") == "" })
	reader := s.neighbour()
	reader.write("main.tf", exportSource("all", `namespace = "SCENE"`))
	reader.apply()
	all := reader.exported("all")
	s.equal("the keys", all.attributes["keys"],
		[]string{"Secret/SCENE/login", "Deployment.apps/SCENE/web", "Job.batch/SCENE/check", "Job.batch/SCENE/seed"})
	s.imports(all, all.text("import_id")).lacks(hooksWillRun)
}

func TestOnlineBoutiqueIsExportedAndImported(t *testing.T) {
	needsThorough(t)
	boutique := readFile(t, vendorBundles(t), "online-boutique.yaml")
	t.Parallel()
	s := sceneOn(t, defaultCLI, ownCluster(t, testcluster.Nodes))
	s.kubectl(boutique, "apply", "-n", s.name, "-f", "-")
	s.kubectl("", "wait", "-n", s.name, "--for=condition=Available", "deployments", "--all", "--timeout=2m")
	s.create("apiservice", "metadata: {name: v1.broken.example.com}\nspec: {group: broken.example.com, version: v1, "+
		"service: {namespace: SCENE, name: absent}, groupPriorityMinimum: 100, versionPriority: 1}")
	eventually(t, "the broken API is listed", func() bool {
		return at(s.get("/apis"), "groups[name=broken.example.com]") != nil
	})

	reader := s.neighbour()
	reader.write("main.tf", exportSource("all", `namespace = "SCENE"`)+exportSource("cluster", `include = ["*"]`)+
		exportSource("whole", `namespace = "SCENE"`, `include = ["*", "Namespace/SCENE"]`))
	reader.apply().says("These could not be listed: *.broken.example.com/*")
	all := reader.exported("all")
	all.skips("*.broken.example.com/*", "APIService v1.broken.example.com")
	keys := slices.Sorted(maps.Keys(s.documentsByKey(boutique)))
	s.equal("the number of objects", len(keys), 35)
	s.equal("the keys", slices.Sorted(maps.Keys(s.documentsByKey(all.body()))), keys)
	output{s, all.text("yaml")}.lacks("terminationMessage", "dnsPolicy", "clusterIP", "nodePort", "annotations: {}")
	added := slices.DeleteFunc(fieldpath.List(reader.exported("cluster").attributes, "keys"),
		func(key any) bool { return slices.Contains(keys, fieldpath.Text(key)) })
	s.equal("what the whole cluster adds", added,
		[]string{"Namespace/SCENE", "APIService.apiregistration.k8s.io/v1.broken.example.com"})
	s.imports(all, all.text("import_id"))

	empty := sceneOn(t, defaultCLI, ownCluster(t, testcluster.APIOnly))
	empty.bundle(reader.exported("whole").body(), "wait = false")
	empty.apply()
	s.sameApplication(all.body(), empty, all.body())
}
