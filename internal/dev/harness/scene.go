package harness

import (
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
	"testing"
	"time"

	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/testcluster"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/tools"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

// Scene is one test's root module and namespace. In every text that it is given,
// SCENE stands for its name, which keeps parallel tests apart.
type Scene struct {
	T       *testing.T
	Cluster *testcluster.Cluster
	Name    string
	// Dir is the root module's folder, in which Terraform runs.
	Dir       string
	Terraform Terraform
}

// Terraform is a real CLI or its stand-in. Run returns what a command has printed.
type Terraform interface {
	Run(ctx context.Context, args ...string) (string, error)
}

var scenes atomic.Int64

// NewScene makes a namespace. The scene has no root module until Enter gives it one.
func NewScene(t *testing.T, cluster *testcluster.Cluster) Scene {
	t.Helper()
	s := Scene{T: t, Cluster: cluster, Name: fmt.Sprintf("s%03d", scenes.Add(1))}
	s.Request(http.MethodPost, "/api/v1/namespaces", "metadata: {name: SCENE}")
	t.Cleanup(s.removeWidgetCRD)
	return s
}

// Enter makes an empty folder the root module, with a provider that connects as the administrator.
func (s *Scene) Enter(dir string, terraform Terraform) {
	s.T.Helper()
	s.Dir, s.Terraform = dir, terraform
	s.Provider(fmt.Sprintf("config_path = %q", filepath.Join(dir, "kubeconfig")))
	s.Connect(s.Cluster.Host, s.Cluster.Token)
}

// removeWidgetCRD keeps a shared cluster small. Every destroy lists every kind, and the controllers watch each.
func (s *Scene) removeWidgetCRD() {
	_, _ = s.Cluster.Do(context.Background(), http.MethodDelete, s.Path(CRDRef), "") // most scenes have none
}

// Expand replaces SCENE by the scene's name.
func (s *Scene) Expand(text string) string { return strings.ReplaceAll(text, "SCENE", s.Name) }

// WriteFile puts a file into the root module.
func (s *Scene) WriteFile(name, content string) {
	s.T.Helper()
	file := filepath.Join(s.Dir, name)
	Must(s.T, os.MkdirAll(filepath.Dir(file), 0o755))
	Must(s.T, os.WriteFile(file, []byte(s.Expand(content)), 0o600))
}

// Provider declares the provider with these arguments.
func (s *Scene) Provider(arguments ...string) {
	s.WriteFile("provider.tf", "provider \"kubeyaml\" {\n"+strings.Join(arguments, "\n")+"\n}\n")
}

// Connect points the root module's kubeconfig at a server.
func (s *Scene) Connect(host, token string) {
	Must(s.T, os.WriteFile(filepath.Join(s.Dir, "kubeconfig"), []byte(s.Cluster.KubeconfigFor(host, token)), 0o600))
}

// Bundle declares kubeyaml_bundle.b. Its name, namespace and body have defaults that the arguments can replace.
func (s *Scene) Bundle(body string, arguments ...string) {
	for _, fallback := range []string{`name = "SCENE"`, `namespace = "SCENE"`, `yaml_body = file("body.yaml")`} {
		name, _, _ := strings.Cut(fallback, "=")
		setsIt := func(argument string) bool { return strings.HasPrefix(argument, name+"=") }
		if !slices.ContainsFunc(arguments, setsIt) {
			arguments = append(slices.Clip(arguments), fallback)
		}
	}
	s.WriteFile("body.yaml", body)
	s.WriteFile("main.tf", "resource \"kubeyaml_bundle\" \"b\" {\n"+strings.Join(arguments, "\n")+"\n}\n")
}

// KubernetesAtLeast reports whether the tests run this version of Kubernetes, or a later one.
func KubernetesAtLeast(minimum string) bool {
	return version.MustParse(tools.Version("kube-apiserver")).AtLeast(version.MustParse(minimum))
}

// Try runs a command that may fail, though not through a bug in the provider.
func (s *Scene) Try(args ...string) (Output, error) {
	s.T.Helper()
	expanded := make([]string, len(args))
	for i, arg := range args {
		expanded[i] = s.Expand(arg)
	}
	ctx, cancel := context.WithTimeout(s.T.Context(), 3*time.Minute)
	defer cancel()
	text, err := s.Terraform.Run(ctx, expanded...)
	if os.Getenv("SHOW_OUTPUT") != "" {
		s.T.Logf("%s\n%s", args, text)
	}
	return s.Output(text).Lacks("internal error", "panic:", "bug in the provider", "Plugin did not respond"), err
}

// Run runs a command that must succeed.
func (s *Scene) Run(args ...string) Output {
	s.T.Helper()
	out, err := s.Try(args...)
	if err != nil {
		s.T.Fatalf("%s: %v\n%s", args, err, out.Text)
	}
	return out
}

// Fails runs a command that must fail.
func (s *Scene) Fails(args ...string) Output {
	s.T.Helper()
	if args[0] == "apply" || args[0] == "destroy" {
		args = slices.Insert(args, 1, "-auto-approve")
	}
	out, err := s.Try(args...)
	if err == nil {
		s.T.Fatalf("%s succeeded:\n%s", args, out.Text)
	}
	return out
}

// Apply runs an apply that must succeed.
func (s *Scene) Apply(args ...string) Output {
	s.T.Helper()
	return s.Run(append([]string{"apply", "-auto-approve"}, args...)...)
}

// Destroy runs a destroy that must succeed.
func (s *Scene) Destroy() Output {
	s.T.Helper()
	return s.Run("destroy", "-auto-approve")
}

// Plan runs a plan that must succeed.
func (s *Scene) Plan() Output {
	s.T.Helper()
	return s.Run("plan")
}

// Settled requires an empty plan.
func (s *Scene) Settled() Output {
	s.T.Helper()
	return s.Run("plan", "-detailed-exitcode")
}

// StateText returns the text of the state file.
func (s *Scene) StateText() string { return ReadFile(s.T, s.Dir, "terraform.tfstate") }

// State returns the state file decoded, or nil.
func (s *Scene) State() (state map[string]any) {
	s.T.Helper()
	if text, err := os.ReadFile(filepath.Join(s.Dir, "terraform.tfstate")); err == nil && len(text) > 0 {
		Must(s.T, kjson.Unmarshal(text, &state))
	}
	return state
}

// At returns the first value that a field path leads to, or nil.
func At(root any, path string) any {
	for _, found := range fieldpath.MustParse(path).Find(root) {
		return found.Value
	}
	return nil
}

// Attribute returns an attribute of the first bundle in the state.
func (s *Scene) Attribute(name string) any {
	return At(s.State(), "resources[type=kubeyaml_bundle].instances[0].attributes."+name)
}

// Private returns the private state of the first bundle.
func (s *Scene) Private() string {
	s.T.Helper()
	text := fieldpath.Text(At(s.State(), "resources[type=kubeyaml_bundle].instances[0].private"))
	private, err := base64.StdEncoding.DecodeString(text)
	Must(s.T, err)
	return string(private)
}

// Equal compares as JSON, so that a test can write 2 for int64(2).
func (s *Scene) Equal(what string, got, want any) {
	s.T.Helper()
	gotJSON, gotErr := json.Marshal(got)
	wantJSON, wantErr := json.Marshal(want)
	Must(s.T, errors.Join(gotErr, wantErr))
	if string(gotJSON) != s.Expand(string(wantJSON)) {
		s.T.Fatalf("%s is %s, want %s", s.Expand(what), gotJSON, s.Expand(string(wantJSON)))
	}
}

// TakeOver applies the configuration, which must change nothing but the bundle's label and annotation.
func (s *Scene) TakeOver(references ...string) Output {
	s.T.Helper()
	snapshot := func() (all []any) {
		for _, reference := range references {
			object := s.Get(reference)
			all = append(all, []any{At(object, "metadata.uid"), object["spec"], object["data"], object["rules"]})
		}
		return all
	}
	before := snapshot()
	out := s.Apply().Says("Existing objects will be taken over", "No differences between the cluster and the body")
	s.Equal("the objects", snapshot(), before)
	for _, reference := range references {
		s.Expect(reference, IDLabel, s.Attribute("id"))
		s.Expect(reference, `metadata.annotations["kubectl.kubernetes.io/last-applied-configuration"]`, nil)
	}
	s.Settled()
	return out
}

// LoseState removes the state file.
func (s *Scene) LoseState() {
	s.T.Helper()
	Must(s.T, os.Remove(filepath.Join(s.Dir, "terraform.tfstate")))
}

// DeclarePatch writes kubeyaml_patch.LABEL to a file of its own. Its name is the label, unless an argument sets it.
func (s *Scene) DeclarePatch(label, body string, arguments ...string) {
	if !slices.ContainsFunc(arguments, func(argument string) bool { return strings.HasPrefix(argument, "name =") }) {
		arguments = append(slices.Clip(arguments), `name = "`+label+`"`)
	}
	s.WriteFile(label+".yaml", body)
	s.WriteFile(label+".tf", HCL(`resource "kubeyaml_patch" "`+label+`"`,
		append(slices.Clip(arguments), `namespace = "SCENE"`, `yaml_body = file("`+label+`.yaml")`)...))
}
