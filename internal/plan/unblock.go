package plan

import (
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// PodDeletion is a wait's try to delete an outdated Pod that never became ready, and that held up a StatefulSet.
type PodDeletion struct {
	StatefulSet ident.Key
	Pod         string
	// Deletion is NotDeleted if the cluster has refused.
	Deletion Deletion
	// Refusal is the status of that refusal. Its text is left out, since a webhook may quote the Pod's values.
	Refusal string
}

var (
	podsDeleted = report.Topic{
		Summary: "Pods that held up a StatefulSet's update were deleted",
		Advice: "Kubernetes waits for such a Pod for ever, even after its template is mended. " +
			"The StatefulSet creates it again, with the same PersistentVolumeClaims.",
	}
	podsNotDeleted = report.Topic{
		Summary: "Pods that hold up a StatefulSet's update could not be deleted",
		Advice:  "Kubernetes waits for such a Pod for ever. Delete it, or let the provider's user delete Pods.",
	}
)

// PodWarnings tells of the Pods that a wait has deleted, or has tried to.
func (o Outcome) PodWarnings() (warnings []*report.Problem) {
	for _, d := range o.PodDeletions {
		topic, result := podsDeleted, ""
		switch d.Deletion {
		case NotDeleted:
			topic, result = podsNotDeleted, "; its deletion was refused: "+d.Refusal
		case MayBeDeleted:
			result = "; its deletion was asked for, and got no answer"
		}
		warnings = append(warnings, topic.Errorf("%s: Pod %s had an outdated revision and never became ready%s",
			d.StatefulSet, d.Pod, result))
	}
	return warnings
}
