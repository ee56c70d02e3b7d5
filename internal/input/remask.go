package input

import (
	"maps"

	"github.com/kubeyaml/terraform-provider-kubeyaml/diff"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
)

// Remask masks the secrets in a value of the objects attribute that an earlier release rendered from the source.
func (s Source) Remask(shown map[string]string) map[string]string {
	objects, declared := maps.Clone(shown), s.Objects()
	for text, rendering := range shown {
		key, _ := ident.ParseKey(text) // a malformed key matches no object
		switch o := declared[key]; {
		case Recall(rendering).WriteOnly:
		case o == nil: // it has left the body, and has yet to be pruned
			view, _ := diff.NewView(s.Sensitive.Of(key.In(s.Namespace)), nil) // the arguments have been checked
			objects[text] = view.Remask(rendering, nil)
		default:
			objects[text] = o.View.Remask(rendering, o.Content)
		}
	}
	return objects
}
