package input

import (
	"strings"
	"testing"
)

func TestEquivalentSeesThroughLayoutAndOrderOnly(t *testing.T) {
	document := func(name, rest string) string {
		return "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: " + name + "}\n" + rest
	}
	var shared string
	for _, name := range strings.Split("cdefghijklmopq", "") {
		shared += document(name, "") + "---\n"
	}
	a, b := document("a", "data: {k: v}\n"), document("b", "data:\n  k: |\n    text\n")
	for other, want := range map[string]bool{
		shared + b + "---\n" + a:                                     true,
		b + "---\n" + shared + "# comment\n" + a + "---\n":           true,
		shared + a + "---\n" + b + "---\n# nothing\n":                true,
		strings.ReplaceAll(shared+a+"---\n"+b, "\n", "\r\n"):         true,
		shared + a + "---\n" + strings.TrimSuffix(b, "\n"):           true,
		shared + a + "---\n" + strings.Replace(b, "|", "|-", 1):      false,
		shared + a + "---\n" + a + "---\n" + b:                       false,
		shared + a + "---\n":                                         false,
		shared + strings.Replace(a, "k: v", "k: w", 1) + "---\n" + b: false,
		shared + a + "---\n" + b + "---\n[":                          false,
		"":                                                           false,
	} {
		if got := Equivalent(shared+a+"---\n"+b, other); got != want {
			t.Errorf("got %v for:\n%s", got, strings.Replace(other, shared, "(shared)\n", 1))
		}
	}
}
