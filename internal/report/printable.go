package report

import (
	"crypto/rand"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Break starts a new line in a message. A plain newline does not, because a name or a server's answer may have one.
// Break is random so that no such text can hold it, and is a string so that it passes through wrapping and redaction.
var Break = "\x1e" + rand.Text() + "\x1e"

// Printable returns a message as it may reach a terminal. Each Break becomes a newline, and whatever else could move
// the cursor, hide text or reorder it is escaped as in Go. It is the last step, since redaction needs the raw text.
func Printable(message string) string {
	lines := strings.Split(message, Break)
	for i, line := range lines {
		lines[i] = escape(line)
	}
	return strings.Join(lines, "\n")
}

func escape(line string) string {
	var out strings.Builder
	for line != "" {
		r, size := utf8.DecodeRuneInString(line)
		character := line[:size]
		isHarmless := r == '\t' || unicode.IsGraphic(r)
		if !isHarmless || !utf8.ValidString(character) {
			character = strings.Trim(strconv.Quote(character), `"`)
		}
		out.WriteString(character)
		line = line[size:]
	}
	return out.String()
}
