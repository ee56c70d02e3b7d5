package review

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestLongReportsAreCutFairly(t *testing.T) {
	many := func(n int, finding Finding) []Finding { return slices.Repeat([]Finding{finding}, n) }
	r := Report{}.with("large", many(100, notef("note"))...).with("small", many(3, notef("little"))...).
		with("risky", append(many(5, notef("late")), many(30, riskf("risk"))...)...)
	text := r.String()
	for phrase, want := range map[string]int{
		"! risk": 30, "  little": 3, "  note": 17, "... and 83 more lines": 1, "... and 5 more lines": 1,
	} {
		if got := strings.Count(text, phrase); got != want || !strings.HasPrefix(text, "risky\n! risk") {
			t.Errorf("want %q %d times, and the risky section first:\n%s", phrase, want, text)
		}
	}

	r = nil
	for i := range maxSections + 1 {
		r = r.with(fmt.Sprint(i), riskf("risk"))
	}
	text = r.with("last", lossf("loss")).String()
	const rest = "\n... and 2 more lines (2 with !), under 2 more headings"
	if !strings.HasPrefix(text, "last\n! loss") || !strings.HasSuffix(text, rest) {
		t.Errorf("want the loss first, and the rest counted:\n%s", text)
	}
}
