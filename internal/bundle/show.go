package bundle

import (
	"github.com/kubeyaml/terraform-provider-kubeyaml/diff"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/ident"
)

// Show renders the objects attribute. shown is its prior value, which was rendered from the
// Contents that earlier returns. Those are needed only to tell whether a masked value has changed.
func (b *Bundle) Show(earlier func() map[ident.Key]map[string]any, shown map[string]string) map[string]string {
	objects := make(map[string]string, len(b.Objects))
	for _, o := range b.Objects {
		key := o.Key.String()
		if o.WriteOnly {
			objects[key] = WriteOnlyStub(o.Key, o.Version, b.source.WriteOnlyVersion)
			continue
		}
		was := map[string]any{} // if it cannot be found, every masked value counts as changed
		if diff.HasMask(shown[key]) && earlier()[o.Key] != nil {
			was = earlier()[o.Key]
		}
		objects[key] = o.View.Show(o.Content, was, shown[key])
	}
	return objects
}

// Contents returns what the source declares, or nothing if it cannot be built.
func (s Source) Contents() map[ident.Key]map[string]any {
	contents := map[ident.Key]map[string]any{}
	if b, err := Build(s); err == nil {
		for _, o := range b.Objects {
			contents[o.Key] = o.Content
		}
	}
	return contents
}
