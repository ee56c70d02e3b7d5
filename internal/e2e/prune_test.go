package e2e

import (
	"testing"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
)

func TestCreateBeforeDestroyReleasesTheOldObjectsThoughTheBodiesShareNone(t *testing.T) {
	s := newScene(t)
	s.Bundle(ConfigMap("old", "1"), createBeforeDestroy)
	s.Apply()
	unchanged := s.UIDs("cm/old")

	s.Bundle(ConfigMap("new", "1"), createBeforeDestroy)
	s.Apply("-replace=kubeyaml_bundle.b").Says("Objects were released", "ConfigMap/SCENE/old: a newer bundle")
	unchanged()
	s.Expect("cm/old", IDLabel, nil)
	s.Expect("cm/new", IDLabel, s.Attribute("id"))
	s.Settled()
}
