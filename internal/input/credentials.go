package input

import (
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/secret"
)

// credentials finds what looks like a credential in one object. It is empty if show_full names the object.
type credentials struct {
	// inState knows what a refresh does, and all knows the Secrets of yaml_body_wo too.
	inState, all *secret.Detector
	// shown is the object's rendering, if it is from a state.
	shown string
}

// detectCredentials indexes the bundle's Secrets, and gives each object its detectors.
func (b *Bundle) detectCredentials(plain, writeOnly []*draft) {
	// A refresh lacks the write-only objects, so their names must not decide how the others are shown.
	names, writeOnlyNames := namesOf(plain), namesOf(writeOnly)
	isName := func(text string) bool { return names[text] || b.source.Vars.IsPlaceholder(text) }
	isAnyName := func(text string) bool { return isName(text) || writeOnlyNames[text] }

	// What a set block writes may be known only in Terraform's second plan, which must show the same as the first.
	// So it is sought only in the objects that such a block has changed.
	var written, set, withheld secret.Index
	for _, d := range plain {
		switch {
		case !d.HasSecrets:
		case b.isChangedBySet(d):
			written.AddSecrets(d.written, isName)
			set.AddSecrets(d.Display(), isName)
		default:
			written.AddSecrets(d.Display(), isName)
		}
	}
	for _, d := range writeOnly {
		if b.isChangedBySet(d) {
			withheld.AddSecrets(d.written, isAnyName)
		} else {
			withheld.AddSecrets(d.Display(), isAnyName)
		}
	}

	b.detector = secret.Detector{Names: names}.Knowing(&written)
	for _, d := range slices.Concat(plain, writeOnly) {
		detector := b.detector
		if b.isChangedBySet(d) {
			detector = detector.Knowing(&set)
		}
		d.credentials = b.source.credentialsOf(d.Key, detector, &withheld)
	}
}

func namesOf(drafts []*draft) map[string]bool {
	names := make(map[string]bool, len(drafts))
	for _, d := range drafts {
		names[d.Key.Name], names[d.Key.Namespace] = true, true
	}
	return names
}

func (b *Bundle) isChangedBySet(d *draft) bool {
	firstSet := len(b.source.Patches) + len(b.source.PodPatches)
	return slices.ContainsFunc(d.changedBy, func(position int) bool { return position >= firstSet })
}

func (s Source) credentialsOf(key ident.Key, inState *secret.Detector, writeOnly *secret.Index) credentials {
	if s.ShowFull.Matches(key.In(s.Namespace)) {
		return credentials{}
	}
	c := credentials{inState: inState, all: inState}
	if !writeOnly.IsEmpty() {
		c.all = inState.Knowing(writeOnly)
	}
	if len(s.Shown) > 0 {
		c.shown = s.Shown[key.String()]
	}
	return c
}

// Detector returns what finds the object's credentials, or nil if show_full names it.
func (o *Object) Detector() *secret.Detector { return o.credentials.all }

// secrets returns the text of all that is masked in the object.
func (o *Object) secrets() []string {
	return slices.Concat(o.rules.Values(o.Content), o.varTexts, o.View.Credentials(o.Display(), o.credentials.shown))
}

// show renders the object. was is its previous declaration, or nil, and shown is how that was rendered.
func (o *Object) show(was *Object, shown string) string {
	view, before := o.View, map[string]any{} // without it, every masked value counts as changed
	if was != nil {
		view, before = view.After(was.View), was.Display()
	}
	// An upgrade cannot mask the copies of write-only values. To mask one now would plan a change that prints it.
	hasWriteOnly := o.credentials.all != o.credentials.inState
	if hasWriteOnly && view.MaskingCredentials(o.credentials.inState).Show(o.Display(), before, shown) == shown {
		return shown
	}
	return view.Show(o.Display(), before, shown)
}
