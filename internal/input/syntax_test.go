package input

import (
	"strings"
	"testing"
)

func TestAliasesAreFoundInWhateverCanBeRead(t *testing.T) {
	const (
		other  = "{apiVersion: v1, kind: ConfigMap, metadata: {name: other}}\n"
		secret = "apiVersion: v1\nkind: Secret\nstringData: {k: &k canary-value}\n" +
			"metadata: {name: a, annotations: {copy: *k}}\n"
	)
	for name, body := range map[string]string{
		"only by kubectl":       secret + "type: \"it\\'s\"#note",
		"straight after a key":  strings.Replace(secret, "{k: &k", `{"k":&k`, 1),
		"after an end marker":   other + "...\n" + secret,
		"with old Mac newlines": strings.ReplaceAll(other+"---\n"+secret, "\n", "\r"),
	} {
		b, err := Build(Source{Body: &body})
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		last := b.Objects[len(b.Objects)-1]
		found := readSyntax(body, []*draft{{Object: last}})
		if len(found) != 1 || !strings.Contains(strings.Join(found[0].aliased, " "), "canary-value") {
			t.Errorf("%s: got %v", name, found)
		}
	}
}
