// Package await waits for objects to become ready or to go away, and finds out why they have not.
package await

import (
	"container/list"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ready"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// Progress is told how many targets are not ready yet, and the names of the first few.
type Progress func(waiting int, names string)

// observed is a target, an existing object to wait for, as it was last seen.
type observed struct {
	// outcome is that of the target's op so far. The Observation is its After, and the Wait is its op's.
	outcome plan.Outcome
	api.Observation
	plan.Wait

	object map[string]any
	status ready.Status
	// hadTime and isJudgedByOwned say how far the wait has come with a target that is in doubt.
	hadTime, isJudgedByOwned bool

	// The other fields are for a target that is polled, because its goals may depend on the objects that it owns.
	need ready.Need
	// verdict is the status at the last poll. If it ends the wait, it has been the same since verdictSince.
	verdict      ready.Status
	verdictSince time.Time
}

func (s *observed) mayDependOnOwned() bool {
	return s.isJudgedByOwned || ready.MayNeedOwned(s.Ref.GroupKind(), s.Goals)
}

var errAnotherFailed = errors.New("another object has failed")

// Ready returns when the objects of a batch are ready, when one has failed for good, when all that are left have been
// stuck for a fifth of the operation's timeout, or when the context ends. It returns only the outcomes that are
// failures, and the Pods that it has deleted on the way. Without a failure, it marks the outcomes that are Silent.
func Ready(
	ctx context.Context, cluster *kube.Client, batch []plan.Outcome,
	timeout time.Duration, silent SilentKinds, progress Progress,
) ([]plan.Outcome, []plan.PodDeletion) {
	var deleted []plan.PodDeletion
	var all []*observed
	var outcomes []*plan.Outcome
	unseen := ready.Status{Reason: "it has not been looked at yet"}
	for i, o := range batch {
		if o.After.Exists() && o.Op.Wait.IsNeeded() {
			all = append(all, &observed{outcome: o, Observation: o.After, Wait: o.Op.Wait, status: unseen})
			outcomes = append(outcomes, &batch[i])
		}
	}
	silent.forgetIfOperatorMayBeNew(all)
	for pending := all; len(pending) > 0; pending = reconsider(ctx, cluster, pending, silent, progress) {
		failures, deletedNow := observeAll(ctx, cluster, pending, timeout, progress)
		if deleted = append(deleted, deletedNow...); len(failures) > 0 {
			return failures, deleted
		}
	}
	for i, s := range all {
		outcomes[i].Silent = s.isSilent()
	}
	return nil, deleted
}

// observeAll is one pass of Ready, in which a target that is in doubt counts as ready.
func observeAll(
	ctx context.Context, cluster *kube.Client, all []*observed, timeout time.Duration, progress Progress,
) ([]plan.Outcome, []plan.PodDeletion) {
	waiting, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	track := trackProgress(all, progress)
	groups := parallel.GroupBy(all, func(s *observed) api.Scope {
		if s.mayDependOnOwned() { // These all form one group, so that they share their lists.
			return api.Scope{}
		}
		return s.Ref.Scope
	})
	monitor := newMonitor(cluster, all, timeout)
	finishMonitor := monitor.start(waiting, stop)
	notify := func(s *observed) {
		track(s)
		monitor.see(s)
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
	stuck := finishMonitor()

	// If one target has failed, the others are not reported, since their wait was cut short.
	oneFailed := errors.Is(context.Cause(waiting), errAnotherFailed)
	unready := slices.DeleteFunc(slices.Concat(groups...), func(s *observed) bool {
		return s.status.Ready() || (oneFailed && !s.status.Failed)
	})
	awaitEvents(ctx, unready)
	failures := monitor.explain(ctx, unready, stuck)
	if len(errs) > 0 { // it is about the whole wait, so any outcome can carry it
		all[0].outcome.Err = errs[0]
		failures = slices.Insert(failures, 0, all[0].outcome)
	}
	return failures, slices.Collect(maps.Values(monitor.unblocker.deletions))
}

// watch follows the targets of one scope until all are ready or have failed.
func watch(ctx context.Context, cluster *kube.Client, group []*observed, notify func(*observed)) error {
	around := ready.Surroundings{BindsOnFirstUse: bindsOnFirstUse(ctx, cluster)}
	return follow(ctx, cluster, group, func(s *observed) bool {
		s.status = s.judge(around)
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

func (s *observed) judge(around ready.Surroundings) ready.Status {
	isGone := s.object == nil || fieldpath.Text(s.object, "metadata", "uid") != string(s.UID())
	isTerminating := fieldpath.Get(s.object, "metadata", "deletionTimestamp") != nil
	switch {
	case isGone && s.SelfDeleting:
		return ready.Status{}
	case isGone, isTerminating && !s.SelfDeleting:
		return ready.Status{Reason: "it was deleted during the wait", Failed: true}
	}
	return ready.AfterEdit(around.Judge(s.object, s.MustBeReady, s.Goals), s.Observation, s.object)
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
func trackProgress(targets []*observed, progress Progress) func(*observed) {
	var waiting list.List // of api.Ref, in the order for display
	elements := map[api.Ref]*list.Element{}
	byName := func(a, b *observed) int { return a.Ref.Identity().Compare(b.Ref.Identity()) }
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
