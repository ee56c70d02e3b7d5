package tfvalue

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"pgregory.net/rapid"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/jsongen"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/openapi"
)

func TestMain(m *testing.M) { jsongen.Seeded(m) }

// anySchema draws a schema that has nothing to do with the value, and that may lead back to itself.
func anySchema(t *rapid.T, depth int, parent *openapi.Schema) *openapi.Schema {
	if depth == 0 || rapid.IntRange(0, 5).Draw(t, "none") == 0 {
		return rapid.SampledFrom([]*openapi.Schema{nil, parent}).Draw(t, "end")
	}
	types := rapid.SampledFrom([]string{"", "object", "array", "string", "integer", "boolean"})
	s := &openapi.Schema{Type: types.Draw(t, "type"), Properties: map[string]*openapi.Schema{}}
	s.Items, s.Values = anySchema(t, depth-1, s), anySchema(t, depth-1, s)
	for _, name := range rapid.SliceOfN(jsongen.Name, 0, 2).Draw(t, "properties") {
		s.Properties[name] = anySchema(t, depth-1, s)
	}
	return s
}

// holds reports whether got is want, plus nothing but null fields.
func holds(got, want any) bool {
	switch want := want.(type) {
	case map[string]any:
		fields, ok := got.(map[string]any)
		for name, field := range fields {
			ok = ok && holds(field, want[name])
		}
		for name := range want {
			_, has := fields[name]
			ok = ok && has
		}
		return ok
	case []any:
		list, ok := got.([]any)
		return ok && slices.EqualFunc(list, want, holds)
	default:
		return got == want
	}
}

func TestAnyValueSurvivesAnySchemaAndTheWire(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := append([]any{}, rapid.SliceOfN(jsongen.Value(3), 0, 4).Draw(t, "values")...)
		for _, value := range []tftypes.Value{Typed(want, anySchema(t, 4, nil)), Literal(want)} {
			wire, err := tfprotov6.NewDynamicValue(tftypes.DynamicPseudoType, value)
			if err == nil {
				value, err = wire.Unmarshal(tftypes.DynamicPseudoType)
			}
			var got any
			if err == nil {
				got, err = JSON(value)
			}
			if err != nil || !holds(got, want) {
				t.Fatalf("got %#v, %v", got, err)
			}
		}
	})
}

func TestTypesComeFromTheSchemaWhereItFits(t *testing.T) {
	text := &openapi.Schema{Type: "string"}
	port := &openapi.Schema{Type: "object", Properties: map[string]*openapi.Schema{"name": text, "target": {}}}
	for _, c := range []struct {
		value  string
		schema *openapi.Schema
		want   string
	}{
		{`{"a": "b"}`, &openapi.Schema{Values: text}, `["map","string"]`},
		{`{}`, &openapi.Schema{Values: text}, `["map","string"]`},
		{`{"a": "b", "c": 1}`, &openapi.Schema{Values: text}, `["object",{"a":"string","c":"number"}]`},
		{`{"a": "b"}`, nil, `["object",{"a":"string"}]`},
		{`1`, text, `"number"`},
		{
			`[{"target": 1}, {"name": "b"}]`,
			&openapi.Schema{Items: port},
			`["list",["object",{"name":"string","target":"number"}]]`,
		},
		{
			`[{"target": 1}, {"target": "b"}]`,
			&openapi.Schema{Items: port},
			`["tuple",[["object",{"name":"string","target":"number"}],` +
				`["object",{"name":"string","target":"string"}]]]`,
		},
		{
			`{}`,
			&openapi.Schema{Properties: map[string]*openapi.Schema{"port": port, "names": {Items: text}}},
			`["object",{"names":["list","string"],"port":"dynamic"}]`,
		},
	} {
		var value any
		err := kjson.Unmarshal([]byte(c.value), &value)
		if got, _ := json.Marshal(Typed(value, c.schema).Type()); err != nil || string(got) != c.want {
			t.Errorf("%s: got %s, %v", c.value, got, err)
		}
	}
}
