package engine

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/fieldset"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/marks"
)

// A field leaves the cluster only when its last owner stops declaring it. So
// the managers that this bundle succeeds must lose their managedFields entries.
type managerFate int

const (
	stays managerFate = iota
	// dropped leaves the manager's fields in place and unowned, until the apply takes those that it declares.
	// Merging it into ours, as client-go's csaupgrade does, would have that apply remove all the others,
	// defaults included, which no plan has shown.
	dropped
	// merged is for the bundle's own entries, under this field_manager or an earlier one.
	merged
)

// installers are the managers that a takeover succeeds, by prefix. Controllers are not among them.
var installers = []string{"kubectl", "before-first-apply", "HashiCorp", "Terraform", "terraform-provider-", "k8sconnect"}

func isInstaller(manager string) bool {
	return manager == "helm" || slices.ContainsFunc(installers, func(prefix string) bool { return strings.HasPrefix(manager, prefix) })
}

func (r *run) isTakeover(it *item) bool {
	standing := r.standingOf(it)
	return standing == imported || standing == adoptable
}

func (r *run) fateOfManager(it *item, entry metav1.ManagedFieldsEntry) managerFate {
	switch {
	case entry.Subresource != "":
		return stays
	case fieldset.AppliedBy(entry, r.config.FieldManager): // also in a takeover, whose dry run shows what that removes
		return merged
	case entry.Manager == r.config.FieldManager: // left by one of our own patches
		return dropped
	case r.isTakeover(it) && r.installed(it, entry):
		return dropped
	case entry.Operation == metav1.ManagedFieldsOperationApply && r.isFormerManager(entry) && ownsMarks(entry):
		return merged
	default:
		return stays
	}
}

// installed reports whether a manager is known to install objects or, whatever its name, wrote most of what the document declares.
func (r *run) installed(it *item, entry metav1.ManagedFieldsEntry) bool {
	if isInstaller(entry.Manager) || entry.Manager == it.entry.FormerManager || ownsMarks(entry) {
		return true
	}
	if !r.config.ForceConflicts {
		return false
	}
	content, fields := it.object.Content, fieldset.Of(entry)
	declared := filter(fieldpath.Leaves(fieldpath.Found{Value: content}), func(leaf fieldpath.Found) bool { return !ident.IsIdentity(leaf.Path) })
	written := filter(declared, func(leaf fieldpath.Found) bool { return !fields.Follow(content, leaf.Path).Empty() })
	return 2*len(written) > len(declared)
}

// isFormerManager rules out a user's `kubectl apply --server-side` of an export, which has the marks too.
func (r *run) isFormerManager(entry metav1.ManagedFieldsEntry) bool {
	return entry.Manager == r.prior.Config.FieldManager || !isInstaller(entry.Manager)
}

func ownsMarks(entry metav1.ManagedFieldsEntry) bool {
	meta := fieldset.Of(entry).Field("metadata")
	label, annotation := meta.Field("labels"), meta.Field("annotations")
	return !label.Whole() && label.Field(marks.IDLabel).Whole() || !annotation.Whole() && annotation.Field(marks.NameAnnotation).Whole()
}

// handOverFields rewrites an object's managedFields for the apply that follows. It changes no
// declared field and sets no mark, so if that apply fails, the object is no more the bundle's than it was.
func (r *run) handOverFields(ctx context.Context, it *item) error {
	if it.live == nil {
		return nil
	}
	var kept, own []metav1.ManagedFieldsEntry
	changed := r.isTakeover(it) || len(it.live.ManagedFields) == 0
	for _, entry := range it.live.ManagedFields {
		switch r.fateOfManager(it, entry) {
		case stays:
			kept = append(kept, entry)
		case merged:
			own, changed = append(own, entry), changed || entry.Manager != r.config.FieldManager
		case dropped:
			changed = true
		}
	}
	if !changed {
		return nil
	}

	// The entry always claims the label. If no entry were left, the server would make one up that owns everything.
	claim := metav1.ManagedFieldsEntry{
		Manager: r.config.FieldManager, Operation: metav1.ManagedFieldsOperationApply, APIVersion: it.ref.GroupVersion().String(),
		FieldsType: "FieldsV1", FieldsV1: metav1.NewFieldsV1(`{"f:metadata":{"f:labels":{"f:` + marks.IDLabel + `":{}}}}`),
	}
	fields, err := fieldset.Of(append(own, claim)...).MarshalJSON()
	if err != nil {
		return err
	}
	if claim.FieldsV1 = metav1.NewFieldsV1(string(fields)); len(own) > 0 {
		claim.APIVersion = own[0].APIVersion
	}
	patch := fieldpath.With(nil, append(kept, claim), "metadata", "managedFields")
	if _, has := it.live.Annotations[corev1.LastAppliedConfigAnnotation]; has {
		patch = fieldpath.With(patch, nil, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	}
	return r.patch(ctx, it, patch)
}
