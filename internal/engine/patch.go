package engine

import (
	"context"
	"errors"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/change"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/ssa"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan/patch"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// PatchState is a kubeyaml_patch as Terraform stores it.
type PatchState struct {
	Config   patch.Config
	Complete bool
	Objects  map[string]string
	Record   patch.Record
}

// toUndo returns the objects of a destroy, which needs no body. isReplaced is true if a create follows.
func (s PatchState) toUndo(isReplaced bool) []patch.Target {
	// The retry of a failed create must find the true earlier values, and not those that it had written.
	isRetried := isReplaced && s.Record.CreateFailed
	targets := s.Config.Targets(nil, s.Record, nil)
	for i := range targets {
		targets[i].Keep, targets[i].HasSuccessor = s.Config.KeepOnDestroy && !isRetried, isReplaced
	}
	return targets
}

// observedPatch is a patch's target, with what the cluster has said about it.
type observedPatch struct {
	patch.Target
	// writer is nil if the object is absent.
	writer *ssa.Partial
	// unserved is true if the cluster does not serve its kind.
	unserved bool
	// dryRunErr says why Applied is nil.
	dryRunErr error
}

// observePatch fetches an object, and has the server try its document.
func (e *Engine) observePatch(ctx context.Context, t patch.Target) (observedPatch, error) {
	lookUp := e.Cluster.Resource
	if t.Document == nil {
		lookUp = e.Cluster.AnyVersion
	}
	t.Live, t.Applied = nil, nil
	resource, err := lookUp(ctx, t.Key().GroupKind().WithVersion(t.Version()))
	if errors.Is(err, kube.ErrNotServed) {
		return observedPatch{Target: t, unserved: true}, nil
	} else if err != nil {
		return observedPatch{Target: t}, err
	}
	ref := resource.In(t.Key().Namespace).Named(t.Key().Name)
	if t.Live, err = e.Cluster.Get(ctx, ref); t.Live == nil {
		return observedPatch{Target: t}, err
	}

	live := unstructured.Unstructured{Object: t.Live}
	o := observedPatch{Target: t, writer: &ssa.Partial{
		Cluster: e.Cluster, Ref: ref, Manager: t.Config.Manager(),
		Live: &api.Meta{ObjectMeta: metav1.ObjectMeta{
			UID: live.GetUID(), ResourceVersion: live.GetResourceVersion(), ManagedFields: live.GetManagedFields(),
		}},
	}}
	if t.Document != nil {
		o.Applied, o.dryRunErr = o.writer.Predict(ctx, t.Content())
	}
	if o.dryRunErr != nil && !api.IsRefusal(o.dryRunErr) {
		return o, o.dryRunErr
	}
	return o, nil
}

// rejection returns why the server refuses the document, unless the fields that the decision
// removes or restores may be all that is wrong: the dry run was made with those still in place.
func (o observedPatch) rejection(d patch.Decision) error {
	mayPassOnceEdited := d.Edited != nil && (apierrors.IsInvalid(o.dryRunErr) || api.IsDenial(o.dryRunErr))
	if mayPassOnceEdited {
		return nil
	}
	return o.dryRunErr
}

func patchFailure(t patch.Target, topic report.Topic, err error) *report.Problem {
	if api.IsConnection(err) {
		return change.Unreachable.Errorf("%w", err)
	}
	return t.Failure(topic, err)
}

// patchRuns links the calls about patches that Terraform makes to one process, and presents as unrelated.
type patchRuns struct {
	footprints struct {
		sync.Mutex
		all []patch.Footprint
	}
	// failed holds what Read saw of failed creates. Terraform plans their retry as if they had never been.
	failed sync.Map // of PatchState, by patchOn
	// created holds what creates have patched. Under create_before_destroy, a destroy is still to come.
	created sync.Map // by patchOn
}

// patchOn tells patches apart. Two may have the same name, as under for_each, if they share no object.
type patchOn struct {
	name   string
	object ident.Key
}

// failedCreate returns the state of the failed create that a patch of these objects tries again.
func (r *patchRuns) failedCreate(name string, objects []ident.Key) (PatchState, bool) {
	for _, key := range objects {
		for _, id := range []ident.Key{key, key.Unplaced()} {
			if state, found := r.failed.Load(patchOn{name, id}); found {
				return state.(PatchState), true
			}
		}
	}
	return PatchState{}, false
}

// add records a resource's plan, and refuses it if it overlaps with one that came earlier.
func (r *patchRuns) add(footprint patch.Footprint) error {
	r.footprints.Lock()
	defer r.footprints.Unlock()
	var refusals []*report.Problem
	for _, earlier := range r.footprints.all {
		refusals = append(refusals, patch.Overlap(earlier, footprint)...)
	}
	r.footprints.all = append(r.footprints.all, footprint)
	return report.Join(refusals)
}

// applied ends a name's arrival and its leaving. Terraform plans again during an apply, one step at a time.
func (r *patchRuns) applied(name string) {
	r.footprints.Lock()
	defer r.footprints.Unlock()
	r.footprints.all = slices.DeleteFunc(r.footprints.all, func(f patch.Footprint) bool {
		return f.Name == name && f.Role == patch.Leaving
	})
	for i, f := range r.footprints.all {
		if f.Name == name && f.Role == patch.Arriving {
			r.footprints.all[i].Role = patch.Edited
		}
	}
}
