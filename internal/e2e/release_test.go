//go:build dist

package e2e

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/tools"
)

// release is what `make dist` has built.
type release struct{ version string }

func builtRelease(t *testing.T) release {
	sums, _ := filepath.Glob(release{"*"}.file("SHA256SUMS"))
	if len(sums) != 1 {
		t.Fatal("run make dist first")
	}
	return release{strings.Split(filepath.Base(sums[0]), "_")[1]}
}

func (r release) file(ending string) string {
	return filepath.Join(tools.Root(), "dist", "terraform-provider-kubeyaml_"+r.version+"_"+ending)
}

// checksummed are the endings of the files that SHA256SUMS lists.
var checksummed = []string{
	"manifest.json",
	"linux_amd64.zip", "linux_arm64.zip",
	"darwin_amd64.zip", "darwin_arm64.zip",
	"windows_amd64.zip", "windows_arm64.zip",
}

func TestReleaseHasAChecksumForEachFile(t *testing.T) {
	r := builtRelease(t)
	for _, ending := range checksummed {
		file := r.file(ending)
		line := fmt.Sprintf("%x  %s\n", sha256.Sum256([]byte(ReadFile(t, file))), filepath.Base(file))
		if !strings.Contains(ReadFile(t, r.file("SHA256SUMS")), line) {
			t.Errorf("the checksums lack %q", line)
		}
	}
}

func TestReleaseInstallsFromItsZip(t *testing.T) {
	r, home := builtRelease(t), t.TempDir()
	archive := r.file(runtime.GOOS + "_" + runtime.GOARCH + ".zip")
	mirror := filepath.Join(home, ".terraform.d/plugins/terraform.local/kubeyaml/kubeyaml")
	Must(t, os.MkdirAll(mirror, 0o755))
	Must(t, os.WriteFile(filepath.Join(mirror, filepath.Base(archive)), []byte(ReadFile(t, archive)), 0o600))
	useInstalled(t, home, r.version)
}

func TestReleaseGetsABinaryDetachedSignature(t *testing.T) {
	const user, passphrase = "throw-away@example.com", `it's a $(pass) "phrase"`
	r, home := builtRelease(t), temporaryGnuPGHome(t)
	command(t, home, "gpg", "--batch", "--pinentry-mode=loopback", "--passphrase="+passphrase,
		"--quick-generate-key", user, "rsa3072", "sign", "1d")
	command(t, home, "gpg", "--output=public.gpg", "--export", user)
	Must(t, os.WriteFile(filepath.Join(home, "gpg.conf"), []byte("armor\n"), 0o600)) // as the owner's may say

	sums, signature := r.file("SHA256SUMS"), r.file("SHA256SUMS.sig")
	t.Cleanup(func() { _ = os.Remove(signature) }) // so that nobody publishes it
	t.Setenv("GPG_PASSPHRASE", passphrase)
	command(t, tools.Root(), "make", "sign", "VERSION="+r.version, "GPG_KEY="+user)

	if strings.HasPrefix(ReadFile(t, signature), "-----BEGIN") {
		t.Error("the signature is ASCII-armoured, which the registries refuse")
	}
	// Given two files, gpgv takes only a detached signature.
	command(t, home, "gpgv", "--keyring=./public.gpg", signature, sums)
}

// temporaryGnuPGHome keeps the test's gpg commands from the user's keys, and ends the agent that they share.
func temporaryGnuPGHome(t *testing.T) string {
	home, err := os.MkdirTemp("", "gpg-") // t.TempDir is too long for the path of the agent's socket
	Must(t, err)
	t.Cleanup(func() { Must(t, os.RemoveAll(home)) })
	t.Setenv("GNUPGHOME", home)

	answer := command(t, home, "gpg-connect-agent", "--quiet", "GETINFO pid", "/bye") // which starts the agent
	match := regexp.MustCompile(`(?m)^D (\d+)$`).FindStringSubmatch(answer)
	if match == nil {
		t.Fatalf("gpg-agent did not tell its process id:\n%s", answer)
	}
	agent, err := strconv.Atoi(match[1])
	Must(t, err)
	t.Cleanup(func() {
		Must(t, syscall.Kill(agent, syscall.SIGTERM))
		Eventually(t, "gpg-agent has ended", func() bool {
			answer, _ := exec.Command("gpg-connect-agent", "--no-autostart", "GETINFO pid", "/bye").Output()
			return len(answer) == 0
		})
	})
	return home
}

func TestReleaseWorkflowPublishesEveryFile(t *testing.T) {
	workflow := ReadFile(t, tools.Root(), ".github/workflows/release.yaml")
	arguments := strings.Fields(regexp.MustCompile(`gh release create .*`).FindString(workflow))
	if slices.Contains(arguments, "--draft") {
		t.Error("the release is a draft, which no registry sees")
	}
	for _, ending := range slices.Concat(checksummed, []string{"SHA256SUMS", "SHA256SUMS.sig"}) {
		uploads := func(pattern string) bool {
			matches, _ := filepath.Match(pattern, "dist/"+filepath.Base(release{"1.2.3"}.file(ending)))
			return matches
		}
		if !slices.ContainsFunc(arguments, uploads) {
			t.Errorf("the workflow does not upload %s", ending)
		}
	}
}
