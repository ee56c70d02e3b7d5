package secret

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

// Span is a part of a text, in bytes.
type Span struct{ Start, End int }

func (s Span) of(text string) string { return text[s.Start:s.End] }

func (s Span) overlaps(other Span) bool { return s.Start < other.End && other.Start < s.End }

// merged sorts spans, and joins those that touch.
func merged(spans []Span) []Span {
	slices.SortFunc(spans, func(a, b Span) int { return a.Start - b.Start })
	var joined []Span
	for _, span := range spans {
		if last := len(joined) - 1; last >= 0 && span.Start <= joined[last].End {
			joined[last].End = max(joined[last].End, span.End)
		} else if span.Start < span.End {
			joined = append(joined, span)
		}
	}
	return joined
}

// Credential is a scalar with the parts of it that are masked.
type Credential struct {
	fieldpath.Found
	// Spans are in order, and do not touch.
	Spans []Span
	// IsCopy is true if the rules alone would not find all the spans, so that it takes a Secret to know them.
	IsCopy bool
}

// Text returns the scalar as the spans count it.
func (c Credential) Text() string {
	if text, isText := c.Value.(string); isText {
		return text
	}
	return fmt.Sprint(c.Value)
}

// With adds spans that the rules have not found.
func (c Credential) With(spans ...Span) Credential {
	all := merged(slices.Concat(c.Spans, spans))
	c.Spans, c.IsCopy = all, c.IsCopy || !slices.Equal(all, c.Spans)
	return c
}

// Whole masks all of the scalar.
func (c Credential) Whole() Credential { return c.With(Span{0, len(c.Text())}) }

// Values returns the text of each span.
func (c Credential) Values() []string {
	values := make([]string, len(c.Spans))
	for i, span := range c.Spans {
		values[i] = span.of(c.Text())
	}
	return values
}

// Readable returns the text before, between and after the spans.
func (c Credential) Readable() []string {
	text, at := c.Text(), 0
	var parts []string
	for _, span := range c.Spans {
		parts, at = append(parts, text[at:span.Start]), span.End
	}
	return append(parts, text[at:])
}

// Masked returns the text with a mask in the place of each span.
func (c Credential) Masked(mask string) string { return strings.Join(c.Readable(), mask) }

// Between is the reverse of Readable: it returns the spans that some parts leave of a text, or nil if they do not fit.
func Between(parts []string, text string) []Span {
	if len(parts) < 2 {
		return nil
	}
	first, last := parts[0], parts[len(parts)-1]
	at, end := len(first), len(text)-len(last)
	if at >= end || !strings.HasPrefix(text, first) || !strings.HasSuffix(text, last) {
		return nil
	}
	var spans []Span
	for _, part := range parts[1 : len(parts)-1] {
		length := 1 + strings.Index(text[at+1:end], part) // no span is empty
		if length == 0 || at+length+len(part) == end {
			return nil
		}
		spans, at = append(spans, Span{at, at + length}), at+length+len(part)
	}
	return append(spans, Span{at, end})
}
