package yamlsplit

import (
	"bytes"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/unicode/norm"
)

// Join writes objects as YAML documents, with sorted keys, that Split and
// kubectl read back unchanged. No objects give an empty List. The objects may
// hold the same types as a Document's.
func Join(objects []map[string]any) (string, error) {
	if len(objects) == 0 {
		return "apiVersion: v1\nitems: []\nkind: List\n", nil
	}
	var out bytes.Buffer
	for i, object := range objects {
		root, err := toNode(object)
		if err != nil {
			return "", err
		}
		document, err := yaml.Dump(root, yaml.WithLineWidth(-1))
		if !norm.NFC.IsNormal(document) { // Terraform would compose its characters, but leaves escapes alone
			document, err = yaml.Dump(root, yaml.WithLineWidth(-1), yaml.WithUnicode(false))
		}
		if err != nil {
			return "", fmt.Errorf("writing %s as YAML: %w", describe(object), err)
		}
		if i > 0 {
			out.WriteString("---\n")
		}
		out.Write(document)
	}
	return out.String(), nil
}

func toNode(value any) (*yaml.Node, error) {
	var (
		n        = &yaml.Node{Kind: yaml.ScalarNode}
		children []any
	)
	switch value := value.(type) {
	case nil:
		n.Value = "null"
	case bool, int64:
		n.Value = fmt.Sprint(value)
	case float64:
		n.Value = strconv.FormatFloat(value, 'g', -1, 64)
	case string:
		n.Value, n.Style = value, styleOf(value)
	case []any:
		n.Kind, children = yaml.SequenceNode, value
	case map[string]any:
		n.Kind = yaml.MappingNode
		for _, key := range slices.Sorted(maps.Keys(value)) {
			children = append(children, key, value[key])
		}
	default:
		return nil, fmt.Errorf("a %T cannot be written as YAML", value)
	}
	for _, value := range children {
		item, err := toNode(value)
		if err != nil {
			return nil, err
		}
		n.Content = append(n.Content, item)
	}
	return n, nil
}

var (
	safePlain = regexp.MustCompile(`^[A-Za-z/_][\w./@=+-]*(:[\w./@=+-]+)*$`)
	// A block must start with a letter or the like and hold no character that YAML folds or cannot print.
	safeBlock = regexp.MustCompile(`^[!-~][ -~\n\pL\pN]*[!-~\pL\pN]\n?$`)
)

// styleOf quotes whatever any version of YAML could read as something else.
// Emitters go by YAML 1.2 and kubectl by 1.1, so this is not left to the library.
func styleOf(s string) yaml.Style {
	switch {
	case safePlain.MatchString(s) && !isKeyword(s):
		return 0
	case strings.Contains(s, "\n") && safeBlock.MatchString(s) && norm.NFC.IsNormalString(s):
		return yaml.LiteralStyle
	default:
		return yaml.DoubleQuotedStyle
	}
}
