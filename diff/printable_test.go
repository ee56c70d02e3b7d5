package diff

import "testing"

func TestOnlyMultiLineTextIsEscaped(t *testing.T) {
	for text, want := range map[string]string{
		"a\x1b[2K\rb\nc\u202e":  `{"k":"a\\x1b[2K\\rb\nc\\u202e"}`,
		`{"a": "\u001b\nb"}`:    `{"k":"{\"a\":\"\\\\x1b\\nb\"}"}`,
		`["\u001b\u000Ab"]`:     `{"k":"[\"\\\\x1b\\nb\"]"}`,
		"one line\x1b":          `{"k":"one line\u001b"}`,
		"é\r\n\tplain\n":        `{"k":"\u00e9\r\n\tplain\n"}`,
		"{\n  \"a\": \"b\\n\"}": `{"k":"{\n  \"a\": \"b\\n\"}"}`,
	} {
		object := map[string]any{"k": text}
		for _, got := range []string{
			View{}.Show(object, nil, ""), View{}.InFull().Show(object, nil, ""),
			Printable(toASCII(object)), Printable(want),
		} {
			if got != want {
				t.Errorf("%q: got %s, want %s", text, got, want)
			}
		}
	}
}
