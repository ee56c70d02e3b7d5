package yamltext

import (
	"regexp"
	"strconv"
	"strings"

	yamlv2 "go.yaml.in/yaml/v2"
)

// SyntaxError says where in a chunk the parser gave up. Its Cause can quote an anchor or a tag.
type SyntaxError struct {
	Line  int
	Cause string
}

func (e *SyntaxError) Error() string { return e.Cause }

// The library's errors are only text.
var (
	lineAndCause  = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)
	unknownAnchor = regexp.MustCompile(`^unknown anchor '(.*)' referenced`)
	// These causes count lines from 0, and the others from 1.
	countsFromZero = regexp.MustCompile(
		`^did not find expected (key|node content|'-'|',' or|<document start>)|^found undefined tag handle`)
	controlCharacter = regexp.MustCompile(`[\x00-\x08\x0b-\x1f\x7f-\x84\x86-\x9f\x{FFFE}\x{FFFF}]`)
)

func syntaxError(err error) *SyntaxError {
	message := lineAndCause.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(message[1]) // none is given for the first line
	if countsFromZero.MatchString(message[2]) {
		line++
	}
	return &SyntaxError{Line: max(line, 1), Cause: message[2]}
}

// locate corrects the error's line. Version 3 gives the one on which the surrounding block starts, or none.
func (e *SyntaxError) locate(text string) {
	lastLine := 1 + strings.Count(strings.TrimSuffix(text, "\n"), "\n")
	var culprit *regexp.Regexp
	if name := unknownAnchor.FindStringSubmatch(e.Cause); name != nil {
		culprit = regexp.MustCompile(`(?m)^(?:[^#\n]*[\s\[{,:])?\*` + regexp.QuoteMeta(name[1]) + `[^\w-]`)
	} else if strings.HasPrefix(e.Cause, "control characters") {
		culprit = controlCharacter
	}
	if culprit != nil {
		if match := culprit.FindStringIndex(text); match != nil {
			e.Line = 1 + strings.Count(text[:match[1]-1], "\n")
		}
	} else if err := yamlv2.Unmarshal([]byte(text), &struct{}{}); err != nil {
		// Past the last line, a quote or a bracket is unclosed, and where that starts says more.
		if precise := syntaxError(err); precise.Cause == e.Cause && precise.Line <= lastLine {
			e.Line = precise.Line
		}
	}
	e.Line = min(e.Line, lastLine)
}
