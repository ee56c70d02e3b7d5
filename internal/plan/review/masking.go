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
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/secret"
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
	delete(secrets, masked) // The prior rendering has it in the place of a masked value.
	return secrets
}

// maskedBy returns the values that a document's view masks in some content. It leaves out a value that is also shown
// in clear there, such as 1 or true, because hiding it where the plan shows it would give the secret away.
func maskedBy(document *input.Object, content map[string]any) map[any]bool {
	view := document.View.MaskingCredentials(nil) // Those are parts of values, which hide deals with.
	values, shown := scalars(content), scalars(inFull(view, content))
	enforced := scalars(document.Enforced(content))
	maps.DeleteFunc(values, func(value any, _ bool) bool {
		if shown[value] || enforced[value] {
			return shown[value]
		}
		text := fmt.Sprint(value) // The value is in an ignored field, which may be masked as well.
		return view.Redact(text, content) == text
	})
	return values
}

// credentialsOf returns what either side of a change masks as a credential, unless show_full now names the object.
// So a value stays hidden on the new side when its Secret is rotated or removed.
func credentialsOf(r *plan.Run, c plan.Change) *secret.Index {
	credentials := &secret.Index{}
	if c.Desired != nil {
		if c.Desired.Detector() == nil {
			return credentials
		}
		credentials.Add(c.Desired.View.Credentials(c.Desired.Display(), "")...)
	}
	if previous, shown := recorded(r, c); previous != nil {
		credentials.Add(previous.View.Credentials(previous.Display(), shown)...)
	}
	return credentials
}

func hide(object map[string]any, secrets map[any]bool, credentials *secret.Index) map[string]any {
	if object == nil {
		return nil
	}
	return fieldpath.Map(mapScalars(object, func(value any) any {
		text := fieldpath.Text(value)
		if secrets[value] || isConcealed(text) {
			return masked
		}
		if spans := credentials.Find(text); len(spans) > 0 {
			return secret.Credential{Found: fieldpath.Found{Value: text}, Spans: spans}.Masked(masked)
		}
		return value
	}))
}

// isConcealed recognises what a refresh shows for a live value that an earlier configuration may have masked.
func isConcealed(text string) bool { return !isLong(text) && strings.HasPrefix(text, "(not shown") }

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
