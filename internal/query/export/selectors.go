package export

import (
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/marks"
)

var selectorPaths = []fieldpath.Path{
	fieldpath.MustParse("selector.*"), fieldpath.MustParse("matchLabels.*"),
}

type label struct{ name, value string }

// selectors holds the labels that documents select by, and the keys of those documents.
type selectors map[label][]ident.Key

func (e *Export) selectors() selectors {
	all := selectors{}
	for id, d := range e.documents {
		for _, path := range selectorPaths {
			for _, found := range path.FindAnywhere(d.content) {
				selected := label{found.Path[len(found.Path)-1].Name, fieldpath.Text(found.Value)}
				all[selected] = append(all[selected], id)
			}
		}
	}
	return all
}

// withSelectedLabels gives a document back those of the tools' labels that a selector needs. Many a chart's
// ServiceMonitor finds its Service by helm.sh/chart, and kapp adds its own label to a Service's selector.
func (s selectors) withSelectedLabels(d document) map[string]any {
	content := d.content
	isPod := ident.Of(content).GroupKind() == kinds.Pod
	// Only a custom resource selects other kinds than Pods by such labels.
	maySelectIt := func(selecting ident.Key) bool { return isPod || !kinds.BuiltIn(selecting.Group) }
	for name, value := range d.liveLabels {
		if slices.ContainsFunc(s[label{name, fieldpath.Text(value)}], maySelectIt) && !marks.IsOurs(name) {
			content = fieldpath.With(content, value, "metadata", "labels", name)
		}
	}
	return content
}
