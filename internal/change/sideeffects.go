package change

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/kube"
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
func IsSuperuser(user kube.User) bool { return slices.Contains(user.Groups, "system:masters") }

// ReplacesBinding reports whether a binding that is pruned has a new one for the same user, which is created first.
func (s Set) ReplacesBinding(old Change, user kube.User) bool {
	return old.Action == Delete && slices.ContainsFunc(With(Create, s.Declared), func(c Change) bool {
		isAlike := c.Kind() == old.Kind() && c.ID.Namespace == old.ID.Namespace
		return isAlike && Binds(fieldpath.With(c.Desired.Content, c.ID.Namespace, "metadata", "namespace"), user)
	})
}

// Binds reports whether a RoleBinding or a ClusterRoleBinding has a user, or one of their groups, among its subjects.
func Binds(binding map[string]any, user kube.User) bool {
	return slices.ContainsFunc(fieldpath.List(binding, "subjects"), func(subject any) bool {
		switch name := fieldpath.Text(subject, "name"); fieldpath.Text(subject, "kind") {
		case "Group":
			// Vendors bind system:authenticated to roles of their own.
			// Nobody installs with rights that everybody has.
			return slices.Contains(user.Groups, name) && name != "system:authenticated"
		case "ServiceAccount":
			namespace := cmp.Or(fieldpath.Text(subject, "namespace"), ident.Of(binding).Namespace)
			return user.Name == "system:serviceaccount:"+namespace+":"+name
		default:
			return user.Name == name
		}
	})
}
