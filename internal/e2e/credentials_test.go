package e2e

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
)

func TestStateWithCredentialsInClearPlansNoChange(t *testing.T) {
	s := newScene(t)
	declare := func(s *scene, password string) {
		file := strings.Repeat("a line\n", 700) + "password: " + password + "\n"
		data := fmt.Sprintf("data: {url: 'db://app:%s@db', note: use canary-copy, file: %q}", password, file)
		s.Bundle(Docs(Doc("v1", "ConfigMap", "conf", data), Secret("login", "canary-copy"),
			Deployment("web", "web, args: [--token, "+password+"]", "replicas: 0")))
		s.DeclarePatch("p", Doc("v1", "ConfigMap", "theirs", "data: {apiKey: "+password+"}"))
	}
	s.openReleased("b241afc", "credentials", func(old *scene) {
		old.Create("cm", Doc("v1", "ConfigMap", "theirs", "data: {apiKey: canary-0}"))
		declare(old, "canary-1")
		old.Apply()
	})
	declare(s, "canary-1")
	s.Run("plan", "-refresh=false", "-detailed-exitcode").Lacks("Warning")
	s.Settled().Lacks("Warning", "canary")
	s.Run("plan", "-destroy").Says("db://app:(sensitive value 1)@db").Lacks("canary")

	declare(s, "canary-2")
	s.Apply().Says("db://app:(sensitive value 2)@db", "with (sensitive value 2)").Lacks("canary")
	s.Settled()
	s.Destroy().Lacks("canary")
	s.Expect("cm/theirs", "data.apiKey", "canary-0")
}

func TestDataSourcesYAMLLacksCredentials(t *testing.T) {
	s := newScene(t)
	s.Create("cm", Doc("v1", "ConfigMap", "conf", "data: {token: canary}"))
	s.WriteFile("data.tf", `
data "kubeyaml_object" "conf" {
  api_version = "v1"
  kind        = "ConfigMap"
  namespace   = "SCENE"
  name        = "conf"
}
data "kubeyaml_export" "all" { namespace = "SCENE" }
output "yaml" { value = [data.kubeyaml_object.conf.yaml, data.kubeyaml_export.all.yaml] }`)
	s.Apply().Says("credentials are left out of yaml", "credentials are in secrets_yaml").Lacks("canary")
}
