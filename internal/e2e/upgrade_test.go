package e2e

import (
	"encoding/json"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

// The fixtures in testdata/upgrade were written by the first release, which had no labels for successors or for
// unfinished creates. Each is a state and the objects that went with it, for AppBody("1") in a scene named saved-NAME:
//
//	finished  after a create
//	tainted   after a create that failed at the Deployment
//	deposed   after a replacement under create_before_destroy that failed at the Deployment

// restore puts a fixture into the scene, under the scene's name and with the UIDs that its objects get there.
func (s *scene) restore(fixture string) {
	s.T.Helper()
	replacements := []string{"saved-" + fixture, s.Name}
	saved := strings.NewReplacer(replacements...).Replace(ReadFile(s.T, "testdata", "upgrade", fixture+".objects.yaml"))
	var list map[string]any
	Must(s.T, yaml.Unmarshal([]byte(saved), &list))
	for _, object := range fieldpath.List(list, "items") {
		metadata := fieldpath.Map(object, "metadata")
		savedUID, managedFields := fieldpath.Text(metadata, "uid"), metadata["managedFields"]
		delete(metadata, "resourceVersion")
		delete(metadata, "uid")
		text, err := json.Marshal(object)
		Must(s.T, err)
		collection := map[string]string{
			"ConfigMap": "cm", "Secret": "secret", "PersistentVolumeClaim": "pvc", "Deployment": "deploy",
		}[fieldpath.Text(object, "kind")]
		s.Create(collection, string(text))

		reference := collection + "/" + fieldpath.Text(metadata, "name")
		text, err = json.Marshal(map[string]any{"metadata": map[string]any{"managedFields": managedFields}})
		Must(s.T, err)
		s.Patch(reference, string(text)) // the create has made the test the manager of every field
		replacements = append(replacements, savedUID, s.UID(reference))
	}

	state := ReadFile(s.T, "testdata", "upgrade", fixture+".tfstate")
	s.openState(replaceInState(s.T, state, strings.NewReplacer(replacements...)))
}

func TestFinishedBundleOfTheFirstReleaseCarriesOn(t *testing.T) {
	s := newScene(t)
	s.restore("finished")
	unchanged := s.UIDs(AppObjects...)
	s.App(AppBody("1"))
	s.Settled().Lacks("Warning")

	staging := s.neighbour()
	staging.App(AppBody("2"))
	staging.Fails("apply").Says(SameNameError)
	s.WriteFile("main.tf", bundleBlock("new", "SCENE", AppBody("1")))
	s.Fails("plan").Says(overlapError)

	s.App(AppBody("1"), createBeforeDestroy)
	s.Apply(replaceBundle)
	unchanged()
	s.LabelledOnly(s.Attribute("id"), AppObjects...)
	s.Settled()
}

func TestTaintedCreateOfTheFirstReleaseResumes(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ fixture, cli, value, lifecycle string }{
		"edited":                      {"tainted", "terraform", "2", ""},
		"unedited on tofu":            {"tainted", "tofu", "1", ""},
		"under create_before_destroy": {"tainted", defaultCLI, "1", createBeforeDestroy},
		"with a deposed instance":     {"deposed", defaultCLI, "1", createBeforeDestroy},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := sceneOn(t, c.cli, shared)
			s.restore(c.fixture)
			unchanged := s.UIDs(AppObjects...)
			s.App(AppBody(c.value), c.lifecycle)
			s.Apply().Says("nothing will be deleted").Lacks("would be refused")
			unchanged()
			s.Expect("cm/conf", "data.k", c.value)
			s.Equal("the instances", len(s.instances()), 1)
			s.LabelledOnly(s.Attribute("id"), AppObjects...)
			s.Settled()
		})
	}
}

// Without the label of an unfinished create, this looks like any replacement that changes objects.
func TestEditedRetryOfTheFirstReleaseUnderCreateBeforeDestroyNeedsAdopt(t *testing.T) {
	s := newScene(t)
	s.restore("tainted")
	unchanged := s.UIDs(AppObjects...)
	s.App(AppBody("2"), createBeforeDestroy)
	s.Fails("apply").Says(SameNameError, AdoptAlways)
	s.App(AppBody("2"), createBeforeDestroy, AdoptAlways)
	s.Apply()
	unchanged()
	s.Expect("cm/conf", "data.k", "2")
	s.LabelledOnly(s.Attribute("id"), AppObjects...)
}

func TestTaintedCreateOfTheFirstReleaseCanBeDestroyed(t *testing.T) {
	s := newScene(t)
	s.restore("tainted")
	s.App(AppBody("1"))
	s.Exist("cm/conf", "secret/login", "pvc/data")
	s.Destroy()
	s.Absent(AppObjects...)
}
