package engine

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/kube"
)

// rivalry is a mapping in which a live field can rule a declared one out. An apply
// removes only what its own manager wrote, so there a default or someone's edit
// makes every apply of a valid document invalid.
type rivalry struct {
	path string
	// fields change together. nil stands for all but the name.
	fields []string
	// number is set for ports, which are merged by number and must differ in name. Their rival is a whole entry.
	number string
}

var rivalries = listRivalries()

func listRivalries() map[schema.GroupKind][]rivalry {
	strategy, webhooks := []string{"type", "rollingUpdate"}, []rivalry{{path: "webhooks[*].clientConfig", fields: []string{"url", "service"}}}
	all := map[schema.GroupKind][]rivalry{
		kinds.Deployment:  {{path: "spec.strategy", fields: strategy}},
		kinds.StatefulSet: {{path: "spec.updateStrategy", fields: strategy}},
		kinds.Service:     {{path: "spec.ports[*]", number: "port"}},
		// An injected caBundle is all that would be left of a conversion webhook.
		kinds.CRD:               {{path: "spec", fields: []string{"conversion"}}, {path: "spec.conversion", fields: []string{"strategy", "webhook"}}},
		kinds.MutatingWebhook:   webhooks,
		kinds.ValidatingWebhook: webhooks,
		{Group: "policy", Kind: "PodDisruptionBudget"}: {{path: "spec", fields: []string{"minAvailable", "maxUnavailable"}}},
	}
	for kind, spec := range kinds.PodSpecs {
		all[kind] = append(all[kind], rivalry{path: spec + ".volumes[*]"})
		for _, container := range []string{spec + ".containers[*].", spec + ".initContainers[*]."} {
			all[kind] = append(all[kind],
				rivalry{path: container + "env[*]", fields: []string{"value", "valueFrom"}},
				rivalry{path: container + "env[*].valueFrom"},
				rivalry{path: container + "ports[*]", number: "containerPort"})
			for _, handler := range []string{"livenessProbe", "readinessProbe", "startupProbe", "lifecycle.postStart", "lifecycle.preStop"} {
				all[kind] = append(all[kind], rivalry{path: container + handler, fields: []string{"exec", "httpGet", "tcpSocket", "grpc", "sleep"}})
			}
		}
	}
	return all
}

func (v rivalry) mayExplain(refusal error) bool {
	if len(v.fields) == 1 {
		return kube.Refuses(refusal, v.path+"."+v.fields[0])
	}
	return kube.Refuses(refusal, v.path)
}

// contest compares one declared mapping with the live one. It returns the fields
// that must change together, and the paths in the live object that must go.
func (v rivalry) contest(declared map[string]any, at fieldpath.Found) (fields []string, rivals []fieldpath.Path) {
	live := fieldpath.Map(at.Value)
	if fields = v.fields; fields == nil {
		fields = filter(slices.AppendSeq(slices.Collect(maps.Keys(declared)), maps.Keys(live)), func(name string) bool { return name != "name" })
	}
	switch {
	case fieldpath.Text(declared, "name") != fieldpath.Text(live, "name"):
	case v.number != "":
		if declared[v.number] != live[v.number] || cmp.Or(declared["protocol"], "TCP") != live["protocol"] {
			rivals = []fieldpath.Path{at.Path}
		}
	case len(v.fields) == 1 || slices.ContainsFunc(fields, func(name string) bool { return declared[name] != nil }):
		for _, name := range filter(fields, func(name string) bool { return declared[name] == nil && live[name] != nil }) {
			rivals = append(rivals, at.Path.Field(name))
		}
	}
	return fields, rivals
}
