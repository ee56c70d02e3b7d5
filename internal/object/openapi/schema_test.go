package openapi

import (
	"reflect"
	"testing"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/yamlsplit"
)

const widgetCRD = `
spec:
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        type: object
        properties:
          size: {type: integer, default: 1}
          note: {type: string, nullable: true}
          name: {type: string}
          parts:
            type: array
            items: {type: object, properties: {size: {type: integer, default: 2}, name: {type: string}}}
`

func mappingOf(t *testing.T, text string) map[string]any {
	t.Helper()
	value, err := yamlsplit.Value(text)
	if err != nil {
		t.Fatal(err)
	}
	return fieldpath.Map(value)
}

func TestOnlyAFieldCountsAsANull(t *testing.T) {
	for text, want := range map[string]bool{
		"{}": false, "{a: [null, 1]}": false, "{a: null}": true, "{a: [{b: 1}, {b: null}], c: 1}": true,
	} {
		if got := HasNull(mappingOf(t, text)); got != want {
			t.Errorf("%s: got %v", text, got)
		}
	}
	if HasNull(nil) {
		t.Error("nothing at all has a null field")
	}
}

func TestNullsAndDefaultsAreJudgedAtEveryDepth(t *testing.T) {
	const document = "{size: 1, note: null, name: null, other: null, parts: [null, {name: null}, {size: 2}]}"
	crd, object := mappingOf(t, widgetCRD), mappingOf(t, document)
	schema := OfCRD(crd, "v1")
	version, _ := Define(crd).Version("v1")
	for _, c := range []struct {
		got  any
		want string
	}{
		{schema.WithoutForbiddenNulls(object), "{size: 1, note: null, other: null, parts: [null, {}, {size: 2}]}"},
		{schema.WithoutDefaults(object), "{note: null, name: null, other: null, parts: [null, {name: null}, {}]}"},
		{version.stored(object), "{size: 1, note: null, parts: [null, {size: 2}, {size: 2}]}"},
		{version.stored(mappingOf(t, "{size: null}")), "{size: 1}"},
		{object, document},
	} {
		if !reflect.DeepEqual(c.got, mappingOf(t, c.want)) {
			t.Errorf("got %v, want %s", c.got, c.want)
		}
	}
}
