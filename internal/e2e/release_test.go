//go:build dist

package e2e

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/tools"
)

// TestRelease checks what `make dist` has built.
func TestRelease(t *testing.T) {
	dist := filepath.Join(tools.Root(), "dist")
	sums, _ := filepath.Glob(filepath.Join(dist, "*_SHA256SUMS"))
	if len(sums) != 1 {
		t.Fatal("run make dist first")
	}
	prefix := strings.TrimSuffix(filepath.Base(sums[0]), "SHA256SUMS")
	version := strings.Split(prefix, "_")[1]

	files := []string{"manifest.json"}
	for _, system := range []string{"linux", "darwin", "windows"} {
		files = append(files, system+"_amd64.zip", system+"_arm64.zip")
	}
	for _, file := range files {
		line := fmt.Sprintf("%x  %s\n", sha256.Sum256([]byte(readFile(t, dist, prefix+file))), prefix+file)
		if !strings.Contains(readFile(t, sums[0]), line) {
			t.Errorf("the checksums lack %q", line)
		}
	}

	home, archive := t.TempDir(), prefix+runtime.GOOS+"_"+runtime.GOARCH+".zip"
	mirror := filepath.Join(home, ".terraform.d/plugins/terraform.local/kubeyaml/kubeyaml")
	must(t, os.MkdirAll(mirror, 0o755))
	must(t, os.WriteFile(filepath.Join(mirror, archive), []byte(readFile(t, dist, archive)), 0o600))
	useInstalled(t, home, version)
}
