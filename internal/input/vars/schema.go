package vars

import (
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/openapi"
)

// AsSchemaWants turns the numbers and booleans at some paths into text, where the field holds only strings.
func AsSchemaWants(object map[string]any, paths []fieldpath.Path, kind *openapi.Schema) map[string]any {
	for _, path := range paths {
		field := kind
		for _, step := range path {
			if step.Kind == fieldpath.Field {
				field = field.Field(step.Name)
			} else {
				field = field.Element()
			}
		}
		if field != nil && field.Type == "string" {
			object = path.Rewrite(object, func(found fieldpath.Found) any {
				text, _ := AsText(found.Value)
				return text
			})
		}
	}
	return object
}
