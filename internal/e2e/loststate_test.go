package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/testcluster"
)

func (s *scene) loseState() {
	s.t.Helper()
	must(s.t, os.Remove(filepath.Join(s.Dir, "terraform.tfstate")))
}

func TestLostStateComesBackByAnImportOfItsName(t *testing.T) {
	onBothCLIsIfThorough(t, func(t *testing.T, cli string) {
		s := sceneOn(t, cli, shared)
		body := func(value string) string {
			return docs(appBody(value), namespace("SCENE-own"), configMap("SCENE-own/inside", "1"), widgetCRD,
				widget("w", "{size: 1}"), service("web", "selector: {app: web}"))
		}
		objects := append([]string{"ns/SCENE-own", "cm/SCENE-own/inside", crdRef, "widget/w", "svc/web"}, appObjects...)
		s.app(body("1"))
		s.write("more.tf", bundleBlock("other", "SCENE-other", configMap("others", "1")))
		s.apply()
		s.write("more.tf", "")
		s.loseState()
		unchanged := s.uids(objects...)

		s.app(body("2"))
		s.fails("apply").says(sameNameError, `import the bundle with the ID "name=SCENE"`)
		if cli == "tofu" {
			s.run("import", "kubeyaml_bundle.b", "name=SCENE")
		} else {
			s.write("more.tf", importBlock(`"name=SCENE"`))
		}
		s.apply().says("0 added, 1 changed, 0 destroyed").lacks("others", "released", "will be deleted")
		unchanged()
		for _, reference := range objects {
			s.expect(reference, idLabel, s.attribute("id"))
		}
		s.expect("cm/conf", "data.k", "2")
		s.settled().lacks("Warning")
	})
}

// Without an edit, the create after a loss looks like a replacement, and succeeds to a bundle that is in no state.
func TestLostStateThatWasAppliedAgainComesBackToo(t *testing.T) {
	s := newScene(t)
	s.app(docs(appBody("1"), configMap("dropped", "1")))
	s.apply()
	unchanged := s.uids(append(appObjects, "cm/dropped")...)
	s.loseState()
	s.app(appBody("1"))
	s.apply().says("successor", `"name=SCENE"`)

	s.run("state", "rm", "kubeyaml_bundle.b")
	s.fails("import", "kubeyaml_bundle.b", "name=SCENE-misspelt").
		says(`No object belongs to bundle "SCENE-misspelt"`, "The bundles found are")
	s.write("more.tf", importBlock(`"name=SCENE"`))
	s.apply().warning("Objects will be released").says("ConfigMap/SCENE/dropped")
	unchanged()
	s.settled()

	t.Log("no label of the lost states is left to keep the destroy from deleting")
	s.write("more.tf", "")
	s.destroy().lacks("handed over")
	s.absent(appObjects...)
	s.exist("cm/dropped")
}

func TestDestroyAgainstTheWrongClusterIsUndoneByAnImport(t *testing.T) {
	s := newScene(t)
	s.app(appBody("1"))
	s.apply()
	unchanged := s.uids(appObjects...)

	wrong := ownCluster(t, testcluster.APIOnly)
	s.write("kubeconfig", wrong.KubeconfigFor(wrong.Host, wrong.Token))
	s.destroy().says("IS THIS THE RIGHT CLUSTER?", "name=")
	s.fails("import", "kubeyaml_bundle.b", "name=SCENE").says("The bundles found are: none")

	s.connect(s.cluster.Host, s.cluster.Token)
	s.run("import", "kubeyaml_bundle.b", "name=SCENE")
	s.apply()
	unchanged()
	s.settled()
	s.destroy()
	s.absent(appObjects...)
}

func TestDestroyFromAnOldStateReleasesUnrecordedData(t *testing.T) {
	t.Parallel()
	later := docs(configMap("conf", "1"), configMap("later", "1"), deployment("web", "web", "replicas: 0"),
		pvc("data", ""), workload("StatefulSet", "db", "db", "replicas: 0"), namespace("SCENE-own"), widgetCRD,
		widget("w", "{size: 1}"), doc("v1", "PersistentVolume", "SCENE",
			"spec: {storageClassName: SCENE, accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, csi: "+
				"{driver: example.com, volumeHandle: SCENE}}"))
	holders := map[string]string{
		"pvc/data": "PersistentVolumeClaim/SCENE/data", "pv/SCENE": "PersistentVolume/SCENE",
		"sts/db": "StatefulSet.apps/SCENE/db", "ns/SCENE-own": "Namespace/SCENE-own",
		crdRef: "widgets.SCENE.example.com", "widget/w": "Widget.SCENE.example.com/SCENE/w",
	}
	fromOldState := func(t *testing.T, cli string, arguments ...string) *scene {
		t.Parallel()
		s := sceneOn(t, cli, shared)
		s.app(configMap("conf", "1"), arguments...)
		s.apply()
		old := s.stateText()
		s.app(later, arguments...)
		s.apply()
		s.write("terraform.tfstate", old)
		s.app(configMap("conf", "1"), arguments...)
		return s
	}
	for _, cli := range bothCLIs {
		t.Run(cli, func(t *testing.T) {
			s := fromOldState(t, cli)
			planned := s.run("plan", "-destroy", "-out=reviewed")
			planned.warning("The destroy will delete objects that this state never recorded").
				says("ConfigMap/SCENE/later", "Deployment.apps/SCENE/web").lacks("PersistentVolume")
			applied := s.apply("reviewed")
			s.absent("cm/conf", "cm/later", "deploy/web")
			for reference, name := range holders {
				planned.warning("Objects will be released").says(name)
				applied.warning("Objects were released").says(name)
				s.expect(reference, idLabel, nil)
				s.expect(reference, "metadata.deletionTimestamp", nil)
			}
		})
	}
	t.Run("force_destroy", func(t *testing.T) {
		s := fromOldState(t, defaultCLI, "force_destroy = true")
		destroyed := s.destroy().lacks("released")
		for reference, name := range holders {
			destroyed.warning("The destroy will delete objects that this state never recorded").says(name)
			s.absent(reference)
		}
	})
}

func TestOldStateDeletesNoUnrecordedDataWithItsNamespace(t *testing.T) {
	s := newScene(t)
	s.app(namespace("SCENE-own"))
	s.apply()
	old := s.stateText()
	s.app(docs(namespace("SCENE-own"), pvc("SCENE-own/data", "")))
	s.apply()
	unchanged := s.uids("ns/SCENE-own", "pvc/SCENE-own/data")
	s.write("terraform.tfstate", old)
	s.destroy().says("PersistentVolumeClaim/SCENE-own/data needs it")
	unchanged()
}

// The state recorded a claim of this name, but not this claim.
func TestOldStateDoesNotDeleteALaterClaimOfTheSameName(t *testing.T) {
	s := newScene(t)
	s.app(docs(configMap("conf", "1"), pvc("data", "")))
	s.apply()
	old := s.stateText()
	s.apply(replaceBundle)
	unchanged, current := s.uids("cm/conf", "pvc/data"), s.stateText()
	s.write("terraform.tfstate", old)
	s.destroy().lacks("will delete")
	unchanged()
	s.write("terraform.tfstate", current)
	s.settled()
}
