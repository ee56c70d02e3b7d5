package secret

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

const (
	redacted = "(sensitive)"
	// Below this length a value is removed only where it stands alone, or a
	// password of "a" would take a letter out of every word.
	shortLength = 4
)

// Redact removes values from a message, in the spellings that servers and webhooks use.
func Redact(message string, values []string) string {
	spellings := slices.SortedFunc(maps.Keys(spellingsOf(values)), func(a, b string) int {
		return cmp.Or(len(b)-len(a), strings.Compare(a, b))
	})
	const hole = "\x00" // so that no later spelling matches inside the replacement
	message = strings.ReplaceAll(message, redacted, hole)
	for _, spelling := range spellings {
		if len(spelling) >= shortLength {
			message = strings.ReplaceAll(message, spelling, hole)
		} else if spelling != "" && spelling != hole {
			message = replaceAlone(message, spelling, hole)
		}
	}
	return strings.ReplaceAll(message, hole, redacted)
}

var (
	// Dots and dashes join the parts of a name, a path or a version.
	endsInWord   = regexp.MustCompile(`[\pL\pN][._-]?$`)
	startsInWord = regexp.MustCompile(`^[._-]?[\pL\pN]`)
	endsInEscape = regexp.MustCompile(`\\[nrt]$`)
	opensIndex   = regexp.MustCompile(`\pL\[$`)
)

// replaceAlone replaces a short text where it is neither part of a word nor an index, as in env[0].
func replaceAlone(message, text, replacement string) string {
	const context = 5 // bytes: a letter and a mark
	_, err := strconv.Atoi(text)
	isNumber := err == nil
	var out strings.Builder
	for at := 0; at < len(message); {
		if strings.HasPrefix(message[at:], text) {
			before, after := message[max(at-context, 0):at], message[at+len(text):]
			followsWord := endsInWord.MatchString(before) && !endsInEscape.MatchString(before)
			isIndex := isNumber && opensIndex.MatchString(before) && strings.HasPrefix(after, "]")
			if !followsWord && !isIndex && !startsInWord.MatchString(after) {
				out.WriteString(replacement)
				at += len(text)
				continue
			}
		}
		out.WriteByte(message[at])
		at++
	}
	return out.String()
}

// spellingsOf returns the values plain, encoded, decoded and line by line. Each of those
// is also escaped once and twice, as when a message quotes JSON.
func spellingsOf(values []string) map[string]bool {
	spellings := map[string]bool{}
	for _, value := range values {
		texts := []string{value, base64.StdEncoding.EncodeToString([]byte(value))}
		if decoded, err := base64.StdEncoding.DecodeString(value); err == nil {
			texts = append(texts, string(decoded))
			spellings[strings.Trim(fmt.Sprintf("%d", decoded), "[]")] = true
		}
		for _, text := range texts {
			spellings[text], spellings[strings.TrimSpace(text)] = true, true
			for line := range strings.Lines(text) {
				if trimmed := strings.TrimSpace(line); len(trimmed) >= shortLength {
					spellings[trimmed] = true
				}
			}
		}
	}
	for range 2 {
		for _, text := range slices.Collect(maps.Keys(spellings)) {
			for _, escaped := range escapesOf(text) {
				spellings[escaped] = true
			}
		}
	}
	return spellings
}

func escapesOf(text string) []string {
	inner := func(quoted string) string { return quoted[1 : len(quoted)-1] }
	escaped, _ := json.Marshal(text) // a string cannot fail
	plain, forHTML := inner(fieldpath.JSON(text)), inner(string(escaped))
	return []string{
		inner(strconv.Quote(text)), inner(strconv.QuoteToASCII(text)), // Go
		plain, forHTML, // JSON, as JavaScript and Go write it
		EscapeUnicode(plain), EscapeUnicode(forHTML), // as Python does
		strings.ReplaceAll(EscapeUnicode(plain), "/", `\/`), // as PHP does
		strings.ReplaceAll(text, "'", "''"),                 // YAML
		url.QueryEscape(text),
	}
}

// EscapeUnicode writes JSON in ASCII.
func EscapeUnicode(encoded string) string {
	var out strings.Builder
	out.Grow(len(encoded))
	for _, r := range encoded {
		if r <= unicode.MaxASCII {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}
