package input

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/secret"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/spelling"
)

var nearMiss = report.Topic{
	Summary: "Mistyped sensitive_fields",
	Advice:  "Correct the entry. If it is right, and what it names is not in this bundle, remove it.",
}

// maxSlips is how many parts of a path may be wrong in a near miss.
const maxSlips = 2

// maskNearMisses finds the entries of sensitive_fields that mask nothing and are close to one that would.
func (b *Bundle) maskNearMisses(plain, writeOnly []*draft) {
	for _, rule := range b.source.Sensitive {
		picks := func(d *draft) bool { return rule.Target.Matches(d.Key.In(b.source.Namespace)) }
		picksAny := slices.ContainsFunc(slices.Concat(plain, writeOnly), picks) ||
			slices.ContainsFunc(b.excluded, rule.Target.Matches)
		for _, text := range rule.Paths {
			path := fieldpath.MustParse(text)
			masks := func(d *draft) bool { return picks(d) && (d.has(path) || d.mayGet(path)) }
			if slices.ContainsFunc(slices.Concat(plain, writeOnly), masks) {
				continue
			}
			for _, d := range plain {
				switch {
				case picks(d):
					if meant := d.maskMeant(path); meant != nil {
						text := fmt.Sprintf("it has no %s, which %q names, but it has %s", text, rule.Target, meant)
						b.mistakes = append(b.mistakes, mistake{nearMiss, d.Object, text})
					}
				case !picksAny && nearlyPicks(rule.Target, d.Key.In(b.source.Namespace)) && d.maskMeant(path) != nil:
					text := fmt.Sprintf("%q matches no object, and is close to this one's key", rule.Target)
					b.mistakes = append(b.mistakes, mistake{nearMiss, d.Object, text})
				}
			}
		}
	}
}

// has reports whether a path leads anywhere. A Secret's stringData is in its data by now.
func (o *Object) has(path fieldpath.Path) bool { return len(o.locate(path).Find(o.Content)) > 0 }

// mayGet reports whether a path may lead to or into a value that is not known yet.
func (o *Object) mayGet(path fieldpath.Path) bool {
	return slices.ContainsFunc(o.UnknownFields, func(unknown fieldpath.Path) bool {
		unknown, path := o.locate(unknown), o.locate(path)
		for i := range min(len(unknown), len(path)) {
			if unknown[i].Kind == fieldpath.Field && path[i].Kind == fieldpath.Field && unknown[i] != path[i] {
				return false
			}
		}
		return true
	})
}

func (o *Object) locate(path fieldpath.Path) fieldpath.Path {
	if path[0].Name == "stringData" && o.Content["stringData"] == nil && secret.IsSecret(o.Content) {
		return slices.Concat(fieldpath.Path{{Name: "data"}}, path[1:])
	}
	return path
}

// maskMeant masks what a path was meant to lead to, and returns the way there. It returns nil if there is no such
// field. It also does if another path names that field, so an absent TOKEN_2 is not taken for a typo of TOKEN_1.
func (d *draft) maskMeant(path fieldpath.Path) fieldpath.Path {
	named := map[string]bool{}
	for _, other := range d.rules.Paths {
		for _, leaf := range fieldpath.Leaves(d.locate(other).Find(d.Content)...) {
			named[leaf.Path.String()] = true
		}
	}
	isUnnamed := func(leaf fieldpath.Found) bool { return !named[leaf.Path.String()] && !ident.IsIdentity(leaf.Path) }
	for slips := range maxSlips + 1 {
		var meant fieldpath.Path
		for _, found := range follow(d.locate(path), fieldpath.Found{Value: d.Content}, slips) {
			if slices.ContainsFunc(fieldpath.Leaves(found), isUnnamed) {
				meant = found.Path.ByName(d.Content)
				d.maskAlso(found.Path)
			}
		}
		if meant != nil {
			return meant
		}
	}
	return nil
}

// follow is Find for a path with up to the given number of slips.
func follow(path fieldpath.Path, at fieldpath.Found, slips int) []fieldpath.Found {
	if len(path) == 0 {
		return []fieldpath.Found{at}
	}
	var found []fieldpath.Found
	exact := path[0].Children(at)
	for _, child := range exact {
		found = append(found, follow(path[1:], child, slips)...)
	}
	if len(exact) == 0 && slips > 0 {
		for _, corrected := range corrections(path, at.Value) {
			found = append(found, follow(corrected, at, slips-1)...)
		}
	}
	return found
}

// corrections returns what a path may have meant, given a value in which its first step picks nothing.
func corrections(path fieldpath.Path, value any) []fieldpath.Path {
	var meant []fieldpath.Path
	step, rest, every := path[0], path[1:], fieldpath.Step{Kind: fieldpath.Every}
	try := func(rest fieldpath.Path, steps ...fieldpath.Step) { meant = append(meant, slices.Concat(steps, rest)) }
	fields, list := fieldpath.Map(value), fieldpath.List(value)
	switch {
	case step.Kind == fieldpath.Field && fields != nil:
		names := slices.Sorted(maps.Keys(fields))
		joined := ""
		for i := 0; i < len(path) && path[i].Kind == fieldpath.Field; i++ { // data.a.b for data["a.b"]
			joined = strings.TrimPrefix(joined+"."+path[i].Name, ".")
			if name, found := spelling.Nearest(joined, names); found {
				try(path[i+1:], fieldpath.Step{Name: name})
			}
		}
		for _, levels := range podTemplateLevels { // spec.containers in a Deployment
			if len(rest) > 0 && len(levels.Then(step).Find(value)) > 0 {
				try(path, levels...)
			}
		}
	case step.Kind == fieldpath.Field && list != nil:
		try(path, every)                                                                 // containers.env
		try(rest, fieldpath.Step{Kind: fieldpath.Match, Name: "name", Value: step.Name}) // env.TOKEN
		if index, err := strconv.Atoi(step.Name); err == nil {                           // args.1
			try(rest, fieldpath.Step{Kind: fieldpath.Index, Index: index})
		}
	case step.Kind == fieldpath.Match:
		for i, element := range list {
			name, _ := spelling.Nearest(step.Name, slices.Sorted(maps.Keys(fieldpath.Map(element))))
			if value := fieldpath.Get(element, name); value != nil && isNear(step.Value, fmt.Sprint(value)) {
				try(rest, fieldpath.Step{Kind: fieldpath.Index, Index: i})
			}
		}
	}
	return meant
}

// podTemplateLevels are left out of a path that was written for a Pod, or for a Deployment in a CronJob's place.
var podTemplateLevels = []fieldpath.Path{
	fieldpath.MustParse("spec"),
	fieldpath.MustParse("template.spec"),
	fieldpath.MustParse("spec.template.spec"),
	fieldpath.MustParse("jobTemplate.spec"),
	fieldpath.MustParse("jobTemplate.spec.template.spec"),
}

func isNear(typed, actual string) bool {
	_, near := spelling.Nearest(typed, []string{actual})
	return near
}

// nearlyPicks reports whether a pattern is a slip away from a key in its kind and its name.
// The group and the namespace may be anything, since a pattern needs neither.
func nearlyPicks(pattern ident.Pattern, key ident.Key) bool {
	typed, err := ident.ParseKey(pattern.String())
	if err != nil {
		return false
	}
	isAbbreviation := strings.HasPrefix(strings.ToLower(key.Kind), strings.ToLower(typed.Kind)) // deploy/web
	return (isAbbreviation || nearlyMatches(typed.Kind, key.Kind)) && nearlyMatches(typed.Name, key.Name)
}

// nearlyMatches compares a part of a pattern with a key's. Of one with wildcards, it compares the two ends.
func nearlyMatches(typed, actual string) bool {
	pieces := strings.Split(typed, "*")
	if len(pieces) == 1 {
		return isNear(typed, actual)
	}
	startsNear, endsNear := false, false
	for i := range len(actual) + 1 {
		startsNear = startsNear || isNear(pieces[0], actual[:i])
		endsNear = endsNear || isNear(pieces[len(pieces)-1], actual[i:])
	}
	isInside := func(piece string) bool { return strings.Contains(strings.ToLower(actual), strings.ToLower(piece)) }
	middle := slices.DeleteFunc(pieces[1:len(pieces)-1], isInside)
	return startsNear && endsNear && len(middle) == 0
}
