package helm

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

func inBase64(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func zipped(text string) string {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write([]byte(text))
	_ = writer.Close()
	return packed.String()
}

func TestRecordsAreReadAndNeverQuoted(t *testing.T) {
	const release = `{"config": {"password": "canary"}, "chart": {"files": [{"name": "crds/a.yaml"}, {"name": "b"}]},
		"manifest": "---\n# Source: a.yaml\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}"}`
	const read, unreadable = "1 objects, [crds/a.yaml]", "not in the format"
	for name, c := range map[string]struct{ kind, data, want string }{
		"a Secret":       {"Secret", inBase64(inBase64(zipped(release))), read},
		"a ConfigMap":    {"ConfigMap", inBase64(zipped(release)), read},
		"plain JSON":     {"ConfigMap", inBase64(release), read},
		"only comments":  {"ConfigMap", inBase64(`{"manifest": "---\n# Source: a.yaml\n"}`), "0 objects"},
		"a repeated key": {"ConfigMap", inBase64(strings.Replace(release, "name: a", "name: a, name: a", 1)), read},
		"no base64":      {"Secret", inBase64("canary!"), unreadable},
		"cut short":      {"ConfigMap", inBase64(zipped(release)[:60]), unreadable},
		"another shape":  {"ConfigMap", inBase64(`{"manifest": ["canary"]}`), unreadable},
		"a bad manifest": {"ConfigMap", inBase64(`{"manifest": "kind: Secret\ndata: {k: [canary"}`), "get manifest"},
	} {
		got, err := releaseIn(map[string]any{
			"apiVersion": "v1", "kind": c.kind, "data": map[string]any{"release": c.data},
		})
		text := fmt.Sprintf("%d objects, %v", len(got.Objects), got.CRDFiles)
		if err != nil {
			text = err.Error()
		}
		if !strings.Contains(text, c.want) || strings.Contains(fmt.Sprint(got, err), "canary") {
			t.Errorf("%s: got %q, want %q", name, text, c.want)
		}
	}
}

func TestTheDeployedRevisionIsChosen(t *testing.T) {
	for statuses, want := range map[string]string{
		"superseded deployed":      "2 []",
		"deployed deployed":        "2 []",
		"deployed failed":          "1 [Revision 1 of shop/web is used, because revision 2 is failed.]",
		"superseded uninstalled":   "shop/web has no deployed revision. Its last, 2, is uninstalled.",
		"deployed pending-upgrade": "1 [Revision 1 of shop/web is used, because revision 2 is pending-upgrade.]",
	} {
		var history []record
		for i, status := range strings.Fields(statuses) {
			history = append(history, record{stores[0].In("shop").Named("r"), "web", status, i + 1})
		}
		var warnings report.Warnings
		deployed, err := deployedIn(history, &warnings)
		got := fmt.Sprint(deployed.revision, " ", warnings.All())
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", statuses, got, want)
		}
	}
}
