// Package rename moves objects, and their references, from one namespace to another. It is pure.
package rename

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
)

// Namespaces maps old names to new ones. Each name is looked up once, so two namespaces can swap.
type Namespaces map[string]string

// Apply returns the object with its references renamed, and the old names that it had. The object may be malformed,
// and is left as it was. fallback is the old namespace of an object that names none.
func (n Namespaces) Apply(object map[string]any, fallback string) (renamed map[string]any, matched []string) {
	if len(n) == 0 {
		return object, nil
	}
	key := ident.Of(object)
	if key.Namespace == "" && n[fallback] != "" {
		matched = append(matched, fallback)
	}
	for _, r := range references(object) {
		text := r.text
		for _, match := range slices.Backward(r.matches) { // so that no replacement shifts the next
			start, end := match[2], match[3]
			if old := text[start:end]; n[old] != "" {
				text = text[:start] + n[old] + text[end:]
				matched = append(matched, old)
			}
		}
		if text != r.text {
			object = r.path.Rewrite(object, func(fieldpath.Found) any { return text })
		}
	}
	leavesSystem := key.In(fallback).Namespace == metav1.NamespaceSystem && n.moves(metav1.NamespaceSystem)
	if leavesSystem && kinds.BindsSystemRole(key.GroupKind(), object) {
		object = stayInSystem(object, n[metav1.NamespaceSystem])
	}
	return object, matched
}

func (n Namespaces) moves(name string) bool { return n[name] != "" && n[name] != name }

var serviceAccounts = fieldpath.MustParse("subjects[kind=ServiceAccount]")

// stayInSystem keeps a RoleBinding in kube-system. A subject that names no namespace meant that one, and has moved.
func stayInSystem(binding map[string]any, moved string) map[string]any {
	binding = fieldpath.With(binding, metav1.NamespaceSystem, "metadata", "namespace")
	return serviceAccounts.Rewrite(binding, func(subject fieldpath.Found) any {
		namespace := cmp.Or(fieldpath.Text(subject.Value, "namespace"), moved)
		return fieldpath.With(fieldpath.Map(subject.Value), namespace, "namespace")
	})
}

// reference is a field that is sure to name namespaces.
type reference struct {
	path    fieldpath.Path
	text    string
	matches [][]int // of the field's form
}

func references(object map[string]any) []reference {
	kind := ident.Of(object).GroupKind()
	object = kinds.WithoutSchemas(kind, object)
	var all []reference
	for _, field := range kinds.NamespaceFields(kind) {
		find := field.Path.Find
		if field.Anywhere {
			find = field.Path.FindAnywhere
		}
		for _, found := range find(object) {
			text := fieldpath.Text(found.Value)
			matches := field.Form.FindAllStringSubmatchIndex(text, -1)
			holder, _ := found.Path.Holder(object)
			if len(matches) > 0 && (field.When == nil || field.When(holder)) {
				all = append(all, reference{found.Path, text, matches})
			}
		}
	}
	return all
}
