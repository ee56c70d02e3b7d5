package plan

import (
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
)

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
