package bundle

import (
	"fmt"
	"strings"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/ident"
)

const dependsOn = "config.kubernetes.io/depends-on"

// dependencies reads the annotation that kpt and Config Sync use for ordering.
func dependencies(object map[string]any) ([]ident.Key, error) {
	var keys []ident.Key
	for reference := range strings.SplitSeq(fieldpath.Text(object, "metadata", "annotations", dependsOn), ",") {
		if reference = strings.TrimSpace(reference); reference == "" {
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
			return nil, fmt.Errorf("%s holds %q; write group/namespaces/NAMESPACE/Kind/name or group/Kind/name, "+
				"with an empty group for core kinds, as in /namespaces/prod/Secret/db", dependsOn, reference)
		}
		keys = append(keys, key)
	}
	return keys, nil
}
