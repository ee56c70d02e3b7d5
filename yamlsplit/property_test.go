package yamlsplit

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"

	kjson "k8s.io/apimachinery/pkg/util/json"
	"pgregory.net/rapid"
	kubectlyaml "sigs.k8s.io/yaml"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/jsongen"
)

func TestMain(m *testing.M) { jsongen.Seeded(m) }

func objectsOf(docs []Document) []map[string]any {
	objects := []map[string]any{}
	for _, doc := range docs {
		objects = append(objects, doc.Object)
	}
	return objects
}

func asKubectl(text string) (object map[string]any, err error) {
	encoded, err := kubectlyaml.YAMLToJSON([]byte(text))
	if err == nil {
		err = kjson.Unmarshal(encoded, &object)
	}
	return object, err
}

func TestJoinedObjectsReadBackHereAndInKubectl(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := jsongen.Object().Draw(t, "object")
		text, err := Join([]map[string]any{want})
		docs, _, splitErr := Split(text)
		fromKubectl, kubectlErr := asKubectl(text)
		err = errors.Join(err, splitErr, kubectlErr)
		if err != nil || !reflect.DeepEqual(docs[0].Object, want) || !reflect.DeepEqual(fromKubectl, want) {
			t.Fatalf("%v\n%s\nours: %#v\nkubectl's: %#v", err, text, docs, fromKubectl)
		}
	})
}

func TestAnyLayoutGivesTheSameObjects(t *testing.T) {
	starts := rapid.SampledFrom([]string{"", "\uFEFF", "# note\n"})
	separators := rapid.SampledFrom([]string{
		"---\n", "--- # note\n", "...\n", "...\n---\n", "---\n# note\n---  \n", "\uFEFF---\n",
	})
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.SliceOfN(jsongen.Object(), 1, 4).Draw(t, "objects")
		var text string
		for _, object := range want {
			var wrapped any = object
			for range rapid.IntRange(0, 2).Draw(t, "Lists") {
				wrapped = map[string]any{"kind": "List", "items": []any{wrapped}}
			}
			document, err := Join([]map[string]any{wrapped.(map[string]any)})
			if rapid.Bool().Draw(t, "JSON") {
				var encoded []byte
				encoded, err = json.MarshalIndent(wrapped, "", "\t")
				document = string(encoded) + "\n"
			}
			if err != nil {
				t.Fatal(err)
			}
			text += starts.Draw(t, "start") + document + separators.Draw(t, "separator")
		}
		text = strings.ReplaceAll(text, "\n", rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "line end"))
		if docs, _, err := Split(text); err != nil || !reflect.DeepEqual(objectsOf(docs), want) {
			t.Fatalf("%v\n%q\ngot %#v", err, text, docs)
		}
	})
}

func TestPlainScalarsReadAsKubectlReadsThem(t *testing.T) {
	scalar := rapid.OneOf(
		jsongen.Text,
		rapid.StringMatching(`[-+]?(0[xob]?|\.)?[0-9_a-fA-F]{0,4}([.:][0-9]{0,2})?([eE][-+]?[0-9]{1,2})?`),
		rapid.StringMatching(`(?i:y|n|yes|no|on|off|true|null|\.nan)`),
		rapid.StringMatching(`[0-9]{18,21}`),
		rapid.StringMatching(`!!(str|int|float|bool|binary) "?(1|1\.5|true|aGk=)"?`),
	)
	rapid.Check(t, func(t *rapid.T) {
		value := scalar.Draw(t, "scalar")
		text := object("a") + "v: " + value + "\n"
		want, err := asKubectl(text)
		if err != nil || strings.ContainsAny(value, "\n\r\u0085\u2028\u2029") {
			t.Skip()
		}
		if docs, _, err := Split(text); err != nil || !reflect.DeepEqual(docs[0].Object, want) {
			t.Fatalf("got %#v, %v; want %#v", docs, err, want["v"])
		}
	})
}

// FuzzSplit checks that any text is either refused with a Problem,
// or gives objects that survive being written and read again.
func FuzzSplit(f *testing.F) {
	for _, seed := range []string{
		object("a") + "---\n" + jsonObject("b"),
		"[" + jsonObject("a") + "]",
		"kind: PodList\napiVersion: v1\nitems:\n- &a {metadata: {name: a}}\n- <<: *a\n  k: |\n    0644\n",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		docs, _, err := Split(text)
		if err != nil {
			if _, ok := errors.AsType[*Problem](err); !ok {
				t.Fatal(err)
			}
			return
		}
		joined, err := Join(objectsOf(docs))
		again, _, splitErr := Split(joined)
		err = errors.Join(err, splitErr)
		if err != nil || !reflect.DeepEqual(objectsOf(again), objectsOf(docs)) {
			t.Fatalf("%v\n%s\nfirst %#v\nthen %#v", err, joined, docs, again)
		}
	})
}
