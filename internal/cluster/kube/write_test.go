package kube

import "testing"

func TestOnlyWhatYAMLRefusesIsEscaped(t *testing.T) {
	for body, want := range map[string]string{
		"~\u00a0ü’\ufffd":               "~\u00a0ü’\ufffd",
		"\u007fa\u0085\u009fü":          `\u007fa\u0085\u009fü`,
		"a\ufeff\ufffe\uffff\U0001F600": `a\ufeff\ufffe\uffff` + "\U0001F600",
	} {
		if got := string(escapeForYAML([]byte(body))); got != want {
			t.Errorf("%q: got %q, want %q", body, got, want)
		}
	}
}
