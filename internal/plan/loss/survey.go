// Package loss answers one question: what goes with an object that is deleted? It follows Kubernetes' own rules,
// on a Survey of the cluster. What to make of the answer is for package plan to say.
package loss

import (
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
)

// Question asks for a Survey.
type Question struct {
	// Deleted are the objects that are to go.
	Deleted []ident.Key
	// Known are objects that have been observed already. They stand in for the lists that cannot be made.
	Known []api.Observation
}

// Survey is what the cluster holds wherever some deletions can reach.
type Survey struct {
	Objects []api.Observation
	// Volumes has the PersistentVolumes, if a deletion reaches one or a claim.
	Volumes []Volume
	// Listed has the lists that were made, and Gaps those that could not be.
	Listed []api.Scope
	Gaps   []Gap
	// Down names the aggregated APIs that did not say which kinds they have.
	Down []string
}

// Gap is a list that the user may not make, or that a broken API cannot answer.
type Gap struct {
	api.Scope
	Err error
}

// Volume is a PersistentVolume, with what ties it to its claim.
type Volume struct {
	api.Observation
	// Claim is empty if it has never been bound.
	Claim types.UID
	// GoesWithClaim is true if its reclaim policy erases it once its claim has gone.
	GoesWithClaim bool
}

// VolumeOf reads a whole PersistentVolume.
func VolumeOf(live api.Observation, volume map[string]any) Volume {
	claim := types.UID(fieldpath.Text(volume, "spec", "claimRef", "uid"))
	return Volume{Observation: live, Claim: claim, GoesWithClaim: isReclaimed(volume)}
}

func isReclaimed(volume map[string]any) bool {
	policy := fieldpath.Text(volume, "spec", "persistentVolumeReclaimPolicy")
	return policy == "Delete" || policy == "Recycle"
}
