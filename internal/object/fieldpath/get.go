package fieldpath

import "maps"

// Get returns the value below the named fields, or nil.
func Get(value any, names ...string) any {
	for _, name := range names {
		fields, _ := value.(map[string]any)
		value = fields[name]
	}
	return value
}

// Text returns the string below the named fields, or "".
func Text(value any, names ...string) string {
	text, _ := Get(value, names...).(string)
	return text
}

// Map returns the map below the named fields, or nil.
func Map(value any, names ...string) map[string]any {
	fields, _ := Get(value, names...).(map[string]any)
	return fields
}

// List returns the list below the named fields, or nil.
func List(value any, names ...string) []any {
	list, _ := Get(value, names...).([]any)
	return list
}

// With returns root with a value below the named fields. Like Rewrite, it leaves root as it was.
func With(root map[string]any, value any, names ...string) map[string]any {
	if len(names) > 1 {
		value = With(Map(root, names[0]), value, names[1:]...)
	}
	fields := make(map[string]any, len(root)+1)
	maps.Copy(fields, root)
	fields[names[0]] = value
	return fields
}
