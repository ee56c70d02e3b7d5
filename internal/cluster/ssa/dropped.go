package ssa

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/cluster/kube"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
)

// probeManager owns nothing, so its apply of an empty document changes nothing.
const probeManager = "kubeyaml-probe"

// repairDroppedVersions moves the managedFields entries of versions that the object's CRD has dropped to the version
// of ref. While there is one, the server fails every apply, and any other write leaves managedFields as they are or
// clears them. A dry run finds that out, so no permission to read the CRD is needed.
func repairDroppedVersions(
	ctx context.Context, cluster *kube.Client, ref api.Ref, live *api.Meta, manager string,
) (*api.Meta, error) {
	version := ref.GroupVersion().String()
	isInOther := Object{Ref: ref}.isInOtherVersion
	if live == nil || kinds.BuiltIn(ref.Group) || !slices.ContainsFunc(live.ManagedFields, isInOther) {
		return live, nil
	}
	empty := map[string]any{"apiVersion": version, "kind": ref.Kind, "metadata": map[string]any{"name": ref.Name}}
	_, err := cluster.Predict(ctx, ref, empty, probeManager)
	named := api.DroppedVersion(err)
	if named == "" {
		if api.IsRefusal(err) { // The write that follows finds out whether that matters.
			return live, nil
		}
		return live, err
	}
	// The server names only one, and ignores a repair that leaves another.
	dropped, err := unservedVersions(ctx, cluster, ref, live, named)
	entries := api.MovedToVersion(live.ManagedFields, version, dropped...)
	if entries == nil || err != nil {
		return live, err
	}
	return cluster.Patch(ctx, ref, live, fieldpath.With(nil, entries, "metadata", "managedFields"), manager)
}

// unservedVersions returns an apiVersion that is known to be dropped, and
// the others in an object's managedFields that the cluster does not serve.
func unservedVersions(
	ctx context.Context, cluster *kube.Client, ref api.Ref, live *api.Meta, known string,
) ([]string, error) {
	unserved := []string{known}
	for _, entry := range live.ManagedFields {
		if slices.Contains(unserved, entry.APIVersion) {
			continue
		}
		_, err := cluster.FreshResource(ctx, schema.FromAPIVersionAndKind(entry.APIVersion, ref.Kind))
		if errors.Is(err, kube.ErrNotServed) {
			unserved = append(unserved, entry.APIVersion)
		} else if err != nil {
			return nil, err
		}
	}
	return unserved, nil
}
