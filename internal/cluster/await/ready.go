// Package await waits for objects to become ready or to go away, and finds out why they have not.
package await

import (
	"cmp"
	"container/list"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ready"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// Target is an existing object to wait for.
type Target struct {
	Ref api.Ref
	UID types.UID
	plan.Wait
}

func (t Target) mayDependOnOwned() bool { return ready.MayNeedOwned(t.Ref.GroupKind(), t.Goals) }

// Blocker is a target that was not ready when the wait ended.
type Blocker struct {
	Target Target
	// Failed is true if waiting longer would not have helped.
	Failed bool
	// Reason may quote the cluster, and has a line for each detail.
	Reason string
}

// Progress is told how many targets are not ready yet, and the names of the first few.
type Progress func(waiting int, names string)

// observed is a target as it was last seen.
type observed struct {
	Target
	object map[string]any
	status ready.Status

	// The other fields are for a target that is polled, because its goals may depend on the objects that it owns.
	need ready.Need
	// verdict is the status at the last poll. If it ends the wait, it has been the same since verdictSince.
	verdict      ready.Status
	verdictSince time.Time
}

var errAnotherFailed = errors.New("another object has failed")

// Ready returns when the targets are ready, when one has failed for good, or when the context ends.
func Ready(ctx context.Context, cluster *kube.Client, targets []Target, progress Progress) ([]Blocker, error) {
	waiting, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	track := trackProgress(targets, progress)
	var all []*observed
	for _, target := range targets {
		all = append(all, &observed{Target: target, status: ready.Status{Reason: "it has not been looked at yet"}})
	}
	groups := parallel.GroupBy(all, func(s *observed) api.Scope {
		if s.mayDependOnOwned() { // These all form one group, so that they share their lists.
			return api.Scope{}
		}
		return s.Ref.Scope
	})
	notify := func(s *observed) {
		track(s)
		if s.status.Failed {
			stop(errAnotherFailed)
		}
	}
	errs := parallel.Each(len(groups), groups, func(group []*observed) error {
		succeeded := false
		defer func() {
			if !succeeded { // After an error or a panic, the other watches must end too.
				stop(errAnotherFailed)
			}
		}()
		observe := watch
		if group[0].mayDependOnOwned() {
			observe = poll
		}
		if err := observe(waiting, cluster, group, notify); err != nil && waiting.Err() == nil {
			return err
		}
		succeeded = true
		return nil
	})

	// If one target has failed, the others are not reported, since their wait was cut short.
	oneFailed := errors.Is(context.Cause(waiting), errAnotherFailed)
	unready := slices.DeleteFunc(slices.Concat(groups...), func(s *observed) bool {
		return s.status.Ready() || (oneFailed && !s.status.Failed)
	})
	return explain(ctx, cluster, unready), cmp.Or(errs...)
}

// watch follows the targets of one scope until all are ready or have failed.
func watch(ctx context.Context, cluster *kube.Client, group []*observed, notify func(*observed)) error {
	around := ready.Surroundings{BindsOnFirstUse: bindsOnFirstUse(ctx, cluster)}
	return follow(ctx, cluster, group, func(s *observed) bool {
		s.status = judge(s.Target, s.object, around)
		if s.status.Ready() {
			s.object = nil // Only a blocker's object is needed later.
		}
		notify(s)
		return isOver(s.status)
	})
}

// follow keeps the objects of one scope's targets up to date, until isDone has returned true for each.
func follow(ctx context.Context, cluster *kube.Client, group []*observed, isDone func(*observed) bool) error {
	byName := map[string]*observed{}
	for _, s := range group {
		byName[s.Ref.Name] = s
	}
	scope, names := group[0].Ref.Scope, slices.Collect(maps.Keys(byName))
	err := cluster.Follow(ctx, scope, names, group[0].Selector, func(name string, object map[string]any) bool {
		byName[name].object = object
		return isDone(byName[name])
	})
	if err != nil {
		return fmt.Errorf("waiting for %s objects: %w", scope.Kind, err)
	}
	return nil
}

func judge(target Target, object map[string]any, around ready.Surroundings) ready.Status {
	isGone := object == nil || fieldpath.Text(object, "metadata", "uid") != string(target.UID)
	isTerminating := fieldpath.Get(object, "metadata", "deletionTimestamp") != nil
	switch {
	case isGone && target.SelfDeleting:
		return ready.Status{}
	case isGone, isTerminating && !target.SelfDeleting:
		return ready.Status{Reason: "it was deleted during the wait", Failed: true}
	}
	return around.Judge(object, target.MustBeReady, target.Goals)
}

// bindsOnFirstUse also says yes if the StorageClass may not be read, since waiting for such a claim might never end.
func bindsOnFirstUse(ctx context.Context, cluster *kube.Client) func(storageClass string) bool {
	return func(storageClass string) bool {
		class, err := cluster.Get(ctx, kube.StorageClasses.In("").Named(storageClass))
		return apierrors.IsForbidden(err) || fieldpath.Text(class, "volumeBindingMode") == "WaitForFirstConsumer"
	}
}

// namesShown is how many objects a progress report names.
const namesShown = 3

// trackProgress returns a function that reports the first event of a wait, and each target that becomes ready.
// The linked list keeps the cost of an event constant, however many targets there are.
func trackProgress(targets []Target, progress Progress) func(*observed) {
	var waiting list.List // of api.Ref, in the order for display
	elements := map[api.Ref]*list.Element{}
	byName := func(a, b Target) int { return a.Ref.Identity().Compare(b.Ref.Identity()) }
	for _, target := range slices.SortedFunc(slices.Values(targets), byName) {
		elements[target.Ref] = waiting.PushBack(target.Ref)
	}
	var mu sync.Mutex
	hasReported := false
	return func(s *observed) {
		mu.Lock()
		defer mu.Unlock()
		if s.status.Ready() {
			waiting.Remove(elements[s.Ref])
		} else if hasReported {
			return
		}
		var names []string
		for e := waiting.Front(); e != nil && len(names) < namesShown; e = e.Next() {
			names = append(names, e.Value.(api.Ref).Identity().String())
		}
		hasReported = true
		progress(waiting.Len(), report.FirstOf(names, waiting.Len()))
	}
}
