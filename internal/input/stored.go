package input

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/json"

	"github.com/kubeyaml/terraform-provider-kubeyaml/diff"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/secret"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/yamltext"
)

// Stored builds the source of a state. It never fails, because a state may hold YAML that this release refuses.
// The documents that cannot be built are taken from Shown, so that correcting them restarts nothing.
func (s Source) Stored() *Bundle {
	b, err := Build(s)
	if err == nil {
		return b
	}
	s.skipsInvalidYAML = true
	b, err = Build(s)
	if err != nil {
		b = &Bundle{source: s, detector: &secret.Detector{}}
	}
	built := b.ByKey()
	for _, text := range slices.Sorted(maps.Keys(s.Shown)) {
		if o := s.fromRendering(s.Shown[text]); o != nil && built[o.Key] == nil {
			b.Objects = append(b.Objects, o)
		}
	}
	return b
}

// Objects returns the objects of Stored.
func (s Source) Objects() map[ident.Key]*Object { return s.Stored().ByKey() }

// withoutInvalidYAML leaves out the documents that do not parse.
func withoutInvalidYAML(text string) string {
	documents := []string{emptyList}
	for _, chunk := range yamltext.Chunks(yamltext.Clean(text)) {
		if _, err := yamltext.Parse(chunk.Text); err == nil {
			documents = append(documents, chunk.Text)
		}
	}
	return strings.Join(documents, "---\n")
}

// fromRendering returns nil unless a rendering has all the fields of its document.
// A masked value stays a mask, so it counts as changed.
func (s Source) fromRendering(rendering string) *Object {
	d := &draft{Object: &Object{}}
	hasDigest := strings.Contains(rendering, " bytes, sha256 ")
	if hasDigest || json.Unmarshal([]byte(rendering), &d.Content) != nil || d.Content[writeOnlyField] != nil {
		return nil
	}
	d.Key, d.Version = ident.Of(d.Content), Recall(rendering).Version
	d.pickFields(s)
	d.credentials = s.credentialsOf(d.Key, &secret.Detector{}, &secret.Index{})
	if d.makeView(s) != nil {
		return nil
	}
	return d.Object
}

// Remask masks the secrets in a value of the objects attribute that an earlier release rendered from the source.
func (s Source) Remask(shown map[string]string) map[string]string {
	// What such a release has shown in clear is no proof that a value is harmless, so only its stubs count.
	s.Shown = maps.Clone(shown)
	maps.DeleteFunc(s.Shown, func(_, rendering string) bool { return !Recall(rendering).WriteOnly })
	stored := s.Stored()
	objects, declared := maps.Clone(shown), stored.ByKey()
	for text, rendering := range shown {
		key, _ := ident.ParseKey(text) // a malformed key matches no object
		switch o := declared[key]; {
		case Recall(rendering).WriteOnly:
		case o == nil: // it has left the body, and has yet to be pruned
			view, _ := diff.NewView(s.Sensitive.Of(key.In(s.Namespace)), nil) // the arguments have been checked
			detector := s.credentialsOf(key, stored.detector, &secret.Index{}).inState
			objects[text] = view.MaskingCredentials(detector).Remask(rendering, nil)
		default:
			objects[text] = o.View.Remask(rendering, o.Display())
		}
	}
	return objects
}
