package run_test

import (
	"testing"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
)

func TestMovingAClaimMeetsTheGuardsOfAPrune(t *testing.T) {
	s := newScene(t)
	body := Docs(Namespace("SCENE-a"), PVC("SCENE-a/data", "none"), PVC("unplaced", "none"), ReservedVolume())
	arguments := []string{`namespace = "SCENE-a"`, "wait = false"}
	s.Bundle(body, arguments...)
	s.Apply()
	s.AwaitPhase("pv/SCENE", "Bound")
	unchanged := s.UIDs("ns/SCENE-a", "pvc/SCENE-a/data", "pvc/SCENE-a/unplaced")

	arguments = append(arguments, `rename_namespaces = { SCENE-a = "SCENE-b" }`)
	s.Bundle(body, arguments...)
	s.Fails("apply").Says("Volumes would be taken from their claims", "PersistentVolume/SCENE")

	arguments = append(arguments, `ignore_fields = { "PersistentVolume/*" = ["spec.claimRef"] }`)
	s.Bundle(body, arguments...)
	s.Fails("apply").Says("Their data would be lost",
		"PersistentVolumeClaim/SCENE-a/data", "PersistentVolumeClaim/SCENE-a/unplaced")
	s.Absent("ns/SCENE-b")

	s.Bundle(body, append(arguments, `keep = ["PersistentVolumeClaim/SCENE-a/*"]`)...)
	s.Apply()
	s.Expect("pv/SCENE", "spec.claimRef.namespace", "SCENE-a")
	s.Exist("pvc/SCENE-b/data", "pvc/SCENE-b/unplaced")
	unchanged()
	s.Expect("ns/SCENE-a", "status.phase", "Active")
}
