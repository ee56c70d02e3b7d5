package patch

import (
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// The topics of refusals.
var (
	badPatch   = report.Topic{Summary: "Invalid patch"}
	noDocument = report.Topic{
		Summary: "Pattern matches nothing",
		Advice: "A patch changes only the objects that yaml_body names. " +
			"A document with just apiVersion, kind and metadata.name is enough.",
	}
	unreadableRecord = report.Topic{
		Summary: "Cannot read the earlier values",
		Advice:  "Go back to an earlier version of the state, or give up these values with terraform state rm.",
	}
	conflicting = report.Topic{
		Summary: "Fields belong to other managers",
		Advice:  "Set force_conflicts = true to take them, or leave them out of the patch.",
	}
	fightWithBundle = report.Topic{
		Summary: "Fields are set by both a bundle and a patch",
		Advice: "Each would undo the other, whatever force_conflicts says. Make the change in the bundle. " +
			"To move the field to the patch, take it out of the bundle's body and apply that first.",
	}
	renamed = report.Topic{
		Summary: "A patch is destroyed and created at once",
		Advice: "Terraform may do these in either order, so the destroy could undo the new patch. " +
			"If you have renamed the resource, add a moved block. Otherwise, destroy the old one first.",
	}
	sameName = report.Topic{
		Summary: "Two patches have the same name",
		Advice:  "The name makes the field manager, so each would undo the other. Give each a name of its own.",
	}
	fightWithPatch = report.Topic{
		Summary: "Fields are set by two patches",
		Advice: "Each would undo the other, whatever force_conflicts says. To move a field, take it out of one " +
			"patch and apply that first. If you have renamed the resource, add a moved block. " +
			"If the other patch is in no state any more, give this one its name.",
	}
)

// unlessHandedOver is needed because a create cannot tell a replacement from a lost state.
const unlessHandedOver = "In a replacement under create_before_destroy, nothing is lost: " +
	"the old instance still has the values, and its destroy hands them over."

// The topics of warnings.
var (
	willChange      = report.Topic{Summary: "Fields will be patched"}
	willRestore     = report.Topic{Summary: "Fields will be restored"}
	nothingToRemove = report.Topic{
		Summary: "Paths of remove_fields lead to nothing",
		Advice: "If such a field appears, a later apply removes it. " +
			`A key with a dot in it is written annotations["a.b/c"].`,
	}
	changedSince = report.Topic{
		Summary: "Fields are left as they are",
		Advice:  "They are no longer this patch's alone, so their earlier values do not come back.",
	}
	refusedBack = report.Topic{
		Summary: "The cluster refuses some earlier values",
		Advice: "The server dropped or changed these because of the patch, and does not take them back. Another " +
			"object may have the port or the address now, or another field rules them out. All else is restored.",
	}
	earlierLost = report.Topic{
		Summary: "Earlier values are not known",
		Advice: "A patch of this name has written these fields, and this resource's state does not have what they " +
			"were before: an apply was killed, or the state was lost. A destroy will leave them as they are. " +
			"If another resource uses this name for the same object, rename one of them. " + unlessHandedOver,
	}
	cannotRestore = report.Topic{
		Summary: "Fields cannot be restored",
		Advice: "Their earlier values were lost with the state of an apply, so they are left as they are. " +
			unlessHandedOver,
	}
)

// The topics of ops that fail.
var (
	patchFailed   = report.Topic{Summary: "Patching objects failed", Advice: plan.ResumeAdvice}
	RestoreFailed = report.Topic{
		Summary: "Restoring fields failed",
		Advice: "Their earlier values are still in state. Remove the cause and run again. " +
			`If the cluster will never take them back, destroy the patch with on_destroy = "keep".`,
	}
	targetNeverCame = report.Topic{
		Summary: "Objects to patch do not exist",
		Advice:  "A patch never creates an object. Check the name and the namespace, or raise timeouts.",
	}
	patchedNotReady = report.Topic{
		Summary: "Patched objects are not ready",
		Advice:  plan.ResumeAdvice + " To not wait, set wait = false and leave out wait_for.",
	}
)
