package run_test

import (
	"net/http"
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

func TestLateObjectIsGoneBeforeTheOneThatBroughtItsCRD(t *testing.T) {
	s := newScene(t)
	p := s.Proxy()
	s.installBlueprints()
	body := func(spec string) string {
		return Docs(Doc("SCENE.factory.example.com/v1", "Blueprint", "maker", ""), Widget("w", spec))
	}
	s.Bundle(body("{size: 1}"), "wait = false")
	p.Inject(func(_ int, w http.ResponseWriter, r *http.Request, next http.Handler) {
		next.ServeHTTP(w, r)
		if WriteOf("maker")(r) && s.Get(CRDRef) == nil { // the stand-in controller
			s.Create("crd", WidgetCRD)
		}
	})
	s.Apply()
	s.Bundle(body("{size: 2}"), "wait = false")
	s.Apply()
	s.Patch("widget/w", `{"metadata": {"finalizers": ["example.com/hold"]}}`)

	p.Inject(nil)
	running := s.start("-destroy")
	running.awaitReport("waiting for the deletion of")
	s.Equal("the writes so far", slices.Compact(p.Writes()), []string{"DELETE w"})
	s.Patch("widget/w", `{"metadata": {"finalizers": null}}`)
	_, err := running.finish()
	Must(t, err)
	s.Equal("the writes", slices.Compact(p.Writes()), []string{"DELETE w", "DELETE maker"})
}
