package engine

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/kube"
)

// awaitGone waits until objects that are being deleted have gone.
func (r *run) awaitGone(ctx context.Context, items []*item) error {
	uids := map[*item]types.UID{}
	for _, it := range items {
		uids[it] = it.live.UID
	}
	var backoff kube.Backoff
	for {
		if err := r.survey(ctx, items); err != nil {
			return err
		}
		items = filter(items, func(it *item) bool {
			it.destroyed = it.unseen == nil && (it.live == nil || it.live.UID != uids[it])
			return !it.destroyed
		})
		if len(items) == 0 {
			return nil
		}
		if err := r.allSeen(items); err != nil && ctx.Err() == nil {
			return err
		}
		r.progressf(ctx, "%s: waiting for the deletion of %s", r.config.Name, namesOf(items))
		if cause := backoff.Sleep(ctx); cause != nil {
			return r.explainStuck(ctx, items, cause)
		}
	}
}

func (r *run) explainStuck(ctx context.Context, items []*item, cause error) error {
	ctx, cancel := afterwards(ctx)
	defer cancel()
	var errs []error
	for _, it := range items {
		reasons := []string{describeFinalizers(it.live)}
		if it.is(kinds.Namespace) || it.is(kinds.CRD) { // their conditions name what is left in them
			object, _ := r.Cluster.Get(ctx, it.ref)
			for _, condition := range fieldpath.List(object, "status", "conditions") {
				if name := fieldpath.Text(condition, "type"); fieldpath.Text(condition, "status") == "True" && (it.is(kinds.Namespace) || name == "Terminating") {
					reasons = append(reasons, fieldpath.Text(condition, "message"))
				}
			}
		}
		errs = append(errs, stuck.Errorf("%s: %v; %s", it.name(), cause, strings.Join(reasons, "; ")))
	}
	return errors.Join(errs...)
}

func describeFinalizers(live *kube.Meta) string {
	if len(live.Finalizers) == 0 {
		return "it is terminating"
	}
	return "it is terminating, held by the finalizers " + strings.Join(live.Finalizers, ", ")
}

// afterwards gives a moment to find out why a wait has timed out. After an interruption it gives none.
func afterwards(ctx context.Context) (context.Context, context.CancelFunc) {
	if errors.Is(ctx.Err(), context.Canceled) {
		return ctx, func() {}
	}
	return context.WithTimeout(kube.Briefly(context.WithoutCancel(ctx)), 5*time.Second)
}

// namesOf names the first few items.
func namesOf(items []*item) string {
	names := make([]string, len(items))
	for i, it := range items {
		names[i] = it.name()
	}
	return firstFew(names, 3)
}

func firstFew(names []string, few int) string {
	if len(names) > few {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:few], ", "), len(names)-few)
	}
	return strings.Join(names, ", ")
}
