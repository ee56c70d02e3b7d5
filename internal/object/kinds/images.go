package kinds

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

// ImageUse says how a field can hold an image.
type ImageUse int

// The uses.
const (
	NoImage     ImageUse = iota
	WholeImage           // the text is one image, perhaps by its short name
	ImageInText          // the text is anything, and may have images in it
)

// imageFields are found at any depth of a Pod's spec, and so in containers of all three sorts.
// Custom resources embed containers, or borrow these names.
var imageFields = []struct {
	path fieldpath.Path
	use  ImageUse
}{
	{fieldpath.MustParse("image"), WholeImage},           // a container's
	{fieldpath.MustParse("image.reference"), WholeImage}, // an image volume's
	// Operators are told in these which images to run.
	{fieldpath.MustParse("command[*]"), ImageInText},
	{fieldpath.MustParse("args[*]"), ImageInText},
	{fieldpath.MustParse("env[*].value"), ImageInText},
}

// notImages are the fields below which "image" means something else.
var notImages = slices.Concat(labelMaps, []string{
	"annotations",                 // any key may be anything
	"rbd",                         // a Ceph block device
	"volumeAttributes", "options", // whatever a storage driver makes of them
})

// ImageUseOf says how a field of a kind can hold an image.
func ImageUseOf(kind schema.GroupKind, path fieldpath.Path) ImageUse {
	hasContainers := PodSpecs[kind] != "" || !BuiltIn(kind.Group)
	if !hasContainers || path.Passes(notImages...) {
		return NoImage
	}
	for _, field := range imageFields {
		if path.EndsIn(field.path) {
			return field.use
		}
	}
	return NoImage
}
