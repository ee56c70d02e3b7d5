package change

import (
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
)

// IsSuperuser reports whether a user needs no binding for anything.
func IsSuperuser(user api.User) bool { return slices.Contains(user.Groups, "system:masters") }

// ReplacesBinding reports whether a binding that is pruned has a new one for the same user, which is created first.
func (s Set) ReplacesBinding(old Change, user api.User) bool {
	return old.Action == Delete && slices.ContainsFunc(With(Create, s.Declared), func(c Change) bool {
		isAlike := c.Kind() == old.Kind() && c.ID.Namespace == old.ID.Namespace
		return isAlike && Binds(c.Desired.Content, c.ID.Namespace, user)
	})
}

// Binds reports whether a role binding in a namespace, or in none, gives a user rights that not everybody has.
// Vendors bind system:authenticated to roles of their own, and nobody installs with those.
func Binds(binding map[string]any, namespace string, user api.User) bool {
	groups := slices.DeleteFunc(slices.Clone(user.Groups), func(g string) bool { return g == "system:authenticated" })
	return kinds.Binds(binding, namespace, user.Name, groups)
}
