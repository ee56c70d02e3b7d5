package review

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// Permissions says who gains and who loses which verbs on which resources, through the bundle's roles and bindings.
func Permissions(objects []Object) Report {
	before, after := policy{}, policy{}
	var hidden []Finding
	var anyChanges bool
	for _, o := range objects {
		key, kind := o.ID, o.ID.GroupKind()
		if !grantsPermissions(kind) {
			continue
		}
		if kind == kinds.ClusterRole || kind == kinds.ClusterRoleBinding {
			key = key.Unplaced() // Without a cluster to ask, the key was given the bundle's namespace.
		}
		before[key], after[key] = o.Before, o.After
		anyChanges = anyChanges || o.Changes
		if o.Changes && (hasMaskedGrants(o.Before) || hasMaskedGrants(o.After)) {
			hidden = append(hidden, notef("%s", o.Name))
		}
	}
	if !anyChanges {
		return nil
	}
	oldOutsiders, newOutsiders := outsiders(before, after)
	return slices.Concat(
		compareSubjects(before.bySubject(), after.bySubject()),
		compareSubjects(oldOutsiders, newOutsiders),
	).with("These may change more than is said here, as they have masked values", hidden...)
}

func hasMaskedGrants(object map[string]any) bool {
	object = maps.Clone(object)
	delete(object, "metadata")
	return scalars(object)[masked]
}

// outsiders returns the grants of those whom the bundle does not name: whoever is bound to one of its roles that it
// does not bind itself, or to a role that aggregates one of them.
func outsiders(before, after policy) (old, updated map[string][]grant) {
	roles := before.unbound()
	maps.Copy(roles, after.unbound())
	for name := range kinds.AggregatedBy {
		roles[clusterRole(name)] = true
	}
	grantsIn := func(p policy) map[string][]grant {
		grants := map[string][]grant{}
		for role := range roles {
			grants[boundTo+roleName(role)] = p.grantsOf(role)
		}
		for label, granted := range p.byAggregationLabel() {
			grants[boundTo+"a ClusterRole that aggregates "+label] = granted
		}
		return grants
	}
	return grantsIn(before), grantsIn(after)
}

const (
	boundTo         = "Anyone bound to "
	subjectsInTitle = 10
	targetsOnLine   = 3
)

// compareSubjects puts the subjects whose rights change alike under one title.
func compareSubjects(before, after map[string][]grant) Report {
	var r Report
	var subjects [][]string // of each section
	for _, subject := range keysOfBoth(before, after) {
		gained := uncovered(after[subject], withGroups(before, subject))
		lost := uncovered(before[subject], withGroups(after, subject))
		// If a subject loses a wildcard or a wider scope, the report also says which part of it is kept.
		kept := slices.DeleteFunc(slices.Clone(after[subject]), func(g grant) bool { return !anyCovers(lost, g) })

		isPlaced := !strings.HasPrefix(subject, boundTo) // Without a binding, a role's namespace is not known.
		findings := slices.Concat(describeGrants("gains", gained, isPlaced), describeGrants("loses", lost, isPlaced),
			describeGrants("keeps", kept, isPlaced))
		slices.SortStableFunc(findings, riskyFirst)
		if i := slices.IndexFunc(r, func(s Section) bool { return slices.Equal(s.Findings, findings) }); i >= 0 {
			subjects[i] = append(subjects[i], strings.TrimPrefix(subject, boundTo))
			r[i].Title = report.FirstFew(subjects[i], subjectsInTitle)
		} else if len(findings) > 0 {
			r, subjects = r.with(subject, findings...), append(subjects, []string{subject})
		}
	}
	return r
}

func withGroups(grants map[string][]grant, subject string) []grant {
	all := slices.Clone(grants[subject])
	for _, group := range groupsOf(subject) {
		all = append(all, grants[group]...)
	}
	return all
}

func anyCovers(grants []grant, other grant) bool {
	return slices.ContainsFunc(grants, func(g grant) bool { return g.covers(other) })
}

// uncovered returns the grants that go beyond what is held, less those that another of them includes.
func uncovered(grants, held []grant) []grant {
	isHeld := map[grant]bool{} // Nearly all grants are held exactly, so this spares most searches.
	for _, g := range held {
		isHeld[g] = true
	}
	beyond := slices.DeleteFunc(slices.Clone(grants), func(g grant) bool { return isHeld[g] || anyCovers(held, g) })
	return slices.DeleteFunc(slices.Clone(beyond), func(g grant) bool {
		return slices.ContainsFunc(beyond, func(wider grant) bool { return wider != g && wider.covers(g) })
	})
}

// describeGrants gives a line to the resources that have the same verbs in the same place.
func describeGrants(change string, grants []grant, isPlaced bool) []Finding {
	verbsOn, escalates := map[grant][]string{}, map[grant]bool{}
	for _, g := range grants {
		target := g
		target.verb = ""
		verbsOn[target] = append(verbsOn[target], g.verb)
		escalates[target] = escalates[target] || (change == "gains" && g.escalates())
	}

	type line struct {
		place, verbs string
		risky        bool
	}
	targetsOn := map[line][]string{}
	for target, verbs := range verbsOn {
		slices.Sort(verbs)
		l := line{verbs: strings.Join(slices.Compact(verbs), ", ") + " on", risky: escalates[target]}
		if target.unseen != "" {
			l.verbs = "the rights of"
		} else if slices.Contains(verbs, "*") {
			l.verbs = "every verb on"
		}
		if isPlaced {
			l.place = target.place()
		}
		targetsOn[l] = append(targetsOn[l], target.target())
	}

	var findings []Finding
	for _, l := range slices.SortedFunc(maps.Keys(targetsOn), func(a, b line) int {
		return cmp.Or(cmp.Compare(a.place, b.place), cmp.Compare(slices.Min(targetsOn[a]), slices.Min(targetsOn[b])))
	}) {
		slices.Sort(targetsOn[l])
		for targets := range slices.Chunk(targetsOn[l], targetsOnLine) {
			finding := notef("%s %s %s%s", change, l.verbs, strings.Join(targets, ", "), l.place)
			findings = append(findings, finding.riskyIf(l.risky))
		}
	}
	return findings
}

func (g grant) place() string {
	if g.namespace == "" {
		return " (cluster-wide)"
	}
	return " (in " + g.namespace + ")"
}

// target names what a grant is on, as kubectl does: deployments.apps/scale.
func (g grant) target() string {
	switch {
	case g.unseen != "":
		return g.unseen
	case g.url != "":
		return "URL " + g.url
	}
	resource, subresource, isSubresource := strings.Cut(g.resource, "/")
	text := resource
	if g.group != "" {
		text += "." + g.group
	}
	if isSubresource {
		text += "/" + subresource
	}
	if g.name != "" {
		text += fmt.Sprintf(" named %q", g.name)
	}
	return text
}
