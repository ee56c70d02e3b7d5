package ready

import (
	"os"
	"strings"
	"testing"

	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
)

// KUBEYAML_HEALTH_CASES names a file with a line {"path", "verdict", "object"} for each of some test objects in
// Argo CD's resource_customizations. Each is taken as generation 1, and only the verdict Healthy is ready.
func TestAgreementWithArgoCD(t *testing.T) {
	file := os.Getenv("KUBEYAML_HEALTH_CASES")
	if file == "" {
		t.Skip("KUBEYAML_HEALTH_CASES is not set")
	}
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	t.Run("with rows", func(t *testing.T) { expectAgreement(t, string(text), 80) })
	t.Run("by conventions alone", func(t *testing.T) {
		rows := kinds.States
		kinds.States = nil
		defer func() { kinds.States = rows }()
		expectAgreement(t, string(text), 75)
	})
}

func expectAgreement(t *testing.T, lines string, leastPercent int) {
	var all, agreed, healthy, blocked int
	for line := range strings.Lines(lines) {
		var c map[string]any
		if err := kjson.Unmarshal([]byte(line), &c); err != nil {
			t.Fatal(err)
		}
		status := Check(fieldpath.With(fieldpath.Map(c, "object"), int64(1), "metadata", "generation"))
		isHealthy := c["verdict"] == "Healthy"
		all++
		if isHealthy {
			healthy++
		}
		switch {
		case status.Ready() == isHealthy:
			agreed++
		case isHealthy:
			blocked++
			t.Logf("blocked: %s: %s", c["path"], status.Reason)
		default:
			t.Logf("let pass: %s", c["path"])
		}
	}
	t.Logf("%d of %d agree, and %d of %d healthy objects are blocked", agreed, all, blocked, healthy)
	if all == 0 || 100*agreed < leastPercent*all || 100*blocked > 2*healthy {
		t.Errorf("at least %d%% must agree, and at most 2%% may be blocked", leastPercent)
	}
}
