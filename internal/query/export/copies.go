package export

import (
	"slices"
	"strings"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/secret"
)

var copiedSecret = report.Topic{
	Summary: "Objects in yaml repeat a Secret's value",
	Advice: "That may be only a host or a user name. If it is a password or a key, do not commit the object " +
		"as it is: have it refer to the Secret, or add it to exclude.",
}

// CopiesOfSecrets warns of the plain documents that hold a value of a Secret in their namespace.
// It names no field, since that would tell a reader of the log which text is the Secret's.
func (e *Export) CopiesOfSecrets() []*report.Problem {
	values := e.secretValuesByNamespace()
	var warnings []*report.Problem
	for _, id := range e.inApplyOrder() {
		d := e.documents[id]
		if d.isSensitive {
			continue
		}
		leaves := fieldpath.Leaves(fieldpath.Found{Value: d.content})
		i := slices.IndexFunc(values[id.Namespace], func(value secretValue) bool { return value.isIn(leaves) })
		if i >= 0 {
			warnings = append(warnings, copiedSecret.Errorf("%s holds a value of %s", id, values[id.Namespace][i].of))
		}
	}
	return warnings
}

type secretValue struct {
	of   ident.Key
	text string
}

func (v secretValue) isIn(leaves []fieldpath.Found) bool {
	return slices.ContainsFunc(leaves, func(leaf fieldpath.Found) bool {
		return strings.Contains(fieldpath.Text(leaf.Value), v.text)
	})
}

// secretValuesByNamespace leaves out values that may appear by chance, and those that are the name of an object.
func (e *Export) secretValuesByNamespace() map[string][]secretValue {
	isName := map[string]bool{}
	for id := range e.documents {
		isName[id.Name], isName[id.Namespace] = true, true
	}
	values := map[string][]secretValue{}
	for _, id := range e.inApplyOrder() {
		for _, original := range secret.Originals(e.documents[id].content, nil) {
			for _, text := range secret.Texts(original) {
				text = strings.TrimSpace(text)
				if secret.Distinctive(text) && !isName[text] {
					values[id.Namespace] = append(values[id.Namespace], secretValue{id, text})
				}
			}
		}
	}
	return values
}
