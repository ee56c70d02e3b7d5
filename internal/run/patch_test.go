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

func TestPatchRefusesANewPathThatMasksNothing(t *testing.T) {
	s := newScene(t)
	s.Create("cm", Doc("v1", "ConfigMap", "conf", "data: {k: canary-a, old: canary-b}"))
	const removal = `remove_fields = { "ConfigMap/conf" = ["data.old"] }`
	s.DeclarePatch("p", ConfigMap("conf", "canary-c"), removal, `sensitive_fields = { "*" = ["data.k", "data.odl"] }`)
	s.Fails("plan").Clean().Says("sensitive_fields masks nothing", "has data.odl")

	const masks = `sensitive_fields = { "*" = ["data.k", "data.old"] }`
	s.DeclarePatch("p", ConfigMap("conf", "canary-c"), removal, masks)
	s.Apply().Clean().Lacks("masks nothing")
	s.DeclarePatch("p", ConfigMap("conf", "canary-c"), masks)
	s.Apply().Clean().Says("sensitive_fields masks nothing", "has data.old")
	s.Destroy().Clean()
}
