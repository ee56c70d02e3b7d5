// Package tfrun runs real Terraform or OpenTofu with a provider that was just
// built, and without any of the user's own configuration or credentials.
package tfrun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"time"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/tools"
)

const address = "terraform.local/kubeyaml/kubeyaml"

// Requirement is the block that a configuration needs to find the provider.
const Requirement = `terraform {
  required_providers {
    kubeyaml = { source = "` + address + `" }
  }
}
`

// buildTag keeps the binary small; the Makefile says why.
const buildTag = "kustomize_disable_go_plugin_support"

// BuildProvider builds the provider into a folder as `make build` does, with -race if this program has it.
func BuildProvider(ctx context.Context, dir string) error { return BuildAsProvider(ctx, dir, ".") }

// BuildAsProvider builds a main package in the provider's way, and under its name.
func BuildAsProvider(ctx context.Context, dir, mainPackage string) error {
	build := exec.CommandContext(ctx, "go", "build", fmt.Sprint("-race=", detectsRaces()), "-ldflags=-s -w",
		"-tags="+buildTag, "-o", filepath.Join(dir, "terraform-provider-kubeyaml"), mainPackage)
	build.Dir = tools.Root()
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("building the provider: %w\n%s", err, output)
	}
	return nil
}

// Workspace is a root module's folder.
type Workspace struct {
	Dir string
	// Env is the commands' whole environment.
	Env []string
	// CLI is the path of terraform or tofu.
	CLI string
}

// New prepares dir for the named CLI, which will use the provider in providerDir and need no init for it.
func New(cli, providerDir, dir string) (*Workspace, error) {
	path, err := tools.Path(cli)
	if err != nil {
		return nil, err
	}
	home := filepath.Join(dir, ".home")
	w := &Workspace{Dir: dir, CLI: path, Env: []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + home, "TF_CLI_CONFIG_FILE=" + filepath.Join(home, "cli.tfrc"),
		"CHECKPOINT_DISABLE=1", "TF_IN_AUTOMATION=1", "TF_INPUT=0", raceOptions(home),
	}}
	return w, w.configure(fmt.Sprintf("dev_overrides { %q = %q }", address, providerDir))
}

// configure has providers come from the mirror alone, so that nothing is looked up in a registry.
func (w *Workspace) configure(overrides string) error {
	return errors.Join(
		os.MkdirAll(w.mirror(), 0o755),
		w.Write(".home/cli.tfrc",
			fmt.Sprintf("provider_installation {\n%s\nfilesystem_mirror { path = %q }\n}\n", overrides, w.mirror())))
}

func (w *Workspace) mirror() string { return filepath.Join(w.Dir, ".home", "mirror") }

// Offer lets init find one of the pinned providers under a source address,
// such as registry.terraform.io/hashicorp/kubernetes.
func (w *Workspace) Offer(source string) error {
	name := "terraform-provider-" + filepath.Base(source)
	binary, err := tools.Path(name)
	if err != nil {
		return err
	}
	return w.link(source, tools.Version(name), binary)
}

// Init installs the offered providers and kubeyaml, which from then on runs as a user's installed copy does.
func (w *Workspace) Init(ctx context.Context, providerDir string) error {
	const name = "terraform-provider-kubeyaml"
	if err := errors.Join(w.configure(""), w.link(address, "0.0.1", filepath.Join(providerDir, name))); err != nil {
		return err
	}
	if output, err := w.Run(ctx, "init"); err != nil {
		return fmt.Errorf("init: %w\n%s", err, output)
	}
	return nil
}

// Uninstall undoes Offer and Init, and keeps the state.
func (w *Workspace) Uninstall() error {
	return errors.Join(os.RemoveAll(w.mirror()),
		os.RemoveAll(filepath.Join(w.Dir, ".terraform")), os.Remove(filepath.Join(w.Dir, ".terraform.lock.hcl")))
}

func (w *Workspace) link(source, version, binary string) error {
	dir := filepath.Join(w.mirror(), source, version, runtime.GOOS+"_"+runtime.GOARCH)
	return cmp.Or(os.MkdirAll(dir, 0o755),
		os.Symlink(binary, filepath.Join(dir, "terraform-provider-"+filepath.Base(source))))
}

// Write puts a file into the workspace.
func (w *Workspace) Write(name, content string) error {
	file := filepath.Join(w.Dir, name)
	return cmp.Or(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(content), 0o600))
}

// Command returns a command of the CLI. Ending the context interrupts it, as Ctrl-C does.
func (w *Workspace) Command(ctx context.Context, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, w.CLI, args...)
	command.Dir, command.Env, command.WaitDelay = w.Dir, w.Env, 30*time.Second
	command.Cancel = func() error { return command.Process.Signal(os.Interrupt) }
	return command
}

// Run returns all that a command printed, without colour.
func (w *Workspace) Run(ctx context.Context, args ...string) (string, error) {
	command := w.Command(ctx, args...)
	command.Env = append(slices.Clip(command.Env), "TF_CLI_ARGS=-no-color")
	output, err := command.CombinedOutput()
	return WithoutOverrideNotice(string(output)), err
}

var overrideNotice = regexp.MustCompile(
	`(?s)\n?Warning: Provider development overrides are in effect.*?(releases|unexpectedly)\.\n`)

// WithoutOverrideNotice removes the CLI's warning about running a provider that is not installed.
func WithoutOverrideNotice(output string) string { return overrideNotice.ReplaceAllString(output, "") }
