package plan

import "github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"

// A patch gets a bundle's messages, with advice of its own: it has no keep, and its destroy is a write.

const (
	ifRestoring = ` If the patch is being destroyed, on_destroy = "keep" leaves the fields as they are. ` +
		applySettingFirst
	undoOrForce = "Undo the change, or set force_destroy = true." + ifRestoring
)

// The topics that only a patch has.
var (
	patchLosesData = report.Topic{Summary: holdsDataSummary, Advice: "Their data would be lost. " + undoOrForce}
	losesOwners    = report.Topic{
		Summary: "Refusing to leave objects without an owner that exists",
		Advice: "No owner has that name and uid, or it is being deleted, so the garbage collector would delete " +
			"the object. An owner must be in the object's namespace, or in none. " + undoOrForce,
	}
	ownersUnknown = report.Topic{
		Summary: "Cannot check that objects keep an owner",
		Advice: "The garbage collector deletes an object if none of its owners exists. Make the owner readable, " +
			"or set force_destroy = true to go on without the check." + ifRestoring,
	}
	willBeCollected = report.Topic{
		Summary: "The garbage collector will delete patched objects",
		Advice:  "Each of these owners is missing, is being deleted or cannot be read. force_destroy allows this.",
	}
	replacementRestores = report.Topic{
		Summary: replacesDataSummary,
		Advice: "A replacement restores the earlier values, and no plan shows what that deletes. Change the patch " +
			"in place, or destroy it in a run of its own. If it is tainted, run `terraform untaint` first. " +
			"If the old instance is deposed, plan again: that names them.",
	}
)

// topicsOfPatch replaces the topics that would be untrue of a patch.
var topicsOfPatch = map[report.Topic]report.Topic{
	takesOthers: withAdvice(takesOthers,
		"Kubernetes deletes an object once all that its ownerReferences name have gone. "+undoOrForce),
	erasesVolume: withAdvice(erasesVolume, "Kubernetes releases a volume whose claim it cannot find, "+
		"and erases a released one unless its reclaim policy is Retain. "+undoOrForce),
	unforeseenData: withAdvice(unforeseenData, "The cluster has changed since the plan was made, or the plan "+
		"did not look at it. It was not deleted. Plan again, without -refresh=false: that names it."),
	ErasesFields:   withAdvice(ErasesFields, ErasesFields.Advice+ifRestoring),
	MayEraseFields: withAdvice(MayEraseFields, MayEraseFields.Advice+ifRestoring),
	GoesToo: withAdvice(GoesToo,
		"Kubernetes deletes an object with its Namespace, its CRD, or the last of its owners."),
	LosesData: {Summary: "Volumes and claims will be deleted, with their data", Advice: LosesData.Advice},
}

func withAdvice(topic report.Topic, advice string) report.Topic {
	topic.Advice = advice
	return topic
}

func wordedForPatch(run *Run, problem *report.Problem) *report.Problem {
	worded := *problem
	if topic, isReplaced := topicsOfPatch[problem.Topic]; isReplaced {
		worded.Topic = topic
	}
	if run.Replacing && problem.Topic == unforeseenData {
		worded.Topic = replacementRestores
	}
	return &worded
}
