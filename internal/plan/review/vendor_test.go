package review

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
)

func TestVendorUpgradesAreExplained(t *testing.T) {
	folder := os.Getenv("KUBEYAML_BUNDLES")
	if folder == "" || testing.Short() {
		t.Skip("needs KUBEYAML_BUNDLES, and is not short")
	}
	vendor := func(file string) input.Config {
		body, err := os.ReadFile(filepath.Join(folder, file))
		must(t, err)
		return config(string(body))
	}
	// Terraform's headings and our advice take up to ten lines for each of the four warnings.
	const maxLines = 150 - 4*10
	for _, c := range []struct {
		from, to string
		want     []string
	}{
		{"kubegres-1.13.yaml", "kubegres-1.19.yaml", []string{
			"ephemeral.readOnly: removed", "containers[name=kube-rbac-proxy]: removed", `-> "128Mi"`,
		}},
		{"metallb-0.14.5.yaml", "metallb.yaml", []string{
			"configurationstates.metallb.io: added", "configurationstates.metallb.io/status", "spec.dynamicASN: added",
		}},
	} {
		t.Run(c.to, func(t *testing.T) {
			text := everything(planned(t, applied(t, vendor(c.from)), vendor(c.to)))
			t.Log("\n" + text)
			for _, phrase := range c.want {
				if !strings.Contains(text, phrase) {
					t.Errorf("want %q", phrase)
				}
			}
			if lines := strings.Count(text, "\n") + 1; lines >= maxLines {
				t.Errorf("the reports take %d lines", lines)
			}
		})
	}
}
