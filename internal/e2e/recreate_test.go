package e2e

import (
	"fmt"
	"strings"
	"testing"
)

// The apply deletes and creates again only what the plan has named.

const willRecreate = "Objects will be deleted and created again"

func TestObjectOfASameNamedBundleIsNeverRecreated(t *testing.T) {
	s := newScene(t)
	s.bundle(job("migrate", "migrate:1"))
	s.apply()
	unchanged := s.uids("job/migrate")

	stateLost := s.neighbour()
	for _, validate := range []string{"validate = true", "validate = false"} {
		stateLost.bundle(job("migrate", "migrate:2"), `recreate = ["*"]`, validate)
		stateLost.fails("apply").says(sameNameError)
		stateLost.bundle(job("migrate", "migrate:2"), `recreate = ["*"]`, validate, adoptAlways)
		stateLost.fails("apply").says("only an object that this bundle has applied is ever deleted")
		unchanged()
	}
}

func TestRetryOfAFailedCreatePlansToRecreateItsOwnObject(t *testing.T) {
	s := newScene(t)
	s.bundle(job("migrate", "failing"))
	s.fails("apply").says("BackoffLimitExceeded")

	s.bundle(job("migrate", "corrected"), `recreate = ["Job/migrate"]`)
	s.plan().says("is tainted").warning(willRecreate).says("Job.batch/SCENE/migrate")
	s.apply()
	s.expect("job/migrate", "spec.template.spec.containers[0].image", "corrected")
	s.expect("job/migrate", "status.succeeded", 1)
	s.settled()
}

func TestPlanNamesWhatMayBeRecreatedWhenItsCRDChangesToo(t *testing.T) {
	s := newScene(t)
	crd := func(minimum int) string {
		rule := fmt.Sprintf("minimum: %d, x-kubernetes-validations: [{rule: self == oldSelf}]}", minimum)
		return strings.Replace(widgetCRD, "minimum: 0}", rule, 1)
	}
	s.bundle(docs(crd(0), widget("changed", "{size: 1}"), widget("same", "{size: 1}")))
	s.apply()
	unchanged, old := s.uids(crdRef, "widget/same"), s.uid("widget/changed")

	s.bundle(docs(crd(1), widget("changed", "{size: 2}"), widget("same", "{size: 1}")), `recreate = ["Widget/*"]`)
	s.plan().warning("Objects may be deleted and created again").
		says("Widget.SCENE.example.com/SCENE/changed").
		lacks("SCENE/same")
	s.apply()
	s.expect("widget/changed", "spec.size", 2)
	s.equal("whether the Widget is the old one", s.uid("widget/changed") == old, false)
	unchanged()
	s.settled()
}

func TestPlanNamesEveryObjectOfARecreatedCRD(t *testing.T) {
	s := newScene(t)
	var widgets, names []string
	for i := range 5 { // more than a message names in passing
		widgets = append(widgets, widget(fmt.Sprint("w-", i), "{}"))
		names = append(names, fmt.Sprint("Widget.SCENE.example.com/SCENE/w-", i))
	}
	s.bundle(docs(widgetCRD, docs(widgets...)))
	s.apply()
	s.bundle(docs(clusterWidgetCRD, docs(widgets...)), recreateCRDs...)
	s.plan().warning(willRecreate).says("/widgets.SCENE.example.com").says(names...)
}

func TestRefusalThatThePlanDidNotMeetRecreatesNothing(t *testing.T) {
	s := newScene(t)
	p := s.proxy()
	s.bundle(configMap("conf", "1"))
	s.apply()
	unchanged := s.uids("cm/conf")

	s.bundle(configMap("conf", "2"), `recreate = ["*"]`)
	p.inject(before(writeOf("conf"), func() { s.patch("cm/conf", `{"immutable": true}`) }))
	s.fails("apply").says("the plan did not name it").lacks(willRecreate)
	unchanged()
	s.expect("cm/conf", "data.k", "1")

	s.apply().says(willRecreate)
	s.expect("cm/conf", "data.k", "2")
	s.settled()
}

func TestMaskingDoesNotHideThatAServiceIsHeadless(t *testing.T) {
	s := newScene(t)
	const masked = `sensitive_fields = { "Service/*" = ["spec"] }`
	s.bundle(service("web", "clusterIP: None"), masked)
	s.apply()
	s.bundle(service("web", ""), masked)
	s.fails("plan").says("spec.clusterIP cannot change", `recreate = ["Service/web"]`)

	s.bundle(service("web", ""), masked, `recreate = ["Service/web"]`)
	s.apply().says(willRecreate)
	s.equal("whether it is headless", at(s.get("svc/web"), "spec.clusterIP") == "None", false)
	s.settled()
}
