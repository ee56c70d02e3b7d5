package e2e

import (
	"strings"
	"testing"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
)

func TestBundleInstallsUpgradesAndIsRemoved(t *testing.T) {
	onBothCLIs(t, func(t *testing.T, cli string) {
		s := sceneOn(t, cli, shared)
		common := Docs(Widget("SCENE-own/w", "{size: 1}"), WidgetCRD, Namespace("SCENE-own"))
		s.Bundle(Docs(common, ConfigMap("old", "1"), Deployment("web", "web:1", "replicas: 2")))
		s.Apply().Says(`"Deployment.apps/web"`, "replicas = 2").Lacks("Warning")
		s.Expect("deploy/web", "status.readyReplicas", 2)
		s.Expect("deploy/web", IDLabel, s.Attribute("id"))
		s.Expect("deploy/web", `metadata.annotations["kubeyaml/bundle"]`, "SCENE")
		s.Expect("deploy/web", "spec.template.metadata.labels", map[string]string{"app": "web"})
		s.Equal("status", s.Attribute("status"), "applied")
		s.Settled()

		unchanged := s.UIDs(CRDRef, "deploy/web", "widget/SCENE-own/w")
		s.Bundle(Docs(common, ConfigMap("new", "1"), Deployment("web", "web:2", "replicas: 2")))
		s.Plan().Says(`"web:1" -> "web:2"`, "Objects will be deleted", "ConfigMap/SCENE/old")
		s.Apply()
		unchanged()
		s.Absent("cm/old")
		s.Expect("deploy/web", "status.updatedReplicas", 2)
		s.Settled()

		s.Destroy()
		s.Absent(CRDRef, "ns/SCENE-own", "deploy/web", "cm/new")
	})
}

func TestUnusualTextArrivesIntactAndSettles(t *testing.T) {
	s := newScene(t)
	s.Bundle(Doc("v1", "ConfigMap", "conf",
		`data: {k: "e\u0301 \x85 \x7f \uFEFF \U0001F600 <&>", long: "`+strings.Repeat("x", 5000)+`"}`))
	s.Apply().Says("(text of 5000 bytes, sha256")
	s.Expect("cm/conf", "data.k", "e\u0301 \u0085 \x7f \uFEFF \U0001F600 <&>")
	s.Patch("cm/conf", `{"data": {"other": "x"}}`)
	s.Settled()
}
