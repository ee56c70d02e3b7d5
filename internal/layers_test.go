package internal_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/kubeyaml/terraform-provider-kubeyaml/"

// layers are the folders of the product, from the top down. Each imports only itself and those after it.
var layers = []string{
	"rawprovider", "internal/resource", "internal/query", "internal/run", "internal/cluster", "internal/plan",
	"internal/input", "internal/state", "diff", "internal/secret", "internal/tfvalue", "internal/object", "yamlsplit",
	"internal/yamltext", "internal/spelling", "internal/parallel", "internal/report",
}

func layerOf(pkg string) int {
	return slices.IndexFunc(layers, func(layer string) bool { return strings.HasPrefix(pkg+"/", module+layer+"/") })
}

// list returns a line for each package, split into words.
func list(t *testing.T, arguments ...string) (lines [][]string) {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "go", append([]string{"list"}, arguments...)...).Output()
	if err != nil || len(out) == 0 {
		t.Fatalf("go list %s: %v", arguments, err)
	}
	for line := range strings.Lines(string(out)) {
		lines = append(lines, strings.Fields(line))
	}
	return lines
}

func TestEachFolderImportsOnlyThoseBelowIt(t *testing.T) {
	for _, line := range list(t, "-deps", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"rawprovider") {
		pkg, imports := line[0], line[1:]
		if strings.HasPrefix(pkg, module) && layerOf(pkg) < 0 {
			t.Errorf("%s is in no layer", pkg)
		}
		for _, imported := range imports {
			if strings.HasPrefix(imported, module) && layerOf(imported) < layerOf(pkg) {
				t.Errorf("%s imports %s, which is above it", pkg, imported)
			}
		}
	}
}

func TestPlanImportsNoClient(t *testing.T) {
	for _, line := range list(t, "-deps", module+"internal/plan/...") {
		if strings.HasPrefix(line[0], "k8s.io/client-go") {
			t.Errorf("internal/plan depends on %s", line[0])
		}
	}
}
