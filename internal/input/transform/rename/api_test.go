package rename

import (
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"k8s.io/client-go/kubernetes/scheme"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

var (
	namesNamespace = regexp.MustCompile(`[nN]amespaces?$`)

	// These kinds are questions, or what the cluster's own components write.
	notDeclared = regexp.MustCompile(
		`(List|Review|Options)$|^(Event|Binding|SerializedReference|Node|Status|VolumeAttachment)$`)
	// These fields name no namespace of Kubernetes.
	notNamespaces = []string{"volumeNamespace"}
)

// A newer k8s.io/api fails this test if it brings a reference that the tables lack.
func TestEveryNamespaceFieldOfKubernetesIsFollowed(t *testing.T) {
	checked := 0
	for kind, goType := range scheme.Scheme.AllKnownTypes() {
		if kind.Group == "extensions" || notDeclared.MatchString(kind.Kind) { // that group is served no more
			continue
		}
		filled := fieldpath.Map(fill(goType, "", nil))
		if filled == nil {
			continue
		}
		filled["apiVersion"], filled["kind"] = kind.GroupVersion().String(), kind.Kind
		renamed, _ := Namespaces{"old": "new"}.Apply(filled, "default")
		for _, leaf := range fieldpath.Leaves(fieldpath.Found{Value: renamed}) {
			switch leaf.Value {
			case "old":
				t.Errorf("%s: %s is not followed", kind, leaf.Path)
			case "new":
				checked++
			}
		}
	}
	if checked < 200 {
		t.Errorf("only %d fields were checked", checked)
	}
}

// fill returns a value of a type with "old" in every field that is called a namespace, or nil if it has none.
func fill(goType reflect.Type, name string, parents []reflect.Type) any {
	switch kind := goType.Kind(); {
	case name == "status", slices.Contains(parents, goType), slices.Contains(notNamespaces, name):
	case name == "metadata" && len(parents) > 1: // a template's namespace is ignored
	case kind == reflect.String && namesNamespace.MatchString(name):
		return "old"
	case kind == reflect.Pointer:
		return fill(goType.Elem(), name, parents)
	case kind == reflect.Slice:
		if element := fill(goType.Elem(), name, parents); element != nil {
			return []any{element}
		}
	case kind == reflect.Struct:
		fields := map[string]any{}
		for field := range goType.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			value := fill(field.Type, name, append(parents, goType))
			if name != "" && value != nil {
				fields[name] = value
				continue
			}
			for name, inline := range fieldpath.Map(value) {
				fields[name] = inline
			}
		}
		if len(fields) > 0 {
			return fields
		}
	}
	return nil
}
