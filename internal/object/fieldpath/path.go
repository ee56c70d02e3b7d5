// Package fieldpath reads, prints and follows paths into Kubernetes JSON, such
// as spec.containers[name=app].image and metadata.annotations["a.b/c"].
package fieldpath

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// StepKind says how a Step picks.
type StepKind int

// The kinds of step.
const (
	Field StepKind = iota // .name or ["name"]
	Index                 // [0]
	Match                 // [name=app]
	Every                 // [*], of a list or a map
)

// Step is one element of a Path.
type Step struct {
	Kind  StepKind
	Name  string // of a Field, or the field that a Match tests
	Value string // that a Match wants
	Index int
}

// Path leads from the root of an object to any number of values.
type Path []Step

const (
	bareName   = `[^.\[\]"=*\s]+`
	quotedText = `"(?:[^"\\]|\\.)*"`
)

var (
	bare  = regexp.MustCompile(`^` + bareName + `$`)
	token = regexp.MustCompile(`^(?:\.(` + bareName + `)|\[(` + quotedText + `)\]|\[(\d{1,9})\]|` +
		`\[(` + bareName + `)=(` + quotedText + `|[^\]"=][^\]"]*)\]|\[\*\]|\.\*)`)
)

// Parse reads a path.
func Parse(text string) (Path, error) {
	rest := text
	if !strings.HasPrefix(rest, "[") && !strings.HasPrefix(rest, ".") {
		rest = "." + rest
	}
	var path Path
	for rest != "" {
		m := token.FindStringSubmatch(rest)
		step, ok := parseStep(m)
		if !ok {
			return nil, fmt.Errorf(`%q is not a field path (at %q); write it like spec.replicas, `+
				`metadata.annotations["a.b/c"], spec.containers[name=app].image, webhooks[*].name or spec.ports[0]`,
				text, rest)
		}
		path, rest = append(path, step), rest[len(m[0]):]
	}
	return path, nil
}

func parseStep(m []string) (step Step, ok bool) {
	var err error
	switch {
	case m == nil:
		return step, false
	case m[1] != "":
		step.Name = m[1]
	case m[2] != "":
		step.Name, err = strconv.Unquote(m[2])
	case m[3] != "":
		step.Kind = Index
		step.Index, err = strconv.Atoi(m[3])
	case m[4] != "":
		step = Step{Kind: Match, Name: m[4], Value: m[5]}
		if m[5][0] == '"' {
			step.Value, err = strconv.Unquote(m[5])
		}
	default:
		step.Kind = Every
	}
	return step, err == nil
}

// MustParse reads a path that is written in the source.
func MustParse(text string) Path {
	path, err := Parse(text)
	if err != nil {
		panic(err)
	}
	return path
}

// MustParseAll is MustParse for several paths.
func MustParseAll(texts ...string) (paths []Path) {
	for _, text := range texts {
		paths = append(paths, MustParse(text))
	}
	return paths
}

func (p Path) String() string {
	var b strings.Builder
	for _, step := range p {
		switch {
		case step.Kind == Every:
			b.WriteString("[*]")
		case step.Kind == Index:
			fmt.Fprintf(&b, "[%d]", step.Index)
		case step.Kind == Match && bare.MatchString(step.Value):
			fmt.Fprintf(&b, "[%s=%s]", step.Name, step.Value)
		case step.Kind == Match:
			fmt.Fprintf(&b, "[%s=%q]", step.Name, step.Value)
		case bare.MatchString(step.Name):
			b.WriteString("." + step.Name)
		default:
			fmt.Fprintf(&b, "[%q]", step.Name)
		}
	}
	return strings.TrimPrefix(b.String(), ".")
}

// Then returns a new path with one more step.
func (p Path) Then(step Step) Path { return append(slices.Clip(p), step) }

// Field returns a new path to a field below p.
func (p Path) Field(name string) Path { return p.Then(Step{Name: name}) }

// Index returns a new path to an element below p.
func (p Path) Index(i int) Path { return p.Then(Step{Kind: Index, Index: i}) }

// Element returns a new path to a list's element: by its name if it has one.
func (p Path) Element(i int, element any) Path {
	if name := Text(element, "name"); name != "" {
		return p.Then(Step{Kind: Match, Name: "name", Value: name})
	}
	return p.Index(i)
}

// StartsWith reports whether the path is another, or leads below it.
func (p Path) StartsWith(start Path) bool {
	return len(start) <= len(p) && slices.Equal(start, p[:len(start)])
}

// Overlaps reports whether two paths lead to the same value, or one into the value of the other. An index and a
// selector count as different, since only an object can tell whether they pick the same element.
func (p Path) Overlaps(other Path) bool {
	shared := min(len(p), len(other))
	isSame := func(a, b Step) bool { return a == b || a.Kind == Every || b.Kind == Every }
	return slices.EqualFunc(p[:shared], other[:shared], isSame)
}

// AnyElement returns the path with [*] for each index.
func (p Path) AnyElement() Path {
	general := slices.Clone(p)
	for i, step := range general {
		if step.Kind == Index {
			general[i] = Step{Kind: Every}
		}
	}
	return general
}
