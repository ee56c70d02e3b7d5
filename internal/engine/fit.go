package engine

import (
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/change"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/state/inventory"
)

var (
	notRefitted = report.Topic{
		Summary: "Write-only objects stay as they are",
		Advice: "This change to patch, pod_patch, set, rename_namespaces, images, labels or annotations would " +
			"alter them, but they are written only when they are absent or yaml_body_wo_version changes. " +
			"Change that to apply it to them.",
	}
	volumeReleased = report.Topic{
		Summary: "Volumes would be taken from their claims",
		Advice: "rename_namespaces changes their spec.claimRef. Kubernetes then releases a bound volume, and erases " +
			"it unless its reclaim policy is Retain. Name spec.claimRef in ignore_fields to leave them with " +
			"their old claims, or set force_destroy = true.",
	}
)

// checkFit says what a change to the transforms does to objects that exist, where the plan's diff does not.
func checkFit(b *input.Bundle, set change.Set, warnings *report.Warnings) error {
	prior := set.Policy.Prior
	if failed := set.Policy.FailedCreate; failed != nil {
		prior = *failed
	}
	var unwritten, volumes []*input.Object
	for _, c := range set.Declared {
		isRecorded := func(e inventory.Entry) bool { return e.Key.Unplaced() == c.ID.Unplaced() }
		switch {
		case c.Desired.Withheld():
		case c.Desired.WriteOnly && !c.ContentChanged:
			unwritten = append(unwritten, c.Desired)
		case c.Kind() == kinds.PersistentVolume && slices.ContainsFunc(prior.Inventory.Entries, isRecorded):
			volumes = append(volumes, c.Desired)
		}
	}
	for _, o := range b.ChangedByTransforms(prior.Config.Source, unwritten) {
		warnings.Addf(notRefitted, "%s", o)
	}
	if set.Policy.Config.ForceDestroy {
		return nil
	}
	var refusals []*report.Problem
	for _, volume := range b.WithMovedClaims(prior.Config.Fit.RenameNamespaces, volumes) {
		refusals = append(refusals, volumeReleased.Errorf("%s", volume))
	}
	return report.Join(refusals)
}
