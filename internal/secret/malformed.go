package secret

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

var (
	// All else in a Secret is masked, so that values under a misspelled or misplaced key are too.
	openMetadata = regexp.MustCompile(`^metadata\.(finalizers\[\d+\]|` +
		`ownerReferences\[\d+\]\.(apiVersion|kind|name|uid|controller|blockOwnerDeletion))$`)
	dataKey = regexp.MustCompile(`^[-._a-zA-Z0-9]+$`)
	// YAML joins a line that is indented too far to the value above it, with a space between them.
	joinedLine = regexp.MustCompile(`(?s)\s+\S.*`)
)

// inSecret returns all of a Secret but the fields that describe it.
func inSecret(object map[string]any) []fieldpath.Found {
	if !IsSecret(object) {
		return nil
	}
	return slices.DeleteFunc(fieldpath.Leaves(fieldpath.Found{Value: object}), func(f fieldpath.Found) bool {
		text, isText := f.Value.(string)
		switch path := f.Path.String(); {
		case path == "type":
			return !joinedLine.MatchString(text)
		case path == "immutable":
			return !isText
		case len(f.Path) == 3 && f.Path[0].Name == "metadata" && slices.Contains(metadataMaps, f.Path[1].Name):
			return !HoldsValues(text) && !hasSwallowedData(object, f.Path[1].Name)
		default:
			return openMetadata.MatchString(path) && !joinedLine.MatchString(text)
		}
	})
}

var metadataMaps = []string{"annotations", "labels"}

// hasSwallowedData reports whether a Secret's data was indented into its labels or its annotations.
func hasSwallowedData(secret map[string]any, metadataMap string) bool {
	fields := fieldpath.Map(secret, "metadata", metadataMap)
	_, hasStringData := fields["stringData"]
	data, hasData := fields["data"]
	text := fieldpath.Text(data)
	isHeading := text == "" || strings.Contains(text, ":") // unlike a label such as data: customers
	return hasStringData || (hasData && isHeading && len(DataMaps(secret)) == 0)
}

// IsDataKey reports whether Kubernetes takes a text as a key of a Secret's data.
func IsDataKey(text string) bool { return dataKey.MatchString(text) }

// Keys returns the places of the keys that may be part of a value: those that no Secret can have, and the given ones.
func Keys(object map[string]any, given []string) []fieldpath.Path {
	var paths []fieldpath.Path
	for _, data := range DataMaps(object) {
		isNested := len(data.Path) > 1 // its keys may be templates
		for _, key := range slices.Sorted(maps.Keys(fieldpath.Map(data.Value))) {
			value := fieldpath.Get(data.Value, key)
			hasValue := value != nil && value != "" && !IsMask(value)
			isImpossible := !IsDataKey(key) && (!isNested || !hasValue)
			if isImpossible || (slices.Contains(given, key) && !hasValue) {
				paths = append(paths, data.Path.Field(key))
			}
		}
	}
	return paths
}

// WithoutJoinedLine returns the text of a field that holds one word, less what YAML has joined to it.
func WithoutJoinedLine(text string) string { return joinedLine.ReplaceAllString(text, " (not shown)") }

// Mistakes says what is wrong with a Secret whose values have landed outside its data. It quotes none of them.
// bareKeys are the keys that its text writes with no colon.
func Mistakes(object map[string]any, bareKeys []string) []string {
	var mistakes []string
	if len(Keys(object, bareKeys)) > 0 {
		mistakes = append(mistakes, `a key of its data or stringData has no value, or has other characters than `+
			`letters, digits, "-", "_" and "."; put a space after each ":", and quote a value that holds a ","`)
	}
	if !IsSecret(object) {
		return mistakes
	}
	for _, field := range []string{"kind", "type", "metadata.name", "metadata.namespace"} {
		if joinedLine.MatchString(fieldpath.Text(object, strings.Split(field, ".")...)) {
			mistakes = append(mistakes, field+" is more than one word; "+
				"if the line below it is indented too far, YAML has joined the two")
		}
	}
	for _, name := range metadataMaps {
		if hasSwallowedData(object, name) {
			mistakes = append(mistakes, "its data or stringData is among metadata."+name+
				"; indent it like kind, and its keys below it")
		}
	}
	return mistakes
}
