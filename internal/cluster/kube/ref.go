package kube

import "github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"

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
