package engine

import (
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/change"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

const (
	lastCreateFailed = "The last create of this bundle did not finish."
	willFail         = "An apply would be refused as things stand. "
)

// Errors. Package change has those of its refusals.
var (
	noBody = report.Topic{
		Summary: "No body",
		Advice: "Set yaml_body or yaml_body_wo. Null is never an empty bundle; " +
			`to say "nothing", write {apiVersion: v1, kind: List, items: []}.`,
	}
	notReady = report.Topic{
		Summary: "Objects are not ready",
		Advice: change.ResumeAdvice +
			" To wait longer, raise timeouts; to not wait for an object, name it in skip_wait.",
	}
	deleteFailed = report.Topic{
		Summary: "Deleting objects failed",
		Advice:  "They stay in state, and the next run tries again.",
	}
	stuck = report.Topic{
		Summary: "Objects are stuck in deletion",
		Advice: "A finalizer is removed by the controller that added it; check that it runs. " +
			"kubeyaml never removes one. The objects stay in state, and the next run waits again.",
	}
	wouldShow = report.Topic{
		Summary: "Masked values would be shown",
		Advice:  `Name the fields in sensitive_fields, as in sensitive_fields = { "ConfigMap/app" = ["data.token"] }.`,
	}
	notImportable = report.Topic{
		Summary: "Cannot import objects",
		Advice:  "Correct or remove them in the ID; the apply creates what is missing.",
	}
)

// Warnings of deleting and releasing.
var (
	willDelete = report.Topic{
		Summary: "Objects will be deleted",
		Advice: `They have left the bundle. Terraform counts this as a change, not under "to destroy". ` +
			"To leave one in the cluster, name it in keep.",
	}
	mayDelete = report.Topic{
		Summary: "Objects may be deleted",
		Advice: "Any that it no longer holds will be deleted, " +
			"except for PersistentVolumes and PersistentVolumeClaims, which take force_destroy.",
	}
	willRelease = report.Topic{
		Summary: "Objects will be released",
		Advice:  "They stay in the cluster, and no bundle manages them.",
	}
	released     = report.Topic{Summary: "Objects were released", Advice: willRelease.Advice}
	willRecreate = report.Topic{
		Summary: "Objects will be deleted and created again",
		Advice:  `recreate allows this. Terraform counts it as a change, not under "to destroy".`,
	}
	mayRecreate = report.Topic{
		Summary: "Objects may be deleted and created again",
		Advice: "recreate allows this if the change hits an immutable field. No dry run could tell whether it does, " +
			"as when a CRD changes in the same run.",
	}
	wouldDelete = report.Topic{
		Summary: "Objects that were apply_only will be deleted with this bundle",
		Advice:  "To leave them in the cluster as before, name them in keep.",
	}
	notDeleted = report.Topic{Summary: "Objects were not deleted, since they are no longer this bundle's"}
	copies     = report.Topic{
		Summary: "Objects carry this bundle's id and were not deleted",
		Advice: "They are not in its inventory, and may be copies that a backup or a replicator made. " +
			"Delete them by hand if they are not.",
	}
)

// Warnings of taking objects and fields over.
var (
	willTakeFields = report.Topic{
		Summary: "Fields will be taken from other managers",
		Advice:  "To leave a field to its manager, name it in ignore_fields.",
	}
	willTakeOver = report.Topic{
		Summary: "Existing objects will be taken over",
		Advice:  "They keep their UIDs, and are deleted with this bundle from then on.",
	}
	mayTakeOver = report.Topic{Summary: "Existing objects may be taken over", Advice: willTakeOver.Advice}
	tookOver    = report.Topic{Summary: "Existing objects were taken over", Advice: willTakeOver.Advice}
	willResume  = report.Topic{
		Summary: "This resumes an earlier apply, and nothing will be deleted",
		Advice:  `Even if Terraform says "must be replaced", the objects stay in place and keep their UIDs.`,
	}
	sameName = report.Topic{
		Summary: "Objects of a bundle with the same name will be taken over",
		Advice: "After a crash, a lost state file or a taint this is as it should be, and nothing will be deleted. " +
			"But if this plan destroys another resource that has these objects, as after a rename, " +
			"that can delete them first: stop, and add a moved block. " +
			"If this is a second bundle, give it another name.",
	}
	undeclaredEntries = report.Topic{
		Summary: "Entries that the body lacks will stay",
		Advice: "A takeover removes none of them. " +
			"To be rid of one, take over the YAML that is running, and remove it in a later apply.",
	}
	willDiffer    = report.Topic{Summary: "Differences between the cluster and the body"}
	noDifferences = report.Topic{Summary: "No differences between the cluster and the body"}
)

// Warnings of what cannot be checked or applied.
var (
	unchecked = report.Topic{Summary: "Objects could not be checked", Advice: "The apply will find out."}
	unserved  = report.Topic{
		Summary: "Kinds are not served yet",
		Advice: "The apply waits for them until its timeout. " +
			"If nothing in this run installs their CRDs, install those first.",
	}
	withheld = report.Topic{
		Summary: "Write-only objects are left as they are",
		Advice: "yaml_body_wo is null, as it also is under ignore_changes. " +
			"To delete them, apply once with an empty List as yaml_body_wo.",
	}
	withheldAndMissing = report.Topic{
		Summary: "Write-only objects are missing",
		Advice: "They cannot be created while yaml_body_wo is null; " +
			"if it is in ignore_changes, take it out for one apply. " +
			"To do without them, apply once with an empty List as yaml_body_wo.",
	}
	externalDependency = report.Topic{
		Summary: "Dependencies are outside the bundle",
		Advice:  "They are not waited for. Use depends_on between resources.",
	}
	serverWarning = report.Topic{Summary: "The cluster warns"}
)

// Warnings of a refresh.
var (
	estimated = report.Topic{
		Summary: "Drift was checked without a dry run",
		Advice: "The declared fields were compared with the live ones instead, " +
			"which can mistake a value that the server rewrites.",
	}
	takenByOther = report.Topic{
		Summary: "Objects are no longer this bundle's",
		Advice:  "They are neither changed nor deleted. Take them out of the body, or set adopt to take them back.",
	}
	beingDeleted = report.Topic{
		Summary: "Objects are being deleted",
		Advice:  "The apply waits until they have gone, and creates them again.",
	}
	wrongCluster = report.Topic{
		Summary: "IS THIS THE RIGHT CLUSTER? None of the bundle's objects is in it",
		Advice: "Check the provider's connection arguments before you go on. " +
			"If the cluster was replaced or the objects were deleted, an apply creates them again. " +
			"Nothing that this bundle did not make is ever deleted.",
	}
)
