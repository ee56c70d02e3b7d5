package input

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/secret"
)

const dependsOn = "config.kubernetes.io/depends-on"

// HidesDependencies reports whether the annotation that DependsOn was read from is masked or write-only.
func (o *Object) HidesDependencies() bool {
	return o.WriteOnly || slices.ContainsFunc(secret.Find(o.Content, o.rules.Paths), func(f fieldpath.Found) bool {
		return f.Path[len(f.Path)-1].Name == dependsOn
	})
}

// dependencies reads the annotation that kpt and Config Sync use for ordering.
func dependencies(object map[string]any) ([]ident.Key, error) {
	var keys []ident.Key
	for i, reference := range strings.Split(fieldpath.Text(object, "metadata", "annotations", dependsOn), ",") {
		reference = strings.TrimSpace(reference)
		if reference == "" {
			continue
		}
		var key ident.Key
		switch parts := strings.Split(reference, "/"); {
		case len(parts) == 3:
			key = ident.Key{Group: parts[0], Kind: parts[1], Name: parts[2]}
		case len(parts) == 5 && parts[1] == "namespaces":
			key = ident.Key{Group: parts[0], Namespace: parts[2], Kind: parts[3], Name: parts[4]}
		}
		if key.Kind == "" || key.Name == "" {
			// The reference is not quoted, since the annotation may be masked or write-only.
			return nil, fmt.Errorf("entry %d of %s is no reference; "+
				"write group/namespaces/NAMESPACE/Kind/name or group/Kind/name, "+
				"with an empty group for core kinds, as in /namespaces/prod/Secret/db", i+1, dependsOn)
		}
		keys = append(keys, key)
	}
	return keys, nil
}
