package input

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/kubeyaml/terraform-provider-kubeyaml/diff"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input/transform"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/secret"
)

// Remask masks the secrets in a value of the objects attribute that an earlier release rendered from the source.
func (s Source) Remask(shown map[string]string) map[string]string {
	if !s.mayHoldSecrets(shown) {
		return shown
	}
	objects, declared := maps.Clone(shown), s.Objects()
	for text, rendering := range shown {
		key, _ := ident.ParseKey(text) // a malformed key matches no object
		switch o := declared[key]; {
		case Recall(rendering).WriteOnly:
		case o == nil: // it has left the body, and has yet to be pruned
			view, _ := diff.NewView(s.Sensitive.Of(key.In(s.Namespace)), nil) // the arguments have been checked
			objects[text] = view.Remask(rendering, nil)
		default:
			objects[text] = o.View.Remask(rendering, o.Content)
		}
	}
	return objects
}

// mayHoldSecrets tells without parsing the body whether Remask may have work to do.
func (s Source) mayHoldSecrets(shown map[string]string) bool {
	if len(s.Sensitive) > 0 {
		return true
	}
	for text, rendering := range shown {
		if key, _ := ident.ParseKey(text); key.GroupKind() == kinds.CRD {
			continue
		}
		if (diff.View{}).Remask(rendering, nil) != rendering {
			return true
		}
	}
	// The renderings cannot show an alias, a key without a colon or a Secret in a long text, so search the YAML.
	patches := slices.ContainsFunc(s.Patches, func(p transform.Patch) bool { return mentionsSecret(p.Body) })
	return patches || (s.Body != nil && hasHiddenSecrets(*s.Body))
}

func mentionsSecret(text string) bool {
	return strings.Contains(text, "stringData") || secret.NamesSecret(text)
}

var (
	flowData = regexp.MustCompile(`[dD]ata["']?:\s*\{`)
	ownKind  = regexp.MustCompile(`(?m)^kind: *["']?(Secret|CustomResourceDefinition)\b`)
)

func hasHiddenSecrets(body string) bool {
	for document := range strings.SplitSeq(body, "\n---") {
		if mentionsSecret(document) {
			hasSyntax := anchor.MatchString(document) || flowData.MatchString(document)
			if hasSyntax || !ownKind.MatchString(document) {
				return true
			}
		}
	}
	return false
}
