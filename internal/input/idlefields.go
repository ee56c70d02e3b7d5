package input

import (
	"encoding/json"
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/diff"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/secret"
)

// A path of sensitive_fields that masks nothing may be mistyped, and then a plan would print the value that it meant.
// So a plan refuses a new one. One that is in state only gets a warning, and the state keeps the masks that it has.

var masksNothing = report.Topic{
	Summary: "sensitive_fields masks nothing",
	Advice: "Correct the entry, or remove it if there is no such value. A pattern reads " +
		`Kind[.group]/[namespace/]name, and a key with a dot in it is written data["a.b"].`,
}

// idleField is a pattern of sensitive_fields with one of its paths, which masks nothing.
type idleField struct {
	FieldRule
	picksAny bool
}

// keptMask is a field that stays masked for as long as an idle entry, which may have meant it, is in sensitive_fields.
type keptMask struct {
	field fieldpath.Path
	entry FieldRule
}

func (b *Bundle) findIdleFields(drafts []*draft) (idle []idleField) {
	if len(b.source.Sensitive) == 0 {
		return nil
	}
	drafts = slices.Concat(drafts, b.excludedDrafts())
	for _, rule := range b.source.Sensitive {
		picked := slices.DeleteFunc(slices.Clone(drafts), func(d *draft) bool { return !d.isPickedBy(rule.Target) })
		for _, text := range rule.Paths {
			path := fieldpath.MustParse(text)
			if !slices.ContainsFunc(picked, func(d *draft) bool { return d.mayHave(path, b.source) }) {
				idle = append(idle, idleField{FieldRule{rule.Target, []string{text}}, len(picked) > 0})
			}
		}
	}
	return idle
}

// excludedDrafts returns the excluded objects under the names that they would have had.
func (b *Bundle) excludedDrafts() (drafts []*draft) {
	for _, document := range b.excludedDocuments {
		d := &draft{Object: &Object{Content: document}}
		d.fit(b.source)
		if normalised, _, err := diff.Normalize(d.Content); err == nil { // it may be excluded for being malformed
			d.Content = normalised
		}
		d.pickedAs = []ident.Key{d.Key.In(b.source.Namespace)}
		drafts = append(drafts, d)
	}
	return drafts
}

func (d *draft) isPickedBy(pattern ident.Pattern) bool {
	return slices.ContainsFunc(d.pickedAs, pattern.Matches)
}

// mayHave reports whether a path leads to a value of the document, to one that is not known yet, or to one that a
// patch removes.
func (d *draft) mayHave(path fieldpath.Path, source Source) bool {
	path = d.asStored(path)
	if len(path.Find(d.Content)) > 0 {
		return true
	}
	unseen := slices.Concat(d.UnknownFields, source.Removed.Parsed(d.Key.In(source.Namespace)))
	if d.hasUnknownVars {
		unseen = append(unseen, placesOfVars(nil, d.display, d.Content)...)
	}
	return slices.ContainsFunc(unseen, func(other fieldpath.Path) bool { return mayOverlap(d.asStored(other), path) })
}

// asStored returns a path into a Secret's stringData as one into the data that this becomes.
func (o *Object) asStored(path fieldpath.Path) fieldpath.Path {
	if path[0].Name == "stringData" && secret.IsSecret(o.Content) {
		return slices.Concat(fieldpath.Path{{Name: "data"}}, path[1:])
	}
	return path
}

// mayOverlap reports whether one path may lead to or into the value of another.
func mayOverlap(a, b fieldpath.Path) bool {
	for i := range min(len(a), len(b)) {
		picksByOtherField := a[i].Kind == fieldpath.Match && a[i].Name != b[i].Name
		if a[i].Kind == b[i].Kind && a[i] != b[i] && !picksByOtherField {
			return false
		}
	}
	return true
}

// checkIdleFields returns as fresh the idle entries that the previous declaration lacks.
func (b *Bundle) checkIdleFields(previous *Bundle) (known, fresh []*report.Problem) {
	for _, idle := range b.idleFields {
		problem := masksNothing.Errorf("%q matches no object", idle.Target)
		if idle.picksAny {
			problem = masksNothing.Errorf("no object that %q picks has %s", idle.Target, idle.Paths[0])
		}
		isWithheld := b.source.WriteOnlyBody == nil && previous.source.showsWriteOnly(idle.Target)
		if isWithheld {
			problem = masksNothing.Errorf("%s of %q masks nothing, unless it is in the yaml_body_wo that "+
				"this plan was not given", idle.Paths[0], idle.Target)
		}
		problem = problem.At(report.Argument{Name: "sensitive_fields"})
		if isWithheld || previous.source.Sensitive.Includes(idle.FieldRule) {
			known = append(known, problem)
		} else {
			fresh = append(fresh, problem)
		}
	}
	return known, fresh
}

// showsWriteOnly reports whether a pattern picks a write-only object of a state.
func (s Source) showsWriteOnly(pattern ident.Pattern) bool {
	for text, rendering := range s.Shown {
		key, err := ident.ParseKey(text)
		if err == nil && pattern.Matches(key.In(s.Namespace)) && Recall(rendering).WriteOnly {
			return true
		}
	}
	return false
}

// keepMasks masks what a state has masked for its idle entries, in that state and in the configuration that follows it.
func (b *Bundle) keepMasks(drafts []*draft) {
	switch {
	case b.source.Shown != nil:
		for _, idle := range b.idleFields {
			mayBeWriteOnly := b.source.showsWriteOnly(idle.Target)
			for _, d := range drafts {
				var suspects []fieldpath.Found
				if !mayBeWriteOnly {
					suspects = d.suspectsOf(idle)
				}
				d.keepUnshown(b.source.Shown[d.Key.String()], idle.FieldRule, suspects)
			}
		}
	case b.source.Previous != nil && len(b.source.Sensitive) > 0:
		previous := b.source.Previous()
		isWithdrawn := func(kept keptMask) bool { return !b.source.Sensitive.Includes(kept.entry) }
		for _, d := range drafts {
			if earlier := previous[d.Key]; earlier != nil {
				d.kept = slices.DeleteFunc(slices.Clone(earlier.kept), isWithdrawn)
			}
		}
	}
	for _, d := range drafts {
		for _, kept := range d.kept {
			for _, found := range kept.field.Find(d.Content) {
				d.maskAlso(found.Path)
			}
		}
	}
}

// suspectsOf returns what an idle entry may have meant: all that is below the last field of its path that exists,
// or, if its pattern picks nothing, what its path leads to.
func (d *draft) suspectsOf(idle idleField) []fieldpath.Found {
	path := d.asStored(fieldpath.MustParse(idle.Paths[0]))
	switch {
	case !idle.picksAny:
		return path.Find(d.Content)
	case d.isPickedBy(idle.Target):
		return deepest(path, d.Content)
	default:
		return nil
	}
}

// keepUnshown keeps the masks of a rendering that nothing else accounts for. It also masks the suspects that the
// rendering lacks, as that of a deleted object does, since those may have had a mask.
func (d *draft) keepUnshown(rendering string, entry FieldRule, suspects []fieldpath.Found) {
	if len(suspects) == 0 && !diff.HasMask(rendering) {
		return
	}
	var shown map[string]any
	_ = json.Unmarshal([]byte(rendering), &shown) // what is not JSON shows nothing
	masked, enforced := d.maskedPaths(), d.Enforced(d.Content)
	for _, leaf := range fieldpath.Leaves(fieldpath.Found{Value: enforced}) {
		nearest := deepest(leaf.Path, shown)[0].Value
		_, isDigest := nearest.(string)
		isLacking := len(leaf.Path.Find(shown)) == 0 && !isDigest
		isAbove := func(suspect fieldpath.Found) bool { return leaf.Path.StartsWith(suspect.Path) }
		isHidden := secret.IsMask(nearest) || (isLacking && slices.ContainsFunc(suspects, isAbove))
		if isHidden && !masked[leaf.Path.String()] && !ident.IsIdentity(leaf.Path) {
			d.kept = append(d.kept, keptMask{leaf.Path.ByName(enforced), entry})
		}
	}
}

// deepest returns what the longest start of a path leads to, which is at least the object itself.
func deepest(path fieldpath.Path, object map[string]any) []fieldpath.Found {
	for length := len(path); length > 0; length-- {
		if found := path[:length].Find(object); len(found) > 0 {
			return found
		}
	}
	return []fieldpath.Found{{Value: object}}
}
