package input

import (
	"github.com/kubeyaml/terraform-provider-kubeyaml/diff"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
)

// Show renders the objects attribute. shown is its prior value, which was rendered from the
// previous objects. Those are needed only to tell whether a masked value has changed.
func (b *Bundle) Show(previous func() map[ident.Key]*Object, shown map[string]string) map[string]string {
	objects := make(map[string]string, len(b.Objects))
	for _, o := range b.Objects {
		key := o.Key.String()
		if o.WriteOnly {
			objects[key] = WriteOnlyStub(o.Key, o.Version, b.source.WriteOnlyVersion)
			continue
		}
		was := map[string]any{} // if it cannot be found, every masked value counts as changed
		if diff.HasMask(shown[key]) && previous()[o.Key] != nil {
			was = previous()[o.Key].Content
		}
		objects[key] = o.View.Show(o.Content, was, shown[key])
	}
	return objects
}

// ByKey returns the bundle's objects.
func (b *Bundle) ByKey() map[ident.Key]*Object {
	objects := make(map[ident.Key]*Object, len(b.Objects))
	for _, o := range b.Objects {
		objects[o.Key] = o
	}
	return objects
}
