package secret

import (
	"regexp"
	"slices"
	"strings"
)

// meaning is what a name says of its value.
type meaning int

const (
	saysNothing meaning = iota
	saysPassword
	saysKey        // a credential that is never a small number
	saysMaybe      // a credential, unless it is a plain word or a number
	saysSecret     // a credential, unless an object of that name is known
	saysSecretName // the name of a Secret, if the value can be one
)

var nameWord = regexp.MustCompile(`[Kk]8[Ss]|[A-Z]?[a-z]+|[A-Z]+`)

// wordsOf splits a name in any of the usual spellings, and drops its digits.
func wordsOf(name string) []string {
	words := nameWord.FindAllString(name, -1)
	for i, word := range words {
		words[i] = strings.ToLower(word)
	}
	return words
}

// stemsByStart has the stems by their first letter.
var stemsByStart = func() (byStart [256][]string) {
	for _, stem := range stems {
		lower, upper := stem[0], strings.ToUpper(stem)[0]
		byStart[lower], byStart[upper] = append(byStart[lower], stem), append(byStart[upper], stem)
	}
	return byStart
}()

// mayNameCredential rules out most names and texts in one cheap pass.
func mayNameCredential(text string) bool {
	const lowerCase = 'a' - 'A'
	for at := range len(text) {
		for _, stem := range stemsByStart[text[at]] {
			end := at + len(stem)
			if end <= len(text) && text[at+1]|lowerCase == stem[1] && strings.EqualFold(text[at:end], stem) {
				return true
			}
		}
	}
	return false
}

func meaningOf(name string) meaning {
	if !mayNameCredential(name) || name == "PWD" || name == "OLDPWD" {
		return saysNothing
	}
	words := wordsOf(name)
	for len(words) > 1 && slices.Contains(fillers, words[len(words)-1]) && !endsIn(words, keyEndings) {
		words = words[:len(words)-1]
	}
	if len(words) == 0 {
		return saysNothing
	}
	last := words[len(words)-1]
	switch {
	case slices.Contains(words, "existing"), last == "secrets":
		return saysSecretName
	case last == "secret":
		return meaningOfSecret(name, words)
	case endsIn(words, passwordEndings), slices.Contains(shortEndings, last):
		return saysPassword
	case endsIn(words, keyEndings):
		return saysKey
	case slices.Contains(descriptions, strings.TrimSuffix(last, "s")), slices.Contains(descriptions, last):
		return saysNothing
	}
	for i := range words {
		if endsIn(words[:i+1], leadingWords) {
			return saysMaybe
		}
	}
	return saysNothing
}

func meaningOfSecret(name string, words []string) meaning {
	isAnnotation := strings.Contains(name, "/")
	if isAnnotation || (len(words) > 1 && slices.Contains(secretContents, words[len(words)-2])) {
		return saysSecretName
	}
	if len(words) > 1 && words[len(words)-2] == "client" {
		return saysKey
	}
	return saysSecret
}

// endsIn also takes the plural of an ending.
func endsIn(words, endings []string) bool {
	name := strings.TrimSuffix(strings.Join(words, ""), "s")
	return slices.ContainsFunc(endings, func(ending string) bool {
		return strings.HasSuffix(name, strings.TrimSuffix(ending, "s"))
	})
}

var (
	objectName = regexp.MustCompile(`^([a-z0-9.-]+/)?[a-z]([a-z0-9.-]*[a-z0-9])?$`)
	hexKey     = regexp.MustCompile(`^[0-9a-f]{16,}$`)
	number     = regexp.MustCompile(`^-?[\d.]{1,9}$`)
	scheme     = regexp.MustCompile(`^(?i:bearer|basic|token|apikey) +`)
)

// isCredential judges the value that a name of this meaning has.
func (m meaning) isCredential(value string, objects map[string]bool) bool {
	if m == saysNothing || isHarmless(value) {
		return false
	}
	switch m {
	case saysPassword:
		return value != "0" && value != "1"
	case saysMaybe:
		return Distinctive(value) && !number.MatchString(value)
	case saysSecret:
		return !objects[value]
	case saysSecretName:
		return !objectName.MatchString(value) || hexKey.MatchString(value)
	default:
		return len(value) > len("99999") || !number.MatchString(value)
	}
}

// credentialIn returns the credential that a named value is, if any. The scheme of a header stays readable.
func (m meaning) credentialIn(f field, value Span) []Span {
	value.End = value.Start + len(strings.TrimRight(value.of(f.text), " \t\r\n"))
	value.Start += len(scheme.FindString(value.of(f.text)))
	if !m.isCredential(value.of(f.text), f.objects) {
		return nil
	}
	return []Span{value}
}

func namedValue(f field) []Span {
	m := meaningOf(f.name)
	if m == saysNothing {
		return nil
	}
	return m.credentialIn(f, Span{0, len(f.text)})
}
