package e2e

import (
	"testing"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
)

func TestLostStateComesBackByAnImportOfItsName(t *testing.T) {
	onBothCLIsIfThorough(t, func(t *testing.T, cli string) {
		s := sceneOn(t, cli, shared)
		body := func(value string) string {
			return Docs(AppBody(value), Namespace("SCENE-own"), ConfigMap("SCENE-own/inside", "1"), WidgetCRD,
				Widget("w", "{size: 1}"), Service("web", "selector: {app: web}"))
		}
		objects := append([]string{"ns/SCENE-own", "cm/SCENE-own/inside", CRDRef, "widget/w", "svc/web"}, AppObjects...)
		s.App(body("1"))
		s.WriteFile("more.tf", bundleBlock("other", "SCENE-other", ConfigMap("others", "1")))
		s.Apply()
		s.WriteFile("more.tf", "")
		s.LoseState()
		unchanged := s.UIDs(objects...)

		s.App(body("2"))
		s.Fails("apply").Says(SameNameError, `import the bundle with the ID "name=SCENE"`)
		if cli == "tofu" {
			s.Run("import", "kubeyaml_bundle.b", "name=SCENE")
		} else {
			s.WriteFile("more.tf", importBlock(`"name=SCENE"`))
		}
		s.Apply().Says("0 added, 1 changed, 0 destroyed").Lacks("others", "released", "will be deleted")
		unchanged()
		for _, reference := range objects {
			s.Expect(reference, IDLabel, s.Attribute("id"))
		}
		s.Expect("cm/conf", "data.k", "2")
		s.Settled().Lacks("Warning")
	})
}

// Without an edit, the create after a loss looks like a replacement, and succeeds to a bundle that is in no state.
func TestLostStateThatWasAppliedAgainComesBackToo(t *testing.T) {
	s := newScene(t)
	s.App(Docs(AppBody("1"), ConfigMap("dropped", "1")))
	s.Apply()
	unchanged := s.UIDs(append(AppObjects, "cm/dropped")...)
	s.LoseState()
	s.App(AppBody("1"))
	s.Apply().Says("successor", `"name=SCENE"`)

	s.Run("state", "rm", "kubeyaml_bundle.b")
	s.Fails("import", "kubeyaml_bundle.b", "name=SCENE-misspelt").
		Says(`No object belongs to bundle "SCENE-misspelt"`, "The bundles found are")
	s.WriteFile("more.tf", importBlock(`"name=SCENE"`))
	s.Apply().Warning("Objects will be released").Says("ConfigMap/SCENE/dropped")
	unchanged()
	s.Settled()

	t.Log("no label of the lost states is left to keep the destroy from deleting")
	s.WriteFile("more.tf", "")
	s.Destroy().Lacks("handed over")
	s.Absent(AppObjects...)
	s.Exist("cm/dropped")
}

func TestDestroyFromAnOldStateReleasesUnrecordedData(t *testing.T) {
	t.Parallel()
	later := Docs(ConfigMap("conf", "1"), ConfigMap("later", "1"), Deployment("web", "web", "replicas: 0"),
		PVC("data", ""), Workload("StatefulSet", "db", "db", "replicas: 0"), Namespace("SCENE-own"), WidgetCRD,
		Widget("w", "{size: 1}"), Doc("v1", "PersistentVolume", "SCENE",
			"spec: {storageClassName: SCENE, accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, csi: "+
				"{driver: example.com, volumeHandle: SCENE}}"))
	holders := map[string]string{
		"pvc/data": "PersistentVolumeClaim/SCENE/data", "pv/SCENE": "PersistentVolume/SCENE",
		"sts/db": "StatefulSet.apps/SCENE/db", "ns/SCENE-own": "Namespace/SCENE-own",
		CRDRef: "widgets.SCENE.example.com", "widget/w": "Widget.SCENE.example.com/SCENE/w",
	}
	fromOldState := func(t *testing.T, cli string, arguments ...string) *scene {
		t.Parallel()
		s := sceneOn(t, cli, shared)
		s.App(ConfigMap("conf", "1"), arguments...)
		s.Apply()
		old := s.StateText()
		s.App(later, arguments...)
		s.Apply()
		s.WriteFile("terraform.tfstate", old)
		s.App(ConfigMap("conf", "1"), arguments...)
		return s
	}
	for _, cli := range bothCLIs {
		t.Run(cli, func(t *testing.T) {
			s := fromOldState(t, cli)
			planned := s.Run("plan", "-destroy", "-out=reviewed")
			planned.Warning("The destroy will delete objects that this state never recorded").
				Says("ConfigMap/SCENE/later", "Deployment.apps/SCENE/web").Lacks("PersistentVolume")
			applied := s.Apply("reviewed")
			s.Absent("cm/conf", "cm/later", "deploy/web")
			for reference, name := range holders {
				planned.Warning("Objects will be released").Says(name)
				applied.Warning("Objects were released").Says(name)
				s.Expect(reference, IDLabel, nil)
				s.Expect(reference, "metadata.deletionTimestamp", nil)
			}
		})
	}
	t.Run("force_destroy", func(t *testing.T) {
		s := fromOldState(t, defaultCLI, "force_destroy = true")
		destroyed := s.Destroy().Lacks("released")
		for reference, name := range holders {
			destroyed.Warning("The destroy will delete objects that this state never recorded").Says(name)
			s.Absent(reference)
		}
	})
}

// The state recorded a claim of this name, but not this claim.
func TestOldStateDoesNotDeleteALaterClaimOfTheSameName(t *testing.T) {
	s := newScene(t)
	s.App(Docs(ConfigMap("conf", "1"), PVC("data", "")), "force_destroy = true")
	s.Apply()
	old := s.StateText()
	s.Apply(replaceBundle)
	unchanged, current := s.UIDs("cm/conf", "pvc/data"), s.StateText()
	s.WriteFile("terraform.tfstate", old)
	s.Destroy().Lacks("will delete")
	unchanged()
	s.WriteFile("terraform.tfstate", current)
	s.Settled()
}
