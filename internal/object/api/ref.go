// Package api describes what an API server says: where objects are served, whether one exists, and why a request
// failed. It is pure, so that decisions can be made from it without a client.
package api

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/openapi"
)

// Resource is a kind as the cluster serves it.
type Resource struct {
	schema.GroupVersionKind
	Plural     string
	Namespaced bool
	Listable   bool
	Deletable  bool
}

// Scope is the objects of one kind in one namespace, or in all if that is empty.
type Scope struct {
	Resource
	Namespace string
}

// Ref addresses one object.
type Ref struct {
	Scope
	Name string
}

// In returns the resource's objects in a namespace, which a cluster-scoped kind ignores.
func (r Resource) In(namespace string) Scope {
	if !r.Namespaced {
		namespace = ""
	}
	return Scope{r, namespace}
}

// Named returns one object of the scope.
func (s Scope) Named(name string) Ref { return Ref{s, name} }

// Identity returns the object's key.
func (r Ref) Identity() ident.Key {
	return ident.Key{Group: r.Group, Kind: r.Kind, Namespace: r.Namespace, Name: r.Name}
}

// CRD returns the key of the CRD that defines the resource, if one does.
func (r Resource) CRD() ident.Key {
	return ident.Key{Group: kinds.CRD.Group, Kind: kinds.CRD.Kind, Name: r.Plural + "." + r.Group}
}

// Containers returns the Namespace and the CRD whose deletion would take the scope's objects with it.
func (s Scope) Containers() []ident.Key {
	var keys []ident.Key
	if s.Namespace != "" {
		keys = append(keys, ident.Key{Kind: kinds.Namespace.Kind, Name: s.Namespace})
	}
	if !kinds.BuiltIn(s.Group) {
		keys = append(keys, s.CRD())
	}
	return keys
}

// ResourceOfCRD returns what a live CRD defines: in the given version if it serves that, and otherwise by preference
// in the stored one, which needs no conversion webhook. Kind is empty if the CRD has never been served,
// and Version if it serves none now.
func ResourceOfCRD(crd map[string]any, version string) Resource {
	resource := Resource{
		Plural:     fieldpath.Text(crd, "spec", "names", "plural"),
		Namespaced: fieldpath.Text(crd, "spec", "scope") == "Namespaced",
		Listable:   true,
		Deletable:  true,
	}
	resource.Group = fieldpath.Text(crd, "spec", "group")
	for _, condition := range fieldpath.List(crd, "status", "conditions") {
		name := fieldpath.Text(condition, "type")
		if (name == "NamesAccepted" || name == "Established") && fieldpath.Text(condition, "status") == "True" {
			resource.Kind = fieldpath.Text(crd, "status", "acceptedNames", "kind")
		}
	}
	served := openapi.ServedVersions(crd)
	if slices.Contains(served, version) {
		resource.Version = version
	} else if len(served) > 0 {
		resource.Version = served[0]
	}
	return resource
}
