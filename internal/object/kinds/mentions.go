package kinds

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

// labelMaps are the fields that hold labels, or select by them.
var labelMaps = []string{"labels", "matchLabels", "matchExpressions", "selector", "nodeSelector"}

// otherNames are the fields that name something else. Vendors often give these and the namespace one name.
var otherNames = []string{
	"apiVersion", "kind", "group", "apiGroup", "apiGroups", "categories", // an API
	"name", "generateName", "serviceName", "secretName", "claimName", // an object
	"serviceAccount", "serviceAccountName", // a Pod's ServiceAccount, which is in its own namespace
	"priorityClassName", "ingressClassName", "storageClassName", "controller", // a class, or what implements it
	"plural", "singular", "shortNames", "resources", // a resource
	"image",                              // an image
	"mountPath", "subPath", "workingDir", // a file
}

// MayNameNamespace reports whether a namespace's name in a field of an object could refer to that namespace.
func MayNameNamespace(object map[string]any, path fieldpath.Path) bool {
	holder, name := path.Holder(object)
	isAboutNamespaces := slices.ContainsFunc(path, func(step fieldpath.Step) bool {
		return strings.Contains(strings.ToLower(step.Name), "namespace")
	})
	switch {
	case path.Passes("data", "parameters", "annotations"): // any key may be anything
		return true
	case name == "key": // of a label, a taint or an entry of a ConfigMap
		return false
	case isAboutNamespaces, strings.Contains(fieldpath.Text(holder, "key"), "namespace"):
		return true
	case name == "name" && holder["kind"] == Namespace.Kind:
		return true
	case name == "resourceNames":
		resources := fieldpath.List(holder, "resources")
		return slices.ContainsFunc(resources, isNamespaces) || slices.Contains(resources, "*")
	default:
		return !path.Passes(labelMaps...) && !slices.Contains(otherNames, name)
	}
}

var crdVersions = fieldpath.MustParse("spec.versions")

// WithoutSchemas returns an object less a CRD's versions, which are large, and describe fields without holding any.
func WithoutSchemas(kind schema.GroupKind, object map[string]any) map[string]any {
	if kind != CRD {
		return object
	}
	return crdVersions.Without(object)
}
