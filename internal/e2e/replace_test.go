package e2e

import (
	"testing"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
)

const replacementRefused = "Refusing a replacement that would delete volumes and claims"

func TestReplacementDeletesNoDataUnlessItIsForced(t *testing.T) {
	onBothCLIs(t, func(t *testing.T, cli string) {
		s := sceneOn(t, cli, shared)
		body := Docs(ConfigMap("conf", "1"), PVC("data", "none"))
		declare := func(trigger string, arguments ...string) {
			s.Bundle(body, append(arguments, "wait = false",
				"lifecycle {\nreplace_triggered_by = [terraform_data.trigger]\n}")...)
			s.WriteFile("trigger.tf", HCL(`resource "terraform_data" "trigger"`, "input = "+trigger))
		}
		declare("1")
		s.Apply()
		unchanged, old := s.UIDs("pvc/data"), s.UID("cm/conf")
		s.Fails("plan", replaceBundle).Says(replacementRefused, "PersistentVolumeClaim/SCENE/data")
		declare("2")
		s.Fails("plan", "-refresh=false").Says(replacementRefused)

		t.Log("keep and force_destroy count in the same run")
		declare("2", `keep = ["PersistentVolumeClaim/*"]`)
		s.Apply()
		unchanged()
		s.Equal("whether the ConfigMap is the old one", s.UID("cm/conf") == old, false)
		s.Expect("pvc/data", IDLabel, s.Attribute("id"))
	})
}

func TestForcedReplacementDeletesDataAndSaysSo(t *testing.T) {
	s := newScene(t)
	s.Bundle(PVC("data", "none"), "wait = false")
	s.Apply()
	old := s.UID("pvc/data")
	s.Bundle(PVC("data", "none"), "wait = false", "force_destroy = true")
	s.Apply(replaceBundle).Says("The replacement has deleted", "PersistentVolumeClaim/SCENE/data")
	s.Equal("whether the claim is the old one", s.UID("pvc/data") == old, false)
}

func TestReplacementThatCreatesFirstKeepsItsData(t *testing.T) {
	onBothCLIsIfThorough(t, func(t *testing.T, cli string) {
		s := sceneOn(t, cli, shared)
		const createsFirst = "lifecycle {\ncreate_before_destroy = true\n}"
		s.Bundle(PVC("data", "none"), "wait = false", createsFirst)
		s.Apply()
		unchanged := s.UIDs("pvc/data")
		s.Apply(replaceBundle).Says("1 added, 0 changed, 1 destroyed")
		unchanged()

		t.Log("if another bundle makes the plan guess wrong, the apply refuses")
		s.Bundle(PVC("data", "none"), "wait = false")
		s.WriteFile("other.tf", HCL(`resource "kubeyaml_bundle" "other"`,
			"count = 0", `name = "SCENE-${count.index}"`, `yaml_body = file("body.yaml")`, createsFirst))
		s.Apply()
		s.Fails("apply", replaceBundle).Says("Plan: 1 to add", replacementRefused)
		unchanged()
		s.Settled()
	})
}

func TestSavedPlansLoseNoDataThatAppearsAfterThem(t *testing.T) {
	onBothCLIsIfThorough(t, func(t *testing.T, cli string) {
		s := sceneOn(t, cli, shared)
		s.Bundle(Namespace("SCENE-own"), "force_destroy = true")
		s.Apply()
		s.Bundle(EmptyList, "force_destroy = true")
		for name, flag := range map[string]string{"prune": "-refresh=true", "destroy": "-destroy"} {
			s.Run("plan", "-out=saved", flag)
			s.Create("pvc/SCENE-own/", PVC("after-"+name, "none"))
			s.Fails("apply", "saved").ErrorText().Says("the plan could not name", "after-"+name)
		}
		s.Exist("pvc/SCENE-own/after-prune", "pvc/SCENE-own/after-destroy")
		s.Apply().Says("after-prune", "after-destroy")
		s.Absent("ns/SCENE-own")
	})
}

func TestReplacementThatCreatesFirstElsewhereDeletesNoData(t *testing.T) {
	onBothCLIsIfThorough(t, func(t *testing.T, cli string) {
		s := sceneOn(t, cli, shared)
		s.Create("ns", "metadata: {name: SCENE-new}")
		const createsFirst = "lifecycle {\ncreate_before_destroy = true\n}"
		s.Bundle(PVC("data", "none"), "wait = false", createsFirst)
		s.Apply()
		unchanged := s.UIDs("pvc/data")

		t.Log("the plan of an update refuses first, unless the namespace is unknown to it")
		s.WriteFile("later.tf", HCL(`resource "terraform_data" "later"`, `input = "SCENE-new"`))
		s.Bundle(PVC("data", "none"), "wait = false", createsFirst, "namespace = terraform_data.later.output")
		s.Fails("apply", replaceBundle).Says(replacementRefused, "PersistentVolumeClaim/SCENE/data")
		unchanged()

		t.Log("the next plan has a destroy of its own, and names the claim")
		s.Apply().Warning(DestroyLosesData).Says("PersistentVolumeClaim/SCENE/data")
		s.Absent("pvc/data")
	})
}
