package kinds

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

// TextMaps returns the paths of a kind's maps that hold only strings.
// The server's complaint about anything else in them would quote the value.
func TextMaps(kind schema.GroupKind) []fieldpath.Path {
	return slices.Concat(metadataTextMaps, textMaps[kind])
}

var (
	metadataTextMaps = fieldpath.MustParseAll("metadata.labels", "metadata.annotations")
	textMaps         = listTextMaps()
)

func listTextMaps() map[schema.GroupKind][]fieldpath.Path {
	paths := map[schema.GroupKind][]fieldpath.Path{
		Secret:    fieldpath.MustParseAll("data", "stringData"), // a PIN reads as a number, and must not be quoted back
		ConfigMap: fieldpath.MustParseAll("data", "binaryData"), // settings such as 8080 and yes
		Service:   fieldpath.MustParseAll("spec.selector"),      // label values such as 1.0
	}
	// Labels and annotations again: those of nodes, of a Pod template, and of the selector that picks its Pods.
	for kind, spec := range PodSpecs {
		paths[kind] = fieldpath.MustParseAll(spec + ".nodeSelector")
		if template := strings.TrimSuffix(spec, "spec"); template != "" {
			paths[kind] = append(paths[kind], fieldpath.MustParseAll(
				template+"metadata.labels", template+"metadata.annotations", "spec.selector.matchLabels",
			)...)
		}
	}
	return paths
}

// EntryNames are the fields by which people know the entries of a list. The first that tells them all apart counts.
var EntryNames = []string{
	"mountPath",     // a volume may be mounted several times, so a mount's name is not its own
	"name",          // containers, variables, volumes, ports, webhooks, and most lists of custom resources
	"containerPort", // a container's ports need no name
	"port",          // nor do a NetworkPolicy's
	"host",          // an Ingress's rules
	"path",          // their paths, and the files of a volume
	"key",           // tolerations and matchExpressions
	"ip",            // hostAliases
}
