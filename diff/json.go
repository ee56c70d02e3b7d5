package diff

import (
	"crypto/sha256"
	"fmt"
	"reflect"

	kubejson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/secret"
)

// Longer text is shown as a digest, because Terraform compares text line by line in quadratic time.
const longText = 4096

var crdSchemas = fieldpath.MustParse("spec.versions[*].schema.openAPIV3Schema")

// abridge writes an object as JSON, with digests unless the View is in full.
func (v View) abridge(object map[string]any) string {
	if v.full {
		return Printable(toASCII(object))
	}
	if ident.Of(object).GroupKind() == kinds.CRD {
		digestOf := func(schema fieldpath.Found) any { return digest("schema", fieldpath.JSON(schema.Value)) }
		object = crdSchemas.Rewrite(object, digestOf)
	}
	return Printable(toASCII(shorten(object)))
}

func shorten(value any) any {
	if text := fieldpath.Text(value); len(text) > longText {
		return digest("text", text)
	}
	return fieldpath.Rebuild(value, func(_ fieldpath.Step, child any) any { return shorten(child) })
}

func digest(what, content string) string {
	sum := sha256.Sum256([]byte(content))
	return fmt.Sprintf("(%s of %d bytes, sha256 %x)", what, len(content), sum[:12])
}

// toASCII writes JSON in ASCII. Terraform normalises strings to NFC, so
// other text could come back from state changed, and the plan would never settle.
func toASCII(value any) string { return secret.EscapeUnicode(fieldpath.JSON(value)) }

func unmarshal(shown string) any {
	var value any
	if kubejson.Unmarshal([]byte(shown), &value) != nil {
		return nil
	}
	return value
}

// Changes lists how two renderings of an object differ, as "spec.replicas: 5 -> 2".
func Changes(shownBefore, shownAfter string) []string {
	return changes(nil, unmarshal(shownBefore), unmarshal(shownAfter))
}

func changes(path fieldpath.Path, before, after any) []string {
	var lines []string
	switch {
	case fieldpath.Map(before) != nil && fieldpath.Map(after) != nil:
		names := sets.KeySet(fieldpath.Map(before)).Union(sets.KeySet(fieldpath.Map(after)))
		for _, name := range sets.List(names) {
			lines = append(lines, changes(path.Field(name), fieldpath.Get(before, name), fieldpath.Get(after, name))...)
		}
	case len(fieldpath.List(before)) > 0 && len(fieldpath.List(before)) == len(fieldpath.List(after)):
		for i, element := range fieldpath.List(after) {
			at, earlier := path.Element(i, element), fieldpath.List(before)[i]
			if fieldpath.Text(earlier, "name") != fieldpath.Text(element, "name") {
				at = path.Index(i)
			}
			lines = append(lines, changes(at, earlier, element)...)
		}
	case !reflect.DeepEqual(before, after):
		lines = []string{fmt.Sprintf("%s: %s -> %s", path, brief(before), brief(after))}
	}
	return lines
}

func brief(value any) string {
	const width = 200
	if value == nil {
		return "(absent)"
	}
	text := toASCII(value)
	if len(text) > width {
		return text[:width] + "..."
	}
	return text
}
