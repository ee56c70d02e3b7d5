package export

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
)

var unsafeInFileName = regexp.MustCompile(`[^a-z0-9.-]+`)

// fileNames gives each object a name such as deployment-web.yaml, or deployment-other.web.yaml outside the namespace.
// They are in lower case, so that they differ on every file system. Those that would be equal end in a digest.
func fileNames(ids []ident.Key, namespace string) map[ident.Key]string {
	const longest = 120 // well within any file system's limit, with room for a folder's path on Windows
	sharing := map[string][]ident.Key{}
	for _, id := range ids {
		name := id.Name
		if id.Namespace != "" && id.Namespace != namespace {
			name = id.Namespace + "." + name
		}
		stem := unsafeInFileName.ReplaceAllString(strings.ToLower(id.Kind+"-"+name), "-")
		stem = stem[:min(len(stem), longest)]
		sharing[stem] = append(sharing[stem], id)
	}
	names := map[ident.Key]string{}
	for stem, ids := range sharing {
		for _, id := range ids {
			names[id] = stem + ".yaml"
			if len(ids) > 1 { // no stem has an underscore
				digest := sha256.Sum256([]byte(id.String()))
				names[id] = fmt.Sprintf("%s_%x.yaml", stem, digest[:6])
			}
		}
	}
	return names
}
