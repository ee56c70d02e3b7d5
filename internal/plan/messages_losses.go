package plan

import (
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

const (
	holdsDataSummary    = "Refusing to delete volumes and claims"
	replacesDataSummary = "Refusing a replacement that would delete volumes and claims"
	holdsOthersSummary  = "Refusing to delete what holds others' objects"

	wouldGoWith = "%s, which would go with %s"

	applySettingFirst = "A destroy sees only stored arguments, so apply the setting first. " +
		"If the resource is tainted and cannot be applied, run `terraform untaint` on it before that apply."
)

// dataTopic is the topic of a change that would delete data. The way out depends on why it deletes.
func dataTopic(run *Run, c Change) report.Topic {
	const keepThem = "To have the claims stay, name them in keep. To lose their data, set force_destroy = true."
	switch {
	case run.isPatch:
		return patchLosesData
	case run.Replacing:
		return report.Topic{
			Summary: replacesDataSummary,
			Advice: "-replace and replace_triggered_by delete the bundle's objects before they create them again. " +
				"To restart workloads instead, use triggers. " + keepThem,
		}
	case c.Desired != nil && kinds.IsStorage(c.Kind()):
		return report.Topic{
			Summary: holdsDataSummary,
			Advice:  "recreate would delete them. Undo the change, or set force_destroy = true.",
		}
	case c.Desired != nil:
		return report.Topic{Summary: holdsDataSummary, Advice: "Their data would be lost. Undo the change. " + keepThem}
	default:
		return report.Topic{
			Summary: holdsDataSummary,
			Advice:  "Their data would be lost. Put back what has left the body. " + keepThem,
		}
	}
}

// DescribeLoss returns the warning that names one of the change's Losses.
func (c Change) DescribeLoss(key ident.Key) *report.Problem {
	switch isData := kinds.IsStorage(key.GroupKind()); {
	case isData && len(c.ScaledAway) > 0:
		return ScaledDown.Errorf("%s, of %s", key, c.Name())
	case isData:
		return LosesData.Errorf("%s, which goes with %s", key, c.Name())
	default:
		return GoesToo.Errorf("%s, which goes with %s", key, c.Name())
	}
}

// The topics of other refusals to lose something.
var (
	HoldsOthers = report.Topic{
		Summary: holdsOthersSummary,
		Advice: "Delete or move those objects first, name the Namespace or CRD in keep, or set force_destroy = true " +
			"to delete them with it. " + applySettingFirst,
	}
	takesOthers = report.Topic{
		Summary: "Refusing to delete what owns others' objects",
		Advice: "Kubernetes deletes an object once all that its ownerReferences name have gone. Name these in keep " +
			"to have them detached, or set force_destroy = true to delete them too. " + applySettingFirst,
	}
	declaresOwner = report.Topic{
		Summary: "Refusing to delete the owner of a declared object",
		Advice: "The garbage collector would delete the object each time that it is applied. " +
			"Take the ownerReference out of its document.",
	}
	declaresNoOwner = report.Topic{
		Summary: "Refusing to give objects owners that do not exist",
		Advice: "The garbage collector would delete them at once. An ownerReference holds a UID, so one that was " +
			"copied from another cluster fits no object here. Take it out of the document.",
	}
	stillNeeded = report.Topic{
		Summary: "Refusing to recreate what an object that stays needs",
		Advice: "A declared or kept object wins over recreate and force_destroy. Undo the change. " +
			"If that object may be lost, take it out of keep and out of the body first.",
	}
	claimsUnknown = report.Topic{
		Summary: "Cannot check which PersistentVolumeClaims would be deleted",
		Advice: "A StatefulSet or a custom resource can take claims with it. Get that permission, " +
			"name the object in keep, or set force_destroy = true to go on without the check. " + applySettingFirst,
	}
	keptUnknown = report.Topic{
		Summary: "Cannot check that what keep names would stay",
		Advice:  "Get that permission, or narrow keep if it is not meant for these objects.",
	}
	brokenKind = report.Topic{
		Summary: "Cannot check what would be deleted",
		Advice: "Objects of that kind may go with the deleted ones. Repair its CRD or its conversion webhook, " +
			"or set force_destroy = true to go on without the check. " + applySettingFirst,
	}
	leavesClaims = report.Topic{
		Summary: "Refusing to move a StatefulSet away from its data",
		Advice: "Claims do not move with it, so its Pods would start on new, empty volumes. Undo the change. " +
			"If an empty start is meant, name the claims in keep, or set force_destroy = true.",
	}
	erasesVolume = report.Topic{
		Summary: "Volumes would be taken from their claims, or erased",
		Advice: "Kubernetes releases a volume whose claim it cannot find, and erases a released one unless its " +
			"reclaim policy is Retain. Undo the change, name the field in ignore_fields, " +
			"or set force_destroy = true. rename_namespaces changes spec.claimRef too.",
	}
	unforeseenData = report.Topic{
		Summary: "Refusing to delete data that the plan could not name",
		Advice: "It has appeared, or its owner has changed, since the plan was made. It was not deleted. " +
			"Plan again, without -refresh=false: that names it.",
	}
	holdFailed = report.Topic{
		Summary: "Cannot protect objects that are to stay",
		Advice: "They would go with their owners, so those were not deleted. To change an object's " +
			"ownerReferences takes the permission to patch it, and on some clusters to delete it.",
	}
)

// The topics of warnings about losses.
var (
	GoesToo = report.Topic{
		Summary: "Other objects will be deleted too",
		Advice: "Kubernetes deletes an object with its Namespace, its CRD, or the last of its owners. " +
			"To have one stay, name it in keep.",
	}
	LosesData = report.Topic{
		Summary: "Objects outside the bundle will be deleted, with their data",
		Advice:  "force_destroy allows this.",
	}
	ScaledDown = report.Topic{
		Summary: "PersistentVolumeClaims will be deleted, with their data",
		Advice: "The StatefulSet is scaled down, and has whenScaled: Delete " +
			"in its persistentVolumeClaimRetentionPolicy. " +
			"To keep them, set that to Retain, and apply it before you scale down.",
	}
	willLeaveClaims = report.Topic{
		Summary: "A StatefulSet will start on empty volumes",
		Advice:  "force_destroy allows this. The old claims are not deleted.",
	}
	willEraseVolume = report.Topic{
		Summary: "Volumes will be taken from their claims, or erased",
		Advice:  "force_destroy allows this.",
	}
	uncheckedKinds = report.Topic{
		Summary: "Some kinds were not checked for objects that go with the deleted ones",
		Advice: "You may not list them, or their API is down. " +
			"An object of these kinds goes unnamed if its ownerReferences name only objects that are deleted.",
	}
	stillHeld = report.Topic{
		Summary: "Objects that stay could not be detached, and have an ownerReference to themselves",
		Advice: "It keeps them from going with their owners, and does no harm. " +
			"Once those have gone, you can remove it with kubectl edit.",
	}
)
