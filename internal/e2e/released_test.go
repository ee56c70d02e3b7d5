package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/tfrun"
)

// releases are the commits whose providers wrote the fixtures testdata/state/released/RELEASE-NAME.*.
var releases = []string{"b36904c", "b241afc"}

func inEachRelease(t *testing.T, test func(s *scene, release string)) {
	t.Parallel()
	for _, release := range releases {
		t.Run(release, func(t *testing.T) { test(newScene(t), release) })
	}
}

// openReleased puts a fixture's state and objects into the scene, under the scene's name. To write a fixture that
// does not exist yet, set SAVE_WITH to a folder that has RELEASE/terraform-provider-kubeyaml. That then runs create.
func (s *scene) openReleased(release, name string, create func(*scene)) {
	s.t.Helper()
	fixture := release + "-" + name
	file := filepath.Join("testdata", "state", "released", fixture)
	if _, err := os.Stat(file + ".tfstate"); err != nil && os.Getenv("SAVE_WITH") != "" {
		old := s.neighbour()
		old.name = fixture
		old.create("ns", "metadata: {name: SCENE}")
		_, err := tfrun.New(old.cli, filepath.Join(os.Getenv("SAVE_WITH"), release), old.Dir)
		must(s.t, err)
		create(old)
		objects := old.kubectl("", "get", "-n", fixture, "--show-managed-fields", "-o", "yaml",
			"cm,secret,deploy,job", "--field-selector=metadata.name!=kube-root-ca.crt")
		must(s.t, os.WriteFile(file+".tfstate", []byte(old.stateText()), 0o600))
		must(s.t, os.WriteFile(file+".objects.yaml", []byte(objects), 0o600))
		old.kubectl(objects, "delete", "-f", "-")
	}
	read := func(suffix string) string { return readFile(s.t, file+suffix) }
	rename := strings.NewReplacer(fixture, s.name)
	newUIDs := s.restoreObjects(rename.Replace(read(".objects.yaml")))
	s.openState(replaceInState(s.t, replaceInState(s.t, read(".tfstate"), rename), newUIDs))
}

func TestTaintedStatesOfEachReleasePlanOnlyTheirRetry(t *testing.T) {
	inEachRelease(t, func(s *scene, release string) {
		hasPatches := release != releases[0]
		declare := func(s *scene, waitFor ...string) {
			s.bundle(docs(configMap("conf", "1"), secret("login", "canary"), deployment("web", "web:1", "replicas: 0")),
				waitFor...)
			if hasPatches {
				s.declarePatch("p", configMap("theirs", "ours"), waitFor...)
			}
		}
		s.openReleased(release, "tainted", func(old *scene) {
			old.create("cm", configMap("theirs", "theirs"))
			declare(old, hcl("wait_for", `target = "ConfigMap/*"`, `condition = "Never"`), timeouts("5s"))
			old.fails("apply")
		})
		tainted, retry := 1, "Plan: 1 to add, 0 to change, 1 to destroy"
		if hasPatches {
			tainted, retry = 2, "Plan: 2 to add, 0 to change, 2 to destroy"
		}
		s.equal("the tainted instances", strings.Count(s.stateText(), `"status": "tainted"`), tainted)

		unchanged := s.uids("cm/conf", "secret/login", "deploy/web", "cm/theirs")
		declare(s)
		s.apply().says(retry, "nothing will be deleted").lacks("released", "canary", encoded("canary"))
		unchanged()
		s.settled().lacks("Warning")
		if hasPatches {
			s.expect("cm/theirs", "data.k", "ours")
			s.destroy()
			s.expect("cm/theirs", "data.k", "theirs")
		}
	})
}

func TestHooksInStatesOfEachReleaseDoNotRunAgain(t *testing.T) {
	inEachRelease(t, func(s *scene, release string) {
		declare := func(s *scene, value string) {
			s.bundle(docs(
				configMap("conf", value),
				job(hook("migrate", "pre-install,pre-upgrade", "0"), "migrate"),
				job(hook("seed", "post-install", "0"), "seed"),
				job(hook("smoke", "test", "0"), "smoke"),
				secret(hook("wipe", "pre-delete", "0"), "canary")))
		}
		open := func() {
			s.openReleased(release, "hooks", func(old *scene) {
				declare(old, "1")
				old.apply()
			})
		}
		open()
		declare(s, "1")
		s.run("plan", "-refresh=false", "-detailed-exitcode").lacks("Warning")
		s.remove("job/migrate?propagationPolicy=Background")
		s.apply().says("No changes").lacks("Warning") // this stores the migrated state
		if release == releases[0] {
			s.exist("job/smoke", "secret/wipe")
			s.destroy().lacks("released", "never recorded")
			s.absent("cm/conf", "job/seed", "job/smoke", "secret/wipe")
			open()
			s.remove("job/migrate?propagationPolicy=Background")
		}

		unchanged := s.uids("job/seed", "job/smoke", "secret/wipe")
		declare(s, "2")
		s.apply("-refresh=false").lacks(hooksWillRun, "canary", encoded("canary"))
		unchanged()
		s.absent("job/migrate")
		s.settled()
	})
}

func TestStateWithYAMLThatKubectlRefuses(t *testing.T) {
	s := newScene(t)
	const refused, corrected = "[http://host?a=b]", `["http://host?a=b"]`
	declare := func(s *scene, args string, more ...string) {
		documents := []string{
			secret("login", "canary"),
			job(hook("migrate", "pre-install,pre-upgrade", "0"), "migrate, args: "+args),
			job(hook("seed", "post-install", "0"), "seed, env: [{name: TOKEN, value: canary}]"),
			deployment("web", "web, envFrom: [{secretRef: {name: login}}], args: "+args, "replicas: 0"),
		}
		s.bundle(docs(append(documents, more...)...), `restart_on_change = ["Deployment/web"]`,
			`sensitive_fields = { "Job/seed" = ["spec.template.spec.containers[*].env[*].value"] }`)
		s.declarePatch("p", doc("v1", "ConfigMap", "theirs", "data: {k: "+strings.Trim(args, "[]")+"}"))
	}
	open := func() {
		s.openReleased("b241afc", "refused", func(old *scene) {
			old.create("cm", configMap("theirs", "theirs"))
			declare(old, refused, configMap("dropped", "1"))
			old.apply()
		})
	}

	t.Log("with the same configuration, an apply fails and a destroy works")
	open()
	declare(s, refused, configMap("dropped", "1"))
	s.remove("cm/dropped") // so that the plan has to parse the body
	s.fails("apply").says("Warning: The YAML is no longer accepted", "Error: Invalid YAML input",
		"Job/migrate (yaml_body line 11)", "quote the value").lacks("canary")
	s.destroy().lacks("canary")
	s.absent("secret/login", "job/migrate", "job/seed", "deploy/web")
	s.expect("cm/theirs", "data.k", "theirs")
	s.remove("cm/theirs")

	t.Log("the correction prunes what it drops, and neither runs nor restarts anything")
	open()
	unchanged := s.uids("job/migrate", "job/seed")
	declare(s, corrected)
	s.apply().lacks(hooksWillRun, "will restart", "sensitive value 2", "canary", encoded("canary"))
	unchanged()
	s.expect("deploy/web", "spec.template.metadata.annotations", nil)
	s.absent("cm/dropped")
	s.expect("cm/theirs", "data.k", "http://host?a=b")
	s.settled().lacks("Warning")
}
