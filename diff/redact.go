package diff

import (
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/secret"
)

// Redact removes the object's masked values from a message about it, in the
// spellings that servers and webhooks use: plain, escaped, decoded and line by line.
func (v View) Redact(message string, object map[string]any) string {
	return secret.Redact(message, v.rules.Values(object))
}
