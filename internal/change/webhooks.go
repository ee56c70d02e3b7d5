package change

import (
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
)

// HasWebhook reports whether the object is an existing configuration of the named admission webhook.
func (o Object) HasWebhook(name string) bool {
	if !kinds.IsWebhookConfiguration(o.Kind()) || !o.Live.Exists() {
		return false
	}
	hasName := func(webhook any) bool { return fieldpath.Text(webhook, "name") == name }
	return slices.ContainsFunc([]*input.Object{o.Desired, o.stored()}, func(document *input.Object) bool {
		return document != nil && slices.ContainsFunc(fieldpath.List(document.Content, "webhooks"), hasName)
	})
}

// WithWebhook returns the changes to the existing configurations of an admission webhook.
func WithWebhook(name string, changes []Change) []Change {
	return Where(changes, func(c Change) bool { return c.HasWebhook(name) })
}

// servesWebhook reports whether a workload is behind the Service of one of the bundle's admission webhooks.
func (s Set) servesWebhook(workload Change) bool {
	declared := s.indexOf(s.Declared)
	for _, c := range s.Declared {
		if !kinds.IsWebhookConfiguration(c.Kind()) {
			continue
		}
		for _, service := range kinds.BackendsOf(c.Kind(), c.Desired.Content) {
			if i, isDeclared := declared.find(service); isDeclared && selects(s.Declared[i], workload) {
				return true
			}
		}
	}
	return false
}
