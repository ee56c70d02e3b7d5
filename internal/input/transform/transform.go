// Package transform applies the blocks patch, pod_patch and set to one document. It is pure.
package transform

import (
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// Invalid is the topic of a block's errors.
var Invalid = report.Topic{Summary: "Invalid patch"}

// ErrNotApplicable is the error for a document that lacks what a block Needs.
var ErrNotApplicable = errors.New("the object has no place for this change")

// Block is a patch, pod_patch or set block, ready to be applied.
type Block struct {
	Name     string
	Target   ident.Pattern
	Optional bool
	Needs    string

	index  int
	change func(*Document) error
}

// Parse returns the blocks in the order in which they apply. read parses a body.
func Parse(read func(body string) (any, error), patches, podPatches []Patch, sets []Set) ([]Block, error) {
	var blocks []Block
	var errs []error
	addPatches := func(name string, patches []Patch, parse func(body any) (func(*Document) error, error)) {
		for i, patch := range patches {
			var change func(*Document) error
			body, err := read(patch.Body)
			if err == nil {
				change, err = parse(body)
			}
			b := Block{name, patch.Target, patch.Optional, "a Pod spec", i, change}
			if err != nil {
				errs = append(errs, Invalid.Errorf("the body of %s: %w", b, err).At(b.Argument()))
			}
			blocks = append(blocks, b)
		}
	}
	addPatches("patch", patches, parsePatch)
	addPatches("pod_patch", podPatches, parsePodPatch)
	for i, set := range sets {
		needs := "a place for " + set.Field.String()
		blocks = append(blocks, Block{"set", set.Target, set.Optional, needs, i, set.applyTo})
	}
	return blocks, errors.Join(errs...)
}

func (b Block) String() string { return fmt.Sprintf("%s %d (target %q)", b.Name, b.index+1, b.Target) }

// Argument points at the target, because the body and the value are sensitive.
func (b Block) Argument() report.Argument {
	return report.Argument{Name: b.Name, Block: b.index, Field: "target"}
}

// Document is one object while blocks change it. A Budget makes it.
type Document struct {
	Content map[string]any
	// Warnings name the repeated list entries that had to be merged.
	Warnings []string
	// UnknownFields holds the paths whose values a set block will know only at apply.
	UnknownFields []fieldpath.Path

	kind      schema.GroupKind // before the present block
	budget    *Budget
	peakBytes int64 // the largest that Content has been
}

// Apply changes a document that the block's target picks.
func (b Block) Apply(d *Document) error {
	if d.budget.exceeded.Load() {
		return ErrAlreadyRefused
	}
	before := d.Content
	d.kind = ident.Of(before).GroupKind()
	switch err := b.change(d); {
	case err != nil:
		return err
	case len(d.Content) == 0:
		return errors.New("it deletes the whole object; to leave that out, name it in exclude")
	case d.kind == kinds.Secret:
		d.Content = withDataInForce(before, d.Content)
	}
	return nil
}
