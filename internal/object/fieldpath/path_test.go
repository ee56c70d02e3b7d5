package fieldpath

import (
	"encoding/json"
	"fmt"
	"testing"
)

func TestPathsFindValuesAndPrintAsWritten(t *testing.T) {
	var root map[string]any
	const object = `{"m": {"a.b/c": 1, "d": 2}, "l": [{"name": "x.y", "port": 80, "v": 3}, {"name": "a b", "v": 4}]}`
	if err := json.Unmarshal([]byte(object), &root); err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]string{
		`m.d`: "[2]", `m["a.b/c"]`: "[1]", `m[*]`: "[1 2]",
		`l[1].v`: "[4]", `l[*].v`: "[3 4]", `l[name="x.y"].v`: "[3]", `l[name="a b"].v`: "[4]",
		`l[port=80].v`: "[3]", `l[9].v`: "[]", `m.d.e`: "[]", `l.v`: "[]", `m[0]`: "[]",
	} {
		path, err := Parse(text)
		var values []any
		for _, found := range path.Find(root) {
			values = append(values, found.Value)
		}
		if err != nil || fmt.Sprint(values) != want || path.String() != text {
			t.Errorf("%s: got %v, printed as %s, %v", text, values, path, err)
		}
	}
	if got := MustParse("l[name=x.y]").Without(root); len(List(got, "l")) != 1 || len(List(root, "l")) != 2 {
		t.Errorf("removing an element gave %v, and left %v", got, root)
	}
}

func TestMalformedPathsAreRefused(t *testing.T) {
	for _, text := range []string{
		"", "a.", "a..b", "a[", "a[]", "a[-1]", "a[b]", "a[b=]", `a["b]`, "a b", "a[?(@.b=='c')]", "a[b==c]",
	} {
		if path, err := Parse(text); err == nil {
			t.Errorf("%q was read as %s", text, path)
		}
	}
}
