package yamlsplit

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
	"k8s.io/apimachinery/pkg/util/json"
	kubectlyaml "sigs.k8s.io/yaml"
)

// nodeBytes is about what one value costs in memory, besides its text.
const nodeBytes = 32

// value converts a node to JSON data. Aliases are copied, so no two places share a map.
func (r *reader) value(n *yaml.Node, depth int) (any, error) {
	if depth > maxDepth {
		return nil, problemf(r.line(n), "%v", errTooDeep)
	}
	if err := r.charge(n); err != nil {
		return nil, err
	}
	switch n.Kind {
	case yaml.AliasNode:
		r.aliasDepth++
		defer func() { r.aliasDepth-- }()
		return r.value(n.Alias, depth)
	case yaml.MappingNode:
		return r.mapping(n, depth+1)
	case yaml.SequenceNode:
		items := make([]any, len(n.Content))
		for i, child := range n.Content {
			var err error
			if items[i], err = r.value(child, depth+1); err != nil {
				return nil, err
			}
		}
		return items, nil
	default:
		return r.scalar(n)
	}
}

// charge counts a node that is reached through an alias against the limit.
func (r *reader) charge(n *yaml.Node) error {
	if r.aliasDepth > 0 && r.budget.aliasBytes.Add(nodeBytes+int64(len(n.Value))) > maxAliasBytes {
		return problemf(r.line(n),
			"aliases expand to more than 32 MiB, which is the limit; repeat less through anchors")
	}
	return nil
}

func (r *reader) mapping(n *yaml.Node, depth int) (map[string]any, error) {
	fields := make(map[string]any, len(n.Content)/2)
	var inherited []any
	for i := 0; i+1 < len(n.Content); i += 2 {
		value, err := r.value(n.Content[i+1], depth)
		if err != nil {
			return nil, err
		}
		if key := n.Content[i]; key.Value == "<<" && (isPlain(key) || key.Tag == "!!merge") {
			if several, ok := value.([]any); ok {
				inherited = append(inherited, several...)
			} else {
				inherited = append(inherited, value)
			}
			continue
		}
		firstWarning := len(r.warnings)
		key, err := r.key(n.Content[i], depth)
		if err != nil {
			return nil, err
		}
		if _, repeated := fields[key]; repeated {
			r.warnf(r.line(n.Content[i]), "the key %q is repeated, and its last value is used; remove the others", key)
		}
		// In {password: abc,0123} and {password:abc}, such a key is the rest of a value.
		if value == nil && n.Style&yaml.FlowStyle != 0 && len(r.warnings) > firstWarning {
			r.warnings = r.warnings[:firstWarning]
			r.warnf(r.line(n.Content[i]), "a key with no value is repeated, or is read as a number or a boolean; "+
				"quote it, or the value that it is part of")
		}
		fields[key] = value
	}

	for _, source := range inherited {
		defaults, ok := source.(map[string]any)
		if !ok {
			return nil, problemf(r.line(n), `"<<" merges a mapping or a sequence of mappings, and this is neither`)
		}
		maps.Copy(defaults, fields)
		fields = defaults
	}
	return fields, nil
}

func (r *reader) key(n *yaml.Node, depth int) (string, error) {
	value, err := r.value(n, depth)
	if err != nil {
		return "", err
	}
	switch value := value.(type) {
	case string:
		return value, nil
	case map[string]any: // "{{ x }}" is a mapping whose key is a mapping
		return "", problemf(r.line(n), templateHint)
	case []any, nil:
		return "", problemf(r.line(n), "a key must be text; quote it")
	default:
		key := fmt.Sprint(value)
		if key != n.Value {
			r.warnf(r.line(n),
				"YAML reads the key %s as %s, as kubectl does; quote it to keep its spelling", n.Value, key)
		}
		return key, nil
	}
}

func isPlain(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.Style == 0 }

var (
	numberLike = regexp.MustCompile(`^[-+.0-9][-+.\w]*$`)
	keywords   = []string{"true", "false", "null", "y", "yes", "on", "n", "no", "off", "~"}
	typedTags  = map[string]bool{"!!int": true, "!!float": true, "!!bool": true, "!!null": true, "!!binary": true}
)

// scalar leaves every doubtful spelling (no, 0644, 1e3) to kubectl's own library.
func (r *reader) scalar(n *yaml.Node) (any, error) {
	text := n.Value
	switch {
	case n.Style&yaml.TaggedStyle != 0 && typedTags[n.Tag]:
		return r.resolve(n, n.Tag+" "+strconv.Quote(text))
	case !isPlain(n):
		return text, nil
	case text == "":
		return nil, nil
	case strings.IndexByte("-+.0123456789", text[0]) >= 0:
		if number, err := strconv.ParseInt(text, 10, 64); err == nil && strconv.FormatInt(number, 10) == text {
			return number, nil
		}
		if text != "-" && numberLike.MatchString(text) {
			return r.resolve(n, text)
		}
	case isKeyword(text):
		return r.resolve(n, text)
	}
	return text, nil
}

// isKeyword reports whether YAML 1.1 has a boolean or a null of this spelling, in some letter case.
func isKeyword(text string) bool {
	if len(text) > len("false") {
		return false
	}
	return slices.ContainsFunc(keywords, func(k string) bool { return strings.EqualFold(k, text) })
}

func (r *reader) resolve(n *yaml.Node, source string) (any, error) {
	if value, ok := r.scalars[source]; ok {
		return value, nil
	}
	var wrapper map[string]any
	encoded, err := kubectlyaml.YAMLToJSON([]byte("v: " + source))
	if err == nil {
		err = json.Unmarshal(encoded, &wrapper)
	}
	if err != nil {
		return nil, problemf(r.line(n),
			"this value cannot be written as JSON, which Kubernetes needs; quote it if it is text")
	}
	if r.scalars == nil {
		r.scalars = map[string]any{}
	}
	r.scalars[source] = wrapper["v"]
	return wrapper["v"], nil
}
