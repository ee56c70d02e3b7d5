package diff

import (
	"reflect"
	"testing"

	"sigs.k8s.io/yaml"
)

func TestKeepAdditions(t *testing.T) {
	parse := func(text string) (value any) {
		if err := yaml.Unmarshal([]byte(text), &value); err != nil {
			t.Fatal(err)
		}
		return value
	}
	for _, c := range []struct{ what, before, declared, live, want string }{
		{"a key", "{a: x}", "{a: x}", "{a: x, h: z}", "{a: x, h: z}"},
		{"a key beside one that changes", "{a: x}", "{a: w}", "{a: x, h: z}", "{a: w, h: z}"},
		{"a key beside one that goes", "{a: x, b: x}", "{a: x}", "{a: x, b: x, h: z}", "{a: x, h: z}"},
		{"a key that is now declared", "{a: x}", "{a: x, h: w}", "{a: x, h: z}", "{a: x, h: w}"},
		{"an update that has arrived", "{a: x}", "{a: w}", "{a: w, h: z}", "{a: w, h: z}"},
		{"a changed value is drift", "{a: x}", "{a: x}", "{a: w, h: z}", "{a: x}"},
		{"so is a missing one", "{a: x}", "{a: x}", "{h: z}", "{a: x}"},
		{"and another order", "[a, b]", "[a, b]", "[b, a, h]", "[a, b]"},
		{"and another type", "{a: []}", "{a: []}", "{a: x}", "{a: []}"},
		{"an element keeps its place", "[a]", "[a]", "[h, a]", "[h, a]"},
		{"and follows a list that changes", "[a, b]", "[c, a]", "[h, a, b]", "[c, a, h]"},
		{"an element that is now declared", "[a]", "[a, h]", "[a, h]", "[a, h]"},
		{"an element with a default goes", "[{k: a}]", "[{k: b}]", "[{k: a, d: x}, {k: h}]", "[{k: b}, {k: h}]"},
		{"a list that goes", "{l: [a], m: {a: x}}", "{}", "{l: [a, h], m: {a: x}}", "{l: [h]}"},
		{"a mapping that goes", "{l: [a], m: {a: x}}", "{}", "{l: [a], m: {a: x, h: z}}", "{m: {h: z}}"},
	} {
		got := KeepAdditions(parse(c.before), parse(c.declared), parse(c.live))
		if !reflect.DeepEqual(got, parse(c.want)) {
			t.Errorf("%s: got %v, want %s", c.what, got, c.want)
		}
	}
}
