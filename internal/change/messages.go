package change

import "github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"

// ResumeAdvice ends the errors of an apply that has begun to write.
const ResumeAdvice = "Nothing is rolled back. " +
	"Remove the cause and apply again: that resumes, and every object keeps its UID."

// The topics of refusals.
var (
	Unreachable = report.Topic{Summary: "Cannot use the cluster"}
	Unreadable  = report.Topic{
		Summary: "Cannot read objects",
		Advice: "Without an answer they may or may not exist, so nothing is assumed. " +
			"Check the credentials' permissions and the API's health.",
	}
	Cyclic = report.Topic{
		Summary: "Dependency cycle",
		Advice:  "Remove one of these from a config.kubernetes.io/depends-on annotation.",
	}
	Invalid = report.Topic{
		Summary: "The cluster refuses objects",
		Advice: "This was a dry run, and nothing was written. " +
			"Correct the documents, or change them with a patch block. " +
			"If something earlier in the same run makes them valid, such as a CRD's upgrade, set validate = false. " +
			"If a live field that the document lacks rules it out, remove that from the object.",
	}
	NotOwned = report.Topic{
		Summary: "Objects exist and are not this bundle's",
		Advice: `To manage them here, set adopt = "unowned" (or "always", which also takes another bundle's), ` +
			"or import them. To leave them alone, name them in exclude.",
	}
	Conflicting = report.Topic{
		Summary: "Fields belong to other managers",
		Advice:  "Set force_conflicts = true to take them, or name them in ignore_fields to leave them.",
	}
	Immutable = report.Topic{
		Summary: "Immutable fields would change",
		Advice:  "Undo the change, or name the objects in recreate to have them deleted and created again.",
	}
	UnplannedRecreate = report.Topic{
		Summary: "Refusing to recreate objects that no plan named",
		Advice:  "They were not deleted. Plan again: that names them, and its apply recreates them.",
	}
	HoldsData = report.Topic{
		Summary: "Refusing to delete volumes and claims",
		Advice: "Their data would be lost. Put them back in the body, " +
			"name them in keep to leave them in the cluster, or set force_destroy = true.",
	}
	HoldsOthers = report.Topic{
		Summary: "Refusing to delete what holds others' objects",
		Advice: "Delete or move those objects first, name the Namespace or CRD in keep, or set force_destroy = true " +
			"to delete them with it. A destroy sees only stored arguments, so apply the setting first. " +
			"If the resource is tainted and cannot be applied, run `terraform untaint` on it before that apply.",
	}
	ApplyFailed = report.Topic{Summary: "Applying objects failed", Advice: ResumeAdvice}
)
