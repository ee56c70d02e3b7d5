package e2e

import (
	"os"
	"regexp"
	"strings"
	"testing"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
)

func TestExpressionsAreCompiledEarlyAndEndAWait(t *testing.T) {
	s := newScene(t)
	s.InstallWidgets()
	body, target := Widget("w", "{size: 1}"), `target = "Widget/w"`
	source := func(arguments ...string) {
		s.WriteFile("data.tf",
			HCL(`data "kubeyaml_object" "w"`, `api_version = "SCENE.example.com/v1"`, `kind = "Widget"`,
				`name = "w"`, `namespace = "SCENE"`, strings.Join(arguments, "\n")))
	}
	s.Bundle(body, HCL("wait_for", target, `expression = "self.status.phase = 'Up'"`, `failed_if = "1 + 1"`),
		HCL("wait_for", target, `expression = "true"`, `condition = "Ready"`),
		HCL("wait_for", target, `field = "status"`, `condition = "Ready"`))
	source(HCL("wait_for", `expression = "size(owned) > 0"`), HCL("wait_for"))
	s.Fails("validate").Says("expression is not valid CEL over self and owned: line 1, column 19",
		"failed_if must be true or false", "set either condition or expression", "set either condition or field;",
		"only a bundle's wait_for has owned", "set either condition or field, or expression")

	s.WriteFile("data.tf", "")
	s.Bundle(body, HCL("wait_for", target,
		`expression = "self.status.phase == 'Up'"`, `failed_if = "self.status.phase == 'Broken'"`))
	awaitReport := s.logProgress()
	finish := s.start()
	awaitReport("0 of 1 ready")
	s.SetStatus("widget/w", `{"phase": "Broken"}`)
	out, _ := finish(nil)
	out.Says("failed: failed_if is true: self.status.phase == 'Broken'").Lacks("raise timeouts")

	s.SetStatus("widget/w", `{"phase": "Up"}`)
	source(HCL("wait_for", `expression = "self.status.phase == 'Up'"`))
	s.Apply()
}

func TestStateFromBeforeExpressionsAndOutputsPlansNoChanges(t *testing.T) {
	s := newScene(t)
	s.Bundle(ConfigMap("conf", "1"), HCL("wait_for", `target = "*"`, `field = "data.k"`))
	s.Apply()
	newArguments := regexp.MustCompile(`"(expression|failed_if|output|outputs)": ?null,`)
	s.Equal("the new arguments", len(newArguments.FindAllString(s.StateText(), -1)), 4)
	s.WriteFile("terraform.tfstate", newArguments.ReplaceAllString(s.StateText(), ""))
	s.Run("plan", "-refresh=false", "-detailed-exitcode")
	s.Settled()
}

func TestBadConditionsHoldAnApplyUpAndCtrlCIsNoTimeout(t *testing.T) {
	s := newScene(t)
	s.InstallWidgets()
	s.Bundle(Widget("w", "{size: 1}"))
	s.Apply()
	s.SetStatus("widget/w",
		`{"conditions": [{"type": "Ready", "status": "True"}, {"type": "Synced", "status": "False"}]}`)
	s.Bundle(Widget("w", "{size: 2}"))
	awaitReport := s.logProgress()
	finish := s.start()
	awaitReport("0 of 1 ready")
	out, _ := finish(os.Interrupt)
	out.Says("The wait was interrupted", "Synced=False").Lacks("raise timeouts")
}
