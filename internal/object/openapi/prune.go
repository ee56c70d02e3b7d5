package openapi

import (
	"bytes"
	"encoding/json"
	"maps"
	"reflect"

	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

// Drops returns the values of an object that the version does not keep. A subtree that goes is one value.
func (v Version) Drops(object map[string]any) []fieldpath.Found {
	return missingFrom(v.stored(object), fieldpath.Found{Value: object})
}

// stored returns a copy of an object as the server decodes it: pruned, and with its defaults.
func (v Version) stored(object map[string]any) any {
	if v.keepsAll {
		return object
	}
	root := *v.schema
	root.XEmbeddedResource = true // it has apiVersion, kind and metadata, whatever its schema says
	stored := withDefaults(object, &root)
	pruning.Prune(stored, &root, true)
	return stored
}

// withDefaults returns a deep copy with the schema's defaults, and without the nulls that it does not allow.
// The server's own packages for this and for embedded metadata would link CEL and most of k8s.io/apiserver.
func withDefaults(value any, s *structural.Structural) any {
	if isForbiddenNull(value, s) {
		value = s.Default.Object
	}
	value = fieldpath.Rebuild(value, func(step fieldpath.Step, child any) any {
		schema := below(s, step)
		filled := withDefaults(child, schema)
		if step.Kind == fieldpath.Field && isForbiddenNull(filled, schema) {
			return fieldpath.Remove
		}
		return filled
	})
	if fields := fieldpath.Map(value); fields != nil && s != nil {
		complete(fields, s)
	}
	return value
}

// complete adds the defaults of an object's missing fields, and reduces a resource's metadata to an ObjectMeta.
func complete(fields map[string]any, s *structural.Structural) {
	for name, property := range s.Properties {
		if _, isSet := fields[name]; !isSet && property.Default.Object != nil {
			fields[name] = withDefaults(property.Default.Object, &property)
		}
	}
	if s.XEmbeddedResource {
		maps.DeleteFunc(fieldpath.Map(fields, "metadata"), func(name string, _ any) bool {
			_, isKnown := metav1.ObjectMeta{}.SwaggerDoc()[name]
			return !isKnown
		})
	}
}

func isForbiddenNull(value any, s *structural.Structural) bool {
	return value == nil && s != nil && !s.Nullable
}

// missingFrom returns what is at or below a value, and not in what was kept of it.
func missingFrom(kept any, original fieldpath.Found) []fieldpath.Found {
	var missing []fieldpath.Found
	for _, child := range children(original) {
		var keptChild any
		isKept := true
		if step := lastStep(child.Path); step.Kind == fieldpath.Index {
			keptChild = fieldpath.List(kept)[step.Index]
		} else {
			keptChild, isKept = fieldpath.Map(kept)[step.Name]
		}
		if becameDefault := child.Value == nil && keptChild != nil; !isKept || becameDefault {
			missing = append(missing, child)
		} else {
			missing = append(missing, missingFrom(keptChild, child)...)
		}
	}
	return missing
}

// IsDefault reports whether the value at a path of an object is, or lies in, one that equals the schema's default.
func (v Version) IsDefault(object map[string]any, path fieldpath.Path) bool {
	s := v.schema
	for i, step := range path {
		s = below(s, step)
		if s == nil {
			return false
		}
		value := path[:i+1].Find(object)[0].Value
		if s.Default.Object != nil && reflect.DeepEqual(value, withDefaults(s.Default.Object, s)) {
			return true
		}
	}
	return false
}

// MayDropFrom reports whether the version may drop a value that another keeps. True may be a false alarm.
func (v Version) MayDropFrom(other Version) bool {
	return !v.keepsAll && (other.keepsAll || narrows(other.schema, v.schema))
}

func narrows(before, after *structural.Structural) bool {
	switch {
	case before == nil:
		return false
	case after == nil, before.Nullable && !after.Nullable, before.XEmbeddedResource != after.XEmbeddedResource:
		return true
	case before.XPreserveUnknownFields && !after.XPreserveUnknownFields:
		return true
	case (before.AdditionalProperties == nil) != (after.AdditionalProperties == nil):
		return true
	}
	for name, property := range before.Properties {
		if narrows(&property, below(after, fieldpath.Step{Name: name})) {
			return true
		}
	}
	for name := range after.Properties {
		if _, wasKnown := before.Properties[name]; before.XPreserveUnknownFields && !wasKnown {
			return true // what was kept as unknown is pruned by its new schema
		}
	}
	if values := before.AdditionalProperties; values != nil {
		return narrows(values.Structural, after.AdditionalProperties.Structural)
	}
	return narrows(before.Items, after.Items)
}

// HasNull reports whether any field in the value is null.
func HasNull(root any) (found bool) {
	fieldpath.Walk(root, func(at fieldpath.Path, value any) {
		isField := len(at) > 0 && lastStep(at).Kind == fieldpath.Field
		found = found || (isField && value == nil)
	})
	return found
}

// WithoutForbiddenNulls returns a copy without the null fields that the schema
// does not allow. The server drops those from a create and refuses them in a
// server-side apply. A null that it allows is data, and stays.
func (s *Schema) WithoutForbiddenNulls(value any) any {
	return s.without(value, func(parent *Schema, name string, field any) bool {
		schema := parent.Field(name)
		return field == nil && schema != nil && !schema.Nullable
	})
}

// without returns a copy of a value without the fields that drops picks. It judges the innermost fields first.
func (s *Schema) without(value any, drops func(parent *Schema, name string, field any) bool) any {
	if s == nil {
		return value
	}
	return fieldpath.Rebuild(value, func(step fieldpath.Step, child any) any {
		if step.Kind == fieldpath.Index {
			return s.Items.without(child, drops)
		}
		kept := s.Field(step.Name).without(child, drops)
		if drops(s, step.Name, kept) {
			return fieldpath.Remove
		}
		return kept
	})
}

// WithoutDefaults returns a copy of a custom resource's value without the fields that the schema's defaults would
// give back just as they are. A mapping that this empties stays, since nothing is filled in below one that is absent.
func (s *Schema) WithoutDefaults(value any) any {
	// The values of a map have no names in the schema, so no default would bring one back.
	return s.without(value, func(parent *Schema, name string, field any) bool {
		return parent.Properties[name].defaultsTo(field)
	})
}

// defaultsTo compares as JSON, because a schema's numbers may be floats where an object's are integers.
func (s *Schema) defaultsTo(value any) bool {
	if s == nil || s.Default == nil {
		return false
	}
	got, gotErr := json.Marshal(value)
	want, wantErr := json.Marshal(s.WithoutDefaults(s.Default))
	return gotErr == nil && wantErr == nil && bytes.Equal(got, want)
}
