package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/testcluster"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/yamlsplit"
)

func TestAVendorsFileIsFitted(t *testing.T) {
	s := newScene(t)
	body := docs(
		namespace("vendor"),
		deployment("vendor/web", `quay.io/a/web:1, args: ["--helper=quay.io/a/helper:2", "--db=db.vendor.svc"]`),
		configMap("unplaced", "a"),
		secret("vendor/db", "hunter2@db.vendor"),
		doc("rbac.authorization.k8s.io/v1", "ClusterRoleBinding", "SCENE",
			"roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}\n"+
				"subjects: [{kind: ServiceAccount, name: web, namespace: vendor}]"))
	s.bundle(body, `labels = { "kubeyaml/id" = "a" }`, `images = { "quay.io" = "m.example/" }`)
	s.fails("plan").says("kubeyaml sets this itself", "it looks like a registry")

	s.write("later.tf", `resource "terraform_data" "later" { input = "SCENE-new" }`)
	arguments := []string{
		`namespace = "vendor"`, "wait = false",
		`images = { "quay.io/" = "m.example/quay/", "ghcr.io/" = "m.example/ghcr/" }`,
		`labels = { team = "a", absent = null }`, `annotations = { note = "b" }`,
		patchBlock("ConfigMap/vendor/unplaced", "data: {k: patched}"),
	}
	s.bundle(body, append(arguments, `rename_namespaces = { vendor = "SCENE-new" }`)...)
	s.plan().lacks("hunter2", encoded("hunter2@db.vendor")).says(
		`Deployment.apps/SCENE-new/web (yaml_body line 6): "vendor" is in `+
			"spec.template.spec.containers[name=app].args[1]",
		"an old name is in data.password (not shown)", `"ghcr.io/" matches no image`)

	s.bundle(body, append(arguments, `rename_namespaces = { vendor = terraform_data.later.output }`)...)
	s.apply()
	const web = "deploy/SCENE-new/web"
	s.absent("ns/vendor")
	s.expect("cm/SCENE-new/unplaced", "data.k", "patched")
	s.expect("clusterrolebinding/SCENE", "subjects[0].namespace", "SCENE-new")
	s.expect(web, "spec.template.spec.containers[0].image", "m.example/quay/a/web:1")
	s.expect(web, "spec.template.spec.containers[0].args[0]", "--helper=m.example/quay/a/helper:2")
	s.expect(web, "metadata.labels.team", "a")
	s.expect(web, "metadata.labels.absent", nil)
	s.expect(web, "spec.template.metadata.labels", map[string]string{"app": "web"})
	s.expect("ns/SCENE-new", "metadata.annotations.note", "b")
	s.settled().lacks("Warning")
}

// reservedVolume is for the PersistentVolumeClaim SCENE-a/data.
func reservedVolume() string {
	return doc("v1", "PersistentVolume", "SCENE", "spec: {storageClassName: none, accessModes: [ReadWriteOnce], "+
		"capacity: {storage: 1Gi}, hostPath: {path: /data}, claimRef: {namespace: SCENE-a, name: data}}")
}

func TestTheRetryOfACreateTakesNoVolumeFromItsClaim(t *testing.T) {
	s := newScene(t)
	s.bundle(docs(reservedVolume(), job(hook("seed", "post-install", "0"), "failing")),
		`skip_wait = ["PersistentVolume/*"]`)
	s.fails("apply").says(hookFailed)
	s.bundle(reservedVolume(), "wait = false", `rename_namespaces = { SCENE-a = "SCENE-b" }`)
	s.fails("apply").says("Volumes would be taken from their claims", "PersistentVolume/SCENE")
	s.expect("pv/SCENE", "spec.claimRef.namespace", "SCENE-a")
}

func TestMovingAClaimMeetsTheGuardsOfAPrune(t *testing.T) {
	s := newScene(t)
	body := docs(namespace("SCENE-a"), pvc("SCENE-a/data", "none"), pvc("unplaced", "none"), reservedVolume())
	arguments := []string{`namespace = "SCENE-a"`, "wait = false"}
	s.bundle(body, arguments...)
	s.apply()
	unchanged := s.uids("ns/SCENE-a", "pvc/SCENE-a/data", "pvc/SCENE-a/unplaced")

	arguments = append(arguments, `rename_namespaces = { SCENE-a = "SCENE-b" }`)
	s.bundle(body, arguments...)
	s.fails("apply").says("Volumes would be taken from their claims", "PersistentVolume/SCENE")

	arguments = append(arguments, `ignore_fields = { "PersistentVolume/*" = ["spec.claimRef"] }`)
	s.bundle(body, arguments...)
	s.fails("apply").says("Their data would be lost",
		"PersistentVolumeClaim/SCENE-a/data", "PersistentVolumeClaim/SCENE-a/unplaced")
	s.absent("ns/SCENE-b")

	s.bundle(body, append(arguments, `keep = ["PersistentVolumeClaim/SCENE-a/*"]`)...)
	s.apply()
	s.expect("pv/SCENE", "spec.claimRef.namespace", "SCENE-a")
	s.exist("pvc/SCENE-b/data", "pvc/SCENE-b/unplaced")
	unchanged()
	s.expect("ns/SCENE-a", "status.phase", "Active")
}

func TestWriteOnlyObjectsAreFittedWhenTheyAreWritten(t *testing.T) {
	s := newScene(t)
	s.needs("1.11")
	declare := func(password string, arguments ...string) {
		s.write("hidden.yaml", docs(secret("vendor/placed", password), secret("unplaced", password)))
		s.bundle(namespace("vendor"), append(arguments,
			`namespace = "vendor"`, `yaml_body_wo = file("hidden.yaml")`, "yaml_body_wo_version = 1")...)
	}
	holds := func(namespace, password string, team any) {
		t.Helper()
		for _, name := range []string{"/placed", "/unplaced"} {
			s.expect("secret/"+namespace+name, "data.password", encoded(password))
			s.expect("secret/"+namespace+name, "metadata.labels.team", team)
		}
	}
	const toA, toB = `rename_namespaces = { vendor = "SCENE-a" }`, `rename_namespaces = { vendor = "SCENE-b" }`
	const label, stay = `labels = { team = "a" }`, "Write-only objects stay as they are"
	declare("first", toA)
	s.apply()

	declare("second", toA, label)
	s.apply().warning(stay).says("Secret/SCENE-a/placed", "Secret/unplaced")
	holds("SCENE-a", "first", nil)

	// Without their documents they cannot be made elsewhere, so they stay, and so does their Namespace.
	declare("second", toB, label, "lifecycle { ignore_changes = [yaml_body_wo] }")
	s.apply()
	holds("SCENE-a", "first", nil)
	s.expect("ns/SCENE-a", "status.phase", "Active")

	declare("second", toB, label)
	s.apply().lacks(stay)
	holds("SCENE-b", "second", "a")
	s.absent("secret/SCENE-a/placed", "secret/SCENE-a/unplaced")
	s.settled()
}

func TestEveryVendorBundleAppliesUnderAnotherNamespace(t *testing.T) {
	needsThorough(t)
	files, err := filepath.Glob(filepath.Join(vendorBundles(t), "*.yaml"))
	if must(t, err); len(files) == 0 {
		t.Fatal("KUBEYAML_BUNDLES holds no .yaml file")
	}
	t.Parallel()
	cluster := ownCluster(t, testcluster.Controllers)
	for _, file := range files { // one at a time, since several declare the same objects
		t.Run(filepath.Base(file), func(t *testing.T) {
			documents, _, err := yamlsplit.Split(readFile(t, file))
			must(t, err)
			own, isDeclared := ownNamespace(documents)
			if own == "" {
				t.Skip("it names no namespace")
			}
			s, moved := sceneOn(t, defaultCLI, cluster), "SCENE"
			if isDeclared {
				moved = "SCENE-moved"
			}
			s.vendor(filepath.Base(file), "wait = false", fmt.Sprintf("rename_namespaces = { %s = %q }", own, moved))
			s.apply().lacks("Namespace to rename is not in the bundle")
			if own != "default" && own != "kube-system" {
				s.absent("ns/" + own)
			}
			selector := fmt.Sprint("?labelSelector=kubeyaml/id=", s.attribute("id"))
			for path, list := range map[string]string{
				"items[*].metadata.namespace":    "/apis/apps/v1/deployments",
				"items[*].subjects[*].namespace": "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings",
			} {
				namespaces := fieldpath.MustParse(path).Find(s.get(list + selector))
				if len(namespaces) == 0 {
					t.Errorf("%s has no %s", list, path)
				}
				for _, found := range namespaces {
					s.equal(list+" "+found.Path.String(), found.Value, moved)
				}
			}
			s.settled()
			s.destroy()
		})
	}
}

// ownNamespace returns the Namespace that documents declare, or else the one that their bindings name.
func ownNamespace(documents []yamlsplit.Document) (name string, isDeclared bool) {
	for _, document := range documents {
		if key := ident.Of(document.Object); key.Kind == "Namespace" {
			return key.Name, true
		} else if strings.HasSuffix(key.Kind, "RoleBinding") && name == "" {
			name = fieldpath.Text(at(document.Object, "subjects[0].namespace"))
		}
	}
	return name, false
}
