package yamlsplit

import (
	"encoding/json"
	"errors"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/yamltext"
)

var errTooMany = errors.New("there are more than 20,000 objects, which is the limit; divide them among several bundles")

// tooMany spends the shared budget, so that the readers of the other chunks stop too.
func (r *reader) tooMany() error {
	r.budget.objects.Add(maxObjects + 1)
	return problemf(0, "%v", errTooMany)
}

// blockListItems counts the items of a List without parsing it, which would take 40 times its size in memory.
func (r *reader) blockListItems() (count int) {
	_, items, found := strings.Cut(r.Text, "\nitems:\n")
	if !found {
		return 0
	}
	hasListKind := strings.HasPrefix(r.Text, "kind: List\n") || strings.Contains(r.Text, "\nkind: List\n")
	if !hasListKind {
		return 0
	}
	dash := items[:strings.IndexByte(items, '-')+1] + " "
	for line := range strings.Lines(items) {
		if strings.HasPrefix(line, dash) {
			count++
		} else if yamltext.IsContent(line) && line[0] != ' ' {
			break
		}
	}
	return count
}

// parse returns the chunk's top-level values. Only JSON can have several.
func (r *reader) parse() ([]*yaml.Node, error) {
	if r.blockListItems() > maxObjects {
		return nil, r.tooMany()
	}
	var jsonErr error
	if first := strings.TrimLeft(r.Text, " \t"); first[0] == '{' || first[0] == '[' {
		// JSON is not quite YAML: tabs, surrogate pairs and values in a row all fail there.
		roots, err := parseJSON(r.Text)
		if err == nil {
			return roots, nil
		}
		if errors.Is(err, errTooMany) {
			return nil, r.tooMany()
		}
		if len(roots) > 0 {
			jsonErr = err
		}
	}
	roots, err := yamltext.Parse(r.Text)
	switch {
	case err == nil:
		return roots, nil
	case jsonErr != nil:
		return nil, r.explain(jsonErr)
	default:
		return nil, r.explain(err)
	}
}

// line returns a node's line in the whole text.
func (r *reader) line(n *yaml.Node) int { return r.FirstLine + n.Line - 1 }

// jsonParser builds YAML nodes from JSON, so that both are checked alike.
type jsonParser struct {
	*json.Decoder
	text         string
	offset, line int
	objects      int // at the top, in an array or in a List
}

// parseJSON returns the values that it could read, even with an error.
func parseJSON(text string) ([]*yaml.Node, error) {
	p := &jsonParser{Decoder: json.NewDecoder(strings.NewReader(text)), text: text, line: 1}
	p.UseNumber()
	var roots []*yaml.Node
	for strings.TrimLeft(text[p.offset:], " \t\n") != "" {
		root, err := p.node(0)
		if p.objects > maxObjects {
			return nil, errTooMany
		} else if err != nil {
			// The decoder's own message would quote the text.
			return roots, &yamltext.SyntaxError{Line: p.line, Cause: "the JSON is malformed or cut short"}
		}
		roots = append(roots, root)
	}
	return roots, nil
}

func (p *jsonParser) next() (json.Token, error) {
	token, err := p.Token()
	end := int(p.InputOffset())
	p.line += strings.Count(p.text[p.offset:end], "\n")
	p.offset = end
	return token, err
}

func (p *jsonParser) node(depth int) (*yaml.Node, error) {
	if depth > maxDepth {
		return nil, yamltext.ErrTooDeep
	}
	token, err := p.next()
	if err != nil {
		return nil, err
	}
	n := &yaml.Node{Kind: yaml.ScalarNode, Line: p.line, Value: "null"}
	switch token := token.(type) {
	case string:
		n.Value, n.Style = token, yaml.DoubleQuotedStyle
	case json.Number:
		n.Value = token.String()
	case bool:
		n.Value = strconv.FormatBool(token)
	case json.Delim:
		n.Kind = yaml.SequenceNode
		if token == '{' {
			n.Kind = yaml.MappingNode
		}
		for p.More() {
			element, err := p.node(depth + 1)
			if err != nil {
				return nil, err
			}
			n.Content = append(n.Content, element)
		}
		if depth <= 2 && child(n, "kind") != nil && child(child(n, "metadata"), "name") != nil {
			p.objects++
			if p.objects > maxObjects {
				return nil, errTooMany
			}
		}
		_, err = p.next()
	}
	return n, err
}
