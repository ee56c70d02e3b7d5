package e2e

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"k8s.io/apimachinery/pkg/util/version"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/testcluster"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/tfrun"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/tools"
)

// scene is a scene in which a real CLI runs.
type scene struct {
	Scene
	realCLI
}

// realCLI is a type of its own so that a scene has the Dir and the Run of Scene, and all else of the workspace.
type realCLI struct {
	*tfrun.Workspace
	cli string
}

// newScene makes the test parallel, on the shared cluster.
func newScene(t *testing.T) *scene {
	t.Parallel()
	return sceneOn(t, defaultCLI, shared)
}

func sceneOn(t *testing.T, cli string, cluster *testcluster.Cluster) *scene {
	t.Helper()
	s := &scene{Scene: NewScene(t, cluster), realCLI: realCLI{cli: cli}}
	return s.neighbour()
}

// neighbour returns a scene with another state, and the same name and cluster.
func (s *scene) neighbour() *scene {
	s.T.Helper()
	workspace, err := tfrun.New(s.cli, providerDir, s.T.TempDir())
	Must(s.T, err)
	// Half of a short command's time goes on certificates for the private socket to the provider, and on garbage.
	workspace.Env = append(workspace.Env, "TF_DISABLE_PLUGIN_TLS=1", "GOGC=400")
	s.T.Cleanup(func() { Must(s.T, workspace.Races()) })

	other := *s
	other.Workspace = workspace
	other.Enter(workspace.Dir, workspace)
	other.WriteFile("requirement.tf", tfrun.Requirement)
	return &other
}

// atLeast reports whether the CLI is new enough for a feature. OpenTofu is tested in one version, which has them all.
func (s *scene) atLeast(terraform string) bool {
	return s.cli == "tofu" || version.MustParse(tools.Version("terraform")).AtLeast(version.MustParse(terraform))
}

func (s *scene) needs(terraform string) {
	if !s.atLeast(terraform) {
		s.T.Skipf("this feature needs Terraform %s", terraform)
	}
}

// start runs an apply in the background. The result ends it by a signal, or waits for it if that is nil.
func (s *scene) start(args ...string) (finish func(os.Signal) (Output, error)) {
	s.T.Helper()
	var text bytes.Buffer
	command := s.Command(s.T.Context(), append([]string{"apply", "-auto-approve", "-no-color"}, args...)...)
	command.Stdout, command.Stderr, command.SysProcAttr = &text, &text, &syscall.SysProcAttr{Setpgid: true}
	Must(s.T, command.Start())
	return func(signal os.Signal) (Output, error) {
		if signal != nil { // to the provider too, as a terminal or a CI runner sends it
			Must(s.T, syscall.Kill(-command.Process.Pid, signal.(syscall.Signal)))
		}
		err := command.Wait()
		return s.Output(text.String()), err
	}
}

// logProgress records the provider's progress from now on. The result waits until it has reported a phrase.
func (s *scene) logProgress() (awaitReport func(phrase string)) {
	file := filepath.Join(s.T.TempDir(), "progress.log")
	s.Env = append(slices.Clip(s.Env), "TF_LOG_PROVIDER=INFO", "TF_LOG_PATH="+file)
	return func(phrase string) {
		s.T.Helper()
		phrase = s.Expand(phrase)
		Eventually(s.T, "the provider reports "+phrase, func() bool {
			text, _ := os.ReadFile(file) // the CLI may not have created it yet
			return bytes.Contains(text, []byte(phrase))
		})
	}
}

func (s *scene) result(name string) any { return At(s.State(), "outputs."+name+".value") }
