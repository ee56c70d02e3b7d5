package tfrun

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/tools"
)

func TestUsersGetTheBuildTagThatIsTestedAndMeasured(t *testing.T) {
	for file, want := range map[string]string{
		"Makefile":         "go build -tags " + buildTag + " ",
		".goreleaser.yaml": "tags: [" + buildTag + "]",
	} {
		text, err := os.ReadFile(filepath.Join(tools.Root(), file))
		if err != nil {
			t.Fatal(err)
		}
		if !strings.Contains(string(text), want) {
			t.Errorf("%s lacks %q", file, want)
		}
	}
}
