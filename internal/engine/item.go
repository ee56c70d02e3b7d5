package engine

import (
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubeyaml/terraform-provider-kubeyaml/diff"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/bundle"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/inventory"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// item is all that a run knows of one object: what the body declares, what the
// inventory recorded and what the cluster holds. One goroutine at a time works on it.
type item struct {
	// id is the identity. Until the kind is found to be served, it assumes a namespace.
	id      ident.Key
	version string

	object   *bundle.Object // nil for a leftover
	entry    inventory.Entry
	recorded bool // whether there is an entry

	served bool
	ref    kube.Ref   // if served; in any version
	live   *kube.Meta // nil if absent
	unseen error      // why it is not known whether it is absent

	written   time.Time // when this run applied it
	settled   bool      // it is as declared or, for a leftover, no longer the bundle's
	keptLate  bool      // it was about to be deleted, and turned out to have to stay
	destroyed bool      // it went away during this run, with whatever it held
}

func (it *item) String() string {
	if it.object != nil {
		return it.object.String()
	}
	return it.entry.Key.String()
}

// name is the identity as far as it is certain.
func (it *item) name() string {
	switch {
	case it.served:
		return it.id.String()
	case it.object != nil:
		return it.object.Key.String()
	default:
		return it.entry.Key.String()
	}
}

func (it *item) gvk() schema.GroupVersionKind { return it.id.GroupKind().WithVersion(it.version) }

func (it *item) is(kind schema.GroupKind) bool { return it.id.GroupKind() == kind }

func (it *item) terminating() bool { return it.live != nil && it.live.DeletionTimestamp != nil }

func (it *item) locate(resource kube.Resource) {
	it.served, it.ref = true, resource.In(it.id.Namespace).Named(it.id.Name)
	it.id = it.ref.Identity()
}

// redact takes the object's secrets out of something that the cluster said about it.
func (it *item) redact(message string) string {
	if it.object == nil {
		return message
	}
	return it.object.View.Redact(message, it.object.Content)
}

// patternKey is what patterns are matched against.
func (r *run) patternKey(it *item) ident.Key {
	if it.object != nil {
		return it.object.Key.In(r.config.Namespace)
	}
	return it.entry.Key.In(it.entry.Namespace).In(r.config.Namespace)
}

// failure reports a request's error, without the object's secrets.
func (r *run) failure(topic report.Topic, it *item, err error) error {
	_, isPanic := errors.AsType[*parallel.Panic](err)
	_, isReported := errors.AsType[*report.Problem](err)
	switch {
	case err == nil, isPanic, isReported:
		return err
	case kube.IsConnection(err):
		return unreachable.Errorf("%w", err)
	}
	return topic.Errorf("%s: %s", it, it.redact(kube.Explain(err, it.id.Kind, r.hasSecrets(it))))
}

func (r *run) hasSecrets(it *item) bool {
	return it.object != nil && (it.object.WriteOnly || diff.HasMask(r.planned[it.object.Key.String()]))
}
