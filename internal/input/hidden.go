package input

import (
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/secret"
)

// Hidden is all that some documents keep out of plans and messages.
type Hidden struct {
	Values []string
	// IsPartial is true if a Pod may know more, from a write-only document that Terraform has not handed over.
	IsPartial bool
}

// Add adds what a document hides. The document may be nil.
func (h *Hidden) Add(o *Object) {
	switch {
	case o == nil:
	case o.Withheld(): // the Secrets that a Pod uses are read from the cluster
		h.IsPartial = h.IsPartial || o.Key.GroupKind() != kinds.Secret
	case o.WriteOnly:
		h.Values = append(append(h.Values, o.secrets()...), textsOf(o.Content)...)
	default:
		h.Values = append(h.Values, o.secrets()...)
	}
}

// textsOf returns the texts in a document, but for those that name it or are shown elsewhere by their nature.
func textsOf(document map[string]any) (texts []string) {
	for _, leaf := range fieldpath.Leaves(fieldpath.Found{Value: document}) {
		if text := fieldpath.Text(leaf.Value); text != "" && !secret.IsPublic(document, leaf.Path, text) {
			texts = append(texts, text)
		}
	}
	return texts
}
