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

// Exclusive is a mapping in which a live field can rule a declared one out. An apply removes only what its
// own manager wrote, so there a default or someone's edit makes every apply of a valid document invalid.
type Exclusive struct {
	Path string
	// Fields change together. nil stands for all but the name.
	Fields []string
	// PortNumber is set for ports, which are merged by this field and must differ in name.
	// What stands in the way is then a whole entry.
	PortNumber string
}

// ExclusiveFields lists such mappings by kind.
var ExclusiveFields = listExclusiveFields()

func listExclusiveFields() map[schema.GroupKind][]Exclusive {
	strategy := []string{"type", "rollingUpdate"}
	webhooks := []Exclusive{{Path: "webhooks[*].clientConfig", Fields: []string{"url", "service"}}}
	all := map[schema.GroupKind][]Exclusive{
		// The server defaults rollingUpdate, which no other type of strategy allows.
		Deployment:  {{Path: "spec.strategy", Fields: strategy}},
		StatefulSet: {{Path: "spec.updateStrategy", Fields: strategy}},
		// A renumbered port is a second entry of the same name.
		Service: {{Path: "spec.ports[*]", PortNumber: "port"}},
		// An injected caBundle is all that would be left of a conversion webhook.
		CRD: {
			{Path: "spec", Fields: []string{"conversion"}},
			{Path: "spec.conversion", Fields: []string{"strategy", "webhook"}},
		},
		// Exactly one of the two may be set.
		MutatingWebhook:     webhooks,
		ValidatingWebhook:   webhooks,
		PodDisruptionBudget: {{Path: "spec", Fields: []string{"minAvailable", "maxUnavailable"}}},
	}

	// A volume and a variable have one source, and a probe or a hook has one handler.
	handlers := []string{"exec", "httpGet", "tcpSocket", "grpc", "sleep"}
	probesAndHooks := []string{
		"livenessProbe", "readinessProbe", "startupProbe", "lifecycle.postStart", "lifecycle.preStop",
	}
	for kind, spec := range PodSpecs {
		all[kind] = append(all[kind], Exclusive{Path: spec + ".volumes[*]"})
		for _, container := range Containers(kind) {
			all[kind] = append(all[kind],
				Exclusive{Path: container + ".env[*]", Fields: []string{"value", "valueFrom"}},
				Exclusive{Path: container + ".env[*].valueFrom"},
				Exclusive{Path: container + ".ports[*]", PortNumber: "containerPort"})
			for _, field := range probesAndHooks {
				all[kind] = append(all[kind], Exclusive{Path: container + "." + field, Fields: handlers})
			}
		}
	}
	return all
}
