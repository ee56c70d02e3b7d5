package patch

import (
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/marks"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ready"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// Target is all that is known of one object: what the body declares, what the record holds, and what the cluster has.
type Target struct {
	Config Config
	// Document is nil if the object has left the body, and in a destroy.
	Document *input.Object
	// Recorded is the zero Object if the patch has not written to it.
	Recorded Object
	// Sensitive are the paths that the configuration or the prior state masks.
	Sensitive []fieldpath.Path
	// Keep leaves the fields in place, where they would otherwise be undone.
	Keep bool
	// HasSuccessor is true in a destroy that a create follows.
	HasSuccessor bool

	// Live is nil if the object is absent, or has not been fetched.
	Live map[string]any
	// Applied is the object as applying Content leaves it, or nil if the server has not told.
	Applied map[string]any
}

// Targets pairs the documents with the record. masked is what the prior state's sensitive_fields cover.
func (c Config) Targets(documents []*input.Object, record Record, masked input.Fields) []Target {
	var targets []Target
	unpaired := slices.Clone(record.Objects)
	for _, document := range documents {
		t := Target{Config: c, Document: document}
		isSame := func(o Object) bool { return o.ID == t.Key() || o.ID == t.Key().Unplaced() }
		if i := slices.IndexFunc(unpaired, isSame); i >= 0 {
			t.Recorded = unpaired[i]
			unpaired = slices.Delete(unpaired, i, i+1)
		}
		targets = append(targets, t)
	}
	for _, o := range unpaired {
		targets = append(targets, Target{Config: c, Recorded: o})
	}
	for i, t := range targets {
		targets[i].Sensitive = slices.Concat(c.Source.Sensitive, masked).Parsed(t.Key().In(c.Source.Namespace))
	}
	return targets
}

// Key returns the object's key. For a document, it assumes that the kind has namespaces.
func (t Target) Key() ident.Key {
	if t.Document == nil {
		return t.Recorded.ID
	}
	return t.Document.Key.In(t.Config.Source.Namespace)
}

// Version returns the API version to address the object in.
func (t Target) Version() string {
	if t.Document == nil {
		return t.Recorded.Version
	}
	return t.Document.Version
}

// String names the object and its place in the body, as an error about it starts.
func (t Target) String() string {
	if t.Document == nil {
		return t.Recorded.ID.String()
	}
	return t.Document.String()
}

// Goals returns what the wait_for blocks ask of the object.
func (t Target) Goals() []ready.Goal { return input.GoalsOf(t.Key(), t.Config.WaitFor) }

// wasMaskedByBundle reports whether the live object has secrets, and only its bundle knows where.
func (t Target) wasMaskedByBundle() bool {
	return marks.WasMasked(t.Live)
}

// HasSecrets reports whether what the cluster says about the object may quote a secret, even one that no document has.
func (t Target) HasSecrets() bool {
	isMasked := func(f Field) bool { return f.Masked }
	return t.Key().GroupKind() == kinds.Secret || len(t.Sensitive) > 0 || t.wasMaskedByBundle() ||
		(t.Document != nil && t.Document.HasSecrets) || slices.ContainsFunc(t.Recorded.Fields, isMasked)
}

// Failure reports a request's error under a topic, without the object's secrets.
func (t Target) Failure(topic report.Topic, err error) *report.Problem {
	explanation := api.Explain(err, t.Key().Kind, t.HasSecrets())
	if t.HasSecrets() {
		explanation = api.WithoutDenialReason(explanation)
	}
	return topic.Errorf("%s: %s", t, t.Redact(explanation))
}
