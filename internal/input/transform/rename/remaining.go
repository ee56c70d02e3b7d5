package rename

import (
	"regexp"
	"slices"
	"strings"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/secret"
)

// Remaining returns, by old name, the fields of a renamed object that have that name and may mean the namespace.
func (n Namespaces) Remaining(object map[string]any) map[string][]fieldpath.Path {
	if len(n) == 0 {
		return nil
	}
	followed := map[string]bool{} // these were renamed, so an old name in one comes from a swap
	for _, r := range references(object) {
		followed[r.path.String()] = true
	}
	remaining := map[string][]fieldpath.Path{}
	object = kinds.WithoutSchemas(ident.Of(object).GroupKind(), object)
	for _, leaf := range fieldpath.Leaves(fieldpath.Found{Value: object}) {
		if fieldpath.Text(leaf.Value) == "" {
			continue
		}
		texts := secret.Texts(leaf) // decoded too, if it is a Secret's data
		for old := range n {
			hasName := n.moves(old) && slices.ContainsFunc(texts, func(text string) bool { return mentions(text, old) })
			if !hasName || followed[leaf.Path.String()] {
				continue
			}
			if kinds.MayNameNamespace(object, leaf.Path) || readsAsNamespace(texts[0], old) {
				remaining[old] = append(remaining[old], leaf.Path)
			}
		}
	}
	return remaining
}

// readsAsNamespace reports whether a text uses a name as only a namespace's is used, whatever field it is in.
func readsAsNamespace(text, name string) bool {
	forms := []string{"." + name + ".svc", "serviceaccount:" + name, "serviceaccounts:" + name, "namespace"}
	return strings.HasPrefix(text, name+"/") ||
		slices.ContainsFunc(forms, func(form string) bool { return strings.Contains(text, form) })
}

// These test the text before and after a name.
var (
	endsInWord   = regexp.MustCompile(`\w-*$`)
	startsInWord = regexp.MustCompile(`^-*\w`)
	endsInEscape = regexp.MustCompile(`(\\[nrt]|%[0-9A-F]{2})$`) // of JSON or a URL
	endsInFolder = regexp.MustCompile(`(^|[\s="':])/(home|usr|var|etc|opt|bin|run|tmp)/([\w.-]+/)*$`)
	// A Service's namespace is never the first label of its name.
	startsInDomain = regexp.MustCompile(`^(\.[a-z0-9-]+)*\.(io|com|org|net|dev|sh)\b`)
)

// mentions reports whether a text has a name as a word or a DNS label,
// other than in a file's path, as in /home/argocd, or at the start of a domain, as in monitoring.coreos.com.
func mentions(text, name string) bool {
	const context = 100 // bytes
	for from := 0; ; {
		i := strings.Index(text[from:], name)
		if i < 0 {
			return false
		}
		start, end := from+i, from+i+len(name)
		before, after := text[max(start-context, 0):start], text[end:min(end+context, len(text))]
		from = end

		followsWord := endsInWord.MatchString(before) && !endsInEscape.MatchString(before)
		isFile := endsInFolder.MatchString(before)
		isDomain := startsInDomain.MatchString(after) && !strings.HasSuffix(before, ".") &&
			!strings.HasPrefix(after, ".svc.")
		if !followsWord && !startsInWord.MatchString(after) && !isFile && !isDomain {
			return true
		}
	}
}
