package e2e

import (
	"encoding/json"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

// The fixtures in testdata/upgrade were written by the first release, which had no labels for successors or for
// unfinished creates. Each is a state and the objects that went with it, for appBody("1") in a scene named saved-NAME:
//
//	finished  after a create
//	tainted   after a create that failed at the Deployment
//	deposed   after a replacement under create_before_destroy that failed at the Deployment

// restore puts a fixture into the scene, under the scene's name and with the UIDs that its objects get there.
func (s *scene) restore(fixture string) {
	s.t.Helper()
	replacements := []string{"saved-" + fixture, s.name}
	saved := strings.NewReplacer(replacements...).Replace(readFile(s.t, "testdata", "upgrade", fixture+".objects.yaml"))
	var list map[string]any
	must(s.t, yaml.Unmarshal([]byte(saved), &list))
	for _, object := range fieldpath.List(list, "items") {
		metadata := fieldpath.Map(object, "metadata")
		savedUID, managedFields := fieldpath.Text(metadata, "uid"), metadata["managedFields"]
		delete(metadata, "resourceVersion")
		delete(metadata, "uid")
		text, err := json.Marshal(object)
		must(s.t, err)
		collection := map[string]string{
			"ConfigMap": "cm", "Secret": "secret", "PersistentVolumeClaim": "pvc", "Deployment": "deploy",
		}[fieldpath.Text(object, "kind")]
		s.create(collection, string(text))

		reference := collection + "/" + fieldpath.Text(metadata, "name")
		text, err = json.Marshal(map[string]any{"metadata": map[string]any{"managedFields": managedFields}})
		must(s.t, err)
		s.patch(reference, string(text)) // the create has made the test the manager of every field
		replacements = append(replacements, savedUID, s.uid(reference))
	}

	state := readFile(s.t, "testdata", "upgrade", fixture+".tfstate")
	s.openState(replaceInState(s.t, state, strings.NewReplacer(replacements...)))
}

func TestFinishedBundleOfTheFirstReleaseCarriesOn(t *testing.T) {
	s := newScene(t)
	s.restore("finished")
	unchanged := s.uids(appObjects...)
	s.app(appBody("1"))
	s.settled().lacks("Warning")

	staging := s.neighbour()
	staging.app(appBody("2"))
	staging.fails("apply").says(sameNameError)
	s.write("main.tf", bundleBlock("new", "SCENE", appBody("1")))
	s.fails("plan").says(overlapError)

	s.app(appBody("1"), createBeforeDestroy)
	s.apply(replaceBundle)
	unchanged()
	s.labelledOnly(s.attribute("id"), appObjects...)
	s.settled()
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
			unchanged := s.uids(appObjects...)
			s.app(appBody(c.value), c.lifecycle)
			s.apply().says("nothing will be deleted").lacks("would be refused")
			unchanged()
			s.expect("cm/conf", "data.k", c.value)
			s.equal("the instances", len(s.instances()), 1)
			s.labelledOnly(s.attribute("id"), appObjects...)
			s.settled()
		})
	}
}

// Without the label of an unfinished create, this looks like any replacement that changes objects.
func TestEditedRetryOfTheFirstReleaseUnderCreateBeforeDestroyNeedsAdopt(t *testing.T) {
	s := newScene(t)
	s.restore("tainted")
	unchanged := s.uids(appObjects...)
	s.app(appBody("2"), createBeforeDestroy)
	s.fails("apply").says(sameNameError, adoptAlways)
	s.app(appBody("2"), createBeforeDestroy, adoptAlways)
	s.apply()
	unchanged()
	s.expect("cm/conf", "data.k", "2")
	s.labelledOnly(s.attribute("id"), appObjects...)
}

func TestTaintedCreateOfTheFirstReleaseCanBeDestroyed(t *testing.T) {
	s := newScene(t)
	s.restore("tainted")
	s.app(appBody("1"))
	s.exist("cm/conf", "secret/login", "pvc/data")
	s.destroy()
	s.absent(appObjects...)
}
