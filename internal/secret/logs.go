package secret

import (
	"slices"
	"strings"
	"unicode"
)

// RedactLog is Redact for what a program has printed. A program may print only a part of a value, such as one setting
// of a file, and credentials that it has from elsewhere. All are taken out in one pass, since taking out one
// could otherwise hide another that overlaps it.
func RedactLog(log string, values []string) string {
	all := slices.Concat(values, credentialsIn(log))
	for _, value := range values {
		all = append(all, slices.Concat(credentialsIn(value), partsOf(value), cutOff(log, value))...)
	}
	return Redact(log, all)
}

// RedactReason is Redact for the provider's own words around what a controller has said in a condition or an event.
// It leaves a value that is a plain word, which would match that wording by chance.
func RedactReason(reason string, values []string) string {
	isCommon := func(value string) bool { return !Distinctive(value) }
	// Prose such as "failed to fetch token: timeout" looks like a credential, so only a URL's password counts as one.
	isProse := func(credential string) bool { return !strings.Contains(reason, ":"+credential+"@") }
	passwords := slices.DeleteFunc(credentialsIn(reason), isProse)
	return Redact(reason, append(slices.DeleteFunc(slices.Clone(values), isCommon), passwords...))
}

func credentialsIn(text string) []string { return new(Detector).Values(map[string]any{"text": text}) }

// partsOf returns what a parser might take from a value, but for the words that any log may have.
func partsOf(value string) []string {
	isSeparator := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`"'=:,;@&<>(){}[]`, r) }
	return slices.DeleteFunc(strings.FieldsFunc(value, isSeparator), func(part string) bool {
		return !Distinctive(part)
	})
}

// cutOff returns the end of a value with which a text starts, and the start of it with which the text ends.
// The kubelet cuts a long termination message at either end, wherever the limit falls.
func cutOff(text, value string) (pieces []string) {
	const shortest = 6 // fewer bytes would match by chance
	for length := shortest; length < len(value) && length <= len(text); length++ {
		if end := value[len(value)-length:]; strings.HasPrefix(text, end) {
			pieces = append(pieces, end)
		}
		if start := value[:length]; strings.HasSuffix(text, start) {
			pieces = append(pieces, start)
		}
	}
	return pieces
}
