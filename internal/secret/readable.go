package secret

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

var (
	// reference stands for a value that comes from elsewhere. ${NAME:-default} is none, since it holds a value.
	reference = regexp.MustCompile(`\$\{[\w.\[\]/-]+\}|\$\([\w.-]+\)|\{\{[^{}\n]*\}\}`)
	// variable is a reference only as a whole value, since a password may have a dollar sign.
	variable = regexp.MustCompile(`^\$([A-Z][A-Z_]*\d?|\d|[a-z-]+([._:][A-Za-z-]+)+|\([a-z]+( .*)?|__\w+\{.*\})$`)

	duration = regexp.MustCompile(`^(\d{1,6}(\.\d+)?(ns|us|ms|s|m|h|d))+$`)
	filePath = regexp.MustCompile(`^(file:/{0,2}|~|\.{1,2})?/([\w.-]+/)*[a-z._][\w.-]*/?$`)
	// address is a URL that has no credential, or has it where another rule finds it.
	address = regexp.MustCompile(`^(jdbc:)?[a-z][a-z0-9+]*://([^\s/:@]*:[^\s/]+@)?[^\s@]*$`)
	// public is what may look random, and is meant to be seen.
	public = regexp.MustCompile(`-----BEGIN (CERTIFICATE|[A-Z ]*PUBLIC KEY)[A-Z ]*-----[^-]*-----END [A-Z ]*-----|` +
		`\barn:aws[\w-]*:[^\s"']+|\b(ssh|ecdsa)-[\w-]+ AAAA[\w+/=]+|\b([\w./:-]+@)?(?i:sha)\d+[:-][\w+/=-]+`)
)

// isHarmless reports whether a value is no credential, whatever it is called.
func isHarmless(value string) bool {
	switch {
	case value == "", strings.HasPrefix(value, MaskPrefix), slices.Contains(nonValues, strings.ToLower(value)):
		return true
	case filePath.MatchString(value):
		return !isRandom(value)
	default:
		return variable.MatchString(value) || duration.MatchString(value) || isPublicMaterial(value) ||
			address.MatchString(withPlainReferences(value))
	}
}

// isPublicMaterial reports whether a text is nothing but certificates, public keys, ARNs and digests.
func isPublicMaterial(text string) bool {
	return strings.ContainsAny(text, ":- ") && strings.TrimSpace(public.ReplaceAllString(text, "")) == ""
}

func mayHaveReference(text string) bool {
	return strings.Contains(text, "$") || strings.Contains(text, "{{")
}

// withPlainReferences overwrites each reference with as many letters, so that its spaces and marks end no value.
func withPlainReferences(text string) string {
	if !mayHaveReference(text) {
		return text
	}
	return reference.ReplaceAllStringFunc(text, func(found string) string { return strings.Repeat("x", len(found)) })
}

// withoutReferences cuts the references out of spans, along with the marks that only join them.
func withoutReferences(text string, spans []Span) []Span {
	if !mayHaveReference(text) {
		return spans
	}
	var rest []Span
	keep := func(part Span) {
		if strings.ContainsFunc(part.of(text), func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) {
			rest = append(rest, part)
		}
	}
	for _, span := range spans {
		references := reference.FindAllStringIndex(span.of(text), -1)
		if len(references) == 0 {
			rest = append(rest, span)
			continue
		}
		at := span.Start
		for _, found := range references {
			keep(Span{at, span.Start + found[0]})
			at = span.Start + found[1]
		}
		keep(Span{at, span.End})
	}
	return rest
}
