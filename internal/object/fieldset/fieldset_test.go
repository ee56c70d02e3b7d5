package fieldset

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Released state holds a digest of these bytes, so they must not change with the library that writes them.
func TestMarshalJSONIsStable(t *testing.T) {
	for name, c := range map[string]struct{ fieldsV1, want string }{
		"nothing": {`{}`, `{}`},
		"order": {
			`{"i:2":{}, "v:1":{}, "k:{\"a\":1}":{}, "f:b":{"f:c":{}, ".":{}}, "f:a":{}, "f:B":{}}`,
			`{"f:B":{},"f:a":{},"f:b":{".":{},"f:c":{}},"k:{\"a\":1}":{},"v:1":{},"i:2":{}}`,
		},
		"ports": {
			`{"k:{\"protocol\":\"TCP\",\"port\":443}":{}, "k:{\"port\":80,\"protocol\":\"TCP\"}":{}}`,
			`{"k:{\"port\":80,\"protocol\":\"TCP\"}":{},"k:{\"port\":443,\"protocol\":\"TCP\"}":{}}`,
		},
		"numbers": {
			`{"v:1e21":{}, "v:9007199254740993":{}, "v:1000000":{}, "v:2.0":{}, "v:1.5":{}, "v:-1":{}}`,
			`{"v:-1":{},"v:1.5":{},"v:2":{},"v:1000000":{},"v:9007199254740992":{},"v:1e+21":{}}`,
		},
		"escapes in a field's name": {
			`{"f:a\"b\\c\n\u0001/<&>":{}}`,
			`{"f:a\"b\\c\n\u0001/<&>":{}}`,
		},
		"escapes in a key": {
			`{"k:{\"name\":\"a\\\"b\\\\c\\n<&>\"}":{}}`,
			`{"k:{\"name\":\"a\\\"b\\\\c\\n\\u003c\\u0026\\u003e\"}":{}}`,
		},
		"non-ASCII": {
			`{"f:\u00e9":{}, "k:{\"name\":\"日本\"}":{}, "v:\"\ud83d\ude00\"":{}}`,
			`{"f:é":{},"k:{\"name\":\"日本\"}":{},"v:\"😀\"":{}}`,
		},
	} {
		got, err := Of(metav1.ManagedFieldsEntry{FieldsV1: metav1.NewFieldsV1(c.fieldsV1)}).MarshalJSON()
		if err != nil || string(got) != c.want {
			t.Errorf("%s: got %s, %v; want %s", name, got, err, c.want)
		}
	}
}
