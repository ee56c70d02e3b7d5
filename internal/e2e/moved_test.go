package e2e

import (
	"errors"
	"strings"
	"testing"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

// withPeers installs the real kubernetes and kubectl providers beside kubeyaml.
func (s *scene) withPeers() {
	s.t.Helper()
	const kubernetes, kubectl = "registry.terraform.io/hashicorp/kubernetes", "registry.terraform.io/alekc/kubectl"
	must(s.t, errors.Join(s.Offer(kubernetes), s.Offer(kubectl)))
	s.write("requirement.tf",
		hcl("terraform", hcl("required_providers", `kubeyaml = { source = "terraform.local/kubeyaml/kubeyaml" }`,
			`kubernetes = { source = "`+kubernetes+`" }`, `kubectl = { source = "`+kubectl+`" }`)))
	s.write("peers.tf", hcl(`provider "kubernetes"`, `config_path = "kubeconfig"`)+
		hcl(`provider "kubectl"`, `config_path = "kubeconfig"`))
	must(s.t, s.Init(s.t.Context(), providerDir))
}

func movedBlock(from, to string) string {
	return hcl("moved", "from = "+from, "to = kubeyaml_bundle."+to)
}

func TestMovedFromOtherProviders(t *testing.T) {
	onBothCLIs(t, func(t *testing.T, cli string) {
		s := sceneOn(t, cli, shared)
		s.needs("1.8")
		s.withPeers()
		web := deployment("web", "web, env: [{name: OLD, value: x}]")
		s.write("web.yaml", docs(web, configMap("never-applied", "1")))
		s.write("conf.yaml", doc("v1", "ConfigMap", "SCENE/conf", "data: {k: v, old: x}"))
		s.write("main.tf",
			hcl(`resource "kubectl_manifest" "web"`, `yaml_body = file("web.yaml")`, `override_namespace = "SCENE"`,
				"apply_only = true")+
				hcl(`resource "kubernetes_manifest" "conf"`, `manifest = yamldecode(file("conf.yaml"))`,
					hcl("field_manager", `name = "custom"`)))
		s.apply()
		s.absent("cm/never-applied")
		unchanged := s.uids("deploy/web", "cm/conf")

		s.bundle(readFile(t, s.Dir, "web.yaml"))
		s.write("more.tf",
			hcl(`resource "kubeyaml_bundle" "conf"`, `name = "SCENE-conf"`, `yaml_body = file("conf.yaml")`)+
				movedBlock("kubectl_manifest.web", "b")+movedBlock("kubernetes_manifest.conf", "conf"))
		s.apply().says("0 to add, 2 to change, 0 to destroy", "apply_only", "No differences")
		unchanged()
		s.exist("cm/never-applied")
		s.equal("the ReplicaSets", len(fieldpath.List(s.get("rs/"), "items")), 1)
		s.settled()

		s.bundle(deployment("web", "web"))
		s.write("conf.yaml", configMap("SCENE/conf", "v"))
		s.apply()
		s.expect("deploy/web", "spec.template.spec.containers[0].env", nil)
		s.expect("cm/conf", "data.old", nil)
	})
}

func TestMovedKeepsMaskedWhatWasMasked(t *testing.T) {
	s := newScene(t)
	s.needs("1.8")
	s.withPeers()
	body := configMap("SCENE/conf", "canary")
	s.write("body.yaml", body)
	s.write("main.tf", hcl(`resource "kubectl_manifest" "conf"`, `yaml_body = file("body.yaml")`,
		`sensitive_fields = ["data.k", "spec.absent"]`))
	s.apply()

	s.write("more.tf", movedBlock("kubectl_manifest.conf", "b"))
	s.bundle(body)
	s.leaks("the plan", s.fails("plan").says("masked data.k", "sensitive_fields").lacks("spec.absent").text)
	s.bundle(body, `sensitive_fields = { "*" = ["data.k"] }`)
	s.leaks("the plan", s.takeOver("cm/conf").text)
}

func TestMovedFromK8srawState(t *testing.T) {
	s := newScene(t)
	s.needs("1.8")
	s.create("cm", configMap("conf", "1"))
	unchanged := s.uids("cm/conf")
	s.write("terraform.tfstate", strings.ReplaceAll(readFile(t, "testdata", "k8sraw.tfstate"), "OBJECT-UID",
		fieldpath.Text(s.get("cm/conf"), "metadata", "uid")))
	s.bundle(configMap("conf", "1"))
	s.write("more.tf", movedBlock("k8sraw_yaml.conf", "b"))
	// The CLI loads the schema of every provider in the state, and this one is not packaged.
	// Any provider will do in its place.
	must(t, errors.Join(s.Offer("registry.terraform.io/alekc/kubectl"), s.Offer("registry.opentofu.org/alekc/kubectl")))
	must(t, s.Init(t.Context(), providerDir))
	s.takeOver("cm/conf")
	unchanged()
}

func TestForEachOfKubectlManifestsFoldsIntoOneBundle(t *testing.T) {
	onBothCLIs(t, func(t *testing.T, cli string) {
		s := sceneOn(t, cli, shared)
		s.needs("1.8")
		s.withPeers()
		body := docs(deployment("web", "web"), service("web", "type: NodePort"), configMaps(5))
		s.write("body.yaml", body)
		s.write("main.tf", hcl(`resource "kubectl_manifest" "all"`,
			`for_each = provider::kubeyaml::split(file("body.yaml"))`, "yaml_body = each.value",
			`override_namespace = "SCENE"`))
		s.apply()

		s.bundle(body, `adopt = "unowned"`)
		s.write("more.tf", hcl("removed", "from = kubectl_manifest.all", "lifecycle { destroy = false }"))
		s.takeOver("deploy/web", "svc/web", "cm/conf-0", "cm/conf-4")
		s.equal("the resources", strings.Fields(s.run("state", "list").text), []string{"kubeyaml_bundle.b"})
	})
}
