package run_test

import (
	"testing"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
)

func TestPatchRefusesBadInput(t *testing.T) {
	s := newScene(t)
	s.InstallWeb()
	for label, c := range map[string][]string{
		"typo":    {OnApp("imag: web").Body},
		"invalid": {OnWeb("spec: {strategy: {type: Recreate}}").Body},
		"null":    {OnWeb("spec: {replicas: null}").Body, `remove_fields = { "Service/web" = ["spec.type"] }`},
		"polite":  {OnApp("image: web:2").Body, "force_conflicts = false"},
		"kind":    {Doc("apps/v1", "Deploymnt", "web", "")},
	} {
		s.DeclarePatch(label, c[0], c[1:]...)
	}
	s.Fails("plan").Says("imag is not a field of Deployment", "spec.strategy.rollingUpdate: Forbidden",
		"spec.replicas is null", `"Service/web" in remove_fields matches no document`, "image belongs to helm",
		"does not serve Deploymnt")
}
