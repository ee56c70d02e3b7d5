package run_test

import (
	"slices"
	"testing"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
)

func TestFinalizedServiceIsGoneBeforeItsController(t *testing.T) {
	s := newScene(t)
	p := s.Proxy()
	s.Bundle(Docs(Doc("v1", "ServiceAccount", "account", ""), Deployment("controller", "controller"),
		Service("front", "")), "wait = false")
	s.Apply()
	s.Patch("svc/front", `{"metadata": {"finalizers": ["example.com/load-balancer"]}}`)

	p.Inject(nil)
	running := s.start("-destroy")
	running.awaitReport("waiting for the deletion of Service/SCENE/front")
	s.Equal("the writes so far", slices.Compact(p.Writes()), []string{"DELETE front"})
	s.Patch("svc/front", `{"metadata": {"finalizers": null}}`)
	_, err := running.finish()
	Must(t, err)
	s.Absent("svc/front", "deploy/controller", "sa/account")
}
