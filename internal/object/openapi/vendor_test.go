package openapi_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/openapi"
)

func TestVendorsCustomResourcesFitTheirCRDs(t *testing.T) {
	folder := os.Getenv("KUBEYAML_BUNDLES")
	if folder == "" {
		t.Skip("set KUBEYAML_BUNDLES to a folder of vendor bundles")
	}
	files, _ := filepath.Glob(filepath.Join(folder, "*.yaml"))
	var objects []*input.Object
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		b, err := input.Build(input.Source{Body: new(string(text)), Namespace: "default"})
		if err != nil {
			t.Fatal(err)
		}
		objects = append(objects, b.Objects...)
	}

	checked := 0
	for _, crd := range objects {
		if crd.Key.GroupKind() != kinds.CRD {
			continue
		}
		definition := openapi.Define(crd.Content)
		if storage := definition.Storage(); storage.MayDropFrom(storage) {
			t.Errorf("%s is narrower than itself", crd)
		}
		for _, o := range objects {
			if !crd.Defines(o.Key) {
				continue
			}
			version, _ := definition.Version(o.Version)
			if faults := version.ValidateDocument(o.Content); len(faults) > 0 {
				t.Errorf("%s: %v", o, faults)
			}
			if faults := version.ValidateDocument(fieldpath.With(o.Content, "x", "spec", "typo")); len(faults) != 1 {
				t.Errorf("%s with a typo: %v", o, faults)
			}
			checked++
		}
	}
	if t.Logf("checked %d custom resources", checked); checked == 0 {
		t.Error("no bundle has a custom resource")
	}
}
