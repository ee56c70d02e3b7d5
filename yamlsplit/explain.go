package yamlsplit

import (
	"errors"
	"regexp"
	"strings"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/yamltext"
)

const (
	templateHint = "this looks like a template that was not rendered; render it first (helm template, templatefile), " +
		"or quote the value if the braces are meant"
	webPageHint = "this is a web page or a server's error message, not Kubernetes YAML; " +
		"check the URL that it came from, and use the address of the raw file"
)

// mistakes are the usual reasons that text does not parse, likeliest first.
// The parser reports where it gave up, which can be a line or two past the cause.
var mistakes = []struct {
	line *regexp.Regexp
	hint string
}{
	{regexp.MustCompile(`^\s+---\s*$`), `this "---" is indented, so it does not separate documents; ` +
		`in a heredoc, write <<-EOT instead of <<EOT, which removes the indentation`},
	{regexp.MustCompile(`^(<<<<<<<|=======|>>>>>>>)`), "this is the marker of a merge conflict; resolve the conflict"},
	{regexp.MustCompile(`^[^#"']*(\{\{|\{%)`), templateHint},
	{regexp.MustCompile(`^[ -]*\t`), "this line is indented with a tab, which YAML forbids; indent with spaces"},
	{regexp.MustCompile(`^[^#"']*\x{A0}`),
		"this line has a no-break space, as text copied from a web page can; use a plain space"},
	{regexp.MustCompile(`^\s*(//|/\*)`),
		`neither YAML nor JSON has this sort of comment; remove it, or start it with "#"`},
	{regexp.MustCompile(`^[^#]*[\[{,]\s*([\w.-]+:\s+)?[^\s"'\[\]{},?]+\?`),
		`kubectl allows no "?" in an unquoted value between brackets or braces; quote the value`},
	{regexp.MustCompile("^```"), "this is a Markdown code fence; remove it"},
}

var (
	webPage = regexp.MustCompile(
		`(?i)^\s*(<!doctype|<html|<head|<body|<\?xml|<error|[45]\d\d\b|not found|forbidden)`)
	anchorName = regexp.MustCompile(`(?i)(anchor|alias|tag handle)( name)? ['"*!].*`)
	kindLine   = regexp.MustCompile(`(?m)^kind: *["']?(\w+)`)
	nameLine   = regexp.MustCompile(`(?m)^metadata:(?: *\{ *|\s*\n(?:  .*\n)*?  )name: *["']?([\w.:-]+)`)
)

// explain turns a parser's error into the mistake that probably caused it.
func (r *reader) explain(err error) *Problem {
	if webPage.MatchString(r.Text) {
		return problemf(r.FirstLine, webPageHint)
	}
	at, cause := 1, "the text cannot be parsed"
	if syntax, is := errors.AsType[*yamltext.SyntaxError](err); is {
		at, cause = syntax.Line, syntax.Cause
	}

	problem := problemf(r.FirstLine+at-1,
		"this is not valid YAML: %s; check the indentation and quoting here and just above", cause)
	if errors.Is(err, yamltext.ErrTooDeep) {
		problem.Message = yamltext.ErrTooDeep.Error()
	} else if anchorName.MatchString(cause) { // the name may be a password that starts with "*"
		problem.Message = `a value that starts with "*", "&" or "!" is an alias, an anchor or a tag, ` +
			"and this one is not defined in this document; quote the value if it is text"
	} else if line, hint := r.mistakeNear(at); hint != "" {
		problem.Line, problem.Message = line, hint
	}
	problem.Object = r.guessObject()
	return problem
}

func (r *reader) mistakeNear(at int) (line int, hint string) {
	lines := strings.SplitN(r.Text, "\n", at+1)
	for _, mistake := range mistakes {
		for i := min(at, len(lines)); i > max(at-3, 0); i-- {
			if mistake.line.MatchString(lines[i-1]) {
				return r.FirstLine + i - 1, mistake.hint
			}
		}
	}
	return 0, ""
}

// guessObject names the object in a chunk that does not parse.
func (r *reader) guessObject() string {
	kind := kindLine.FindStringSubmatch(r.Text)
	if kind == nil {
		return ""
	}
	if name := nameLine.FindStringSubmatch(r.Text); name != nil {
		return kind[1] + "/" + name[1]
	}
	return kind[1]
}

var fileName = regexp.MustCompile(`^\s*(https?://\S+|\S+\.(ya?ml|json))\s*$`)

// explainText guesses why a document is plain text.
func (r *reader) explainText() string {
	switch _, hint := r.mistakeNear(1); {
	case webPage.MatchString(r.Text):
		return webPageHint
	case hint != "":
		return hint
	case fileName.MatchString(r.Text):
		return "this is a path or a URL, not what it holds; " +
			"put it in a bundle's source block, or read it with file() or the http data source"
	default:
		return `this is plain text, not a Kubernetes object; remove it, or make it a comment with "#"`
	}
}
