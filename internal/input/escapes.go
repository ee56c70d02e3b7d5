package input

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/secret"
)

// An edit can move a masked value to where no sensitive path leads. A plan refuses such an edit. It cannot go on
// masking the value from state instead, because a replacement and a retried create are planned with no state.

var escaped = report.Topic{
	Summary: "A sensitive value would be shown",
	Advice: "Name the new place in sensitive_fields. If what is there is no secret, take the old path out of " +
		"sensitive_fields, or apply the removal of the old value before you add the new one.",
}

// edit compares two declarations of a bundle.
type edit struct {
	before, after           *Bundle
	beforeByKey, afterByKey map[ident.Key]*Object
	shown                   map[*Object][]fieldpath.Found // a cache for shownIn
}

// masked is a secret of the earlier declaration.
type masked struct {
	fieldpath.Found
	object *Object
	// rule is the entry of sensitive_fields that masked it, with one path. It has none if no path did.
	rule FieldRule
}

// escapes reports the places at which the bundle shows what the previous one masked.
func (b *Bundle) escapes(previous *Bundle) []*report.Problem {
	e := edit{previous, b, previous.ByKey(), b.ByKey(), map[*Object][]fieldpath.Found{}}
	var problems []*report.Problem
	for _, old := range previous.Objects {
		if !old.HasSecrets {
			continue
		}
		heirs := e.heirs(old)
		isUntouched := len(heirs) == 1 && reflect.DeepEqual(heirs[0].Content, old.Content) &&
			reflect.DeepEqual(heirs[0].rules, old.rules)
		if isUntouched {
			continue
		}
		for _, hidden := range e.maskedIn(old) {
			problems = append(problems, e.escapesOf(hidden, heirs)...)
		}
	}
	return problems
}

// heirs returns what an object may have become, and forebears what one may have been.
func (e edit) heirs(old *Object) []*Object { return counterparts(old, e.beforeByKey, e.afterByKey) }

func (e edit) forebears(o *Object) []*Object { return counterparts(o, e.afterByKey, e.beforeByKey) }

// counterparts returns the object of the same key on the other side of an edit. Failing that, it returns the objects
// of the same kind that only the other side has: those of the same name in another namespace, or else all.
func counterparts(o *Object, own, other map[ident.Key]*Object) []*Object {
	if same := other[o.Key]; same != nil {
		return []*Object{same}
	}
	var sameName, sameKind []*Object
	for key, candidate := range other {
		if key.GroupKind() != o.Key.GroupKind() || own[key] != nil {
			continue
		}
		sameKind = append(sameKind, candidate)
		if key.Name == o.Key.Name {
			sameName = append(sameName, candidate)
		}
	}
	if len(sameName) > 0 {
		return sameName
	}
	return sameKind
}

func (e edit) maskedIn(old *Object) []masked {
	var all []masked
	for _, found := range secret.Originals(old.Content, nil) {
		all = append(all, masked{Found: found, object: old})
	}
	for _, kept := range old.kept {
		if !e.after.source.Sensitive.Includes(kept.entry) {
			continue
		}
		for _, found := range kept.field.Find(old.Content) {
			all = append(all, masked{Found: found, object: old})
		}
	}
	for _, rule := range e.before.source.Sensitive {
		if !rule.Target.Matches(old.Key.In(e.before.source.Namespace)) {
			continue
		}
		for _, path := range rule.Paths {
			for _, found := range fieldpath.Leaves(fieldpath.MustParse(path).Find(old.Content)...) {
				all = append(all, masked{found, old, FieldRule{rule.Target, []string{path}}})
			}
		}
	}
	return all
}

func (e edit) shownIn(o *Object) []fieldpath.Found {
	if _, known := e.shown[o]; !known {
		e.shown[o] = o.shownLeaves()
	}
	return e.shown[o]
}

func (e edit) escapesOf(hidden masked, heirs []*Object) []*report.Problem {
	isNamed := len(hidden.rule.Paths) > 0
	isWithdrawn := isNamed && !e.after.source.Sensitive.Includes(hidden.rule)
	if isWithdrawn && e.before.source.Sensitive.Includes(e.after.source.Sensitive...) {
		return nil // paths were taken out, and none was put in their place
	}
	place := hidden.Path.ByName(hidden.object.Content)
	var problems []*report.Problem
	refuse := func(o *Object, leaves []fieldpath.Found, format string) {
		for _, leaf := range leaves {
			isInPlace := o.Key == hidden.object.Key && slices.Equal(leaf.Path.ByName(o.Content), place)
			if !isWithdrawn || !isInPlace { // the paths have indexes, since an entry's name may be the secret
				problem := escaped.Errorf("%s: %s "+format, o, leaf.Path, hidden.Path, hidden.object.Key)
				problems = append(problems, problem)
			}
		}
	}

	for _, text := range secret.Texts(hidden.Found) {
		for _, o := range e.mayHaveReceived(hidden, text, heirs) {
			refuse(o, e.newlyShown(text, o), "holds the value that was masked at %s of %s")
		}
	}
	if len(problems) == 0 && isNamed && !isWithdrawn {
		isPicked := func(o *Object) bool { return hidden.rule.Target.Matches(o.Key.In(e.after.source.Namespace)) }
		if len(heirs) > 1 && slices.ContainsFunc(heirs, isPicked) {
			return nil // the pattern covers the new name
		}
		for _, heir := range heirs {
			refuse(heir, e.inItsStead(hidden, heir), "seems to take the place of %s of %s, which was masked")
		}
	}
	return problems
}

// Includes reports whether all the paths of the rules are among the fields.
func (f Fields) Includes(rules ...FieldRule) bool {
	for _, rule := range rules {
		i := slices.IndexFunc(f, func(own FieldRule) bool { return own.Target.Equal(rule.Target) })
		for _, path := range rule.Paths {
			if i < 0 || !slices.Contains(f[i].Paths, path) {
				return false
			}
		}
	}
	return true
}

// mayHaveReceived returns the objects in which a secret's text would be that secret, and no coincidence.
func (e edit) mayHaveReceived(hidden masked, text string, heirs []*Object) []*Object {
	if secret.IsPublic(hidden.object.Content, hidden.Path, text) {
		return nil
	}
	place := hidden.Path.ByName(hidden.object.Content)
	isShifting := place[len(place)-1].Kind == fieldpath.Index
	keepsPlace := func(heir *Object) bool { return e.masksAt(heir, place) }
	keepsValue := func(heir *Object) bool { return slices.Contains(heir.rules.Values(heir.Content), text) }
	switch {
	case !secret.Distinctive(text) && !isShifting && len(heirs) == 1 && keepsPlace(heirs[0]):
		return nil // it is where it was, or has been given a new value
	case secret.Distinctive(text) && len(hidden.rule.Paths) > 0 && !slices.ContainsFunc(heirs, keepsValue):
		return e.after.Objects
	default:
		return heirs
	}
}

func (e edit) masksAt(o *Object, place fieldpath.Path) bool {
	found := place.Find(o.Content)
	return len(found) > 0 && !slices.ContainsFunc(e.shownIn(o), func(leaf fieldpath.Found) bool {
		return slices.Equal(leaf.Path, found[0].Path)
	})
}

// newlyShown returns the fields that show a text, if there are more of them than there were.
func (e edit) newlyShown(text string, o *Object) []fieldpath.Found {
	isDistinctive := secret.Distinctive(text)
	showing := func(o *Object) (leaves []fieldpath.Found) {
		for _, leaf := range e.shownIn(o) {
			if shown := fmt.Sprint(leaf.Value); shown == text || (isDistinctive && strings.Contains(shown, text)) {
				leaves = append(leaves, leaf)
			}
		}
		return leaves
	}
	now := showing(o)
	showedAsMany := func(earlier *Object) bool { return len(showing(earlier)) >= len(now) }
	if len(now) == 0 || slices.ContainsFunc(e.forebears(o), showedAsMany) {
		return nil
	}
	return now
}

// inItsStead returns the new values that are shown where a secret would be had it been moved and changed at once.
func (e edit) inItsStead(hidden masked, heir *Object) []fieldpath.Found {
	old := hidden.object
	places := hidden.Path.Find(heir.Content) // in a renamed object, or in a renamed entry of a list
	if !hidden.rule.Target.Matches(heir.Key.In(e.after.source.Namespace)) {
		places = fieldpath.MustParse(hidden.rule.Paths[0]).Find(heir.Content)
	} else if list, hasShifted := shiftedList(hidden, heir); hasShifted {
		places = []fieldpath.Found{list}
	} else if len(places) > 0 {
		isOtherEntry := len(places[0].Path.ByName(heir.Content).Find(old.Content)) > 0
		if isOtherEntry || e.masksAt(heir, hidden.Path.ByName(old.Content)) {
			return nil
		}
	}
	return slices.DeleteFunc(slices.Clone(e.shownIn(heir)), func(leaf fieldpath.Found) bool {
		isAbove := func(place fieldpath.Found) bool { return leaf.Path.StartsWith(place.Path) }
		wasShown := func(earlier fieldpath.Found) bool { return earlier.Value == leaf.Value }
		return !slices.ContainsFunc(places, isAbove) || slices.ContainsFunc(e.shownIn(old), wasShown)
	})
}

// shiftedList returns the list of scalars that held a secret, if its other elements have moved past the secret's index.
func shiftedList(hidden masked, heir *Object) (list fieldpath.Found, hasShifted bool) {
	last := hidden.Path[len(hidden.Path)-1]
	place := hidden.Path[:len(hidden.Path)-1].ByName(hidden.object.Content)
	found := place.Find(heir.Content)
	if last.Kind != fieldpath.Index || len(found) == 0 {
		return list, false
	}
	before, after := fieldpath.List(place.Find(hidden.object.Content)[0].Value), fieldpath.List(found[0].Value)
	indexIn := func(list []any, value any) int {
		return slices.IndexFunc(list, func(element any) bool { return reflect.DeepEqual(element, value) })
	}
	if last.Index >= len(after) {
		return found[0], true
	}
	holdsNeighbour := !slices.Contains([]int{-1, last.Index}, indexIn(before, after[last.Index]))
	flagHasMoved := last.Index > 0 &&
		!slices.Contains([]int{-1, indexIn(before, before[last.Index-1])}, indexIn(after, before[last.Index-1]))
	return found[0], holdsNeighbour || flagHasMoved
}
