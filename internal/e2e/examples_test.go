package e2e

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/testcluster"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/tools"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

// example says what an example needs, and what it must do besides applying and settling.
type example struct {
	since  string // the first Terraform that has its features
	before func(*scene)
	check  func(*scene)
}

var examples = map[string]example{
	"provider":                 {check: func(s *scene) { s.expect("cm/default/hello", "data.greeting", "hello") }},
	"helm":                     helmExample,
	"coredns-zone":             corednsExample,
	"default-storage-class":    storageClassExample,
	"resources/kubeyaml_patch": daemonSetExample,
	"operator": {check: func(s *scene) {
		s.apply("-var=file=operator-v2.yaml", "-var=wait=true")
		s.absent("cm/cache-system/cache-operator-flags")
	}},
	"customised": {since: "1.11", check: func(s *scene) {
		const gateway = "deploy/gateway-system/gateway"
		eventually(s.t, "the autoscaler has acted", func() bool {
			return at(s.get(gateway), "spec.replicas") == int64(3)
		})
		s.settled()
		s.apply("-var=image=next")
		s.expect(gateway, "spec.replicas", 3)
		s.expect(gateway, "spec.template.spec.containers[0].image", "next")
		s.expect(gateway, "spec.template.spec.containers[0].resources", map[string]any{
			"limits":   map[string]string{"memory": "256Mi"},
			"requests": map[string]string{"cpu": "100m", "memory": "64Mi"}})
		s.expect("ns/gateway-system", `metadata.annotations["kubeyaml/bundle"]`, "gateway-namespace")
		s.expect("secret/gateway-system/gateway-admin", "data.PASSWORD", encoded("canary"))
		s.leaks("the state", s.stateText())
	}},
	"kubegres": {
		before: func(s *scene) {
			file := filepath.Join(tools.Root(), "internal", "e2e", "testdata", "kubegres-stand-in.yaml")
			if folder := os.Getenv("KUBEYAML_BUNDLES"); folder != "" {
				file = filepath.Join(folder, "kubegres-1.19.yaml")
			}
			s.Env = append(s.Env, "TF_VAR_kubegres_yaml="+file)
			s.runKubegres("default")
		},
		check: func(s *scene) {
			s.expectDatabase("default", 3, "postgres:17.2")
			s.apply("-var=image=postgres:17.3")
			s.expectDatabase("default", 3, "postgres:17.3")
		},
	},
	"resources/kubeyaml_bundle":    {check: func(s *scene) { s.expect("deploy/shop/web", "status.readyReplicas", 2) }},
	"data-sources/kubeyaml_object": {check: func(s *scene) { s.equal("address", s.result("address"), "127.77.0.1") }},
	"data-sources/kubeyaml_objects": {check: func(s *scene) {
		s.equal("untainted", s.result("untainted"), []string{"node-1", "node-2"})
	}},
	"data-sources/kubeyaml_export": {
		before: func(s *scene) {
			s.create("ns", namespace("store"))
			s.create("cm/store/", configMap("settings", "1"))
		},
		check: func(s *scene) { s.equal("import_id", s.result("import_id"), "ConfigMap/store/settings") },
	},
	"data-sources/kubeyaml_cluster": {check: func(s *scene) {
		s.equal("has_gateway_api", s.result("has_gateway_api"), false)
	}},
	"ephemeral-resources/kubeyaml_object": {
		since:  "1.11",
		before: func(s *scene) { s.create("secret/kube-system/", secret("database", "canary")) },
		check: func(s *scene) {
			s.expect("secret/default/database", "data.password", encoded("canary"))
			s.leaks("the state", s.stateText())
		},
	},
	"functions/decode": {since: "1.8", check: func(s *scene) {
		s.equal("kinds", s.result("kinds"), []string{"Namespace", "ConfigMap"})
	}},
	"functions/split": {since: "1.8", check: func(s *scene) {
		s.equal("import_id", s.result("import_id"), "ConfigMap/prod/app,Namespace/prod")
	}},
	"functions/encode": {since: "1.8", check: func(s *scene) {
		output{s, fieldpath.Text(s.result("body"))}.says(`enabled: "yes"`, `mode: "0644"`, "---")
	}},
}

func TestExamples(t *testing.T) {
	t.Parallel()
	cluster := ownCluster(t, testcluster.Nodes)
	root := os.DirFS(filepath.Join(tools.Root(), "examples"))
	modules := map[string][]string{}
	for _, pattern := range []string{"*/*.tf", "*/*.yaml", "*/*/*.tf"} {
		files, err := fs.Glob(root, pattern)
		must(t, err)
		for _, file := range files {
			modules[filepath.Dir(file)] = append(modules[filepath.Dir(file)], file)
		}
	}
	for module, files := range modules {
		t.Run(module, func(t *testing.T) {
			t.Parallel()
			e, s := examples[module], sceneOn(t, defaultCLI, cluster)
			s.needs(cmp.Or(e.since, "1.0"))
			must(t, errors.Join(os.Remove(filepath.Join(s.Dir, "provider.tf")),
				os.Remove(filepath.Join(s.Dir, "requirement.tf"))))
			for _, file := range files {
				s.write(filepath.Base(file), readFile(t, tools.Root(), "examples", file))
			}
			s.write(".home/.kube/config", readFile(t, s.Dir, "kubeconfig"))
			if s.Env = append(s.Env, "KUBE_CONFIG_PATH=kubeconfig", "TF_VAR_password=canary"); e.before != nil {
				e.before(s)
			}
			s.run("fmt", "-check", "-diff")
			s.apply()
			s.settled()
			e.check(s)
			s.destroy()
		})
	}
}

func TestPolicyExampleCatchesPruning(t *testing.T) {
	s := newScene(t)
	jq, err := tools.Path("jq")
	must(t, err)
	verdict := func(arguments ...string) string {
		s.run(append([]string{"plan", "-out=saved"}, arguments...)...)
		command := exec.Command(jq, "-r", "-f", filepath.Join(tools.Root(), "examples", "policy", "pruning.jq"))
		command.Stdin = strings.NewReader(s.run("show", "-json", "saved").text)
		lines, err := command.CombinedOutput()
		must(t, err)
		return strings.TrimSpace(string(lines))
	}
	s.bundle(docs(configMap("a", "1"), configMap("b", "1")))
	s.equal("a create", verdict(), "")
	s.apply()
	s.bundle(docs(configMap("a", "2"), configMap("b", "1")))
	s.equal("a change", verdict(), "")
	s.equal("a destroy", verdict("-destroy"), "kubeyaml_bundle.b: the whole bundle")
	s.bundle(configMap("a", "1"))
	s.equal("a prune", verdict(), "kubeyaml_bundle.b: ConfigMap/b")
	s.bundle(configMap("a", "1"), `namespace = "default"`)
	s.equal("a move", verdict(), "kubeyaml_bundle.b: every object that names no namespace")
	both := docs(configMap("a", "1"), configMap("b", "1"))
	s.bundle(both, `rename_namespaces = { SCENE = "default" }`)
	s.equal("a renamed namespace", verdict(), "kubeyaml_bundle.b: every object that names no namespace")
	s.bundle(both, hcl("set", `target = "ConfigMap/b"`, `field = "data.k"`, "value = timestamp()"))
	s.equal("an unknown value", verdict(), "")
	s.bundle("", "yaml_body = timestamp()")
	s.equal("an unknown body", verdict(), "kubeyaml_bundle.b: its objects are not known until apply")

	s.bundle(configMap("a", "1"), hcl("wait_for", `target = "ConfigMap/a"`, `failed_if = "true"`))
	s.fails("apply")
	s.equal("a replacement after a failed update", verdict("-replace=kubeyaml_bundle.b"),
		"kubeyaml_bundle.b: the whole bundle")
	s.fails("apply", "-replace=kubeyaml_bundle.b")
	s.equal("the retry of a failed create", verdict(), "")
}

func TestPolicyGuideShowsTheExample(t *testing.T) {
	program := readFile(t, tools.Root(), "examples/policy/pruning.jq")
	if !strings.Contains(readFile(t, tools.Root(), "docs/guides/policy.md"), program) {
		t.Errorf("docs/guides/policy.md should show:\n%s", program)
	}
}
