package patch

import "github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"

// The errors of a patch.
var (
	patchInvalid = report.Topic{
		Summary: "The cluster refuses the patch",
		Advice: "This was a dry run, and nothing was written. Correct the document. " +
			"If a field of the live object rules it out, name that in remove_fields.",
	}
	patchTainted = report.Topic{
		Summary: "The patch was not finished",
		Advice: "The earlier values are in state. The next apply restores them and patches again; " +
			"after terraform untaint, it goes on from here instead. A destroy does what on_destroy says.",
	}
)

// The warnings of a patch.
var (
	targetMissing = report.Topic{
		Summary: "Objects to patch do not exist yet",
		Advice:  "A patch never creates an object. The apply waits for these until its timeout.",
	}
	targetGone = report.Topic{
		Summary: "Patched objects no longer exist",
		Advice:  "There is nothing to restore in them.",
	}
	targetReplaced = report.Topic{
		Summary: "Patched objects have been replaced",
		Advice:  "The apply patches the new ones.",
	}
	patchUnchecked = report.Topic{
		Summary: "The patch could not be checked",
		Advice:  "The apply checks it before it writes.",
	}
	patchRetried = report.Topic{
		Summary: "The last create of this patch failed",
		Advice:  "To go on from where it stopped instead, run terraform untaint first.",
	}
)
