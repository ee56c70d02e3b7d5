package ident

import (
	"testing"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

func TestIdentityFields(t *testing.T) {
	for text, want := range map[string]struct{ is, covers bool }{
		"kind":               {true, true},
		"metadata.namespace": {true, true},
		"metadata":           {false, true},
		"*.name":             {false, true},
		"metadata.labels":    {false, false},
		"spec.kind":          {false, false},
	} {
		path := fieldpath.MustParse(text)
		if is, covers := IsIdentity(path), CoversIdentity(path); is != want.is || covers != want.covers {
			t.Errorf("%s: IsIdentity is %t and CoversIdentity is %t", text, is, covers)
		}
	}
}
