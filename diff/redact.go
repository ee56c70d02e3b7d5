package diff

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const redacted = "(sensitive)"

// Below this length a value is removed only where it stands alone, or a
// password of "a" would take a letter out of every word.
const distinctiveLength = 4

// Redact removes the object's masked values from a message about it, in the
// spellings that servers and webhooks use: plain, quoted, decoded and line by line.
func (v View) Redact(message string, object map[string]any) string {
	var spellings []string
	for _, secret := range v.secrets(object) {
		if secret.Value != nil {
			spellings = append(spellings, spellingsOf(fmt.Sprint(secret.Value))...)
		}
	}
	slices.SortFunc(spellings, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })

	const hole = "\x00" // so that no later spelling matches inside the replacement
	for _, spelling := range slices.Compact(spellings) {
		switch {
		case spelling == "" || !strings.Contains(message, spelling):
		case len(spelling) >= distinctiveLength:
			message = strings.ReplaceAll(message, spelling, hole)
		default:
			literal := regexp.QuoteMeta(strings.ToValidUTF8(spelling, ""))
			alone := regexp.MustCompile(`(^|[\s"'=:(])` + literal + `($|[\s"',:;)}]|\.(\s|$))`)
			message = alone.ReplaceAllString(message, "${1}"+hole+"${2}")
		}
	}
	return strings.ReplaceAll(message, hole, redacted)
}

func spellingsOf(value string) []string {
	texts := []string{value, base64.StdEncoding.EncodeToString([]byte(value))}
	if decoded, err := base64.StdEncoding.DecodeString(value); err == nil {
		texts = append(texts, string(decoded), strings.Trim(fmt.Sprintf("%d", decoded), "[]"))
	}
	var spellings []string
	for _, text := range texts {
		quoted, encoded := strconv.Quote(text), string(marshal(text))
		spellings = append(spellings, text, quoted[1:len(quoted)-1], encoded[1:len(encoded)-1])
		for line := range strings.Lines(text) {
			if line = strings.TrimSpace(line); len(line) >= distinctiveLength {
				spellings = append(spellings, line)
			}
		}
	}
	return spellings
}
