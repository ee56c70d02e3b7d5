package pods

import (
	"cmp"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

// secretReferences are found at any depth of a Pod's spec, and so in containers of all three sorts.
var secretReferences = fieldpath.MustParseAll(
	"secretKeyRef",         // env
	"secretRef",            // envFrom, and the credentials of a volume's driver
	"volumes[*].secret",    // a Secret as a volume
	"sources[*].secret",    // a projected volume
	"nodePublishSecretRef", // the credentials of a CSI driver
	"azureFile",
)

// Secrets returns the names of the Secrets that a Pod uses. A name is true if the Pod cannot start without it.
func Secrets(pod map[string]any) map[string]bool {
	spec, isRequired := fieldpath.Map(pod, "spec"), map[string]bool{}
	for _, reference := range fieldpath.List(spec, "imagePullSecrets") {
		isRequired[fieldpath.Text(reference, "name")] = false
	}
	for _, path := range secretReferences {
		for _, reference := range path.FindAnywhere(spec) {
			name := cmp.Or(fieldpath.Text(reference.Value, "secretName"), fieldpath.Text(reference.Value, "name"))
			isRequired[name] = isRequired[name] || fieldpath.Get(reference.Value, "optional") != true
		}
	}
	delete(isRequired, "")
	return isRequired
}
