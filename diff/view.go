package diff

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/marks"
)

// View shows objects to a reviewer, as JSON. It masks a Secret's data and the
// sensitive fields, leaves out the ignored ones, and shortens CRD schemas and
// very long text to a digest. The zero View has no fields of either sort.
type View struct {
	sensitive, ignored []fieldpath.Path
	full               bool
}

// NewView takes field paths such as spec.containers[name=app].env[*].value.
func NewView(sensitive, ignored []string) (View, error) {
	var parsed []fieldpath.Path
	for _, text := range slices.Concat(sensitive, ignored) {
		path, err := fieldpath.Parse(text)
		if err != nil {
			return View{}, err
		}
		parsed = append(parsed, path)
	}
	return View{sensitive: slices.Clip(parsed[:len(sensitive)]), ignored: parsed[len(sensitive):]}, nil
}

// InFull returns a View that shortens nothing to a digest. It masks and leaves out the same fields.
func (v View) InFull() View {
	v.full = true
	return v
}

// A mask holds a revision and no digest, since the digest of a short password can be guessed.
const (
	maskPrefix = "(sensitive value"
	maskFormat = maskPrefix + " %d)"
	maskDrift  = maskPrefix + " %d, changed in the cluster)"

	// Terraform compares text line by line in quadratic time.
	longText = 4096
)

var (
	// All else in a Secret is masked, so that values under a misspelled or misplaced key are too.
	openInSecret = regexp.MustCompile(
		`^(type|immutable|metadata\.(labels|annotations|finalizers|ownerReferences)\b.*)$`)
	crdSchemas = fieldpath.MustParse("spec.versions[*].schema.openAPIV3Schema")
)

// Show renders an object. before is its previous declaration and shown is how
// that was rendered; both are empty for a new object. A masked value's revision
// goes up when it differs from before.
func (v View) Show(object, before map[string]any, shown string) string {
	return v.render(object, shown, func(secret fieldpath.Found, revision int) string {
		changed := before != nil && !holds(before, secret)
		if revision == 0 || changed {
			revision++
		}
		return fmt.Sprintf(maskFormat, revision)
	})
}

// ShowLive renders what Project returned for declared, which was last rendered
// as shown. Without drift, that is the same as Show(declared, declared, shown).
func (v View) ShowLive(projected, declared map[string]any, shown string) string {
	// An edit can move a secret to where no path leads, by renaming its list entry or by shifting its list.
	if len(v.sensitive) > 0 {
		secrets := v.secrets(declared)
		for _, leaf := range fieldpath.Leaves(fieldpath.Found{Value: projected}) {
			if slices.ContainsFunc(secrets, func(secret fieldpath.Found) bool {
				return secret.Value == leaf.Value && (slices.Equal(secret.Path, leaf.Path) || !holds(declared, leaf))
			}) {
				v.sensitive = append(slices.Clip(v.sensitive), leaf.Path)
			}
		}
	}
	return v.render(projected, shown, func(secret fieldpath.Found, revision int) string {
		revision = max(revision, 1)
		if holds(declared, secret) {
			return fmt.Sprintf(maskFormat, revision)
		}
		return fmt.Sprintf(maskDrift, revision)
	})
}

func holds(object map[string]any, field fieldpath.Found) bool {
	found := field.Path.Find(object)
	return len(found) == 1 && reflect.DeepEqual(found[0].Value, field.Value)
}

// secrets returns the scalars to mask.
func (v View) secrets(object map[string]any) []fieldpath.Found {
	var secrets []fieldpath.Found
	if kinds.LooksLikeSecret(ident.Of(object).GroupKind(), object) {
		secrets = slices.DeleteFunc(fieldpath.Leaves(fieldpath.Found{Value: object}), func(f fieldpath.Found) bool {
			return openInSecret.MatchString(f.Path.String()) && !marks.HoldsValues(f.Value)
		})
	}
	for _, path := range v.sensitive {
		for _, found := range path.Find(object) {
			secrets = append(secrets, fieldpath.Leaves(found)...)
		}
	}
	// What names an object is in its key already, and is needed to find it again.
	return slices.DeleteFunc(secrets, func(f fieldpath.Found) bool { return ident.IsIdentity(f.Path) })
}

// maskFunc returns the text that stands for a secret, given the revision that it had when last shown, or 0.
type maskFunc func(secret fieldpath.Found, revision int) string

func (v View) render(object map[string]any, shown string, mask maskFunc) string {
	// Paths are followed before anything is replaced, since they may pick by a value that is.
	ignored, secrets := fieldpath.FindAll(v.ignored, object), v.secrets(object)
	for _, secret := range secrets {
		object = secret.Path.Rewrite(object, func(fieldpath.Found) any { return secret })
	}
	object = fieldpath.WithoutAll(object, ignored)
	// Revisions go by the place in the rendering, which leaving out a list's element shifts.
	if len(secrets) > 0 {
		revisions := revisionsIn(shown)
		for _, leaf := range fieldpath.Leaves(fieldpath.Found{Value: object}) {
			if secret, is := leaf.Value.(fieldpath.Found); is {
				masked := mask(secret, revisions[leaf.Path.String()])
				object = leaf.Path.Rewrite(object, func(fieldpath.Found) any { return masked })
			}
		}
	}
	if v.full {
		return toASCII(marshal(object))
	}
	if ident.Of(object).GroupKind() == kinds.CRD {
		object = crdSchemas.Rewrite(object, func(f fieldpath.Found) any { return digest("schema", marshal(f.Value)) })
	}
	return toASCII(marshal(shorten(object)))
}

// HasMask reports whether a rendering may hold a masked value. If not, Show has no use for before.
func HasMask(shown string) bool { return strings.Contains(shown, maskPrefix) }

func revisionsIn(shown string) map[string]int {
	if !HasMask(shown) {
		return nil
	}
	revisions := map[string]int{}
	for _, leaf := range fieldpath.Leaves(fieldpath.Found{Value: unmarshal(shown)}) {
		var revision int
		if _, err := fmt.Sscanf(fieldpath.Text(leaf.Value), maskPrefix+" %d", &revision); err == nil {
			revisions[leaf.Path.String()] = revision
		}
	}
	return revisions
}

func shorten(value any) any {
	switch value := value.(type) {
	case string:
		if len(value) > longText {
			return digest("text", []byte(value))
		}
	case []any:
		list := make([]any, len(value))
		for i, element := range value {
			list[i] = shorten(element)
		}
		return list
	case map[string]any:
		fields := make(map[string]any, len(value))
		for name, field := range value {
			fields[name] = shorten(field)
		}
		return fields
	}
	return value
}

func digest(what string, content []byte) string {
	sum := sha256.Sum256(content)
	return fmt.Sprintf("(%s of %d bytes, sha256 %x)", what, len(content), sum[:12])
}

func marshal(value any) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(fmt.Sprintf("diff was given something other than JSON data: %v", err))
	}
	return bytes.TrimSuffix(out.Bytes(), []byte("\n"))
}

// toASCII escapes everything else. Terraform normalises strings to NFC, so
// other text could come back from state changed, and the plan would never settle.
func toASCII(encoded []byte) string {
	var out strings.Builder
	out.Grow(len(encoded))
	for _, r := range string(encoded) {
		if r <= unicode.MaxASCII {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}
