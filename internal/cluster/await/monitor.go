package await

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/pods"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ready"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan"
)

// The bounds of the time between two looks at Pods. A wait that ends before the first look costs no request.
const (
	shortestLookGap = 250 * time.Millisecond
	longestLookGap  = 5 * time.Second
)

// monitor looks at the Pods of a wait's targets, since no target's own status tells that they are stuck.
type monitor struct {
	cluster *kube.Client
	targets []*observed
	// owned finds workloads, and ownedInDoubt all that the targets in doubt own. Each remembers what it has found.
	owned, ownedInDoubt *finder

	mu sync.Mutex
	// pending has a copy of each target that is not ready, as it was last seen.
	pending map[api.Ref]observed
	// inDoubt has a copy of each target that has counted as ready for lack of a sign. Only look changes them.
	inDoubt []*observed

	// The other fields belong to the monitor's goroutine until it has ended.
	clock     stuckClock
	unblocker unblocker
	// crashes has the last crash that was seen of each Job.
	crashes map[api.Ref]*plan.Crash
}

func newMonitor(cluster *kube.Client, targets []*observed, timeout time.Duration) *monitor {
	cluster = cluster.Briefly()
	m := &monitor{
		cluster: cluster, targets: targets, pending: map[api.Ref]observed{},
		owned: newFinder(cluster), ownedInDoubt: newFinder(cluster),
		clock: stuckClock{patience: timeout / 5}, unblocker: newUnblocker(cluster), crashes: map[api.Ref]*plan.Crash{},
	}
	for _, s := range targets {
		m.see(s)
	}
	return m
}

// see is called by the goroutine that has just judged a target.
func (m *monitor) see(s *observed) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if s.status.Ready() {
		delete(m.pending, s.Ref)
	} else {
		m.pending[s.Ref] = *s
	}
	if s.isInDoubt() {
		m.inDoubt = append(m.inDoubt, new(*s))
	}
}

func (m *monitor) copiesInDoubt() []*observed {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.inDoubt)
}

func (m *monitor) stillPending() (pending []*observed) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, target := range m.targets {
		if s, isPending := m.pending[target.Ref]; isPending {
			pending = append(pending, &s)
		}
	}
	return pending
}

// start calls giveUp once all that is still awaited has been stuck for long enough.
// finish ends the monitor, and returns the error that it has given up with, or nil.
func (m *monitor) start(ctx context.Context, giveUp func(error)) (finish func() error) {
	ctx, cancel := context.WithCancel(ctx)
	done, result := parallel.Start(func() error {
		gap := min(max(m.clock.patience/8, shortestLookGap), longestLookGap)
		for {
			select {
			case <-ctx.Done():
				return nil
			case <-time.After(gap):
			}
			if m.look(ctx) {
				err := fmt.Errorf("stuck for %s, a fifth of the timeout", m.clock.patience)
				giveUp(err)
				return err
			}
		}
	})
	return func() error {
		cancel()
		<-done
		return result()
	}
}

// look reports whether it is time to give up.
func (m *monitor) look(ctx context.Context) bool {
	pending := m.stillPending()
	for _, s := range pending {
		m.unblocker.unblock(ctx, s)
		m.keepCrash(ctx, s)
	}
	stuck, areAllStuck := m.stuckWorkloads(ctx, pending)
	if len(pending) == 0 || !areAllStuck {
		return false
	}
	starting, err := m.stillStarting(ctx)
	if err != nil {
		return false
	}
	m.clock.awaiting(len(pending) + len(starting))
	alsoStuck, areAllStuck := m.stuckWorkloads(ctx, starting)
	if !areAllStuck {
		return false
	}
	isOverdue := true
	for _, ofWorkload := range slices.Concat(stuck, alsoStuck) {
		isOverdue = m.clock.note(ofWorkload, time.Now()) && isOverdue
	}
	return isOverdue
}

// stillStarting returns the targets in doubt that have turned out not to be ready. The wait itself looks at them
// again only when all else is ready, but one may be the database that the stuck Pods lack.
func (m *monitor) stillStarting(ctx context.Context) ([]*observed, error) {
	targets := m.copiesInDoubt()
	if len(targets) == 0 {
		return nil, nil
	}
	for _, s := range targets { // a verdict that has settled would be confirmed by a list of every kind, at each look
		s.verdictSince = time.Time{}
	}
	err := pollOnce(ctx, m.ownedInDoubt, targets)
	return where(targets, func(s *observed) bool { return !isOver(s.verdict) }), err
}

// stuckWorkloads returns the stuck Pods of each workload of some targets, unless one of those is not stuck.
func (m *monitor) stuckWorkloads(ctx context.Context, targets []*observed) (stuck [][]stuckPod, areAllStuck bool) {
	for _, s := range targets {
		workloads := workloadsOf(ctx, m.owned, s)
		if len(workloads) == 0 || slices.ContainsFunc(s.Goals, ready.Goal.Contradicts) {
			return nil, false
		}
		for _, workload := range workloads {
			ofWorkload := m.stuckPods(ctx, s, workload)
			if len(ofWorkload) == 0 { // the others may be waiting for this one, and need no look
				return nil, false
			}
			stuck = append(stuck, ofWorkload)
		}
	}
	return stuck, true
}

// stuckPods returns a workload's stuck Pods of the new revision.
func (m *monitor) stuckPods(ctx context.Context, s *observed, workload map[string]any) (stuck []stuckPod) {
	// Only its age tells that a Pod is of a custom resource's new spec, which its operator may not have passed on yet.
	var earliest string
	if uidOf(workload) != string(s.UID()) {
		earliest = lastApplied(s.Meta)
	}
	_, current := podsOf(ctx, m.cluster, workload)
	for _, pod := range current {
		if pods.IsStuck(pod) && createdAt(pod) >= earliest {
			stuck = append(stuck, stuckPod{uidOf(pod), pods.Restarts(pod), pods.NextTryWithin(pod, time.Now())})
		}
	}
	return stuck
}

// lastApplied returns whole seconds of UTC, which sort as text.
func lastApplied(meta *api.Meta) (last string) {
	for _, entry := range meta.ManagedFields {
		if entry.Operation == metav1.ManagedFieldsOperationApply && entry.Subresource == "" && entry.Time != nil {
			last = max(last, entry.Time.UTC().Format(time.RFC3339))
		}
	}
	return last
}

// keepCrash reads a log while it is there. A Job that restarts its containers deletes its Pods when it fails.
func (m *monitor) keepCrash(ctx context.Context, s *observed) {
	policy := fieldpath.Text(s.object, "spec", "template", "spec", "restartPolicy")
	if s.Ref.GroupKind() != kinds.Job || policy != "OnFailure" {
		return
	}
	if pod := culpritOf(ctx, m.cluster, s.object); pod != nil {
		if crash := crashOf(ctx, m.cluster, pod); crash != nil && ctx.Err() == nil {
			m.crashes[s.Ref] = crash
		}
	}
}
