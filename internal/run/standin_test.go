package run_test

import (
	"testing"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
)

// The other tests would pass too easily with a stand-in that overlooked a change, or skipped what it does not know.
func TestStandInFailsWhereItShould(t *testing.T) {
	s := newScene(t)
	p := s.Proxy()
	s.Bundle(Docs(ConfigMap("conf", "1"), Service("web", "")))
	p.Inject(When(WriteOf("web"), Broken))
	s.Fails("apply")
	p.Inject(nil)
	s.Apply().Says("must be replaced")

	s.Bundle(ConfigMap("conf", "2"))
	s.Fails("plan", "-detailed-exitcode").Says(`data.k = "1" -> "2"`, `- "Service/web"`, "the plan has changes")
	s.Bundle(ConfigMap("conf", "2"), "count = 1")
	s.Fails("plan").Says("Unsupported argument")
	s.WriteFile("main.tf", HCL(`resource "terraform_data" "later"`))
	s.Fails("plan").Says("needs the real CLI")
}
