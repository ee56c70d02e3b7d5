package diff

import (
	"reflect"
	"strings"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// Printable escapes the control characters in a rendering's multi-line text. Terraform quotes keys and single lines,
// but prints such text as it is, where it could steer the terminal. What a View renders is printable already.
func Printable(shown string) string {
	if !strings.Contains(shown, `\n`) && !strings.Contains(strings.ToLower(shown), `\u000a`) {
		return shown
	}
	value := unmarshal(shown)
	if escaped := escapeLines(value); !reflect.DeepEqual(escaped, value) {
		return toASCII(escaped)
	}
	return shown
}

func escapeLines(value any) any {
	text, isText := value.(string)
	if !isText {
		return fieldpath.Rebuild(value, func(_ fieldpath.Step, child any) any { return escapeLines(child) })
	}
	if strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[") { // Terraform also unpacks JSON within JSON
		text = Printable(text)
	}
	if !strings.Contains(text, "\n") {
		return text
	}
	var out strings.Builder
	for line := range strings.Lines(text) {
		content := strings.TrimRight(line, "\r\n")
		out.WriteString(report.Printable(content) + line[len(content):])
	}
	return out.String()
}
