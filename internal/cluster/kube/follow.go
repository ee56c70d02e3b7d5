package kube

import (
	"context"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

// A watch is renewed this often, in case a proxy or the network has stalled it.
const watchSpan = 30 * time.Second

// OnlyName narrows a list to one object.
func OnlyName(name string) Filter {
	return Filter{Fields: fields.OneTermEqualSelector("metadata.name", name).String()}
}

// follower holds the objects that Follow is still waiting for.
type follower struct {
	*Client
	scope   api.Scope
	filter  Filter
	pending map[string]bool
	see     func(name string, object map[string]any) (done bool)
}

// Follow calls see with each named object (nil if absent), now and whenever it changes, until see has returned true
// for them all. It watches where that is allowed, and polls elsewhere. labels need not match every name.
func (c *Client) Follow(
	ctx context.Context, scope api.Scope, names []string, labels string, see func(string, map[string]any) bool,
) error {
	f := follower{c, scope, Filter{Labels: labels}, map[string]bool{}, see}
	for _, name := range names {
		f.pending[name] = true
	}
	if len(names) == 1 {
		f.filter = OnlyName(names[0])
	}

	mayList, mayWatch := scope.Listable, scope.Listable
	var backoff Backoff
	for {
		var listed page[map[string]any]
		if mayList {
			var err error
			listed, err = listPages(ctx, c, scope, f.filter, objectPage)
			if apierrors.IsForbidden(err) || apierrors.IsBadRequest(err) {
				mayList, mayWatch = false, false
			} else if err != nil {
				return err
			}
		}
		allListed, err := f.showAll(ctx, listed.items)
		if err != nil {
			return err
		}
		if len(f.pending) > 0 && mayWatch && (allListed || len(names) == 1) {
			err := f.watch(ctx, listed.ResourceVersion)
			mayWatch = !apierrors.IsForbidden(err) && !apierrors.IsMethodNotSupported(err)
		}
		if len(f.pending) == 0 {
			return nil
		}
		if err := backoff.Sleep(ctx); err != nil {
			return err
		}
	}
}

func (f *follower) show(name string, object map[string]any) {
	if f.pending[name] && f.see(name, object) {
		delete(f.pending, name)
	}
}

// showAll shows the listed objects, and gets the others. It reports whether a watch will cover all that are pending.
func (f *follower) showAll(ctx context.Context, listed []map[string]any) (covered bool, err error) {
	unlisted := maps.Clone(f.pending)
	for _, object := range listed {
		name := fieldpath.Text(object, "metadata", "name")
		delete(unlisted, name)
		f.show(name, object)
	}
	covered = true
	for _, name := range slices.Sorted(maps.Keys(unlisted)) {
		object, err := f.Get(ctx, f.scope.Named(name))
		if err != nil {
			return false, err
		}
		f.show(name, object)
		covered = covered && !f.pending[name]
	}
	return covered, nil
}

// watch returns when nothing is pending or the list must be made again. It holds no request slot, since it is idle.
func (f *follower) watch(ctx context.Context, since string) error {
	conn, err := f.connect()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, watchSpan)
	defer cancel()
	options := f.filter.options()
	options.ResourceVersion = since
	watcher, err := conn.objectsOf(f.scope).Watch(new(exchange).recordedIn(ctx), options)
	if err != nil {
		return err
	}
	defer watcher.Stop()

	for event := range watcher.ResultChan() {
		object, isObject := event.Object.(*unstructured.Unstructured)
		if !isObject || event.Type == watch.Error {
			break
		}
		// A deletion event has the object's last state. Nothing else tells how a self-deleting Job ended.
		f.show(object.GetName(), object.Object)
		mustLookAgain := event.Type == watch.Deleted && f.pending[object.GetName()]
		if mustLookAgain || len(f.pending) == 0 {
			break
		}
	}
	return nil
}

// WatchForDeletion returns when an existing object has gone, or after a while. It proves nothing, and only saves
// polling. canWatch is false if trying again would be in vain.
func (c *Client) WatchForDeletion(ctx context.Context, live api.Observation) (canWatch bool) {
	const span = 10 * time.Second
	conn, err := c.connect()
	if err != nil {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, span)
	defer cancel()
	options := OnlyName(live.Ref.Name).options()
	options.ResourceVersion = live.Meta.ResourceVersion
	watcher, err := conn.metadataOf(live.Ref.Scope).Watch(new(exchange).recordedIn(ctx), options)
	if err != nil {
		return false
	}
	defer watcher.Stop()
	for event := range watcher.ResultChan() {
		if event.Type == watch.Deleted || event.Type == watch.Error {
			return event.Type == watch.Deleted
		}
	}
	return true
}
