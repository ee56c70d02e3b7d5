package e2e

import (
	"testing"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
)

func TestUpdateNeverPrunesAPVCOrAVolume(t *testing.T) {
	s := newScene(t)
	s.Bundle(Docs(PVC("data", "SCENE"), Volume, ConfigMap("conf", "1")))
	s.Apply()
	s.Expect("pvc/data", "status.phase", "Bound")
	unchanged := s.UIDs("pvc/data", "pv/SCENE")

	s.Bundle(ConfigMap("conf", "2"))
	s.Fails("plan").Says("Refusing to delete volumes and claims", "PersistentVolumeClaim/SCENE/data",
		"PersistentVolume/SCENE", "force_destroy")
	s.Bundle(Docs(PVC("data", "SCENE"), Volume), `namespace = "default"`)
	s.Fails("plan").Says("PersistentVolumeClaim/SCENE/data")
	s.WriteFile("more.tf", HCL(`resource "terraform_data" "body"`, `input = file("body.yaml")`))
	s.Bundle(ConfigMap("conf", "2"), "yaml_body = terraform_data.body.output")
	s.Fails("apply").Says("Refusing to delete volumes and claims")
	unchanged()
	s.Expect("cm/conf", "data.k", "1")

	s.Bundle(ConfigMap("conf", "2"), "force_destroy = true")
	s.Apply()
	s.Absent("pvc/data", "pv/SCENE")
}
