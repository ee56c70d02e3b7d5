// Package harness is what the tests of internal/run and internal/e2e share: a scene in a real cluster, documents to
// put there, a proxy that injects faults, and checks of the cluster and of what a command has printed.
// Tests import it with a dot, since it is their vocabulary.
package harness

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/testcluster"
)

// Thorough adds the costliest variants of some tests.
var Thorough = os.Getenv("THOROUGH") != ""

// Must ends the test if there is an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// OwnCluster is for tests that would disturb others, or be disturbed by them.
func OwnCluster(t *testing.T, size testcluster.Size) *testcluster.Cluster {
	t.Helper()
	return OwnControlPlane(t, testcluster.ControlPlane{}, size)
}

// OwnControlPlane is OwnCluster with a choice of API servers.
func OwnControlPlane(t *testing.T, plane testcluster.ControlPlane, size testcluster.Size) *testcluster.Cluster {
	t.Helper()
	cluster, err := plane.Start(t.Context(), size)
	Must(t, err)
	t.Cleanup(cluster.Stop)
	return cluster
}

// NeedsThorough skips a costly test unless THOROUGH is set.
func NeedsThorough(t *testing.T) {
	if !Thorough {
		t.Skip("make test-thorough runs this")
	}
}

// Eventually waits up to two minutes for something to hold.
func Eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting until %s", what)
		}
	}
}

// ReadFile returns the text of the file at the joined path.
func ReadFile(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	Must(t, err)
	return string(content)
}
