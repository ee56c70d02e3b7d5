package bundle

import (
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan"
)

// declare pairs what a run declares, which becomes its Body, with what its prior state recorded.
func declare(r *plan.Run, stored plan.StoredDocuments) ([]plan.Object, error) {
	config, prior := r.Config, r.Prior
	b, err := input.Build(config.Source)
	if err != nil {
		return nil, err
	}
	objects := plan.Pair(config.Namespace, b.Objects, prior.Inventory.Entries)
	plan.MarkLeftOut(config.Namespace, objects, b.LeftOut)

	// Under ignore_changes a write-only body arrives as null. Only dropping the version too shows that it was removed.
	wasRemoved := prior.Config.WriteOnlyVersion != nil && config.WriteOnlyVersion == nil
	if config.WriteOnlyBody == nil && !wasRemoved {
		objects = plan.KeepWriteOnly(config.Namespace, objects)
	}
	if !config.HasInput() && !slices.ContainsFunc(objects, isDeclared) {
		return nil, noBody.Errorf("yaml_body and yaml_body_wo are both null, and there is no source block.")
	}
	r.Body = b
	return withStored(objects, stored), nil
}

// withStored lets the objects take the secrets of their stored documents out of messages.
func withStored(objects []plan.Object, stored plan.StoredDocuments) []plan.Object {
	for i := range objects {
		objects[i].Stored = stored
	}
	return objects
}

func isDeclared(o plan.Object) bool { return o.Desired != nil }

func isRemoved(o plan.Object) bool { return o.Desired == nil }
