package e2e

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
)

func (s *scene) editPrivate(edit func(string) string) {
	s.T.Helper()
	Must(s.T, s.Write("terraform.tfstate",
		strings.Replace(s.StateText(), Encoded(s.Private()), Encoded(edit(s.Private())), 1)))
}

// fixture declares what the states in testdata/state were saved from.
func (s *scene) fixture() {
	s.Bundle(ReadFile(s.T, "testdata", "state", "body.yaml"), `name = "fixture"`, `namespace = "fixture"`,
		"wait = false", `keep = ["ConfigMap/kept"]`,
		`ignore_fields = { "Deployment/web" = ["spec.replicas"] }`,
		patchBlock("Deployment/web", "spec: {minReadySeconds: 1}"), Timeouts("5m"))
}

// TestReleasedStatesOpen opens each saved state beside its objects, labelled as they were. When the
// format changes, run it with SAVE_STATE=format-N to add a fixture; never change one that has been released.
func TestReleasedStatesOpen(t *testing.T) {
	t.Parallel()
	sceneOn(t, defaultCLI, shared).Create("ns", "metadata: {name: fixture}")
	if name := os.Getenv("SAVE_STATE"); strings.HasPrefix(name, "format-") {
		s := sceneOn(t, defaultCLI, shared)
		s.fixture()
		s.Apply()
		s.Remove("job/fixture/hook?propagationPolicy=Background")
		objects := s.Kubectl("", "get", "-n", "fixture", "cm,secret,deploy", "-l", "kubeyaml/id", "-o", "yaml")
		Must(t, os.WriteFile(filepath.Join("testdata", "state", name+".tfstate"), []byte(s.StateText()), 0o600))
		Must(t, os.WriteFile(filepath.Join("testdata", "state", name+".objects.yaml"), []byte(objects), 0o600))
		s.Kubectl(objects, "delete", "-f", "-")
	}

	states, err := filepath.Glob(filepath.Join("testdata", "state", "*.tfstate"))
	if Must(t, err); len(states) == 0 {
		t.Fatal("there are no fixtures")
	}
	for _, state := range states {
		s := sceneOn(t, defaultCLI, shared)
		s.fixture()
		s.openState(ReadFile(t, state))
		s.Kubectl(ReadFile(t, strings.TrimSuffix(state, ".tfstate")+".objects.yaml"), "create", "-f", "-")
		s.Run("show").Says("Deployment.apps") // which reads a state without having the provider upgrade it
		s.Run("plan", "-refresh=false", "-detailed-exitcode")
		s.Settled().Says("No changes")
		s.Apply().Lacks(`+ "`, `- "`, `~ "`)
		s.Settled()
		s.Absent("job/fixture/hook")
		s.Destroy()
		s.Absent("deploy/fixture/web", "secret/fixture/login")
		s.Remove("cm/fixture/kept")
	}
}

var sensitivePaths = regexp.MustCompile(`(?s)"sensitive_attributes": \[\n.*?\n {10}\]`)

// openState installs a state that a newer CLI may have written. That lists the schema's
// sensitive attributes in it, which an older one takes for marks that the configuration has lost.
func (s *scene) openState(text string) {
	if !s.atLeast("1.8") {
		text = sensitivePaths.ReplaceAllString(text, `"sensitive_attributes": []`)
	}
	s.WriteFile("terraform.tfstate", text)
}

// replaceInState replaces texts in a state, and in the private part of each of its resources.
func replaceInState(t *testing.T, state string, replacer *strings.Replacer) string {
	for _, match := range privateParts.FindAllStringSubmatch(state, -1) {
		private, err := base64.StdEncoding.DecodeString(match[1])
		Must(t, err)
		state = strings.Replace(state, match[1], Encoded(replacer.Replace(string(private))), 1)
	}
	return replacer.Replace(state)
}

var privateParts = regexp.MustCompile(`"private": ?"([^"]+)"`)

func TestNewerStateIsRefused(t *testing.T) {
	s := newScene(t)
	s.Bundle(ConfigMap("conf", "1"))
	s.Apply()
	current := s.StateText()
	s.editPrivate(func(private string) string { return strings.Replace(private, `"format":1`, `"format":2`, 1) })
	s.Fails("plan").Says("written by a newer kubeyaml", "upgrade the provider")
	s.Fails("destroy", "-refresh=false").Says("written by a newer kubeyaml")
	s.WriteFile("terraform.tfstate",
		regexp.MustCompile(`"schema_version": ?1`).ReplaceAllString(current, `"schema_version": 2`))
	s.Fails("plan").Says("newer")
	s.Exist("cm/conf")
}

func TestStateWithoutItsPrivatePartStillWorks(t *testing.T) {
	s := newScene(t)
	s.Bundle(Docs(ConfigMap("conf", "1"), Doc("rbac.authorization.k8s.io/v1", "ClusterRole", "SCENE", "")))
	s.Apply()
	s.editPrivate(func(string) string { return "" })
	s.Settled()
	s.Destroy()
	s.Absent("cm/conf", "clusterrole/SCENE")
}
