package plan

import (
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldset"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
)

// refusePatchedFields keeps a bundle from writing a field that a kubeyaml_patch has set. It goes by
// managedFields, since the server sees no conflict in an equal value, and none at all in a forced apply.
func refusePatchedFields(run *Run, c Change) Change {
	if !c.Live.Exists() || c.Live.Terminating() || !c.Intent().Applies() {
		return c
	}
	for _, entry := range c.Live.Meta.ManagedFields {
		name, isPatch := kinds.PatchOf(entry.Manager)
		if !isPatch {
			continue
		}
		for _, place := range fieldset.Of(entry).Values() {
			if isDeclared(c.Desired, place) && !isIgnored(c.Desired, place) {
				c = c.refuse(Patched.Errorf("%s: %s is declared by bundle %q, and is set by patch %q",
					c, Describe(run, c.Object, place), run.Config.Name, name))
			}
		}
	}
	return c
}
