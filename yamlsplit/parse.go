package yamlsplit

import (
	"encoding/json"
	"errors"
	"io"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
	"go.yaml.in/yaml/v4/plugin/loaderlimits"
)

var (
	errTooDeep = errors.New("values are nested more than 256 deep, which is the limit")
	errTooMany = errors.New("there are more than 20,000 objects, which is the limit; divide them among several bundles")
)

// tooMany stops the other readers too.
func (r *reader) tooMany() error {
	r.budget.objects.Add(maxObjects + 1)
	return problemf(0, "%v", errTooMany)
}

// blockListItems counts the items of a List without parsing it, which would take 40 times its size in memory.
func (r *reader) blockListItems() (count int) {
	_, items, found := strings.Cut(r.text, "\nitems:\n")
	if !found {
		return 0
	}
	hasListKind := strings.HasPrefix(r.text, "kind: List\n") || strings.Contains(r.text, "\nkind: List\n")
	if !hasListKind {
		return 0
	}
	dash := items[:strings.IndexByte(items, '-')+1] + " "
	for line := range strings.Lines(items) {
		if strings.HasPrefix(line, dash) {
			count++
		} else if isContent(line) && line[0] != ' ' {
			break
		}
	}
	return count
}

// parse returns the chunk's top-level values. Only JSON can have several.
func (r *reader) parse() ([]*yaml.Node, error) {
	r.chunk = r.content()
	if r.blockListItems() > maxObjects {
		return nil, r.tooMany()
	}
	var jsonErr error
	if first := strings.TrimLeft(r.text, " \t"); first[0] == '{' || first[0] == '[' {
		// JSON is not quite YAML: tabs, surrogate pairs and values in a row all fail there.
		roots, err := parseJSON(r.text)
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
	roots, err := parseYAML(r.text)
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
func (r *reader) line(n *yaml.Node) int { return r.firstLine + n.Line - 1 }

func parseYAML(text string) ([]*yaml.Node, error) {
	limit := loaderlimits.DepthFunc(func(depth int, _ *yaml.DepthContext) error {
		if depth > maxDepth {
			return errTooDeep
		}
		return nil
	})
	loader, err := yaml.NewLoader(strings.NewReader(text), yaml.WithPlugin(loaderlimits.New(limit)))
	if err != nil {
		return nil, err
	}
	var roots []*yaml.Node
	for {
		var document yaml.Node
		if err := loader.Load(&document); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			return nil, err
		}
		roots = append(roots, document.Content...)
	}
}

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
			return roots, &yaml.LoadError{Message: "the JSON is malformed or cut short", Mark: yaml.Mark{Line: p.line}}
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
		return nil, errTooDeep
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
			if p.objects++; p.objects > maxObjects {
				return nil, errTooMany
			}
		}
		_, err = p.next()
	}
	return n, err
}
