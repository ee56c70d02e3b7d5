// Package e2e tests the provider through real Terraform or OpenTofu against a real control plane.
// A test to which the CLI adds nothing belongs in internal/run, where it costs far less.
//
// CLI picks terraform (the default) or tofu. KUBEYAML_BUNDLES names a folder of vendor bundles to add.
package e2e

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"testing"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/testcluster"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/tfrun"
)

var (
	defaultCLI  = cmp.Or(os.Getenv("CLI"), "terraform")
	bothCLIs    = []string{"terraform", "tofu"}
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

func onBothCLIs(t *testing.T, test func(t *testing.T, cli string)) { onCLIs(t, bothCLIs, test) }

// onBothCLIsIfThorough is for long tests of what the two CLIs do alike.
func onBothCLIsIfThorough(t *testing.T, test func(t *testing.T, cli string)) {
	if Thorough {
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
