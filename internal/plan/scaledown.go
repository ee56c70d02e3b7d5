package plan

import (
	"fmt"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
)

// ScaledDownClaims returns the PersistentVolumeClaims that a StatefulSet's controller deletes,
// if they exist, when the live object is updated to next.
func ScaledDownClaims(live, next map[string]any) []ident.Key {
	if fieldpath.Text(next, "spec", "persistentVolumeClaimRetentionPolicy", "whenScaled") != "Delete" {
		return nil
	}
	var claims []ident.Key
	set := ident.Of(live)
	first, end := ordinalsOf(live)
	firstLeft, endLeft := ordinalsOf(next)
	for ordinal := first; ordinal < end; ordinal++ {
		if ordinal >= firstLeft && ordinal < endLeft {
			continue
		}
		for _, template := range fieldpath.List(live, "spec", "volumeClaimTemplates") {
			claims = append(claims, ident.Key{
				Kind:      kinds.PersistentVolumeClaim.Kind,
				Namespace: set.Namespace,
				Name:      fmt.Sprintf("%s-%s-%d", fieldpath.Text(template, "metadata", "name"), set.Name, ordinal),
			})
		}
	}
	return claims
}

func ordinalsOf(statefulSet map[string]any) (first, end int64) {
	first, _ = fieldpath.Get(statefulSet, "spec", "ordinals", "start").(int64)
	count, isSet := fieldpath.Get(statefulSet, "spec", "replicas").(int64)
	if !isSet {
		count = 1 // the server's default
	}
	return first, first + count
}
