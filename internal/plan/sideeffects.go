package plan

import (
	"fmt"
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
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

// IsSuperuser reports whether a user needs no binding for anything.
func IsSuperuser(user api.User) bool { return slices.Contains(user.Groups, "system:masters") }

// ReplacesBinding reports whether a binding that is pruned has a new one for the same user, which is created first.
func (p *Plan) ReplacesBinding(old Change, user api.User) bool {
	return old.Action == Delete && slices.ContainsFunc(p.Declared, func(c Change) bool {
		isAlike := c.Kind() == old.Kind() && c.ID.Namespace == old.ID.Namespace
		return c.Action == Create && isAlike && Binds(c.Desired.Content, c.ID.Namespace, user)
	})
}

// Binds reports whether a role binding in a namespace, or in none, gives a user rights that not everybody has.
// Vendors bind system:authenticated to roles of their own, and nobody installs with those.
func Binds(binding map[string]any, namespace string, user api.User) bool {
	return slices.ContainsFunc(kinds.SubjectsOf(binding, namespace), func(subject kinds.Subject) bool {
		if subject.IsGroup {
			return subject.Name != "system:authenticated" && slices.Contains(user.Groups, subject.Name)
		}
		return subject.Name == user.Name
	})
}
