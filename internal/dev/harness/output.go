package harness

import (
	"strings"
)

// Output is what a command printed.
type Output struct {
	*Scene
	Text string
}

// Output lets a test check any text as it checks what a command printed.
func (s *Scene) Output(text string) Output { return Output{s, text} }

// OneLine replaces each run of white space by one space.
func OneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// Count returns how often a phrase occurs, however its lines are wrapped.
func (o Output) Count(phrase string) int { return strings.Count(OneLine(o.Text), o.Expand(phrase)) }

// Says requires each of the phrases.
func (o Output) Says(phrases ...string) Output {
	o.T.Helper()
	for _, phrase := range phrases {
		if o.Count(phrase) == 0 {
			o.T.Fatalf("want %q in:\n%s", o.Expand(phrase), o.Text)
		}
	}
	return o
}

// Lacks requires that none of the phrases occurs.
func (o Output) Lacks(phrases ...string) Output {
	o.T.Helper()
	for _, phrase := range phrases {
		if o.Count(phrase) > 0 {
			o.T.Fatalf("want no %q in:\n%s", o.Expand(phrase), o.Text)
		}
	}
	return o
}

// Warning returns the text of the first warning that has the given summary.
func (o Output) Warning(summary string) Output {
	o.T.Helper()
	_, rest, _ := strings.Cut(o.Says("Warning: "+summary).Text, "Warning: "+summary)
	text, _, _ := strings.Cut(rest, "\nWarning: ")
	return o.Output(text)
}

// ErrorText returns all from the first error on, without the plan and its warnings.
func (o Output) ErrorText() Output {
	o.T.Helper()
	_, rest, _ := strings.Cut(o.Says("Error: ").Text, "Error: ")
	return o.Output(rest)
}

// Lines returns the number of lines.
func (o Output) Lines() int { return strings.Count(o.Text, "\n") }

// Clean fails if the output has a canary.
func (o Output) Clean() Output {
	o.T.Helper()
	o.Leaks("the output", o.Text)
	return o
}

// Leaks fails if a text holds "canary", as it is or in base64 at any offset.
func (s *Scene) Leaks(what, text string) {
	s.T.Helper()
	for _, spelling := range []string{"canary", "Y2FuYXJ5", "NhbmFye", "jYW5hcn"} {
		if i := strings.Index(text, spelling); i >= 0 {
			s.T.Fatalf("%s leaks a secret: %s", what, text[max(i-300, 0):min(i+100, len(text))])
		}
	}
}
