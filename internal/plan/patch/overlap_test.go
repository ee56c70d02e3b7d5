package patch

import (
	"testing"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
)

func TestOverlap(t *testing.T) {
	on := func(name string, role Role, key string) Footprint {
		parsed, err := ident.ParseKey(key)
		must(t, err)
		return Footprint{Name: name, Role: role, Objects: []ident.Key{parsed}}
	}
	const x, y = "ConfigMap/default/x", "ConfigMap/default/y"
	for name, c := range map[string]struct {
		a, b Footprint
		want string
	}{
		"a rename":                {on("p", Leaving, x), on("p", Arriving, x), renamed.Summary},
		"with no namespace":       {on("p", Leaving, "Node/n"), on("p", Arriving, "Node/default/n"), renamed.Summary},
		"with an unknown body":    {on("p", Leaving, x), Footprint{"p", Arriving, nil, true}, renamed.Summary},
		"another object":          {on("p", Leaving, x), on("p", Arriving, y), ""},
		"another name":            {on("p", Leaving, x), on("q", Arriving, x), ""},
		"a copy":                  {on("p", Unchanged, x), on("p", Arriving, x), sameName.Summary},
		"an edit into a copy":     {on("p", Unchanged, x), on("p", Edited, x), sameName.Summary},
		"copies that are settled": {on("p", Unchanged, x), on("p", Unchanged, x), ""},
		"a copy is destroyed":     {on("p", Unchanged, x), on("p", Leaving, x), ""},
	} {
		t.Run(name, func(t *testing.T) {
			expectText(t, linesOf(Overlap(c.a, c.b)), c.want)
			expectText(t, linesOf(Overlap(c.b, c.a)), c.want)
		})
	}
}
