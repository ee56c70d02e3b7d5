package await

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// Deletion is how the wait for one object's deletion ended.
type Deletion struct {
	// Live is what is there now: nothing, a new object of that name, or with Err still the old one.
	Live api.Observation
	// Err is a *StuckError, or why the object could not be read.
	Err error
}

// StuckError is a deletion that did not finish in time.
type StuckError struct {
	Cause   error
	Reasons []string
}

func (e *StuckError) Error() string {
	return fmt.Sprintf("%v; %s", e.Cause, strings.Join(e.Reasons, "; "))
}

// Deleted waits until existing objects, whose deletion has been asked for, have gone. The result is in their order.
func Deleted(ctx context.Context, cluster *kube.Client, objects []api.Observation, progress Progress) []Deletion {
	deletions := make([]Deletion, len(objects))
	waiting := make([]int, len(objects))
	for i, live := range objects {
		deletions[i].Live, waiting[i] = live, i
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
				deletions[i].Live, done = live, live.UID() != objects[i].UID()
			} else if ctx.Err() == nil {
				deletions[i].Err, done = live.Err, true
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
		if last := deletions[waiting[len(waiting)-1]].Live; canWatch && last.Terminating() {
			canWatch = cluster.WatchForDeletion(ctx, last)
		}
		if cause := backoff.Sleep(ctx); cause != nil {
			ctx, cancel := afterwards(ctx)
			defer cancel()
			cluster = cluster.Briefly()
			observed = cluster.Observe(ctx, targets...) // others may have gone while one was watched
			for _, i := range waiting {
				if live := observed[objects[i].Ref.Target()]; live.Err == nil {
					deletions[i].Live = live
				}
				if deletions[i].Live.UID() == objects[i].UID() {
					deletions[i].Err = &StuckError{cause, whyStuck(ctx, cluster, deletions[i].Live)}
				}
			}
			break
		}
	}
	return deletions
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
