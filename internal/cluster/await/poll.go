package await

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ready"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
)

// settleTime is how long a verdict that rests on owned objects must hold. An object and its children
// are not read at one moment, and an operator does not write them at one moment either.
const settleTime = 2 * time.Second

// polled is a target whose goals may depend on what it owns, which no watch of the target shows.
type polled struct {
	observed
	need ready.Need
	// verdict is the status at the last poll. If it ends the wait, it has been the same since verdictSince.
	verdict      ready.Status
	verdictSince time.Time
}

func isOver(status ready.Status) bool { return status.Ready() || status.Failed }

func (p *polled) hasSettled() bool {
	return !p.verdictSince.IsZero() && time.Since(p.verdictSince) >= settleTime
}

// record makes a verdict the target's status, unless it would end the wait and is not sure yet.
func (p *polled) record(verdict ready.Status, wasFullScan bool) {
	switch {
	case !isOver(verdict):
		p.verdictSince = time.Time{}
	case p.verdictSince.IsZero(), verdict.Failed != p.verdict.Failed:
		p.verdictSince = time.Now()
	}
	p.verdict, p.status = verdict, verdict
	isSure := len(p.need.Kinds) == 0 || (p.hasSettled() && (wasFullScan || !p.need.AnyKind))
	if p.status.Failed = verdict.Failed && isSure; verdict.Ready() && !isSure {
		p.status.Reason = "it looks ready, but that has not been confirmed yet"
	}
}

// awaitsConfirmation reports whether the wait would end if a full scan found nothing new.
func awaitsConfirmation(pending []*polled) bool {
	hasFailed := func(p *polled) bool { return p.hasSettled() && p.verdict.Failed }
	isUnsettled := func(p *polled) bool { return !p.hasSettled() }
	return slices.ContainsFunc(pending, hasFailed) || !slices.ContainsFunc(pending, isUnsettled)
}

// poll looks at targets and what they own until all are ready or have failed, and returns how each was last seen.
func poll(ctx context.Context, cluster *kube.Client, targets []Target, notify func(observed)) ([]observed, error) {
	var all []*polled
	for _, target := range targets {
		all = append(all, &polled{observed: notObserved(target)})
	}
	finder, pending := newFinder(cluster), slices.Clone(all)
	var err error
	for backoff := (kube.Backoff{}); err == nil; err = backoff.Sleep(ctx) {
		if err = pollOnce(ctx, finder, pending); err != nil {
			break
		}
		for _, p := range pending {
			notify(p.observed)
		}
		if pending = slices.DeleteFunc(pending, func(p *polled) bool { return isOver(p.status) }); len(pending) == 0 {
			break
		}
	}
	var last []observed
	for _, p := range all {
		last = append(last, p.observed)
	}
	return last, err
}

func pollOnce(ctx context.Context, finder *finder, pending []*polled) error {
	byScope := parallel.GroupBy(pending, func(p *polled) api.Scope { return p.Ref.Scope })
	errs := parallel.Each(finder.cluster.Parallelism(), byScope, func(group []*polled) error {
		return fetch(ctx, finder.cluster, group)
	})
	if len(errs) > 0 {
		return errs[0]
	}
	var owners []owner
	for _, p := range pending {
		if p.need = ready.NeedOf(p.object, p.Goals); p.object == nil {
			p.need = ready.Need{}
		}
		owners = append(owners, owner{p.UID, p.Ref.Namespace, p.need})
	}
	fullScan := finder.isFullScanDue() || awaitsConfirmation(pending)
	around, err := finder.find(ctx, owners, fullScan)
	if err != nil {
		return fmt.Errorf("looking for the objects that %s owns: %w", pending[0].Ref.Identity(), err)
	}
	around.BindsOnFirstUse = bindsOnFirstUse(ctx, finder.cluster)
	for _, p := range pending {
		p.record(judge(p.Target, p.object, around), fullScan)
	}
	return nil
}

// fetch reads the targets of one scope once.
func fetch(ctx context.Context, cluster *kube.Client, group []*polled) error {
	byName := map[string]*polled{}
	for _, p := range group {
		byName[p.Ref.Name] = p
	}
	scope, names := group[0].Ref.Scope, slices.Collect(maps.Keys(byName))
	err := cluster.Follow(ctx, scope, names, group[0].Selector, func(name string, object map[string]any) bool {
		byName[name].object = object
		return true
	})
	if err != nil {
		return fmt.Errorf("waiting for %s objects: %w", scope.Kind, err)
	}
	return nil
}
