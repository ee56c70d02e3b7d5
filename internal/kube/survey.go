package kube

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
)

// Sighting is what a Survey found of one object: its metadata, nothing, or an error.
type Sighting struct {
	Meta *Meta
	Err  error
}

// Survey fetches the metadata of many objects, with one list for each kind and
// namespace where that is allowed and worth it, and otherwise with one get each.
func (c *Client) Survey(ctx context.Context, refs []Ref) (map[Ref]Sighting, error) {
	var (
		mu       sync.Mutex
		found    = make(map[Ref]Sighting, len(refs))
		unlisted []Ref
		scopes   = map[Scope][]Ref{}
	)
	for _, ref := range refs {
		scopes[ref.Scope] = append(scopes[ref.Scope], ref)
	}
	errs := parallel.Each(c.Parallelism(), slices.Collect(maps.Values(scopes)), func(refs []Ref) error {
		listed, complete := c.listFor(ctx, refs)
		mu.Lock()
		defer mu.Unlock()
		for _, ref := range refs {
			if meta := listed[ref.Name]; meta != nil || complete {
				found[ref] = Sighting{Meta: meta}
			} else {
				unlisted = append(unlisted, ref)
			}
		}
		return nil
	})
	errs = append(errs, parallel.Each(c.Parallelism(), unlisted, func(ref Ref) error {
		meta, err := c.GetMeta(ctx, ref)
		mu.Lock()
		defer mu.Unlock()
		found[ref] = Sighting{meta, err}
		return nil
	})...)
	return found, errors.Join(errs...)
}

// listFor lists the scope of some objects, but not far past their number. What goes wrong is left for the gets to report.
func (c *Client) listFor(ctx context.Context, refs []Ref) (listed map[string]*Meta, complete bool) {
	const worthAList = 3
	// Even for metadata, the server decodes each object whole and in turn. CRDs run to megabytes, and most are other people's.
	if len(refs) < worthAList || !refs[0].Listable || refs[0].GroupKind() == kinds.CRD {
		return nil, false
	}
	limit := 4*len(refs) + 200
	items, err := c.ListMeta(ctx, refs[0].Scope, Filter{Limit: limit})
	listed = make(map[string]*Meta, len(items))
	for _, item := range items {
		listed[item.Name] = item
	}
	return listed, err == nil && len(items) < limit
}
