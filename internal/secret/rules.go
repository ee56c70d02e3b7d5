package secret

import (
	"strings"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

// MaskPrefix starts the text that stands for a secret in a rendering.
const MaskPrefix = "(sensitive value"

// IsMask reports whether a value of a rendering stands for a secret.
func IsMask(value any) bool { return strings.HasPrefix(fieldpath.Text(value), MaskPrefix) }

// Rules say what is secret in one object, besides a Secret's data, which always is.
type Rules struct {
	Paths []fieldpath.Path
	// Keys are masked where a Secret's data has them with no value.
	Keys []string
}

// Values returns the text of all that is masked in an object.
func (r Rules) Values(object map[string]any) []string {
	var values []string
	for _, secret := range Find(object, r.Paths) {
		values = append(values, Texts(secret)...)
	}
	for _, path := range Keys(object, r.Keys) {
		values = append(values, path[len(path)-1].Name)
	}
	return values
}
