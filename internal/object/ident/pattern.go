package ident

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Pattern is a key whose group and namespace may be left out and whose parts may hold "*".
type Pattern struct {
	text                         string
	group, kind, namespace, name *regexp.Regexp
}

// ParsePattern reads a pattern.
func ParsePattern(text string) (Pattern, error) {
	key, err := ParseKey(text)
	if text == "*" {
		key = Key{Kind: "*", Name: "*"}
	} else if err != nil {
		return Pattern{}, fmt.Errorf(`%w; for example "Deployment/web", "Job/*", "*/prod/*" or "*"`, err)
	}
	return Pattern{text, glob("", key.Group), glob("(?i)", key.Kind), glob("", key.Namespace), glob("", key.Name)}, nil
}

func glob(flags, part string) *regexp.Regexp {
	if part == "" {
		part = "*"
	}
	return regexp.MustCompile(flags + "^" + strings.ReplaceAll(regexp.QuoteMeta(part), `\*`, ".*") + "$")
}

func (p Pattern) String() string { return p.text }

// Equal reports whether two patterns are written alike.
func (p Pattern) Equal(other Pattern) bool { return p.text == other.text }

// Matches reports whether the pattern picks the key. Give the key the bundle's
// namespace first, with In.
func (p Pattern) Matches(k Key) bool {
	return p.kind.MatchString(k.Kind) && p.name.MatchString(k.Name) &&
		p.group.MatchString(k.Group) && p.namespace.MatchString(k.Namespace)
}

// Patterns picks what any of its members picks.
type Patterns []Pattern

// Matches reports whether any pattern picks the key.
func (ps Patterns) Matches(k Key) bool {
	return slices.ContainsFunc(ps, func(p Pattern) bool { return p.Matches(k) })
}
