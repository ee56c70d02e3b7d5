package e2e

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func (s *scene) editPrivate(edit func(string) string) {
	s.t.Helper()
	must(s.t, s.Write("terraform.tfstate",
		strings.Replace(s.stateText(), encoded(s.private()), encoded(edit(s.private())), 1)))
}

// fixture declares what the states in testdata/state were saved from.
func (s *scene) fixture() {
	s.bundle(readFile(s.t, "testdata", "state", "body.yaml"), `name = "fixture"`, `namespace = "fixture"`,
		"wait = false", `keep = ["ConfigMap/kept"]`,
		`ignore_fields = { "Deployment/web" = ["spec.replicas"] }`,
		patchBlock("Deployment/web", "spec: {minReadySeconds: 1}"), timeouts("5m"))
}

// TestReleasedStatesOpen opens each saved state beside its objects, labelled as they were. When the
// format changes, run it with SAVE_STATE=format-N to add a fixture; never change one that has been released.
func TestReleasedStatesOpen(t *testing.T) {
	t.Parallel()
	sceneOn(t, defaultCLI, shared).create("ns", "metadata: {name: fixture}")
	if name := os.Getenv("SAVE_STATE"); strings.HasPrefix(name, "format-") {
		s := sceneOn(t, defaultCLI, shared)
		s.fixture()
		s.apply()
		s.remove("job/fixture/hook?propagationPolicy=Background")
		objects := s.kubectl("", "get", "-n", "fixture", "cm,secret,deploy", "-l", "kubeyaml/id", "-o", "yaml")
		must(t, os.WriteFile(filepath.Join("testdata", "state", name+".tfstate"), []byte(s.stateText()), 0o600))
		must(t, os.WriteFile(filepath.Join("testdata", "state", name+".objects.yaml"), []byte(objects), 0o600))
		s.kubectl(objects, "delete", "-f", "-")
	}

	states, err := filepath.Glob(filepath.Join("testdata", "state", "*.tfstate"))
	if must(t, err); len(states) == 0 {
		t.Fatal("there are no fixtures")
	}
	for _, state := range states {
		s := sceneOn(t, defaultCLI, shared)
		s.fixture()
		s.openState(readFile(t, state))
		s.kubectl(readFile(t, strings.TrimSuffix(state, ".tfstate")+".objects.yaml"), "create", "-f", "-")
		s.run("show").says("Deployment.apps") // which reads a state without having the provider upgrade it
		s.run("plan", "-refresh=false", "-detailed-exitcode")
		s.settled().says("No changes")
		s.apply().lacks(`+ "`, `- "`, `~ "`)
		s.settled()
		s.absent("job/fixture/hook")
		s.destroy()
		s.absent("deploy/fixture/web", "secret/fixture/login")
		s.remove("cm/fixture/kept")
	}
}

var sensitivePaths = regexp.MustCompile(`(?s)"sensitive_attributes": \[\n.*?\n {10}\]`)

// openState installs a state that a newer CLI may have written. That lists the schema's
// sensitive attributes in it, which an older one takes for marks that the configuration has lost.
func (s *scene) openState(text string) {
	if !s.atLeast("1.8") {
		text = sensitivePaths.ReplaceAllString(text, `"sensitive_attributes": []`)
	}
	s.write("terraform.tfstate", text)
}

// replaceInState replaces texts in a state, and in the private part of each of its resources.
func replaceInState(t *testing.T, state string, replacer *strings.Replacer) string {
	for _, match := range privateParts.FindAllStringSubmatch(state, -1) {
		private, err := base64.StdEncoding.DecodeString(match[1])
		must(t, err)
		state = strings.Replace(state, match[1], encoded(replacer.Replace(string(private))), 1)
	}
	return replacer.Replace(state)
}

var privateParts = regexp.MustCompile(`"private": ?"([^"]+)"`)

func TestNewerStateIsRefused(t *testing.T) {
	s := newScene(t)
	s.bundle(configMap("conf", "1"))
	s.apply()
	current := s.stateText()
	s.editPrivate(func(private string) string { return strings.Replace(private, `"format":1`, `"format":2`, 1) })
	s.fails("plan").says("written by a newer kubeyaml", "upgrade the provider")
	s.fails("destroy", "-refresh=false").says("written by a newer kubeyaml")
	s.write("terraform.tfstate",
		regexp.MustCompile(`"schema_version": ?1`).ReplaceAllString(current, `"schema_version": 2`))
	s.fails("plan").says("newer")
	s.exist("cm/conf")
}

func TestStateWithoutItsPrivatePartStillWorks(t *testing.T) {
	s := newScene(t)
	s.bundle(docs(configMap("conf", "1"), doc("rbac.authorization.k8s.io/v1", "ClusterRole", "SCENE", "")))
	s.apply()
	s.editPrivate(func(string) string { return "" })
	s.settled()
	s.destroy()
	s.absent("cm/conf", "clusterrole/SCENE")
}
