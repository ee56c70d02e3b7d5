package ready

import (
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/hooks"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
)

// Doubt says why an object counts as ready only for lack of a sign against it.
type Doubt int

// The doubts.
const (
	NoDoubt   Doubt = iota
	NoStatus        // no operator has reported on it, though one may be about to
	NoSign          // its status says nothing either way, though what it owns may
	OldStatus       // its status is from before an edit, and would not show that
)

// A sign reads one convention that operators share. tells is false if the object does not follow it.
type sign func(object map[string]any) (status Status, tells bool)

// firmSigns settle the matter. The first that tells counts.
var firmSigns = []sign{byPause, byGeneration, byKindsRow, byConditions}

// looseSigns are for an object that has no firm one. It is ready if one speaks for it, and none against it.
var looseSigns = []sign{byPartConditions, byPhase, byFlags, byReplicas, byFractions}

// custom judges a custom resource by what it says of itself. To block a healthy object
// is the worse mistake, so one with no sign either way is ready, with a Doubt.
func custom(object map[string]any) Status {
	if status, tells := byFirmSigns(object); tells {
		return status
	}
	if !hasStatus(object) {
		return Status{Doubt: NoStatus}
	}
	if status, tells := byAll(object, looseSigns...); tells {
		return status
	}
	return byErrorField(object)
}

func byFirmSigns(object map[string]any) (status Status, tells bool) {
	for _, read := range firmSigns {
		if status, tells := read(object); tells {
			return status, true
		}
	}
	return Status{}, false
}

// byAll returns the first sign against an object.
func byAll(object map[string]any, signs ...sign) (status Status, tells bool) {
	for _, read := range signs {
		status, signTells := read(object)
		if !status.Ready() {
			return status, true
		}
		tells = tells || signTells
	}
	return Status{}, tells
}

// hasStatus reports whether a status holds more than empty values and the placeholders that a CRD fills in.
func hasStatus(object map[string]any) bool {
	status, isMapping := object["status"].(map[string]any)
	if !isMapping {
		return !isEmpty(object["status"])
	}
	for name, value := range status {
		if !isEmpty(value) && (name != "conditions" || !hasOnlyPlaceholders(status)) {
			return true
		}
	}
	return false
}

func isEmpty(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		return len(value) == 0
	case []any:
		return len(value) == 0
	default:
		return value == nil || value == ""
	}
}

// byPause lets an object pass that is stopped on purpose. Its operator may never look at it again.
func byPause(object map[string]any) (Status, bool) {
	if mustComplete(object) {
		return Status{}, false
	}
	for field, value := range kinds.Pauses {
		if fieldpath.Get(object, "spec", field) == value {
			return Status{}, true
		}
	}
	// Only a current status counts, since this apply may be the one that resumes the object.
	return Status{}, reportsPause(object) && observedLags(object).Ready() && !isResumed(object)
}

func reportsPause(object map[string]any) bool {
	for _, c := range conditionsIn(object["status"]) {
		if c.is("True") && isOnly(c.name, kinds.PausedWords) && lags(object, c.generation).Ready() {
			return true
		}
	}
	isScaledToZero := fieldpath.Get(object, "spec", "replicas") == int64(0) && hasStatus(object)
	return isScaledToZero || isOnly(fieldpath.Text(object, "status", "phase"), kinds.PausedWords) ||
		isOnly(fieldpath.Text(object, "status", "state"), kinds.PausedWords)
}

// isResumed reports whether the spec says in so many words that the object is to run.
func isResumed(object map[string]any) bool {
	for field, paused := range kinds.Pauses {
		if value, isSwitch := fieldpath.Get(object, "spec", field).(bool); isSwitch && value != paused {
			return true
		}
	}
	return false
}

func byGeneration(object map[string]any) (Status, bool) {
	status := observedLags(object)
	return status, !status.Ready()
}

// mustComplete reports whether an object is a hook of a custom kind that runs to an end.
func mustComplete(object map[string]any) bool {
	return kinds.StateOf(kindOf(object)).Ends && hooks.Of(object).IsHook()
}
