package diff

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/secret"
)

// Remask masks what an earlier rendering shows and this View would not. declared is the object's document, or nil.
// A rendering of just that document becomes what Show returns for it; any other stays different from that.
func (v View) Remask(shown string, declared map[string]any) string {
	stored := fieldpath.Map(unmarshal(shown))
	if stored == nil {
		return shown
	}
	object := v.withMaskedKeys(stored, stored)
	mask := func(path fieldpath.Path, text any) {
		object = path.Rewrite(object, func(f fieldpath.Found) any {
			if secret.IsMask(f.Value) {
				return f.Value
			}
			return text
		})
	}
	enforced := fieldpath.WithoutAll(declared, fieldpath.FindAll(v.ignored, declared))
	unmasked := fieldpath.Map(unmarshal(v.abridge(v.withMaskedKeys(enforced, declared))))
	current := fieldpath.Map(unmarshal(v.Show(declared, declared, shown)))
	drifted := fmt.Sprintf(maskDrift, 1)
	for _, leaf := range fieldpath.Leaves(fieldpath.Found{Value: current}) {
		switch {
		case !secret.IsMask(leaf.Value):
		case reflect.DeepEqual(leaf.Path.Find(object), leaf.Path.Find(unmasked)):
			mask(leaf.Path, leaf.Value)
		default:
			mask(leaf.Path, drifted)
		}
	}
	// What is left is not where the document has it: it has drifted, or is from an earlier document.
	isCurrent := func(secret fieldpath.Found) bool { return holds(current, secret) }
	for _, secret := range slices.DeleteFunc(v.secretsOfLive(stored, declared), isCurrent) {
		mask(secret.Path, drifted)
	}
	if reflect.DeepEqual(object, stored) {
		return shown
	}
	return toASCII(marshal(object))
}
