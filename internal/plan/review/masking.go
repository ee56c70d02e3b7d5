package review

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/kubeyaml/terraform-provider-kubeyaml/diff"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan"
)

// masked stands for every masked value, so that no two are told apart. A mask's revision number
// depends on its position, so comparing the masks would report each entry that merely moves.
const masked = "(sensitive)"

// maskedValues returns the values that either configuration would mask on either side. So a value stays
// hidden when sensitive_fields starts or ceases to name it, and when it moves out from under its path.
func maskedValues(previous, desired *input.Object, before map[string]any) map[any]bool {
	documents, contents := present(previous, desired), []map[string]any{before}
	for _, document := range documents {
		contents = append(contents, document.Display())
	}
	secrets := map[any]bool{}
	for _, document := range documents {
		if document.HasSecrets || document.Masked {
			for _, content := range contents {
				maps.Copy(secrets, maskedBy(document, content))
			}
		}
	}
	return secrets
}

// maskedBy returns the values that a document's view masks in some content. It leaves out a value that is also shown
// in clear there, such as 1 or true, because hiding it where the plan shows it would give the secret away.
func maskedBy(document *input.Object, content map[string]any) map[any]bool {
	values, shown := scalars(content), scalars(inFull(document.View, content))
	enforced := scalars(document.Enforced(content))
	maps.DeleteFunc(values, func(value any, _ bool) bool {
		if shown[value] || enforced[value] {
			return shown[value]
		}
		text := fmt.Sprint(value) // The value is in an ignored field, which may be masked as well.
		return document.View.Redact(text, content) == text
	})
	return values
}

func hide(object map[string]any, secrets map[any]bool) map[string]any {
	if object == nil {
		return nil
	}
	return fieldpath.Map(mapScalars(object, func(value any) any {
		if secrets[value] || isMask(fieldpath.Text(value)) {
			return masked
		}
		return value
	}))
}

// isMask also recognises what a refresh shows for a live value that an earlier configuration may have masked.
func isMask(text string) bool {
	return !isLong(text) && (diff.HasMask(text) || strings.HasPrefix(text, "(not shown"))
}

// Redactor returns a function that takes what either configuration masks in any object out of a text.
func Redactor(p *plan.Plan) func(string) string {
	// All are redacted together, longest first, since one secret may be part of another.
	secrets := sync.OnceValue(func() map[string]any {
		values := map[any]bool{}
		for _, c := range p.Changes {
			previous, _ := recorded(p.Run, c)
			maps.Copy(values, maskedValues(previous, c.Desired, nil))
		}
		return map[string]any{"values": slices.Collect(maps.Keys(values))}
	})
	view, _ := diff.NewView([]string{"values"}, nil) // the path is well formed
	return func(text string) string { return view.Redact(text, secrets()) }
}
