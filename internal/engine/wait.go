package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/ready"
)

// isAwaited reports whether an apply waits for the item at its end. A healthy
// bundle waits only for what it has written, so that one sick Deployment does
// not hold up every unrelated change.
func (r *run) isAwaited(it *item) bool {
	key, before := r.patternKey(it), r.prior.Config
	return !it.written.IsZero() || !r.prior.Complete || !before.Wait || before.SkipWait.Matches(key) || len(r.goalsOf(it)) > 0
}

func (r *run) goalsOf(it *item) []ready.Goal {
	var goals []ready.Goal
	for _, block := range r.config.WaitFor {
		if block.Target.Matches(r.patternKey(it)) {
			goals = append(goals, block.Goal)
		}
	}
	return goals
}

func (r *run) mustBeReady(it *item) bool {
	return r.config.Wait && !r.config.SkipWait.Matches(r.patternKey(it)) && ready.TakesTime(it.object.Content) &&
		!it.withheld() && !slices.ContainsFunc(r.goalsOf(it), ready.Goal.Contradicts)
}

// waiter tracks the items of one wait.
type waiter struct {
	*run
	total   int
	mu      sync.Mutex
	pending map[*item]sighting
	logged  string
}

// sighting is an object that was not ready, as it was last seen.
type sighting struct {
	object map[string]any
	status ready.Status
}

var errFailed = errors.New("another object has failed")

// wait returns when the items are ready and meet their goals, or as soon as one has failed for good.
func (r *run) wait(ctx context.Context, items []*item) error {
	w := &waiter{run: r, total: len(r.declared), pending: map[*item]sighting{}}
	scopes := map[kube.Scope]map[string]*item{}
	for _, it := range items {
		if it.live != nil && (r.mustBeReady(it) || len(r.goalsOf(it)) > 0) {
			w.pending[it] = sighting{status: ready.Status{Reason: "it has not been looked at yet"}}
			if scopes[it.ref.Scope] == nil {
				scopes[it.ref.Scope] = map[string]*item{}
			}
			scopes[it.ref.Scope][it.ref.Name] = it
		}
	}

	waiting, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	errs := parallel.Each(len(scopes), slices.Collect(maps.Keys(scopes)), func(scope kube.Scope) error {
		byName := scopes[scope]
		err := r.Cluster.Follow(waiting, scope, slices.Collect(maps.Keys(byName)), r.owner.Selector(), func(name string, object map[string]any) bool {
			status := w.see(waiting, byName[name], object)
			if status.Failed {
				stop(errFailed)
			}
			return status.Ready() || status.Failed
		})
		if err == nil || waiting.Err() != nil {
			return nil
		}
		stop(err)
		return fmt.Errorf("waiting for %s objects: %w", scope.Kind, err)
	})
	if len(errs) > 0 || len(w.pending) == 0 {
		return errors.Join(errs...)
	}
	return w.explain(ctx, errors.Is(context.Cause(waiting), errFailed))
}

func (w *waiter) see(ctx context.Context, it *item, object map[string]any) ready.Status {
	status := w.judge(ctx, it, object)
	if status.Failed && it.object.SelfDeleting() {
		it.entry.Pending = true // once it has gone, it must not count as done
	}

	w.mu.Lock()
	defer w.mu.Unlock()
	if w.pending[it] = (sighting{object, status}); status.Ready() {
		delete(w.pending, it)
	}
	message := fmt.Sprintf("%d of %d ready", w.total-len(w.pending), w.total)
	if len(w.pending) > 0 {
		message += "; waiting for " + namesOf(w.blockers())
	}
	if message != w.logged {
		w.logged = message
		w.progressf(ctx, "%s: %s", w.config.Name, message)
	}
	return status
}

func (w *waiter) blockers() []*item {
	return slices.SortedFunc(maps.Keys(w.pending), func(a, b *item) int { return a.id.Compare(b.id) })
}

func (w *waiter) judge(ctx context.Context, it *item, object map[string]any) ready.Status {
	gone := object == nil || fieldpath.Text(object, "metadata", "uid") != string(it.live.UID)
	switch {
	case gone && it.object.SelfDeleting():
		return ready.Status{}
	case gone, fieldpath.Get(object, "metadata", "deletionTimestamp") != nil && !it.object.SelfDeleting():
		return ready.Status{Reason: "it was deleted during the wait", Failed: true}
	}
	if status := ready.Check(object); !status.Ready() && w.mustBeReady(it) && !w.bindsOnFirstUse(ctx, object) {
		return status
	}
	return ready.CheckAll(w.goalsOf(it), object)
}

// bindsOnFirstUse is also true if the class may not be read: waiting in vain would be the worse mistake.
func (r *run) bindsOnFirstUse(ctx context.Context, claim map[string]any) bool {
	name := fieldpath.Text(claim, "spec", "storageClassName")
	if ident.Of(claim).GroupKind() != kinds.PersistentVolumeClaim || name == "" {
		return false
	}
	class, err := r.Cluster.Get(ctx, kube.StorageClasses.In("").Named(name))
	return apierrors.IsForbidden(err) || fieldpath.Text(class, "volumeBindingMode") == "WaitForFirstConsumer"
}
