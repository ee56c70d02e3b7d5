package input

import (
	"errors"
	"fmt"
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

var badPatch = report.Topic{Summary: "Invalid patch"}

// transform is a patch, pod_patch or set block, ready to be applied.
type transform struct {
	block    string
	index    int
	target   ident.Pattern
	optional bool
	// change returns errNotApplicable for an object that its target picks, and that has no place for the change.
	change func(*draft) error
	// needs says what such an object lacks.
	needs string
}

var errNotApplicable = errors.New("the object has no place for this change")

// transformsOf returns the blocks in the order in which they apply.
func transformsOf(source Source) ([]transform, error) {
	var transforms []transform
	var errs []error
	addPatches := func(block string, patches []Patch, parse func(body string) (func(*draft) error, error)) {
		for i, patch := range patches {
			t := transform{block: block, index: i, target: patch.Target, optional: patch.Optional, needs: "a Pod spec"}
			var err error
			if t.change, err = parse(patch.Body); err != nil {
				errs = append(errs, badPatch.Errorf("the body of %s: %w", t, err).At(t.argument()))
			}
			transforms = append(transforms, t)
		}
	}
	addPatches("patch", source.Patches, parsePatch)
	addPatches("pod_patch", source.PodPatches, parsePodPatch)
	for i, set := range source.Sets {
		transforms = append(transforms, transform{
			block: "set", index: i, target: set.Target, optional: set.Optional,
			change: set.applyTo, needs: "a place for " + set.Field.String(),
		})
	}
	return transforms, errors.Join(errs...)
}

func (t transform) String() string {
	return fmt.Sprintf("%s %d (target %q)", t.block, t.index+1, t.target)
}

// argument points at the target, because the body and the value are sensitive.
func (t transform) argument() report.Argument {
	return report.Argument{Name: t.block, Block: t.index, Field: "target"}
}

// transformAll applies the blocks that pick the object, and notes which they were.
func (d *draft) transformAll(source Source, transforms []transform) error {
	for i, t := range transforms {
		if !t.target.Matches(source.asWritten(d.Key)) {
			continue
		}
		switch err := d.transform(t); {
		case errors.Is(err, errAlreadyRefused):
			return err
		case err == nil, !d.IsKnown(): // it may need the very value that is missing; the apply will tell
			d.Key, d.changedBy = ident.Of(d.Content), append(d.changedBy, i)
		case errors.Is(err, errNotApplicable):
			d.passedOverBy = append(d.passedOverBy, i)
		default:
			return badPatch.Errorf("%s: %s: %w", d, t, err).At(t.argument())
		}
	}
	return nil
}

func (d *draft) transform(t transform) error {
	if d.budget.exceeded.Load() {
		return errAlreadyRefused
	}
	before := d.Content
	switch err := t.change(d); {
	case err != nil:
		return err
	case len(d.Content) == 0:
		return errors.New("it deletes the whole object; to leave that out, name it in exclude")
	case d.Key.GroupKind() == kinds.Secret:
		d.Content = withDataInForce(before, d.Content)
	}
	return nil
}

// idleTransform is a block that changed no object, and is not optional.
type idleTransform struct {
	transform
	passedOver []string // the objects that its target picks
}

func findIdle(transforms []transform, drafts []*draft) (idle []idleTransform) {
	for i, t := range transforms {
		isUsed, passedOver := t.optional, []string{}
		for _, d := range drafts {
			if slices.Contains(d.passedOverBy, i) {
				passedOver = append(passedOver, d.transformedKey.String())
			}
			isUsed = isUsed || slices.Contains(d.changedBy, i)
		}
		if !isUsed {
			idle = append(idle, idleTransform{t, passedOver})
		}
	}
	return idle
}

var unmatchedTarget = report.Topic{
	Summary: unmatched.Summary,
	Advice: "A pattern reads Kind[.group]/[namespace/]name, and any part may hold *. " +
		"The target of patch, pod_patch and set sees the names in the YAML, before rename_namespaces. " +
		"If it may match nothing, add optional = true to the block.",
}

// checkTransforms reports the blocks that changed nothing, unless they may be for an object whose body is withheld.
func (b *Bundle) checkTransforms(declared []ident.Key) (faults []*report.Problem) {
	if len(b.idle) == 0 {
		return nil
	}
	withheld := b.withheldAsWritten(declared)
	for _, t := range b.idle {
		switch {
		case slices.ContainsFunc(withheld, t.target.Matches):
		case len(t.passedOver) > 0:
			faults = append(faults, unmatchedTarget.Errorf("%q in %s matches no object that has %s, only %s",
				t.target, t.block, t.needs, report.FirstFew(t.passedOver, 3)).At(t.argument()))
		default:
			faults = append(faults,
				unmatchedTarget.Errorf("%q in %s matches no object of this bundle", t.target, t.block).At(t.argument()))
		}
	}
	return faults
}

// withheldAsWritten returns the keys that the declared objects without a document may have had in theirs.
func (b *Bundle) withheldAsWritten(declared []ident.Key) (keys []ident.Key) {
	hasDocument := map[ident.Key]bool{}
	for _, o := range b.Objects {
		hasDocument[o.Key.In(b.source.Namespace)] = true
	}
	for _, key := range declared {
		if hasDocument[key] {
			continue
		}
		keys = append(keys, key)
		for old, renamed := range b.source.Fit.RenameNamespaces {
			if key.Namespace == renamed {
				keys = append(keys, key.Unplaced().In(old))
			}
		}
	}
	return keys
}
