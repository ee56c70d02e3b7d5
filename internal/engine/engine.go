// Package engine plans, applies, reads, deletes and imports bundles. It works
// on plain Go values and knows nothing of Terraform's protocol.
package engine

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/bundle"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/inventory"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/marks"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// Engine serves all the resources of one provider configuration, for one phase of one command.
type Engine struct {
	// Cluster is nil while the provider's configuration is unknown.
	Cluster *kube.Client
	// Progress receives news of long operations.
	Progress func(ctx context.Context, message string)

	memory memory
}

// State is a bundle as Terraform stores it.
type State struct {
	ID       string
	Config   bundle.Config
	Complete bool
	// Objects is the objects attribute.
	Objects   map[string]string
	Inventory inventory.Inventory
}

// entries returns the inventory's or, where Terraform has not handed that over,
// as much of it as the objects attribute tells.
func (s State) entries() []inventory.Entry {
	if s.Inventory.Format != 0 && s.Inventory.Fresh == nil {
		return s.Inventory.Entries
	}
	var entries []inventory.Entry
	for _, text := range slices.Sorted(maps.Keys(s.Objects)) {
		if key, err := ident.ParseKey(text); err == nil {
			entry := inventory.Entry{Key: key, Namespace: key.In(s.Config.Namespace).Namespace}
			entry.Version, entry.WriteOnly = bundle.Recall(s.Objects[text])
			entries = append(entries, entry)
		}
	}
	return entries
}

func newID() string { return strings.ToLower(rand.Text()) }

// run is one operation on one bundle.
type run struct {
	*Engine
	config   bundle.Config
	owner    marks.Owner
	prior    State
	planned  map[string]string // the objects attribute that the run is to reach
	warnings *report.Warnings
	// spareAll, if set, is why every leftover is released and none deleted.
	spareAll string

	declared  []*item
	leftovers []*item // recorded, and not declared
	definers  []*item // the declared CRDs and APIServices
	byID      map[ident.Key]*item

	earlier   func() map[ident.Key]map[string]any // what the prior configuration declares
	claims    sync.Map                            // of a namespace to the func that lists its claims, once
	discovery struct {
		sync.Once
		resources []kube.Resource
		err       error
	}
}

func (e *Engine) newRun(config bundle.Config, prior State, objects []*bundle.Object, warnings *report.Warnings) *run {
	r := &run{Engine: e, config: config, owner: marks.Owner{ID: prior.ID, Name: config.Name}, prior: prior, warnings: warnings}
	r.earlier = sync.OnceValue(prior.Config.Contents)
	for _, object := range objects {
		r.declared = append(r.declared, &item{object: object, id: object.Key.In(config.Namespace), version: object.Version})
	}
	for _, entry := range prior.entries() {
		r.leftovers = append(r.leftovers, &item{entry: entry, recorded: true, id: entry.Identity(), version: entry.Version})
	}
	_ = r.pair() // Build has refused the repeats that can be seen without a cluster
	return r
}

func (r *run) items() []*item { return slices.Concat(r.declared, r.leftovers) }

// each calls f for all the items, as many at a time as requests may be in flight.
func (r *run) each(items []*item, f func(*item) error) error {
	return errors.Join(parallel.Each(r.Cluster.Parallelism(), items, f)...)
}

func (e *Engine) progressf(ctx context.Context, format string, args ...any) {
	if e.Progress != nil {
		e.Progress(ctx, fmt.Sprintf(format, args...))
	}
}

// within bounds an operation, and retries its passing faults for that long.
func within(ctx context.Context, operation string, timeout time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(kube.Persistently(ctx), timeout, fmt.Errorf("timed out after %s (timeouts.%s)", timeout, operation))
}

func filter[T any](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(t T) bool { return !keep(t) })
}
