package e2e

import (
	"bufio"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/tools"
)

func command(t *testing.T, dir, name string, args ...string) string {
	t.Helper()
	c := exec.CommandContext(t.Context(), name, args...)
	c.Dir = dir
	text, err := c.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", c, err, text)
	}
	return string(text)
}

// useInstalled applies a bundle with each CLI, with no CLI configuration and the provider only in a home folder.
func useInstalled(t *testing.T, home, version string) {
	for _, cli := range bothCLIs {
		s := sceneOn(t, cli, shared)
		s.Env = append(slices.DeleteFunc(s.Env, func(variable string) bool {
			return strings.HasPrefix(variable, "HOME=") || strings.HasPrefix(variable, "TF_CLI_CONFIG_FILE=")
		}), "HOME="+home)
		s.Bundle(ConfigMap("conf", "1"))
		s.Run("init").Says("terraform.local/kubeyaml/kubeyaml v" + version)
		s.Apply()
		s.Exist("cm/conf")
	}
}

// folderOfEveryRun returns an empty folder that has the same path in each run of this checkout's tests, if that is
// free. Go's build cache goes by the path, so a clone in a new folder has every package compiled again.
func folderOfEveryRun(t *testing.T) string {
	dir := filepath.Join(os.TempDir(), fmt.Sprintf("kubeyaml-clone-%x", crc32.ChecksumIEEE([]byte(tools.Root()))))
	if os.Mkdir(dir, 0o700) != nil {
		return t.TempDir()
	}
	t.Cleanup(func() { Must(t, os.RemoveAll(dir)) })
	return dir
}

func TestInstallFromACloneOutlivesTheClone(t *testing.T) {
	t.Parallel()
	// The origin is made from the working tree, so that uncommitted changes are tested too.
	origin, clone, home := t.TempDir(), folderOfEveryRun(t), t.TempDir()
	git := []string{
		"--git-dir=" + origin, "--work-tree=" + tools.Root(),
		"-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false",
	}
	command(t, origin, "git", "init", "--bare")
	command(t, tools.Root(), "git", append(git, "add", "--all")...)
	command(t, tools.Root(), "git", append(git, "commit", "--message=test")...)
	command(t, origin, "git", "-c", "tag.gpgsign=false", "tag", "v1.2.3")
	command(t, clone, "git", "clone", "file://"+origin, ".")

	// Go's caches stay where they are, though HOME does not.
	caches := strings.Fields(command(t, clone, "go", "env", "GOCACHE", "GOMODCACHE", "GOENV"))
	command(t, clone, "env", "-u", "MAKEFLAGS", "-u", "VERSION", "HOME="+home, "GOCACHE="+caches[0],
		"GOMODCACHE="+caches[1], "GOENV="+caches[2], "make", "install")
	Must(t, os.RemoveAll(clone))
	useInstalled(t, home, "1.2.3")

	plugins := filepath.Join(home, ".terraform.d/plugins")
	installed, _ := filepath.Glob(filepath.Join(plugins, "terraform.local/kubeyaml/kubeyaml/1.2.3/*/*"))
	if got := command(t, home, installed[0], "-version"); got != "terraform-provider-kubeyaml 1.2.3\n" {
		t.Errorf("-version printed %q", got)
	}
}

func TestBinaryRunByHandSaysWhatItIs(t *testing.T) {
	s := newScene(t)
	text, err := exec.Command(filepath.Join(providerDir, "terraform-provider-kubeyaml")).CombinedOutput()
	s.Equal("whether it failed", err != nil, true)
	s.Output(string(text)).Says("is a Terraform and OpenTofu provider", "terraform.local/kubeyaml/kubeyaml", "-debug")
}

func TestDebugFlagLetsTerraformAttach(t *testing.T) {
	s := newScene(t)
	provider := exec.Command(filepath.Join(providerDir, "terraform-provider-kubeyaml"), "-debug")
	provider.Dir, provider.Env = s.Dir, s.Env
	stdout, err := provider.StdoutPipe()
	Must(t, errors.Join(err, provider.Start()))
	defer func() { Must(t, errors.Join(provider.Process.Signal(os.Interrupt), provider.Wait())) }()
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		if _, value, found := strings.Cut(lines.Text(), "TF_REATTACH_PROVIDERS='"); found {
			s.Env = append(s.Env, "TF_REATTACH_PROVIDERS="+strings.TrimSuffix(value, "'"))
			break
		}
	}
	s.WriteFile(".home/cli.tfrc", "") // so that there is no other provider to find
	s.Bundle(ConfigMap("conf", "1"))
	s.Apply()
	s.Settled()
}
