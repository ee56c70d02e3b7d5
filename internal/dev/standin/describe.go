package standin

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// describe prints a change of status, and each entry of the attribute objects that changes:
//
//	status = "incomplete" -> "applied"
//	+ "ConfigMap/new" = JSON
//	- "ConfigMap/old" = JSON
//	~ "ConfigMap/conf" = JSON
//	    data.k = "1" -> "2"
func describe(out *transcript, a address, current instance, after cty.Value) {
	before := current.value
	if current.status == tainted && !after.IsNull() {
		out.printf("%s is tainted, so must be replaced\n", a)
		before = a.null()
	}
	out.printf("%s:\n", a)
	if !before.IsNull() && !after.IsNull() && !before.GetAttr("status").RawEquals(after.GetAttr("status")) {
		out.printf("status = %q -> %q\n", before.GetAttr("status").AsString(), after.GetAttr("status").AsString())
	}
	old, next := objectsOf(before), objectsOf(after)
	for _, key := range differingKeys(old, next) {
		switch {
		case old[key] == "":
			out.printf("+ %q = %s\n", key, next[key])
		case next[key] == "":
			out.printf("- %q = %s\n", key, old[key])
		default:
			out.printf("~ %q = %s\n", key, next[key])
			oldFields, nextFields := fieldsOf(old[key]), fieldsOf(next[key])
			for _, path := range differingKeys(oldFields, nextFields) {
				from, to := cmp.Or(oldFields[path], "null"), cmp.Or(nextFields[path], "null")
				out.printf("    %s = %s -> %s\n", path, from, to)
			}
		}
	}
}

func objectsOf(resource cty.Value) map[string]string {
	objects := map[string]string{}
	if resource.IsNull() {
		return objects
	}
	if all := resource.GetAttr("objects"); all.IsWhollyKnown() && !all.IsNull() {
		for key, text := range all.AsValueMap() {
			objects[key] = text.AsString()
		}
	}
	return objects
}

func differingKeys(a, b map[string]string) []string {
	keys := slices.Concat(slices.Collect(maps.Keys(a)), slices.Collect(maps.Keys(b)))
	slices.Sort(keys)
	return slices.DeleteFunc(slices.Compact(keys), func(key string) bool { return a[key] == b[key] })
}

// fieldsOf returns the scalars of a JSON text by their paths.
func fieldsOf(text string) map[string]string {
	fields := map[string]string{}
	var walk func(path string, value any)
	walk = func(path string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for name, field := range value {
				walk(strings.TrimPrefix(path+"."+name, "."), field)
			}
		case []any:
			for i, element := range value {
				walk(fmt.Sprintf("%s[%d]", path, i), element)
			}
		case string:
			fields[path] = fmt.Sprintf("%q", value)
		default:
			fields[path] = fmt.Sprint(value)
		}
	}
	var root any
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if decoder.Decode(&root) == nil {
		walk("", root)
	}
	return fields
}
