package input

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input/transform/images"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input/transform/rename"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input/vars"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
)

// Fit holds the arguments that fit all of a vendor's objects to a cluster.
type Fit struct {
	RenameNamespaces    rename.Namespaces
	Images              images.Rules
	Labels, Annotations map[string]string
}

// Equal reports whether two sets of arguments are the same.
func (f Fit) Equal(other Fit) bool {
	return maps.Equal(f.RenameNamespaces, other.RenameNamespaces) && maps.Equal(f.Images, other.Images) &&
		maps.Equal(f.Labels, other.Labels) && maps.Equal(f.Annotations, other.Annotations)
}

// fitted holds the keys of rename_namespaces and images that have matched in one object.
type fitted struct{ namespaces, images []string }

// fit leaves whatever is malformed as it is, for diff.Normalize or the cluster to refuse.
func (d *draft) fit(source Source) {
	f, fallback := source.Fit, cmp.Or(source.WrittenNamespace, source.Namespace)
	d.Content, d.fitted.namespaces = f.RenameNamespaces.Apply(d.Content, fallback)
	d.Content, d.fitted.images = f.Images.Apply(d.Content)
	d.Content = withMetadata(d.Content, "labels", f.Labels)
	d.Content = withMetadata(d.Content, "annotations", f.Annotations)
	d.Key = ident.Of(d.Content)
}

// withMetadata sets labels or annotations, over any of the same name.
func withMetadata(object map[string]any, field string, entries map[string]string) map[string]any {
	own := fieldpath.Get(object, "metadata", field)
	if isMalformed := own != nil && fieldpath.Map(own) == nil; isMalformed {
		return object
	}
	for name, value := range entries {
		object = fieldpath.With(object, value, "metadata", field, name)
	}
	return object
}

// ChangedByTransforms returns those of the objects that the transforms of an earlier source would make different.
func (b *Bundle) ChangedByTransforms(earlier Source, objects []*Object) []*Object {
	if len(objects) == 0 || b.source.sameTransforms(earlier) {
		return nil
	}
	s := b.source
	s.Patches, s.PodPatches, s.Sets, s.Fit = earlier.Patches, earlier.PodPatches, earlier.Sets, earlier.Fit
	s.Vars = vars.Vars{}
	maps.Copy(s.Vars, b.source.Vars) // the body may use new ones
	maps.Copy(s.Vars, earlier.Vars)
	before := s.Objects()
	return slices.DeleteFunc(slices.Clone(objects), func(o *Object) bool {
		return before[o.Key] != nil && reflect.DeepEqual(before[o.Key].Content, o.Content)
	})
}
