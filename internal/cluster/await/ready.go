// Package await waits for objects to become ready or to go away, and finds out why they have not.
package await

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ready"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan"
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
}

func notObserved(target Target) observed {
	return observed{Target: target, status: ready.Status{Reason: "it has not been looked at yet"}}
}

var errAnotherFailed = errors.New("another object has failed")

// Ready returns when the targets are ready, when one has failed for good, or when the context ends.
func Ready(ctx context.Context, cluster *kube.Client, targets []Target, progress Progress) ([]Blocker, error) {
	waiting, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	tracker := newTracker(targets, progress)
	groups := parallel.GroupBy(targets, func(t Target) api.Scope {
		if t.mayDependOnOwned() { // all in one group, so that they share their lists
			return api.Scope{}
		}
		return t.Ref.Scope
	})
	seen, err := parallel.Collect(len(groups), groups, func(targets []Target) ([]observed, error) {
		succeeded := false
		defer func() {
			if !succeeded { // after an error or a panic, the other watches must end too
				stop(errAnotherFailed)
			}
		}()
		observe := follow
		if targets[0].mayDependOnOwned() {
			observe = poll
		}
		last, err := observe(waiting, cluster, targets, func(s observed) {
			if tracker.update(s); s.status.Failed {
				stop(errAnotherFailed)
			}
		})
		if succeeded = err == nil || waiting.Err() != nil; succeeded {
			return last, nil
		}
		return last, err
	})

	// If one has failed, the others only lacked the time.
	oneFailed := errors.Is(context.Cause(waiting), errAnotherFailed)
	unready := slices.DeleteFunc(slices.Concat(seen...), func(s observed) bool {
		return s.status.Ready() || (oneFailed && !s.status.Failed)
	})
	return explain(ctx, cluster, unready), err
}

// follow watches the targets of one scope, and returns how each was last seen.
func follow(ctx context.Context, cluster *kube.Client, targets []Target, notify func(observed)) ([]observed, error) {
	last, positions := make([]observed, len(targets)), map[string]int{}
	for i, target := range targets {
		last[i] = notObserved(target)
		positions[target.Ref.Name] = i
	}
	names := slices.Collect(maps.Keys(positions))
	around := ready.Surroundings{BindsOnFirstUse: bindsOnFirstUse(ctx, cluster)}
	scope, selector := targets[0].Ref.Scope, targets[0].Selector
	err := cluster.Follow(ctx, scope, names, selector, func(name string, object map[string]any) bool {
		s := &last[positions[name]]
		if s.object, s.status = object, judge(s.Target, object, around); s.status.Ready() {
			s.object = nil // only a blocker's is needed later
		}
		notify(*s)
		return s.status.Ready() || s.status.Failed
	})
	if err != nil {
		err = fmt.Errorf("waiting for %s objects: %w", targets[0].Ref.Kind, err)
	}
	return last, err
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

// bindsOnFirstUse also says yes if the StorageClass may not be read: waiting in vain would be the worse mistake.
func bindsOnFirstUse(ctx context.Context, cluster *kube.Client) func(storageClass string) bool {
	return func(storageClass string) bool {
		class, err := cluster.Get(ctx, kube.StorageClasses.In("").Named(storageClass))
		return apierrors.IsForbidden(err) || fieldpath.Text(class, "volumeBindingMode") == "WaitForFirstConsumer"
	}
}
