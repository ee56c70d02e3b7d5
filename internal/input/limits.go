package input

import (
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/yamltext"
)

// maxObjectBytes is the largest request that an API server takes.
const maxObjectBytes = 3 << 20

var (
	errObjectTooLarge = errors.New("it makes the object larger than 3 MiB, which is the most that an API server " +
		"takes; add or copy less")
	errBodyTooLarge = errors.New("with it, the body's objects come to more than 32 MiB, which is the limit; " +
		"narrow the target, or divide the objects among several bundles")
	errPatchedTooDeep = fmt.Errorf("in its result, %w; nest them less", yamltext.ErrTooDeep)
	// errAlreadyRefused ends the work on an object. Another object fails the Build.
	errAlreadyRefused = errors.New("another object is past a limit")
)

// patchBudget holds the objects of one body to the limits while they are patched, in parallel.
type patchBudget struct {
	bytes    atomic.Int64 // the sum of its objects' peakBytes
	exceeded atomic.Bool  // once it is, patching more would only spend time and memory
}

// shareBudget gives the drafts of one body a budget, less what they take before any patch.
func shareBudget(drafts []*draft) {
	budget := &patchBudget{}
	for _, d := range drafts {
		d.budget = budget
		d.peakBytes, _ = measure(d.Content)
		budget.bytes.Add(d.peakBytes)
	}
}

// checkLimits follows every step of a patch, so a step never starts from an object that is past a limit.
// An object counts at the largest that it has been, so the order of the objects does not decide the outcome.
func (d *draft) checkLimits() (err error) {
	size, depth := measure(d.Content)
	growth := max(size-d.peakBytes, 0)
	d.peakBytes += growth
	switch {
	case depth > yamltext.MaxDepth:
		err = errPatchedTooDeep
	case growth > 0 && size > maxObjectBytes:
		err = errObjectTooLarge
	case growth > 0 && d.budget.bytes.Add(growth) > yamltext.MaxBytes:
		err = errBodyTooLarge
	default:
		return nil
	}
	if d.budget.exceeded.Swap(true) {
		return errAlreadyRefused
	}
	return err
}

// measure returns how deep a value is nested, and about its size as JSON: no escapes, and one byte for a number.
func measure(value any) (size int64, depth int) {
	add := func(child any, punctuation int) {
		childSize, childDepth := measure(child)
		size, depth = size+childSize+int64(punctuation), max(depth, childDepth+1)
	}
	switch value := value.(type) {
	case string:
		return int64(len(value) + len(`""`)), 0
	case []any:
		for _, item := range value {
			add(item, len(","))
		}
	case map[string]any:
		for key, field := range value {
			add(field, len(key)+len(`"":,`))
		}
	}
	return size + 1, depth
}
