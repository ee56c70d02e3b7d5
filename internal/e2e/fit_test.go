package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/yamlsplit"
)

func TestAVendorsFileIsFitted(t *testing.T) {
	s := newScene(t)
	body := Docs(
		Namespace("vendor"),
		Deployment("vendor/web", `quay.io/a/web:1, args: ["--helper=quay.io/a/helper:2", "--db=db.vendor.svc"]`),
		ConfigMap("unplaced", "a"),
		Secret("vendor/db", "hunter2@db.vendor"),
		Doc("rbac.authorization.k8s.io/v1", "ClusterRoleBinding", "SCENE",
			"roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}\n"+
				"subjects: [{kind: ServiceAccount, name: web, namespace: vendor}]"))
	s.Bundle(body, `labels = { "kubeyaml/id" = "a" }`, `images = { "quay.io" = "m.example/" }`)
	s.Fails("plan").Says("kubeyaml sets this itself", "it looks like a registry")

	s.WriteFile("later.tf", `resource "terraform_data" "later" { input = "SCENE-new" }`)
	arguments := []string{
		`namespace = "vendor"`, "wait = false",
		`images = { "quay.io/" = "m.example/quay/", "ghcr.io/" = "m.example/ghcr/" }`,
		`labels = { team = "a", absent = null }`, `annotations = { note = "b" }`,
		patchBlock("ConfigMap/vendor/unplaced", "data: {k: patched}"),
	}
	s.Bundle(body, append(arguments, `rename_namespaces = { vendor = "SCENE-new" }`)...)
	s.Plan().Lacks("hunter2", Encoded("hunter2@db.vendor")).Says(
		`Deployment.apps/SCENE-new/web (yaml_body line 6): "vendor" is in `+
			"spec.template.spec.containers[name=app].args[1]",
		"an old name is in data.password (not shown)", `"ghcr.io/" matches no image`)

	s.Bundle(body, append(arguments, `rename_namespaces = { vendor = terraform_data.later.output }`)...)
	s.Apply()
	const web = "deploy/SCENE-new/web"
	s.Absent("ns/vendor")
	s.Expect("cm/SCENE-new/unplaced", "data.k", "patched")
	s.Expect("clusterrolebinding/SCENE", "subjects[0].namespace", "SCENE-new")
	s.Expect(web, "spec.template.spec.containers[0].image", "m.example/quay/a/web:1")
	s.Expect(web, "spec.template.spec.containers[0].args[0]", "--helper=m.example/quay/a/helper:2")
	s.Expect(web, "metadata.labels.team", "a")
	s.Expect(web, "metadata.labels.absent", nil)
	s.Expect(web, "spec.template.metadata.labels", map[string]string{"app": "web"})
	s.Expect("ns/SCENE-new", "metadata.annotations.note", "b")
	s.Settled().Lacks("Warning")
}

func TestTheRetryOfACreateTakesNoVolumeFromItsClaim(t *testing.T) {
	s := newScene(t)
	s.Bundle(Docs(ReservedVolume(), Job(Hook("seed", "post-install", "0"), "failing")),
		`skip_wait = ["PersistentVolume/*"]`)
	s.Fails("apply").Says(hookFailed)
	s.Create("ns", "metadata: {name: SCENE-a}")
	s.Create("pvc/SCENE-a/", PVC("data", "none"))
	s.AwaitPhase("pv/SCENE", "Bound")
	s.Bundle(ReservedVolume(), "wait = false", `rename_namespaces = { SCENE-a = "SCENE-b" }`)
	s.Fails("apply").Says("Volumes would be taken from their claims", "PersistentVolume/SCENE")
	s.Expect("pv/SCENE", "spec.claimRef.namespace", "SCENE-a")
}

func TestWriteOnlyObjectsAreFittedWhenTheyAreWritten(t *testing.T) {
	s := newScene(t)
	s.needs("1.11")
	declare := func(password string, arguments ...string) {
		s.WriteFile("hidden.yaml", Docs(Secret("vendor/placed", password), Secret("unplaced", password)))
		s.Bundle(Namespace("vendor"), append(arguments,
			`namespace = "vendor"`, `yaml_body_wo = file("hidden.yaml")`, "yaml_body_wo_version = 1")...)
	}
	holds := func(namespace, password string, team any) {
		t.Helper()
		for _, name := range []string{"/placed", "/unplaced"} {
			s.Expect("secret/"+namespace+name, "data.password", Encoded(password))
			s.Expect("secret/"+namespace+name, "metadata.labels.team", team)
		}
	}
	const toA, toB = `rename_namespaces = { vendor = "SCENE-a" }`, `rename_namespaces = { vendor = "SCENE-b" }`
	const label, stay = `labels = { team = "a" }`, "Write-only objects stay as they are"
	declare("first", toA)
	s.Apply()

	declare("second", toA, label)
	s.Apply().Warning(stay).Says("Secret/SCENE-a/placed", "Secret/unplaced")
	holds("SCENE-a", "first", nil)

	// Without their documents they cannot be made elsewhere, so they stay, and so does their Namespace.
	declare("second", toB, label, "lifecycle { ignore_changes = [yaml_body_wo] }")
	s.Apply()
	holds("SCENE-a", "first", nil)
	s.Expect("ns/SCENE-a", "status.phase", "Active")

	declare("second", toB, label)
	s.Apply().Lacks(stay)
	holds("SCENE-b", "second", "a")
	s.Absent("secret/SCENE-a/placed", "secret/SCENE-a/unplaced")
	s.Settled()
}

func TestEveryVendorBundleAppliesUnderAnotherNamespace(t *testing.T) {
	NeedsThorough(t)
	forEachVendorBundle(t, func(s *scene, file string) {
		t := s.T
		documents, _, err := yamlsplit.Split(ReadFile(t, file))
		Must(t, err)
		own, isDeclared := ownNamespace(documents)
		if own == "" {
			t.Skip("it names no namespace")
		}
		moved := "SCENE"
		if isDeclared {
			moved = "SCENE-moved"
		}
		s.vendor(filepath.Base(file), "wait = false", fmt.Sprintf("rename_namespaces = { %s = %q }", own, moved))
		s.Apply().Lacks("Namespace to rename is not in the bundle")
		if own != "default" && own != "kube-system" {
			s.Absent("ns/" + own)
		}
		selector := fmt.Sprint("?labelSelector=kubeyaml/id=", s.Attribute("id"))
		for path, list := range map[string]string{
			"items[*].metadata.namespace":    "/apis/apps/v1/deployments",
			"items[*].subjects[*].namespace": "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings",
		} {
			namespaces := fieldpath.MustParse(path).Find(s.Get(list + selector))
			if len(namespaces) == 0 {
				t.Errorf("%s has no %s", list, path)
			}
			for _, found := range namespaces {
				s.Equal(list+" "+found.Path.String(), found.Value, moved)
			}
		}
		s.Settled()
		s.Destroy()
	})
}

// ownNamespace returns the Namespace that documents declare, or else the one that their bindings name.
func ownNamespace(documents []yamlsplit.Document) (name string, isDeclared bool) {
	for _, document := range documents {
		if key := ident.Of(document.Object); key.Kind == "Namespace" {
			return key.Name, true
		} else if strings.HasSuffix(key.Kind, "RoleBinding") && name == "" {
			name = fieldpath.Text(At(document.Object, "subjects[0].namespace"))
		}
	}
	return name, false
}
