package e2e

import (
	"errors"
	"strings"
	"testing"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

// withPeers installs the real kubernetes and kubectl providers beside kubeyaml.
func (s *scene) withPeers() {
	s.T.Helper()
	const kubernetes, kubectl = "registry.terraform.io/hashicorp/kubernetes", "registry.terraform.io/alekc/kubectl"
	Must(s.T, errors.Join(s.Offer(kubernetes), s.Offer(kubectl)))
	s.WriteFile("requirement.tf",
		HCL("terraform", HCL("required_providers", `kubeyaml = { source = "terraform.local/kubeyaml/kubeyaml" }`,
			`kubernetes = { source = "`+kubernetes+`" }`, `kubectl = { source = "`+kubectl+`" }`)))
	s.WriteFile("peers.tf", HCL(`provider "kubernetes"`, `config_path = "kubeconfig"`)+
		HCL(`provider "kubectl"`, `config_path = "kubeconfig"`))
	Must(s.T, s.Init(s.T.Context(), providerDir))
}

func movedBlock(from, to string) string {
	return HCL("moved", "from = "+from, "to = kubeyaml_bundle."+to)
}

func TestMovedFromOtherProviders(t *testing.T) {
	onBothCLIs(t, func(t *testing.T, cli string) {
		s := sceneOn(t, cli, shared)
		s.needs("1.8")
		s.withPeers()
		web := Deployment("web", "web, env: [{name: OLD, value: x}]")
		s.WriteFile("web.yaml", Docs(web, ConfigMap("never-applied", "1")))
		s.WriteFile("conf.yaml", Doc("v1", "ConfigMap", "SCENE/conf", "data: {k: v, old: x}"))
		s.WriteFile("main.tf",
			HCL(`resource "kubectl_manifest" "web"`, `yaml_body = file("web.yaml")`, `override_namespace = "SCENE"`,
				"apply_only = true")+
				HCL(`resource "kubernetes_manifest" "conf"`, `manifest = yamldecode(file("conf.yaml"))`,
					HCL("field_manager", `name = "custom"`)))
		s.Apply()
		s.Absent("cm/never-applied")
		unchanged := s.UIDs("deploy/web", "cm/conf")

		s.Bundle(ReadFile(t, s.Dir, "web.yaml"))
		s.WriteFile("more.tf",
			HCL(`resource "kubeyaml_bundle" "conf"`, `name = "SCENE-conf"`, `yaml_body = file("conf.yaml")`)+
				movedBlock("kubectl_manifest.web", "b")+movedBlock("kubernetes_manifest.conf", "conf"))
		s.Apply().Says("0 to add, 2 to change, 0 to destroy", "apply_only", "No differences")
		unchanged()
		s.Exist("cm/never-applied")
		s.Equal("the ReplicaSets", len(fieldpath.List(s.Get("rs/"), "items")), 1)
		s.Settled()

		s.Bundle(Deployment("web", "web"))
		s.WriteFile("conf.yaml", ConfigMap("SCENE/conf", "v"))
		s.Apply()
		s.Expect("deploy/web", "spec.template.spec.containers[0].env", nil)
		s.Expect("cm/conf", "data.old", nil)
	})
}

func TestMovedKeepsMaskedWhatWasMasked(t *testing.T) {
	s := newScene(t)
	s.needs("1.8")
	s.withPeers()
	body := ConfigMap("SCENE/conf", "canary")
	s.WriteFile("body.yaml", body)
	s.WriteFile("main.tf", HCL(`resource "kubectl_manifest" "conf"`, `yaml_body = file("body.yaml")`,
		`sensitive_fields = ["data.k", "spec.absent"]`))
	s.Apply()

	s.WriteFile("more.tf", movedBlock("kubectl_manifest.conf", "b"))
	s.Bundle(body)
	s.Leaks("the plan", s.Fails("plan").Says("masked data.k", "sensitive_fields").Lacks("spec.absent").Text)
	s.Bundle(body, `sensitive_fields = { "*" = ["data.k"] }`)
	s.Leaks("the plan", s.TakeOver("cm/conf").Text)
}

func TestMovedFromK8srawState(t *testing.T) {
	s := newScene(t)
	s.needs("1.8")
	s.Create("cm", ConfigMap("conf", "1"))
	unchanged := s.UIDs("cm/conf")
	s.WriteFile("terraform.tfstate", strings.ReplaceAll(ReadFile(t, "testdata", "k8sraw.tfstate"), "OBJECT-UID",
		fieldpath.Text(s.Get("cm/conf"), "metadata", "uid")))
	s.Bundle(ConfigMap("conf", "1"))
	s.WriteFile("more.tf", movedBlock("k8sraw_yaml.conf", "b"))
	// The CLI loads the schema of every provider in the state, and this one is not packaged.
	// Any provider will do in its place.
	Must(t, errors.Join(s.Offer("registry.terraform.io/alekc/kubectl"), s.Offer("registry.opentofu.org/alekc/kubectl")))
	Must(t, s.Init(t.Context(), providerDir))
	s.TakeOver("cm/conf")
	unchanged()
}

func TestForEachOfKubectlManifestsFoldsIntoOneBundle(t *testing.T) {
	onBothCLIs(t, func(t *testing.T, cli string) {
		s := sceneOn(t, cli, shared)
		s.needs("1.8")
		s.withPeers()
		body := Docs(Deployment("web", "web"), Service("web", "type: NodePort"), ConfigMaps(5))
		s.WriteFile("body.yaml", body)
		s.WriteFile("main.tf", HCL(`resource "kubectl_manifest" "all"`,
			`for_each = provider::kubeyaml::split(file("body.yaml"))`, "yaml_body = each.value",
			`override_namespace = "SCENE"`))
		s.Apply()

		s.Bundle(body, `adopt = "unowned"`)
		s.WriteFile("more.tf", HCL("removed", "from = kubectl_manifest.all", "lifecycle { destroy = false }"))
		s.TakeOver("deploy/web", "svc/web", "cm/conf-0", "cm/conf-4")
		s.Equal("the resources", strings.Fields(s.Run("state", "list").Text), []string{"kubeyaml_bundle.b"})
	})
}
