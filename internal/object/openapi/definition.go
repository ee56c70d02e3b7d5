package openapi

import (
	"reflect"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

// Definition is the part of a CRD that decides which objects the server takes, and what it keeps of them.
type Definition struct {
	Versions []Version
	// Webhook is true if a webhook converts between the versions. Otherwise only apiVersion changes.
	Webhook bool
}

// Version is one version of a Definition.
type Version struct {
	Name            string
	Served, Storage bool

	schema   *structural.Structural // without its documentation; nil if it cannot be read
	keepsAll bool
}

// Define reads a CRD. A schema that is missing or unreadable allows anything: the server
// refuses such a CRD, unless it is from the time before pruning, and then it does allow anything.
func Define(crd map[string]any) Definition {
	d := Definition{Webhook: fieldpath.Text(crd, "spec", "conversion", "strategy") == "Webhook"}
	for _, version := range fieldpath.List(crd, "spec", "versions") {
		schema := readStructural(fieldpath.Map(version, "schema", "openAPIV3Schema"))
		d.Versions = append(d.Versions, Version{
			Name:     fieldpath.Text(version, "name"),
			Served:   fieldpath.Get(version, "served") == true,
			Storage:  fieldpath.Get(version, "storage") == true,
			schema:   schema,
			keepsAll: schema == nil || fieldpath.Get(crd, "spec", "preserveUnknownFields") == true,
		})
	}
	return d
}

func readStructural(raw map[string]any) *structural.Structural {
	var external apiextensionsv1.JSONSchemaProps
	var internal apiextensions.JSONSchemaProps
	text, err := kjson.Marshal(raw)
	if raw == nil || err != nil || kjson.Unmarshal(text, &external) != nil {
		return nil
	}
	if apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(&external, &internal, nil) != nil {
		return nil
	}
	schema, err := structural.NewStructural(&internal)
	if err != nil {
		return nil
	}
	(&structural.Visitor{Structural: func(s *structural.Structural) bool {
		s.Description, s.Title, s.Example, s.ExternalDocs = "", "", structural.JSON{}, nil
		return true
	}}).Visit(schema)
	return schema
}

// Equal reports whether two definitions differ in nothing but documentation.
func (d Definition) Equal(other Definition) bool { return reflect.DeepEqual(d, other) }

// Version finds a version by its name.
func (d Definition) Version(name string) (version Version, found bool) {
	return d.first(func(v Version) bool { return v.Name == name })
}

// Storage returns the version that objects are written to etcd in.
func (d Definition) Storage() Version {
	version, _ := d.first(func(v Version) bool { return v.Storage })
	return version
}

// Preferred returns the storage version if it is served, and otherwise the first that is.
func (d Definition) Preferred() (version Version, found bool) {
	if storage := d.Storage(); storage.Served {
		return storage, true
	}
	return d.first(func(v Version) bool { return v.Served })
}

func (d Definition) first(matches func(Version) bool) (version Version, found bool) {
	if i := slices.IndexFunc(d.Versions, matches); i >= 0 {
		return d.Versions[i], true
	}
	return Version{keepsAll: true}, false
}

// SameSchema reports whether two versions take and keep the same objects.
func (v Version) SameSchema(other Version) bool {
	return v.keepsAll == other.keepsAll && reflect.DeepEqual(v.schema, other.schema)
}

// Names reports whether the last step of a path is a property that the schema names, and so is nobody's data.
func (v Version) Names(path fieldpath.Path) bool {
	parent := v.schema
	for _, step := range path[:len(path)-1] {
		parent = below(parent, step)
	}
	if parent == nil {
		return false
	}
	_, isProperty := parent.Properties[path[len(path)-1].Name]
	return isProperty
}

// below returns the schema of a field or an element, or nil if there is none.
func below(s *structural.Structural, step fieldpath.Step) *structural.Structural {
	if s == nil {
		return nil
	}
	if step.Kind != fieldpath.Field {
		return s.Items
	}
	if property, found := s.Properties[step.Name]; found {
		return &property
	}
	if s.AdditionalProperties != nil {
		return s.AdditionalProperties.Structural
	}
	return nil
}

// children returns the fields of a map in order, or the elements of a list.
func children(parent fieldpath.Found) []fieldpath.Found {
	return fieldpath.Step{Kind: fieldpath.Every}.Children(parent)
}

func lastStep(path fieldpath.Path) fieldpath.Step { return path[len(path)-1] }

// ServedVersions returns the versions that a CRD serves, the stored one first.
func ServedVersions(crd map[string]any) []string {
	var served []string
	for _, version := range fieldpath.List(crd, "spec", "versions") {
		switch name := fieldpath.Text(version, "name"); {
		case fieldpath.Get(version, "served") != true:
		case fieldpath.Get(version, "storage") == true:
			served = slices.Insert(served, 0, name)
		default:
			served = append(served, name)
		}
	}
	return served
}
