package await

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ready"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
)

// settleTime is how long a verdict that depends on owned objects must stay the same. An object and its children
// are neither read nor written at one moment, so a single poll may see a state that never existed.
const settleTime = 2 * time.Second

func isOver(status ready.Status) bool { return status.Ready() || status.Failed }

func (p *observed) hasSettled() bool {
	return !p.verdictSince.IsZero() && time.Since(p.verdictSince) >= settleTime
}

// record makes a verdict the target's status, unless it would end the wait and is not sure yet.
func (p *observed) record(verdict ready.Status, wasFullScan bool) {
	switch {
	case !isOver(verdict):
		p.verdictSince = time.Time{}
	case p.verdictSince.IsZero(), verdict.Failed != p.verdict.Failed:
		p.verdictSince = time.Now()
	}
	p.verdict, p.status = verdict, verdict
	isSure := len(p.need.Kinds) == 0 || (p.hasSettled() && (wasFullScan || !p.need.AnyKind))
	p.status.Failed = verdict.Failed && isSure
	if verdict.Ready() && !isSure {
		p.status.Reason = "it looks ready, but that has not been confirmed yet"
	}
}

// awaitsConfirmation reports whether the wait would end if a full scan found nothing new.
func awaitsConfirmation(pending []*observed) bool {
	hasFailed := func(p *observed) bool { return p.hasSettled() && p.verdict.Failed }
	isUnsettled := func(p *observed) bool { return !p.hasSettled() }
	return slices.ContainsFunc(pending, hasFailed) || !slices.ContainsFunc(pending, isUnsettled)
}

// poll reads targets and what they own, which no watch of a target would show, until all are ready or have failed.
func poll(ctx context.Context, cluster *kube.Client, group []*observed, notify func(*observed)) error {
	finder, pending := newFinder(cluster), slices.Clone(group)
	for backoff := (kube.Backoff{}); ; {
		if err := pollOnce(ctx, finder, pending); err != nil {
			return err
		}
		for _, p := range pending {
			notify(p)
		}
		pending = slices.DeleteFunc(pending, func(p *observed) bool { return isOver(p.status) })
		if len(pending) == 0 {
			return nil
		}
		if err := backoff.Sleep(ctx); err != nil {
			return err
		}
	}
}

func pollOnce(ctx context.Context, finder *finder, pending []*observed) error {
	byScope := parallel.GroupBy(pending, func(p *observed) api.Scope { return p.Ref.Scope })
	errs := parallel.Each(finder.cluster.Parallelism(), byScope, func(group []*observed) error {
		return follow(ctx, finder.cluster, group, func(*observed) bool { return true }) // Each is read just once.
	})
	if len(errs) > 0 {
		return errs[0]
	}
	var owners []*observed
	for _, p := range pending {
		p.need = ready.Need{}
		if p.object != nil {
			p.need = ready.NeedOf(p.object, p.Goals)
		}
		if len(p.need.Kinds) > 0 {
			owners = append(owners, p)
		}
	}
	fullScan := time.Since(finder.lastScan) >= finder.scanGap || awaitsConfirmation(pending)
	around, err := finder.find(ctx, owners, fullScan)
	if err != nil {
		return fmt.Errorf("looking for the objects that %s owns: %w", pending[0].Ref.Identity(), err)
	}
	around.BindsOnFirstUse = bindsOnFirstUse(ctx, finder.cluster)
	for _, p := range pending {
		p.record(p.judge(around), fullScan)
	}
	return nil
}
