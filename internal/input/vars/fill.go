package vars

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/yamltext"
)

// Filled is an object with and without the values of its vars.
type Filled struct {
	Content map[string]any
	// Template has the placeholders as they were written. It is nil if there are none.
	Template map[string]any
	// Names are those of the vars that it uses.
	Names []string
}

// Fill takes an object that has been read, and whose identity has been filled.
func (u *Usage) Fill(object map[string]any) (Filled, error) {
	if len(u.Vars) == 0 {
		return Filled{Content: object}, nil
	}
	f := filler{Usage: u, names: map[string]bool{}, textMaps: kinds.TextMaps(ident.Of(object).GroupKind())}
	content := fieldpath.Map(f.fill(nil, object))
	if !f.hasPlaceholders {
		return Filled{Content: object}, nil
	}
	names := slices.Sorted(maps.Keys(f.names))
	return Filled{content, fieldpath.Map(withoutMarks(object)), names}, errors.Join(f.errs...)
}

type filler struct {
	*Usage
	textMaps []fieldpath.Path

	hasPlaceholders bool
	names           map[string]bool
	errs            []error
}

func (f *filler) fill(at fieldpath.Path, value any) any {
	text, isText := value.(string)
	switch {
	case !isText:
		return fieldpath.Rebuild(value, func(step fieldpath.Step, child any) any {
			return f.fill(append(at, step), child)
		})
	case !f.Occur(text), ident.IsIdentity(at):
		return text
	}
	f.hasPlaceholders = true
	use := func(name string) error {
		f.names[name] = true
		return f.spend(name)
	}
	var err error
	if sole, isTyped := strings.CutSuffix(text, typedMark); isTyped && f.IsPlaceholder(sole) {
		value, err = f.asTextWhereNeeded(at, f.Vars[nameOf(sole)].Value), use(nameOf(sole))
	} else {
		value, err = f.expand(text, use)
	}
	if err != nil {
		f.errs = append(f.errs, fmt.Errorf("%s: %w", at, err))
	}
	return value
}

// asTextWhereNeeded knows the maps that hold only strings. For other such fields, it takes the kind's schema.
func (f *filler) asTextWhereNeeded(at fieldpath.Path, value any) any {
	text, isScalar := AsText(value)
	if !isScalar {
		return fieldpath.Rebuild(value, func(step fieldpath.Step, child any) any {
			return f.asTextWhereNeeded(at.Then(step), child)
		})
	}
	isParent := func(textMap fieldpath.Path) bool { return slices.Equal(textMap, at[:len(at)-1]) }
	if slices.ContainsFunc(f.textMaps, isParent) {
		return text
	}
	return value
}

func withoutMarks(value any) any {
	if text, isText := value.(string); isText && strings.HasSuffix(text, "}"+typedMark) {
		return strings.TrimSuffix(text, typedMark)
	}
	return fieldpath.Rebuild(value, func(_ fieldpath.Step, child any) any { return withoutMarks(child) })
}

// ErrTooLarge is the error for a large value with very many placeholders.
var ErrTooLarge = errors.New("the vars add more than 32 MiB to the documents, which is the limit")

func (u *Usage) spend(name string) error {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.bytes <= yamltext.MaxBytes {
		u.bytes += sizeOf(u.Vars[name].Value)
	}
	if u.bytes > yamltext.MaxBytes {
		return ErrTooLarge
	}
	return nil
}

func sizeOf(value any) int {
	if text, isText := value.(string); isText {
		return len(text)
	}
	return len(fieldpath.JSON(value))
}
