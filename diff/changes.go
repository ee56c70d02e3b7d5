package diff

import (
	"fmt"
	"reflect"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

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
	text := toASCII(marshal(value))
	if len(text) > width {
		return text[:width] + "..."
	}
	return text
}
