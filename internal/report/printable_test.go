package report

import "testing"

func TestPrintable(t *testing.T) {
	for message, want := range map[string]string{
		"é 日本 🙂\t\"a\\b\" \ufffd":           "é 日本 🙂\t\"a\\b\" \ufffd",
		"a\x1b[2K\u009b1A\x7f\b":            `a\x1b[2K\u009b1A\x7f\b`,
		"a\r\nb\u2028c\u0085":               `a\r\nb\u2028c\u0085`,
		"a\u202eb\u2066c\u200b":             `a\u202eb\u2066c\u200b`,
		"cut \xe6\x97":                      `cut \xe6\x97`,
		"ours" + Break + "  theirs\nforged": "ours\n  theirs\\nforged",
	} {
		if got := Printable(message); got != want {
			t.Errorf("%q: got %q, want %q", message, got, want)
		}
	}
}
