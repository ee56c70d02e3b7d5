package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// dryRunAll tries every write that the apply would make, and reports all that the cluster would refuse.
func (r *run) dryRunAll(ctx context.Context) error {
	vanished := r.vanished()
	due := filter(r.declared, func(it *item) bool {
		return it.unseen == nil && !it.withheld() && !it.terminating() && r.standingOf(it) != theirs && r.needsWrite(it, vanished)
	})
	if !r.config.Validate { // what the plan must warn of can only happen to an object that exists
		due = filter(due, func(it *item) bool { return it.live != nil && r.config.Recreate.Matches(r.patternKey(it)) })
	}
	changing := map[*item]bool{}
	for _, it := range r.definers {
		changing[it] = it.live == nil || r.contentChanged(it)
	}

	var reasons sync.Map // of kinds that are not served
	err := r.each(due, func(it *item) error {
		definer := r.definerOf(it)
		if changing[definer] {
			return r.checkDefinedVersion(it, definer) // the cluster cannot judge it yet
		}
		if it.served && it.ref.Version == it.version {
			return r.dryRun(ctx, it)
		}
		explain, _ := reasons.LoadOrStore(it.gvk(), sync.OnceValues(func() (string, bool) { return r.whyNotServed(ctx, it.gvk()) }))
		reason, hopeless := explain.(func() (string, bool))()
		if hopeless {
			return invalid.Errorf("%s: %s", it, reason)
		}
		if err := r.checkSpelling(it); err != nil {
			return err
		}
		r.warnings.Addf(unserved, "%s: %s", it, reason)
		return nil
	})
	if !r.config.Validate {
		return nil
	}
	return err
}

// checkDefinedVersion catches what would otherwise make the apply wait out its timeout.
func (r *run) checkDefinedVersion(it, definer *item) error {
	var served []string
	for _, version := range fieldpath.List(definer.object.Content, "spec", "versions") {
		if fieldpath.Get(version, "served") == true {
			served = append(served, fieldpath.Text(version, "name"))
		}
	}
	if definer.is(kinds.CRD) && !definer.withheld() && !slices.Contains(served, it.version) {
		return invalid.Errorf("%s: %s does not serve version %s; it serves %s", it, definer, it.version, strings.Join(served, " and "))
	}
	return nil
}

// checkSpelling catches a kind that is one of the bundle's own but for its letter case.
func (r *run) checkSpelling(it *item) error {
	for _, definer := range r.definers {
		key := it.id
		if key.Kind = fieldpath.Text(definer.object.Content, "spec", "names", "kind"); key.Kind != it.id.Kind &&
			strings.EqualFold(key.Kind, it.id.Kind) && definer.object.Defines(key) {
			return invalid.Errorf("%s: %s spells the kind %s; letter case matters", it, definer, key.Kind)
		}
	}
	return nil
}

func (r *run) dryRun(ctx context.Context, it *item) error {
	content, err := r.contentFor(ctx, it)
	if err != nil {
		return r.failure(unreadable, it, err)
	}
	// Forcing would hide whose fields are taken.
	apply := kube.Apply{Object: content, Manager: r.config.FieldManager, DryRun: true, Regardless: true}
	_, said, err := r.Cluster.Apply(ctx, it.ref, apply)
	if conflicts := kube.Conflicts(err); len(conflicts) > 0 {
		if err := r.judgeConflicts(it, conflicts); err != nil {
			return err
		}
		apply.Force = true
		_, said, err = r.Cluster.Apply(ctx, it.ref, apply)
	}
	if clash := r.clashBehind(ctx, it, content, err); clash != nil {
		if err := r.judgeConflicts(it, clash.conflicts()); err != nil {
			return err
		}
		apply.Object, apply.Force = clash.sidestep(content), true
		if _, said, err = r.Cluster.Apply(ctx, it.ref, apply); err == nil {
			err = r.Cluster.CouldPatch(ctx, it.ref, it.live, r.config.FieldManager, clash.patch())
		}
	}
	r.passOn(it, said)

	switch err = cmp.Or(err, r.unheeded(it)); {
	case err == nil, kube.IsStale(err):
		return nil
	case len(kube.ImmutableFields(err)) > 0 && it.live != nil:
		fields, err := r.mayRecreate(ctx, it, err)
		if err == nil {
			r.warnings.Addf(willRecreate, "%s: %s cannot change in place", it.name(), fields)
		}
		return err
	case kube.LacksNamespace(err):
		return r.dryRunElsewhere(ctx, it, apply)
	case kube.IsNotAuthorised(err), kube.IsWebhookDown(err):
		r.warnings.Addf(unchecked, "%v", r.failure(invalid, it, err))
		return nil
	case kube.LacksPrerequisite(err):
		return nil
	default:
		return r.failure(invalid, it, err)
	}
}

// dryRunElsewhere validates an object whose Namespace does not exist yet, which
// the server checks first. Only a verdict on a field holds for the real namespace too.
func (r *run) dryRunElsewhere(ctx context.Context, it *item, apply kube.Apply) error {
	if r.hasSecrets(it) {
		return nil // another namespace may have other webhooks, which have no business with its secrets
	}
	apply.Regardless = false // an object of that name there must not be merged in
	_, _, err := r.Cluster.Apply(ctx, it.ref.In(metav1.NamespaceDefault).Named(it.ref.Name), apply)
	if kube.IsInvalidField(err) {
		return r.failure(invalid, it, err)
	}
	return nil
}

// judgeConflicts warns of, or refuses, taking fields from managers that will still be there at apply.
func (r *run) judgeConflicts(it *item, conflicts []kube.Conflict) error {
	var errs []error
	for _, conflict := range conflicts {
		if it.live != nil && slices.ContainsFunc(it.live.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
			return entry.Manager == conflict.Manager && r.fateOfManager(it, entry) != stays
		}) {
			continue
		}
		if r.config.ForceConflicts {
			r.warnings.Addf(willTakeFields, "%s: %s, from %s", it.name(), conflict.Field, conflict.Manager)
		} else {
			errs = append(errs, conflicting.Errorf("%s: %s belongs to %s", it, conflict.Field, conflict.Manager))
		}
	}
	return errors.Join(errs...)
}

// passOn gives the user the server's warnings about an object, unless the plan has.
func (r *run) passOn(it *item, said []string) {
	for _, text := range said {
		r.warnOnce(serverWarning.Errorf("%s: %s", it.name(), it.redact(text)))
	}
}

func (r *run) warnOnce(warning *report.Problem) {
	if !r.memory.wasShown(r.config.Name, warning) {
		r.warnings.Add(warning)
	}
}
