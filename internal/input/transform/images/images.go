package images

import (
	"regexp"
	"slices"
	"strings"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/secret"
)

// word is what stands between the separators of flags, lists, JSON and scripts. A URL is one word, and is no image.
var word = regexp.MustCompile(`[^\s=,;"'\[\](){}]+`)

// Apply returns the object with its images replaced, and every key that matched one, even if a longer key won.
// The object may be malformed, and is left as it was.
func (r Rules) Apply(object map[string]any) (replaced map[string]any, matched []string) {
	for _, field := range r.textFields(object) {
		replace := func(text string) string {
			image, ok := parse(text)
			if !ok || (field.use == kinds.ImageInText && !image.hasRegistry) { // cartservice:7070 is an address
				return text
			}
			keys, longest := r.matching(image.repository)
			matched = append(matched, keys...)
			if longest == "" {
				return text
			}
			return r.replacement(longest, image)
		}
		text := fieldpath.Text(field.Value)
		switch field.use {
		case kinds.WholeImage:
			text = replace(text)
		case kinds.ImageInText:
			text = word.ReplaceAllStringFunc(text, replace)
		case kinds.NoImage:
		}
		if text != field.Value {
			object = field.Path.Rewrite(object, func(fieldpath.Found) any { return text })
		}
	}
	return object, matched
}

type textField struct {
	fieldpath.Found
	use kinds.ImageUse
}

// textFields returns all of an object's texts, or none if there is no rule to hold them against.
func (r Rules) textFields(object map[string]any) []textField {
	if len(r) == 0 {
		return nil
	}
	kind := ident.Of(object).GroupKind()
	var fields []textField
	for _, leaf := range fieldpath.Leaves(fieldpath.Found{Value: kinds.WithoutSchemas(kind, object)}) {
		if fieldpath.Text(leaf.Value) != "" {
			fields = append(fields, textField{leaf, kinds.ImageUseOf(kind, leaf.Path)})
		}
	}
	return fields
}

// Remaining returns, by key, the fields in which Apply has left an image that spells out its registry:
// those that it does not reach, such as a ConfigMap's data, and names like quay.io/app:$(TAG) that it cannot read.
func (r Rules) Remaining(object map[string]any) map[string][]fieldpath.Path {
	remaining := map[string][]fieldpath.Path{}
	for _, field := range r.textFields(object) {
		var keys []string
		for _, text := range secret.Texts(field.Found) { // decoded too, if it is a Secret's data
			keys = append(keys, r.keysLeftIn(text, field.use)...)
		}
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			remaining[key] = append(remaining[key], field.Path)
		}
	}
	return remaining
}

// looseName finds the repository at the start of a word that may be more than an image.
var looseName = regexp.MustCompile(`^(?:docker://|oci://)?(` + hostForm + `/[a-z0-9._/-]*)`)

func (r Rules) keysLeftIn(text string, use kinds.ImageUse) (keys []string) {
	for line := range strings.Lines(text) {
		if !strings.Contains(line, "/") { // most of a large file
			continue
		}
		for _, name := range word.FindAllString(line, -1) {
			match := looseName.FindStringSubmatch(name)
			if match == nil || !hasRegistry(match[1]) {
				continue
			}
			wasRead := use != kinds.NoImage && referenceForm.MatchString(name)
			_, key := r.matching(fullRepository(match[1]))
			if key != "" && r[key] != key && !wasRead {
				keys = append(keys, key)
			}
		}
	}
	return keys
}
