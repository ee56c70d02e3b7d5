// Package jsongen draws Kubernetes JSON for property tests.
package jsongen

import (
	"errors"
	"flag"
	"math"
	"testing"

	"pgregory.net/rapid"
)

// Seeded runs a package's tests with a fixed seed, unless -rapid.seed gives another.
func Seeded(m *testing.M) {
	err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "500"),
		flag.Set("rapid.nofailfile", "true"))
	if err != nil {
		panic(err)
	}
	m.Run()
}

// Name draws from few names, so that values often have fields in common.
var Name = rapid.SampledFrom([]string{"a", "b", "c", "name", "x.y/z", "", "on", "1"})

// Text favours what YAML could misread.
var Text = rapid.OneOf(
	rapid.SampledFrom([]string{"", "yes", "No", "~", "null", "0644", "0x1F", "1e3", "1_000", ".5", ".inf", "1:30",
		"2001-01-01", "<<", "=", "-", "---", "a: b", "a #b", " a", "a ", "a\n", "a\n\n", "a\n---\nb", "a \nb",
		"a\n b", "\ta", "a\r\nb", "*a", "&a", "!a", "{{ a }}", "\uFEFF", "e\u0301", "\u0085", "\u2028"}),
	rapid.StringOfN(rapid.RuneFrom([]rune("ab01.-+_e: \n#'\"\\é")), 0, 6, -1),
	rapid.StringN(0, 6, -1),
)

// Value draws any value, nested at most depth deep.
func Value(depth int) *rapid.Generator[any] {
	// JSON makes 1.0 an integer
	fraction := rapid.Float64Range(-1e6, 1e6).Filter(func(f float64) bool { return f != math.Trunc(f) })
	choices := []*rapid.Generator[any]{Text.AsAny(), rapid.Int64().AsAny(), fraction.AsAny(), rapid.Bool().AsAny(),
		rapid.Just[any](nil)}
	if depth > 0 {
		list := rapid.Map(rapid.SliceOfN(Value(depth-1), 0, 3), func(l []any) any { return append([]any{}, l...) })
		choices = append(choices, list, list, Map(depth).AsAny(), Map(depth).AsAny())
	}
	return rapid.OneOf(choices...)
}

// Map draws a mapping.
func Map(depth int) *rapid.Generator[map[string]any] { return rapid.MapOfN(Name, Value(depth-1), 0, 4) }

// Object draws a custom resource with any spec.
func Object() *rapid.Generator[map[string]any] {
	spec := Map(3)
	return rapid.Custom(func(t *rapid.T) map[string]any {
		return map[string]any{
			"apiVersion": "example.com/v1", "kind": "Widget", "spec": spec.Draw(t, "spec"),
			"metadata": map[string]any{"name": rapid.StringMatching(`[a-z]{1,3}`).Draw(t, "name")},
		}
	})
}
