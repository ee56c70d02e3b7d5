package secret

import (
	"regexp"
	"strings"
)

// A text is not parsed, since it may be in any format, or a template of one. The rule looks for a credential's
// name, and then for what the formats have in common: a separator, and a value that is quoted or is not.

const quote = `\\*["']`

var (
	// pairedValue leads from a name to the value beside it: in an entry of env, or in a property in XML.
	pairedValue = regexp.MustCompile(`^(` + quote + `|</name>)?,?\s+(` + quote + `|<)?value(` + quote + `)? *[:=>] *|` +
		`^` + quote + `,` + quote + `value` + quote + `:|^</name><value>`)
	assignment   = regexp.MustCompile(`^(` + quote + `\]?)?[ \t]*(=>|:=|=|:)[ \t]*`)
	nextArgument = regexp.MustCompile(`^(` + quote + `, *|[ \t]+(\\\n\s*)?|\n *- +)`)
	endOfTag     = regexp.MustCompile(`^["']?>\s*(<!\[CDATA\[)?`)
	// directive is the rest of a line such as Redis's "requirepass VALUE".
	directive = regexp.MustCompile(`^([ \t]+)("[^"\n]*";?|\S+)[ \t\r]*(\n|$)`)

	openingQuote = regexp.MustCompile(`^\[? *("""|'''|` + quote + `)`)
	blockHeader  = regexp.MustCompile(`^[|>][+-]?[ \t\r]*\n`)
	structure    = regexp.MustCompile(`^(\{(\s|["'\\}]|[\w-]+: |$)|\[(\s|[\]{]|$)|=|# )`)
	// endOfWord ends a value in the middle of a line: a space, a quote, or the next parameter of a URL or a DSN.
	endOfWord = regexp.MustCompile(`[,;})\]]*(\s|` + quote + `|\\n|$)|[&;,][\w .-]+=`)
	// endOfLine ends a value that has its line to itself but for a comment, and endOfFlag one that flags may follow.
	endOfLine = regexp.MustCompile(`[ \t]+(# |\\\n)|\r?\n|$`)
	endOfFlag = regexp.MustCompile(`[ \t]+(# |\\\n|--?[A-Za-z])|\r?\n|$`)
)

// setting is a name within a text.
type setting struct {
	text string // with plain references
	name Span
}

// settings finds the values that a text gives to the names of credentials.
func settings(f field) []Span {
	if !strings.ContainsAny(f.text, "=:>, \t\n") || !mayNameCredential(f.text) {
		return nil
	}
	var spans []Span
	text, done := withPlainReferences(f.text), 0
	for name := range runs(text, 2, &nameBytes) {
		if name.Start < done {
			continue
		}
		m := meaningOf(name.of(text))
		if m == saysNothing {
			continue
		}
		if found := m.credentialIn(f, setting{text, name}.value(m)); len(found) > 0 {
			spans, done = append(spans, found...), found[0].End
		}
	}
	return spans
}

// value returns an empty span if the name is given no value.
func (s setting) value(m meaning) Span {
	rest := s.text[s.name.End:]
	after := func(separator string) int { return s.name.End + len(separator) }
	if separator := pairedValue.FindString(rest); strings.HasSuffix(separator, ">") {
		return s.element(after(separator))
	} else if separator != "" {
		return s.valueAt(after(separator), strings.Contains(separator, "\n"))
	}
	if separator := endOfTag.FindString(rest); separator != "" && !strings.HasSuffix(s.text[:s.name.Start], "/") {
		return s.element(after(separator))
	}
	if separator := assignment.FindString(rest); separator != "" {
		// A bare colon also joins the parts of an image, an address or an ARN.
		if separator == ":" && !s.startsLine() {
			return Span{}
		}
		return s.valueAt(after(separator), s.startsLine())
	}
	if separator := nextArgument.FindString(rest); s.isFlag() && separator != "" {
		if strings.HasPrefix(strings.TrimLeft(rest[len(separator):], `\"'`), "-") {
			return Span{}
		}
		return s.valueAt(after(separator), false)
	}
	if match := directive.FindStringSubmatch(rest); match != nil && m == saysPassword && s.startsLine() {
		return s.valueAt(after(match[1]), false)
	}
	return Span{}
}

func (s setting) isFlag() bool { return s.text[s.name.Start] == '-' }

func (s setting) startsLine() bool {
	before := strings.TrimRight(s.text[:s.name.Start], " \t-")
	return before == "" || strings.HasSuffix(before, "\n")
}

// element returns the text of an element in XML.
func (s setting) element(start int) Span {
	rest := s.text[start:]
	if strings.HasSuffix(s.text[:start], "[CDATA[") {
		return Span{start, start + max(0, strings.Index(rest, "]]>"))}
	}
	length := strings.IndexByte(rest, '<')
	if length < 0 || !strings.HasPrefix(rest[length:], "</") {
		return Span{}
	}
	return Span{start, start + length}
}

// valueAt returns the value that starts at a place. hasLine is true if no other setting shares its line.
func (s setting) valueAt(start int, hasLine bool) Span {
	rest := s.text[start:]
	if match := openingQuote.FindStringSubmatch(rest); match != nil {
		start += len(match[0])
		return Span{start, start + quotedLength(s.text[start:], match[1])}
	}
	if header := blockHeader.FindString(rest); header != "" {
		return s.block(start + len(header))
	}
	if structure.MatchString(rest) {
		return Span{}
	}
	end := endOfWord
	if hasLine && s.isFlag() {
		end = endOfFlag
	} else if hasLine {
		end = endOfLine
	}
	skipped := len(scheme.FindString(rest))
	return Span{start, start + skipped + end.FindStringIndex(rest[skipped:])[0]}
}

// quotedLength returns where the closing quote is, or the end of the line if there is none.
func quotedLength(text, closing string) int {
	for at := 0; at < len(text); at++ {
		switch rest := text[at:]; {
		case closing == "'" && strings.HasPrefix(rest, "''"):
			at++
		case strings.HasPrefix(rest, closing):
			return at
		case closing == `"` && rest[0] == '\\':
			at++
		}
	}
	line, _, _ := strings.Cut(text, "\n")
	return len(line)
}

// block returns the lines of a block scalar in YAML, which are those that are indented further than its name.
func (s setting) block(start int) Span {
	indentOf := func(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }
	nameLine := s.text[strings.LastIndexByte(s.text[:s.name.Start], '\n')+1:]
	end := start
	for line := range strings.Lines(s.text[start:]) {
		if strings.TrimSpace(line) != "" && indentOf(line) <= indentOf(nameLine) {
			break
		}
		end += len(line)
	}
	return Span{start + indentOf(s.text[start:end]), end}
}
