package yamltext

import (
	"errors"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
	yamlv4 "go.yaml.in/yaml/v4"
)

// parseFallback reads valid YAML that kubectl's grammar refuses, such as [http://host?query]. The body in a state
// may hold that, and must still refresh and destroy.
func parseFallback(text string) (roots []*yaml.Node, ok bool) {
	loader, err := yamlv4.NewLoader(strings.NewReader(text))
	for err == nil {
		var document yamlv4.Node
		if err = loader.Load(&document); err == nil {
			roots = append(roots, anchors{}.convert(&document).Content...)
		}
	}
	return roots, errors.Is(err, io.EOF)
}

// anchors holds the converted nodes that an alias may point to.
type anchors map[*yamlv4.Node]*yaml.Node

func (a anchors) convert(from *yamlv4.Node) *yaml.Node {
	n := &yaml.Node{
		Kind: yaml.Kind(from.Kind), Style: yaml.Style(from.Style), // both versions number these alike
		Tag: from.Tag, Value: from.Value, Alias: a[from.Alias], Line: from.Line, Column: from.Column,
	}
	if from.Anchor != "" {
		a[from] = n
	}
	for _, child := range from.Content {
		n.Content = append(n.Content, a.convert(child))
	}
	return n
}
