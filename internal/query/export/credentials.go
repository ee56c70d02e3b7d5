package export

import (
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/secret"
)

var holdCredentials = report.Topic{
	Summary: "Objects with credentials are in secrets_yaml",
	Advice: "These hold what looks like a credential, or repeat a Secret's value. " +
		"Before you commit such an object, have it refer to a Secret.",
}

// SetAsideCredentials moves the documents that hold a credential to SecretsYAML, once all have been added.
// Its warnings name no field, since that could tell a reader of the log which text is a Secret's.
func (e *Export) SetAsideCredentials() []*report.Problem {
	names := map[string]bool{}
	for id := range e.documents {
		names[id.Name], names[id.Namespace] = true, true
	}
	var secrets secret.Index
	for _, d := range e.documents {
		if d.isSensitive {
			secrets.AddSecrets(d.content, func(text string) bool { return names[text] })
		}
	}
	detector := secret.Detector{Names: names}.Knowing(&secrets)
	var warnings []*report.Problem
	for _, id := range e.inApplyOrder() {
		if d := e.documents[id]; !d.isSensitive && len(detector.Find(d.content)) > 0 {
			d.isSensitive = true
			e.documents[id] = d
			warnings = append(warnings, holdCredentials.Errorf("%s", id))
		}
	}
	return warnings
}
