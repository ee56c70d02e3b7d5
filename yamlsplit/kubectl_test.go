package yamlsplit

import (
	"bufio"
	"errors"
	"io"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	kjson "k8s.io/apimachinery/pkg/util/json"
	kyaml "k8s.io/apimachinery/pkg/util/yaml"
	kubectlyaml "sigs.k8s.io/yaml"
)

// readAsKubectl returns the documents that are not empty, by the two steps that kubectl takes.
func readAsKubectl(text string) ([]map[string]any, error) {
	reader := kyaml.NewYAMLReader(bufio.NewReader(strings.NewReader(text)))
	objects := []map[string]any{}
	for {
		document, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return objects, nil
		}
		if err == nil {
			document, err = kubectlyaml.YAMLToJSON(document)
		}
		var object map[string]any
		if err == nil {
			err = kjson.Unmarshal(document, &object)
		}
		if err != nil {
			return nil, err
		}
		if object != nil {
			objects = append(objects, object)
		}
	}
}

func TestKubectlsOwnReadings(t *testing.T) {
	for value, want := range map[string]string{
		"{a: 1, <<: {a: 2}}":          `{"a":2}`,
		"{<<: {a: 2}, a: 1}":          `{"a":1}`,
		"{<<: {a: 1}, <<: {a: 2}}":    `{"a":2}`,
		"{<<: [{a: 1}, {a: 2}]}":      `{"a":1}`,
		"[a:]":                        `["a:"]`,
		"[a, -, b]":                   `["a","-","b"]`,
		"{a: -}":                      `{"a":"-"}`,
		`"a"#note`:                    `"a"`,
		"'a'#note":                    `"a"`,
		"[a]#note":                    `["a"]`,
		"{a: b}#note":                 `{"a":"b"}`,
		`"it\'s"`:                     `"it's"`,
		"|\n  a":                      `"a\n"`,
		">\n  a\n  b":                 `"a b\n"`,
		"|-\n  a":                     `"a"`,
		"|+\n  a\n  ":                 `"a\n\n"`,
		"|\r\r\n  a\r\r\n  b\r\r\n":   `"a\nb\n"`,
		"a\n---\u00a0\n":              `"a"`,
		"[é, ! 12, &a ! no, *a, 12]":  `["é","12","no","no",12]`,
		"[?! , a]":                    `[{"":null},"a"]`,
		"{1e6: a, 3.14159265358: b}":  `{"1e+06":"a","3.1415927":"b"}`,
		"{.inf: a, 0x10: b, off: c}":  `{".inf":"a","16":"b","false":"c"}`,
		"[2001-01-01, 1:30, 1_0, 08]": `["2001-01-01","1:30",10,8]`,
	} {
		text := object("a") + "v: " + value
		docs, _, err := Split(text)
		fromKubectl, kubectlErr := readAsKubectl(text)
		if err := errors.Join(err, kubectlErr); err != nil {
			t.Errorf("%q: %v", value, err)
			continue
		}
		got, _ := kjson.Marshal(docs[0].Object["v"])
		if string(got) != want || !reflect.DeepEqual(objectsOf(docs), fromKubectl) {
			t.Errorf("%q: got %s, want %s; kubectl reads %v", value, got, want, fromKubectl)
		}
	}
}

func TestValidYAMLThatKubectlRefusesIsRefusedWithItsLine(t *testing.T) {
	for _, value := range []string{"[http://host?a=b]", "[&a.b 'no', *a.b]"} {
		text := object("a") + "v: " + value
		_, _, err := Split(text)
		_, kubectlErr := readAsKubectl(text)
		problem, _ := errors.AsType[*Problem](err)
		if kubectlErr == nil || problem == nil || problem.Line != strings.Count(text, "\n")+1 {
			t.Errorf("%q: got %v, and from kubectl %v", value, err, kubectlErr)
		}
	}
}

func TestAMergeWarnsOnlyWhenItOverrulesAKey(t *testing.T) {
	for value, want := range map[string]int{
		"{a: 1, b: 1, <<: {a: 2, b: 2}}": 1,
		"{a: 1, <<: {a: 1, b: 2}}":       0,
		"{a: 1, <<: [{a: 1}, {a: 2}]}":   0,
		"{<<: {a: 2}, a: 1}":             0,
		"{<<: {a: 1}, <<: {a: 2}}":       0,
		"{<<: {a: 2}, a: 1, a: 3}":       1, // of the repeated key
	} {
		if _, warnings, err := Split(object("a") + "v: " + value); err != nil || len(warnings) != want {
			t.Errorf("%s: got %v, %v", value, warnings, err)
		}
	}
}

func TestAMergeMayReplaceTheItemsOfAList(t *testing.T) {
	docs, _, err := Split("kind: List\nmetadata: {x: &none []}\nitems: *none\n<<: {items: [" + jsonObject("a") + "]}")
	if err != nil || len(docs) != 1 {
		t.Errorf("got %v, %v", docs, err)
	}
}

// scribbler writes YAML with little regard for its rules. kubectl accepts about a third of it.
type scribbler struct{ *rand.Rand }

func (s scribbler) oneOf(choices ...string) string { return choices[s.IntN(len(choices))] }

func (s scribbler) repeat(most int, separator string, write func() string) string {
	parts := make([]string, 1+s.IntN(most))
	for i := range parts {
		parts[i] = write()
	}
	return strings.Join(parts, separator)
}

func (s scribbler) scalar() string {
	return s.repeat(2, "", func() string {
		return s.oneOf("a", "b c", "é", "", "", "", "", "-", ":", "?", "#", " #c", "=", "%", "/", ".", " ", "\t", "!",
			"1", "0", "0x", "e3", "_", "+", "no", "On", "~", "null", "2001-01-01", "<<", "*m", "*s", "&s ", "! ",
			"!!str ", "!!float ", "!x ", `"a"`, `'a''b'`, `"\'\t\u00e9"`, "\"a\n   b\"", "\u00a0")
	})
}

// key never spells one key in two types, such as 1 and "1", between which kubectl picks at random.
func (s scribbler) key() string {
	return s.oneOf("a", "a", "b", `"b"`, "c d", "-", "a:b", "on", "010", "1.50", "1e7", "! 3", `"<<"`, "&s k", "*s ")
}

func (s scribbler) entry(value func() string) string {
	if s.IntN(4) == 0 {
		return "<<: " + s.oneOf("*m", "{a: 3, c: 4}", "[*m, {a: 5}]", "[{b: 6}, *m]", "[]")
	}
	return s.key() + s.oneOf(": ", ": ", ": ", " : ", ":\t", ":") + value()
}

func (s scribbler) flow(depth int) string {
	item := func() string { return s.flow(depth - 1) }
	comma := s.oneOf(", ", ",", " , ", ",\n    ", ", #c\n    ", ",#c\n    ")
	switch choice := s.IntN(4); {
	case depth > 0 && choice == 0:
		return "[" + s.repeat(3, comma, item) + "]"
	case depth > 0 && choice == 1:
		return "{" + s.repeat(3, comma, func() string { return s.entry(item) }) + "}"
	default:
		return s.scalar()
	}
}

func (s scribbler) block(indent string, depth int) string {
	item := func() string { return s.block(indent+"  ", depth-1) }
	newLine := s.oneOf("\n", "\n", "\n\n", "\n# c\n", " # c\n", "\n"+indent+"# c\n\n") + indent
	switch choice := s.IntN(5); {
	case depth > 0 && choice == 0:
		return newLine + s.repeat(3, newLine, func() string { return "- " + item() })
	case depth > 0 && choice == 1:
		return newLine + s.repeat(3, newLine, func() string { return s.entry(item) })
	case choice == 2:
		header := s.oneOf("|", ">") + s.oneOf("", "", "-", "+", "2") + s.oneOf("", "", " # c", "#c")
		return header + s.repeat(3, "", func() string { return "\n" + indent + s.oneOf("a", " b", "", "# c", "---") })
	default:
		return s.flow(2) + s.oneOf("", "", "#c", " # c")
	}
}

func (s scribbler) text() string {
	separator := s.oneOf("\n---\n", "\n--- # c\n", "\n---#c\n", "\n...\n---\n", "\n---\n# c\n---  \n")
	text := s.repeat(2, separator, func() string {
		return object("a") + "m: &m {a: 1, b: [2]}\ns: &s text\nv: " + s.block("  ", 2)
	})
	return strings.ReplaceAll(text+s.oneOf("", "\n", "\n\n"), "\n", s.oneOf("\n", "\n", "\r\n", "\r\r\n"))
}

func TestWhateverKubectlAcceptsHasTheSameValues(t *testing.T) {
	cases, accepted := 5000, 0
	if testing.Short() {
		cases = 300
	}
	s := scribbler{rand.New(rand.NewPCG(1, 1))}
	for range cases {
		text := s.text()
		docs, _, err := Split(text)
		want, kubectlErr := readAsKubectl(text)
		if kubectlErr != nil {
			continue
		}
		if accepted++; err != nil || !reflect.DeepEqual(objectsOf(docs), want) {
			t.Fatalf("%q\ngot %v, %v\nwant %v", text, objectsOf(docs), err, want)
		}
	}
	if accepted < cases/4 {
		t.Errorf("kubectl accepted only %d of %d texts", accepted, cases)
	}
}

func TestVendorBundlesHaveKubectlsValues(t *testing.T) {
	for name, text := range vendorBundles(t) {
		documents, kubectlErr := readAsKubectl(text)
		var want []map[string]any
		for _, document := range documents {
			if !isList(document) {
				want = append(want, document)
				continue
			}
			for _, item := range document["items"].([]any) {
				want = append(want, item.(map[string]any))
			}
		}
		docs, _, err := Split(text)
		if err := errors.Join(err, kubectlErr); err != nil || !reflect.DeepEqual(objectsOf(docs), want) {
			t.Errorf("%s is read differently (%v)", name, err)
		}
	}
}
