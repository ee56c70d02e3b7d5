package engine

import (
	"context"
	"time"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/kube"
)

var (
	// A refresh is one round trip, so it hardly waits for company.
	refreshPace = kube.Pace{Gap: 15 * time.Millisecond}
	// A destroy lists every kind, which is worth a longer wait.
	destroyPace = kube.Pace{Gap: 100 * time.Millisecond, Patience: 2 * time.Second}
)

// joinRefreshes returns a context that shares its lists with the refreshes that start at the same time.
func (e *Engine) joinRefreshes(ctx context.Context, state State) (shared context.Context, leave func()) {
	if isFirst := !e.hasRefreshed.Swap(true); isFirst { // it may well be the only one
		return kube.ForBundle(ctx, state.ID), func() {}
	}
	return e.refreshes.Join(ctx, state.ID, refreshPace)
}

// joinDestroys is joinRefreshes for a destroy or its plan. The sharing ends with the bundle's first write.
// Whatever else lets time pass before a guard must go on with kube.Afresh.
func (e *Engine) joinDestroys(ctx context.Context, state State) (shared context.Context, leave func()) {
	ctx, leave = e.destroys.Join(ctx, state.ID, destroyPace)
	return kube.ListingWidely(ctx, 1), leave
}
