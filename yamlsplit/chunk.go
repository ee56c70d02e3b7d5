package yamlsplit

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

const byteOrderMark = "\uFEFF"

// clean undoes what editors and shells do to a file, and keeps line numbers.
func clean(text string) (string, error) {
	if len(text) > maxBytes {
		return "", problemf(0, "the text is larger than 32 MiB, which is the limit; divide it among several bundles")
	}
	if strings.HasPrefix(text, "\xff\xfe") || strings.HasPrefix(text, "\xfe\xff") { // PowerShell's ">"
		decoder := unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM).NewDecoder()
		if decoded, err := decoder.String(text); err == nil {
			text = decoded
		}
	}
	text = strings.ReplaceAll(text, "\r\n", "\n")
	text = strings.ReplaceAll(text, "\r", "\n")
	text = strings.TrimLeft(text, byteOrderMark)
	text = strings.ReplaceAll(text, "\n"+byteOrderMark, "\n") // files that were joined

	if !utf8.ValidString(text) {
		number := 0
		for line := range strings.Lines(text) {
			if number++; !utf8.ValidString(line) {
				break
			}
		}
		return "", problemf(number, "the text is not UTF-8; save the file as UTF-8")
	}
	return text, nil
}

// chunk is the text between two document markers.
type chunk struct {
	text      string
	firstLine int
}

// chunks cuts text at its document markers, so that documents can be parsed in
// parallel and one bad document does not hide the next. YAML forbids a marker
// in the first column of any scalar, so no parser state is needed to find them.
// Chunks of nothing but comments are left out.
func chunks(text string) []chunk {
	var (
		all        []chunk
		start, end int
		firstLine  = 1
		number     = 0
		hasContent = false
	)
	for line := range strings.Lines(text) {
		number++
		rest := line
		if width := markerWidth(line); width > 0 {
			if hasContent {
				all = append(all, chunk{text[start:end], firstLine})
			}
			start, firstLine, hasContent = end+width, number, false
			rest = line[width:]
		}
		hasContent = hasContent || isContent(rest)
		end += len(line)
	}
	if hasContent {
		all = append(all, chunk{text[start:], firstLine})
	}
	return all
}

// markerWidth returns how much of the line is a document marker.
func markerWidth(line string) int {
	if strings.HasPrefix(line, "%YAML ") {
		return len(strings.TrimSuffix(line, "\n"))
	}
	if !strings.HasPrefix(line, "---") && !strings.HasPrefix(line, "...") {
		return 0
	}
	if rest := line[3:]; !isContent(rest) {
		return len(strings.TrimSuffix(line, "\n"))
	} else if rest[0] == ' ' || rest[0] == '\t' {
		return len(line) - len(strings.TrimLeft(rest, " \t"))
	}
	return 0
}

func isContent(line string) bool {
	line = strings.TrimLeft(line, " \t\n")
	return line != "" && line[0] != '#'
}

// content returns the chunk from its first line that is not blank or a comment.
func (c chunk) content() chunk {
	for line := range strings.Lines(c.text) {
		if isContent(line) {
			break
		}
		c.text, c.firstLine = c.text[len(line):], c.firstLine+1
	}
	return c
}
