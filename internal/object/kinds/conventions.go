package kinds

import (
	"slices"
	"strings"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

// This is the vocabulary that operators share for the state of an object. None of it is about one kind.

var (
	// MainConditions sum up an object. The first that it has must be true.
	MainConditions = []string{"Ready", "Available", "Succeeded"}
	// RequiredConditions must be true too, if the object has them.
	RequiredConditions = []string{
		"Accepted",   // Gateway API: the controller has taken the spec
		"Programmed", // Gateway API: the data plane has it
		"Synced",     // Crossplane: Ready may still be true of the old spec
	}
)

// Alarm is a condition that holds an object up whatever its others say.
type Alarm struct{ Type, Status string }

// Alarms are read beside Stalled, which is final, and Progressing, whose meaning depends on its reason.
var Alarms = []Alarm{
	{"Reconciling", "True"},   // kstatus
	{"Reconciled", "False"},   // Available is still true of the old spec
	{"NotReady", "True"},      // Strimzi reports it in place of Ready
	{"Degraded", "True"},      // Available stays true while some replicas are down
	{"Failed", "True"},        // kinds that imitate a Job
	{"ResolvedRefs", "False"}, // Gateway API: a backend or a certificate is missing
}

// Pauses holds the fields of a spec that stop an object on purpose, each with the value that does so.
var Pauses = map[string]any{
	"suspend": true, "suspended": true, "pause": true, "paused": true, "stopped": true, "hibernate": true,
	"running": false, "runStrategy": "Halted",
}

// The words of phases, and of conditions' types and reasons, in lower case.
var (
	// ActivityWords are good in a phase. As conditions, they are false of an object that is idle or done.
	ActivityWords = strings.Fields("running active created bound green up online")
	GoodWords     = slices.Concat(ActivityWords, strings.Fields(`ready available healthy ok valid succeeded success
		successful complete completed synced synchronized reconciled accepted applied deployed provisioned
		established installed configured connected compliant`))
	BadWords = strings.Fields(`failed failure failing error errors errored degraded unhealthy unavailable unready
		invalid rejected red noncompliant`)
	BusyWords = strings.Fields(`pending progressing progress waiting creating provisioning initializing initialising
		starting deploying installing updating upgrading reconciling scaling restarting configuring bootstrapping
		preparing applying promoting finalizing finalising stopping`)
	PausedWords = strings.Fields("paused suspended stopped hibernated halted")
	// OptionalWords say that a part is not in use.
	OptionalWords = strings.Fields("disabled skipped required needed applicable requested")
	// NewsWords mark what is not about the present state: UpgradeAvailable, lastSyncStatus or desiredState.
	NewsWords = strings.Fields("last previous desired target update updates upgrade backup")
	// DecisiveWords are in the types of the conditions that count even against a good phase.
	DecisiveWords = strings.Fields("healthy unhealthy completed")
	Negations     = strings.Fields("not no non partially")
)

// The fields of a status.
var (
	// PhaseFields hold a word. They may follow one of SubjectWords, or a word of the kind, as in clusterStatus.
	PhaseFields  = strings.Fields("phase state status health")
	SubjectWords = strings.Fields("current overall cluster app deployment stage sync")
	ReadyFlags   = strings.Fields("ready healthy readyToUse")
	ErrorFields  = strings.Fields("error errorMessage failureMessage failureReason")
	// FractionFields may hold a count such as 2/3, if their name has one of FractionWords.
	FractionFields = fieldpath.MustParseAll("status[*]", "status.scale[*]")
	FractionWords  = strings.Fields("ready replicas")
)

// ReplicaCounts says which counts must reach the first of the wanted ones that an object has.
var ReplicaCounts = []struct{ Wanted, Reached []fieldpath.Path }{
	{
		Wanted: fieldpath.MustParseAll("status.desiredReplicas", "spec.replicas", "status.replicas"),
		Reached: fieldpath.MustParseAll("status.readyReplicas", "status.availableReplicas",
			"status.updatedReadyReplicas"),
	},
	{ // kinds that imitate a DaemonSet
		Wanted:  fieldpath.MustParseAll("status.desiredNumberScheduled"),
		Reached: fieldpath.MustParseAll("status.numberReady"),
	},
}
