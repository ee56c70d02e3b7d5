// Package e2e tests the provider through real Terraform or OpenTofu against a real control plane.
//
// CLI picks terraform (the default) or tofu. KUBEYAML_BUNDLES names a folder of vendor bundles to add.
package e2e

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/testcluster"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/tfrun"
)

var (
	defaultCLI = cmp.Or(os.Getenv("CLI"), "terraform")
	bothCLIs   = []string{"terraform", "tofu"}
	// thorough adds the costliest variants of some tests.
	thorough    = os.Getenv("THOROUGH") != ""
	providerDir string
	shared      *testcluster.Cluster
)

func TestMain(m *testing.M) {
	if err := runTests(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func runTests(m *testing.M) (err error) {
	if providerDir, err = os.MkdirTemp("", "kubeyaml-provider-"); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(providerDir) }()
	if err := tfrun.BuildProvider(context.Background(), providerDir); err != nil {
		return err
	}
	if shared, err = testcluster.Start(context.Background(), testcluster.Nodes); err != nil {
		return err
	}
	defer shared.Stop()
	m.Run()
	return nil
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// ownCluster is for tests that would disturb others, or be disturbed by them.
func ownCluster(t *testing.T, size testcluster.Size) *testcluster.Cluster {
	t.Helper()
	return ownControlPlane(t, testcluster.ControlPlane{}, size)
}

func ownControlPlane(t *testing.T, plane testcluster.ControlPlane, size testcluster.Size) *testcluster.Cluster {
	t.Helper()
	cluster, err := plane.Start(t.Context(), size)
	must(t, err)
	t.Cleanup(cluster.Stop)
	return cluster
}

func needsThorough(t *testing.T) {
	if !thorough {
		t.Skip("make test-thorough runs this")
	}
}

func onBothCLIs(t *testing.T, test func(t *testing.T, cli string)) { onCLIs(t, bothCLIs, test) }

// onBothCLIsIfThorough is for long tests of what the two CLIs do alike.
func onBothCLIsIfThorough(t *testing.T, test func(t *testing.T, cli string)) {
	if thorough {
		onBothCLIs(t, test)
	} else {
		onCLIs(t, []string{defaultCLI}, test)
	}
}

func onCLIs(t *testing.T, clis []string, test func(t *testing.T, cli string)) {
	t.Parallel()
	for _, cli := range clis {
		t.Run(cli, func(t *testing.T) {
			t.Parallel()
			test(t, cli)
		})
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting until %s", what)
		}
	}
}

func readFile(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return string(content)
}
