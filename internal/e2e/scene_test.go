package e2e

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/testcluster"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/tfrun"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/tools"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

// scene is one test's workspace and namespace. In every text that it is given,
// SCENE stands for its name, which keeps parallel tests apart.
type scene struct {
	*tfrun.Workspace
	t       *testing.T
	cli     string
	cluster *testcluster.Cluster
	name    string
}

var scenes atomic.Int64

// newScene makes the test parallel, on the shared cluster.
func newScene(t *testing.T) *scene {
	t.Parallel()
	return sceneOn(t, defaultCLI, shared)
}

func sceneOn(t *testing.T, cli string, cluster *testcluster.Cluster) *scene {
	t.Helper()
	s := &scene{t: t, cli: cli, cluster: cluster, name: fmt.Sprintf("s%03d", scenes.Add(1))}
	s.request(http.MethodPost, "/api/v1/namespaces", "metadata: {name: SCENE}")
	if cluster == shared {
		t.Cleanup(s.removeWidgetCRD)
	}
	return s.neighbour()
}

// removeWidgetCRD keeps the shared cluster small. Every destroy lists every kind, and the controllers watch each.
func (s *scene) removeWidgetCRD() {
	_, _ = s.cluster.Do(context.Background(), http.MethodDelete, s.path(crdRef), "") // most scenes have none
}

// neighbour returns a scene with another state, and the same name and cluster.
func (s *scene) neighbour() *scene {
	s.t.Helper()
	other := *s
	var err error
	other.Workspace, err = tfrun.New(s.cli, providerDir, s.t.TempDir())
	must(s.t, err)
	// Half of a short command's time goes on certificates for the private socket to the provider, and on garbage.
	other.Env = append(other.Env, "TF_DISABLE_PLUGIN_TLS=1", "GOGC=400")
	s.t.Cleanup(func() { must(s.t, other.Races()) })
	other.write("requirement.tf", tfrun.Requirement)
	other.provider(`config_path = "kubeconfig"`)
	other.connect(s.cluster.Host, s.cluster.Token)
	return &other
}

func (s *scene) expand(text string) string { return strings.ReplaceAll(text, "SCENE", s.name) }

func (s *scene) write(name, content string) {
	s.t.Helper()
	must(s.t, s.Write(name, s.expand(content)))
}

func (s *scene) provider(arguments ...string) {
	s.write("provider.tf", "provider \"kubeyaml\" {\n"+strings.Join(arguments, "\n")+"\n}\n")
}

func (s *scene) connect(host, token string) {
	must(s.t, s.Write("kubeconfig", s.cluster.KubeconfigFor(host, token)))
}

// bundle declares kubeyaml_bundle.b. Its name, namespace and body have defaults that the arguments can replace.
func (s *scene) bundle(body string, arguments ...string) {
	for _, fallback := range []string{`name = "SCENE"`, `namespace = "SCENE"`, `yaml_body = file("body.yaml")`} {
		name, _, _ := strings.Cut(fallback, "=")
		setsIt := func(argument string) bool { return strings.HasPrefix(argument, name+"=") }
		if !slices.ContainsFunc(arguments, setsIt) {
			arguments = append(slices.Clip(arguments), fallback)
		}
	}
	s.write("body.yaml", body)
	s.write("main.tf", "resource \"kubeyaml_bundle\" \"b\" {\n"+strings.Join(arguments, "\n")+"\n}\n")
}

// atLeast reports whether the CLI is new enough for a feature. OpenTofu is tested in one version, which has them all.
func (s *scene) atLeast(terraform string) bool {
	return s.cli == "tofu" || version.MustParse(tools.Version("terraform")).AtLeast(version.MustParse(terraform))
}

func kubernetesAtLeast(minimum string) bool {
	return version.MustParse(tools.Version("kube-apiserver")).AtLeast(version.MustParse(minimum))
}

func (s *scene) needs(terraform string) {
	if !s.atLeast(terraform) {
		s.t.Skipf("this feature needs Terraform %s", terraform)
	}
}

// output is what a command printed.
type output struct {
	*scene
	text string
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func (o output) count(phrase string) int { return strings.Count(oneLine(o.text), o.expand(phrase)) }

func (o output) says(phrases ...string) output {
	o.t.Helper()
	for _, phrase := range phrases {
		if o.count(phrase) == 0 {
			o.t.Fatalf("want %q in:\n%s", o.expand(phrase), o.text)
		}
	}
	return o
}

func (o output) lacks(phrases ...string) output {
	o.t.Helper()
	for _, phrase := range phrases {
		if o.count(phrase) > 0 {
			o.t.Fatalf("want no %q in:\n%s", o.expand(phrase), o.text)
		}
	}
	return o
}

// warning returns the text of the first warning that has the given summary.
func (o output) warning(summary string) output {
	o.t.Helper()
	_, rest, _ := strings.Cut(o.says("Warning: "+summary).text, "Warning: "+summary)
	text, _, _ := strings.Cut(rest, "\nWarning: ")
	return output{o.scene, text}
}

func (o output) lines() int { return strings.Count(o.text, "\n") }

func (s *scene) try(args ...string) (output, error) {
	s.t.Helper()
	expanded := make([]string, len(args))
	for i, arg := range args {
		expanded[i] = s.expand(arg)
	}
	ctx, cancel := context.WithTimeout(s.t.Context(), 3*time.Minute)
	defer cancel()
	text, err := s.Run(ctx, expanded...)
	if os.Getenv("SHOW_OUTPUT") != "" {
		s.t.Logf("%s\n%s", args, text)
	}
	return output{s, text}.lacks("internal error", "panic:", "bug in the provider", "Plugin did not respond"), err
}

func (s *scene) run(args ...string) output {
	s.t.Helper()
	out, err := s.try(args...)
	if err != nil {
		s.t.Fatalf("%s: %v\n%s", args, err, out.text)
	}
	return out
}

func (s *scene) fails(args ...string) output {
	s.t.Helper()
	if args[0] == "apply" || args[0] == "destroy" {
		args = slices.Insert(args, 1, "-auto-approve")
	}
	out, err := s.try(args...)
	if err == nil {
		s.t.Fatalf("%s succeeded:\n%s", args, out.text)
	}
	return out
}

func (s *scene) apply(args ...string) output {
	s.t.Helper()
	return s.run(append([]string{"apply", "-auto-approve"}, args...)...)
}

func (s *scene) destroy() output {
	s.t.Helper()
	return s.run("destroy", "-auto-approve")
}

func (s *scene) plan() output {
	s.t.Helper()
	return s.run("plan")
}

// settled requires an empty plan.
func (s *scene) settled() output {
	s.t.Helper()
	return s.run("plan", "-detailed-exitcode")
}

// start runs an apply in the background. The result ends it by a signal, or waits for it if that is nil.
func (s *scene) start(args ...string) (finish func(os.Signal) (output, error)) {
	s.t.Helper()
	var text bytes.Buffer
	command := s.Command(s.t.Context(), append([]string{"apply", "-auto-approve", "-no-color"}, args...)...)
	command.Stdout, command.Stderr, command.SysProcAttr = &text, &text, &syscall.SysProcAttr{Setpgid: true}
	must(s.t, command.Start())
	return func(signal os.Signal) (output, error) {
		if signal != nil { // to the provider too, as a terminal or a CI runner sends it
			must(s.t, syscall.Kill(-command.Process.Pid, signal.(syscall.Signal)))
		}
		err := command.Wait()
		return output{s, text.String()}, err
	}
}

// logProgress records the provider's progress from now on. The result waits until it has reported a phrase.
func (s *scene) logProgress() (awaitReport func(phrase string)) {
	file := filepath.Join(s.t.TempDir(), "progress.log")
	s.Env = append(slices.Clip(s.Env), "TF_LOG_PROVIDER=INFO", "TF_LOG_PATH="+file)
	return func(phrase string) {
		s.t.Helper()
		phrase = s.expand(phrase)
		eventually(s.t, "the provider reports "+phrase, func() bool {
			text, _ := os.ReadFile(file) // the CLI may not have created it yet
			return bytes.Contains(text, []byte(phrase))
		})
	}
}

func (s *scene) stateText() string { return readFile(s.t, s.Dir, "terraform.tfstate") }

func (s *scene) state() (state map[string]any) {
	s.t.Helper()
	if text, err := os.ReadFile(filepath.Join(s.Dir, "terraform.tfstate")); err == nil && len(text) > 0 {
		must(s.t, kjson.Unmarshal(text, &state))
	}
	return state
}

// at returns the first value that a field path leads to, or nil.
func at(root any, path string) any {
	for _, found := range fieldpath.MustParse(path).Find(root) {
		return found.Value
	}
	return nil
}

func (s *scene) attribute(name string) any {
	return at(s.state(), "resources[type=kubeyaml_bundle].instances[0].attributes."+name)
}

func (s *scene) private() string {
	s.t.Helper()
	text := fieldpath.Text(at(s.state(), "resources[type=kubeyaml_bundle].instances[0].private"))
	private, err := base64.StdEncoding.DecodeString(text)
	must(s.t, err)
	return string(private)
}

func (s *scene) result(name string) any { return at(s.state(), "outputs."+name+".value") }

// equal compares as JSON, so that a test can write 2 for int64(2).
func (s *scene) equal(what string, got, want any) {
	s.t.Helper()
	gotJSON, gotErr := json.Marshal(got)
	wantJSON, wantErr := json.Marshal(want)
	if must(s.t, errors.Join(gotErr, wantErr)); string(gotJSON) != s.expand(string(wantJSON)) {
		s.t.Fatalf("%s is %s, want %s", s.expand(what), gotJSON, s.expand(string(wantJSON)))
	}
}
