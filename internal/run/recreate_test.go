package run_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
)

// The apply deletes and creates again only what the plan has named.

func TestObjectOfASameNamedBundleIsNeverRecreated(t *testing.T) {
	s := newScene(t)
	s.Bundle(Job("migrate", "migrate:1"))
	s.Apply()
	unchanged := s.UIDs("job/migrate")

	stateLost := s.neighbour()
	for _, validate := range []string{"validate = true", "validate = false"} {
		stateLost.Bundle(Job("migrate", "migrate:2"), `recreate = ["*"]`, validate)
		stateLost.Fails("apply").Says(SameNameError)
		stateLost.Bundle(Job("migrate", "migrate:2"), `recreate = ["*"]`, validate, AdoptAlways)
		stateLost.Fails("apply").Says("only an object that this bundle has applied is ever deleted")
		unchanged()
	}
}

func TestPlanNamesWhatMayBeRecreatedWhenItsCRDChangesToo(t *testing.T) {
	s := newScene(t)
	crd := func(minimum int) string {
		rule := fmt.Sprintf("minimum: %d, x-kubernetes-validations: [{rule: self == oldSelf}]}", minimum)
		return strings.Replace(WidgetCRD, "minimum: 0}", rule, 1)
	}
	s.Bundle(Docs(crd(0), Widget("changed", "{size: 1}"), Widget("same", "{size: 1}")))
	s.Apply()
	unchanged, old := s.UIDs(CRDRef, "widget/same"), s.UID("widget/changed")

	s.Bundle(Docs(crd(1), Widget("changed", "{size: 2}"), Widget("same", "{size: 1}")), `recreate = ["Widget/*"]`)
	s.Plan().Warning("Objects may be deleted and created again").
		Says("Widget.SCENE.example.com/SCENE/changed").
		Lacks("SCENE/same")
	s.Apply()
	s.Expect("widget/changed", "spec.size", 2)
	s.Equal("whether the Widget is the old one", s.UID("widget/changed") == old, false)
	unchanged()
	s.Settled()
}

func TestPlanNamesEveryObjectOfARecreatedCRD(t *testing.T) {
	s := newScene(t)
	var widgets, names []string
	for i := range 5 { // more than a message names in passing
		widgets = append(widgets, Widget(fmt.Sprint("w-", i), "{}"))
		names = append(names, fmt.Sprint("Widget.SCENE.example.com/SCENE/w-", i))
	}
	s.Bundle(Docs(WidgetCRD, Docs(widgets...)))
	s.Apply()
	s.Bundle(Docs(clusterWidgetCRD, Docs(widgets...)), recreateCRDs...)
	s.Plan().Warning(WillRecreate).Says("/widgets.SCENE.example.com").Says(names...)
}

func TestRefusalThatThePlanDidNotMeetRecreatesNothing(t *testing.T) {
	s := newScene(t)
	p := s.Proxy()
	s.Bundle(ConfigMap("conf", "1"))
	s.Apply()
	unchanged := s.UIDs("cm/conf")

	s.Bundle(ConfigMap("conf", "2"), `recreate = ["*"]`)
	p.Inject(Before(WriteOf("conf"), func() { s.Patch("cm/conf", `{"immutable": true}`) }))
	s.Fails("apply").Says("the plan did not name it").Lacks(WillRecreate)
	unchanged()
	s.Expect("cm/conf", "data.k", "1")

	s.Apply().Says(WillRecreate)
	s.Expect("cm/conf", "data.k", "2")
	s.Settled()
}

func TestMaskingDoesNotHideThatAServiceIsHeadless(t *testing.T) {
	s := newScene(t)
	const masked = `sensitive_fields = { "Service/*" = ["spec"] }`
	s.Bundle(Service("web", "clusterIP: None"), masked)
	s.Apply()
	s.Bundle(Service("web", ""), masked)
	s.Fails("plan").Says("spec.clusterIP cannot change", `recreate = ["Service/web"]`)

	s.Bundle(Service("web", ""), masked, `recreate = ["Service/web"]`)
	s.Apply().Says(WillRecreate)
	s.Equal("whether it is headless", At(s.Get("svc/web"), "spec.clusterIP") == "None", false)
	s.Settled()
}
