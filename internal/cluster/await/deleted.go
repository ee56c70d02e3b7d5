package await

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// Deleted waits until the objects of a batch, whose deletion has been asked for, have gone. It completes each outcome,
// whose After is then nothing, a new object of that name, or with Err still the old one.
func Deleted(ctx context.Context, cluster *kube.Client, batch []plan.Outcome, progress Progress) {
	objects, waiting := make([]api.Observation, len(batch)), make([]int, len(batch))
	for i, o := range batch {
		objects[i], waiting[i] = o.After, i
		batch[i].Err = nil // an earlier try may have left one
	}
	canWatch := true
	for backoff := (kube.Backoff{}); len(waiting) > 0; {
		var targets []api.Target
		for _, i := range waiting {
			targets = append(targets, objects[i].Ref.Target())
		}
		observed := cluster.Observe(ctx, targets...)

		var names []string
		waiting = slices.DeleteFunc(waiting, func(i int) (done bool) {
			live := observed[objects[i].Ref.Target()]
			if live.Err == nil {
				batch[i].After, done = live, live.UID() != objects[i].UID()
			} else if ctx.Err() == nil {
				batch[i].Err, done = live.Err, true
			}
			if !done {
				names = append(names, objects[i].Ref.Identity().String())
			}
			return done
		})
		if len(waiting) == 0 {
			break
		}
		progress(len(waiting), report.FirstFew(names, namesShown))
		// All must go, so it is enough to watch one. The one that was deleted last is likely to go last.
		if last := batch[waiting[len(waiting)-1]].After; canWatch && last.Terminating() {
			canWatch = cluster.WatchForDeletion(ctx, last)
		}
		if cause := backoff.Sleep(ctx); cause != nil {
			ctx, cancel := afterwards(ctx)
			defer cancel()
			cluster = cluster.Briefly()
			observed = cluster.Observe(ctx, targets...) // others may have gone while one was watched
			for _, i := range waiting {
				if live := observed[objects[i].Ref.Target()]; live.Err == nil {
					batch[i].After = live
				}
				if batch[i].After.UID() == objects[i].UID() {
					reasons := strings.Join(whyStuck(ctx, cluster, batch[i].After), "; ")
					batch[i].Blocker = Blocked(ctx, fmt.Sprintf("%v; %s", cause, reasons))
					batch[i].Err = errors.New(batch[i].Blocker.Reason)
				}
			}
			break
		}
	}
	for i, o := range batch {
		batch[i].Done = o.Err == nil
	}
}

func whyStuck(ctx context.Context, cluster *kube.Client, live api.Observation) []string {
	reasons, kind := []string{api.DescribeFinalizers(live.Meta)}, live.Ref.GroupKind()
	if !kinds.ContainsObjects(kind) {
		return reasons
	}
	object, _ := cluster.Get(ctx, live.Ref) // Its conditions name what is left in it.
	for _, condition := range fieldpath.List(object, "status", "conditions") {
		isAboutDeletion := kind == kinds.Namespace || fieldpath.Text(condition, "type") == "Terminating"
		if isAboutDeletion && fieldpath.Text(condition, "status") == "True" {
			reasons = append(reasons, fieldpath.Text(condition, "message"))
		}
	}
	return reasons
}
