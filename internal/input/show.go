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

// Stored builds the source of a state. If that cannot be built, it declares nothing.
func (s Source) Stored() *Bundle {
	if b, err := Build(s); err == nil {
		return b
	}
	return &Bundle{source: s}
}

// Objects returns what the source declares, or nothing if it cannot be built.
func (s Source) Objects() map[ident.Key]*Object { return s.Stored().ByKey() }

// ByKey returns the bundle's objects.
func (b *Bundle) ByKey() map[ident.Key]*Object {
	objects := make(map[ident.Key]*Object, len(b.Objects))
	for _, o := range b.Objects {
		objects[o.Key] = o
	}
	return objects
}
