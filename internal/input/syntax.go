package input

import (
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/secret"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/yamltext"
	"github.com/kubeyaml/terraform-provider-kubeyaml/yamlsplit"
)

// syntax holds the facts about secrets that are lost when a YAML document is parsed. A List is one document.
type syntax struct {
	drafts   []*draft
	aliased  []string // the scalars that an alias repeats
	bareKeys []string // the keys that have no colon, as X in {password: abc,X}
}

var anchor = regexp.MustCompile(`(^|[\s\[{,:?])&[^\s&]`)

// readSyntax parses a second time the few documents that have secrets, and may have an alias or a bare key.
func readSyntax(body string, drafts []*draft) []syntax {
	hasSecrets := func(d *draft) bool { return d.HasSecrets }
	if !slices.ContainsFunc(drafts, hasSecrets) {
		return nil
	}
	var all []syntax
	for _, chunk := range yamltext.Chunks(yamltext.Clean(body)) {
		nextLine := chunk.FirstLine + strings.Count(chunk.Text, "\n")
		count := slices.IndexFunc(drafts, func(d *draft) bool { return d.Line >= nextLine })
		if count < 0 {
			count = len(drafts)
		}
		s := syntax{drafts: drafts[:count]}
		drafts = drafts[count:]

		if !slices.ContainsFunc(s.drafts, hasSecrets) {
			continue
		}
		if anchor.MatchString(chunk.Text) || slices.ContainsFunc(s.drafts, hasKeyWithoutValue) {
			s.read(chunk.Text)
			all = append(all, s)
		}
	}
	return all
}

func hasKeyWithoutValue(d *draft) bool {
	isNull := func(f fieldpath.Found) bool { return f.Value == nil }
	return slices.ContainsFunc(secret.Originals(d.written, nil), isNull)
}

func (s *syntax) read(text string) {
	roots, err := yamltext.Parse(text)
	if err != nil {
		return // it is JSON, which has no aliases and no bare keys
	}
	lines := strings.Split(text, "\n")
	hasColon := func(key *yaml.Node) bool {
		line := []rune(lines[min(key.Line, len(lines))-1])
		_, rest, _ := strings.Cut(string(line[min(key.Column-1, len(line)):]), key.Value)
		return strings.HasPrefix(strings.TrimLeft(rest, "\"' \t"), ":")
	}
	repeated := map[*yaml.Node]bool{}
	var visit func(n *yaml.Node, isAliased bool)
	visit = func(n *yaml.Node, isAliased bool) {
		if n.Kind == yaml.AliasNode && !repeated[n.Alias] {
			repeated[n.Alias] = true
			visit(n.Alias, true)
		}
		if n.Kind == yaml.ScalarNode && isAliased {
			s.aliased = append(s.aliased, asRead(n)...)
		}
		for i, child := range n.Content {
			isValue := n.Kind == yaml.MappingNode && i%2 == 1
			isLeftOut := child.Kind == yaml.ScalarNode && child.Style == 0 && child.Value == ""
			if isValue && isLeftOut && n.Style&yaml.FlowStyle != 0 && !hasColon(n.Content[i-1]) {
				s.bareKeys = append(s.bareKeys, asRead(n.Content[i-1])...)
			}
			if isValue || n.Kind != yaml.MappingNode {
				visit(child, isAliased)
			}
		}
	}
	for _, root := range roots {
		visit(root, false)
	}
}

// asRead returns a scalar's text and, since YAML reads 0123 as 83, that of its value.
func asRead(n *yaml.Node) []string {
	value, _ := yamlsplit.Value("v: " + n.Value) // a scalar that does not parse was quoted, so it is text
	return append(secret.Texts(fieldpath.Found{Value: fieldpath.Get(value, "v")}), n.Value)
}

// maskAliases masks, in all the document's objects, what an alias has copied from a secret or to one.
func (s syntax) maskAliases() {
	copied := map[string]bool{}
	for _, d := range s.drafts {
		for _, version := range []map[string]any{d.written, d.Content} {
			for _, hidden := range secret.Originals(version, d.rules.Paths) {
				for _, text := range secret.Texts(hidden) {
					if slices.Contains(s.aliased, text) && !secret.IsPublic(version, hidden.Path, text) {
						copied[text] = true
					}
				}
			}
		}
	}
	for _, d := range s.drafts {
		withPlaceholders := fieldpath.Leaves(fieldpath.FindAll(d.VarPlaces, d.Display())...)
		for _, leaf := range slices.Concat(d.shownLeaves(), withPlaceholders) {
			if slices.ContainsFunc(secret.Texts(leaf), func(text string) bool { return copied[text] }) {
				d.maskAlso(leaf.Path)
			}
		}
	}
}
