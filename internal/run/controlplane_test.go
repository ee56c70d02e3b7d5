package run_test

import (
	"fmt"
	"net/http"
	"testing"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
)

// installBlueprints adds a kind whose objects bring CRDs, as those of Crossplane and kro do.
func (s *scene) installBlueprints() {
	s.Create("crd", `
metadata: {name: blueprints.SCENE.factory.example.com}
spec:
  group: SCENE.factory.example.com
  scope: Namespaced
  names: {kind: Blueprint, plural: blueprints}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]`)
	s.Await("/apis/SCENE.factory.example.com/v1")
}

func TestObjectsThatWaitForTheirKindDoNotStarveTheOneThatBringsIt(t *testing.T) {
	s := newScene(t)
	s.installBlueprints()

	const count = 45
	var documents, references []string
	for i := range count {
		documents = append(documents, Widget(fmt.Sprint("w-", i), "{}"))
		references = append(references, fmt.Sprint("widget/w-", i))
	}
	// It comes last in the body, and by its group and its name too.
	s.Bundle(Docs(append(documents, Doc("SCENE.factory.example.com/v1", "Blueprint", "zz", ""))...), Timeouts("30s"))

	s.Proxy().Inject(func(_ int, w http.ResponseWriter, r *http.Request, next http.Handler) {
		next.ServeHTTP(w, r)
		if WriteOf("zz")(r) && s.Get(CRDRef) == nil { // the stand-in controller
			s.Create("crd", WidgetCRD)
		}
	})
	s.Apply()
	s.Exist(references...)
	s.Settled()
}
