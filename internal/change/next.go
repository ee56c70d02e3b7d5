package change

import (
	"cmp"
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/hooks"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/marks"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/state/inventory"
)

// Result is what became of a change.
type Result int

// The results.
const (
	Unfinished   Result = iota // it failed or is under way, and no document was stored
	MayBeWritten               // the write may have arrived, though its answer did not
	Written
	AlreadyApplied // it was as declared, or has been relabelled
	Succeeded      // it is as declared, and labelled with this bundle as its successor
	Unlabelled     // temporary labels were taken off it, and nothing else had changed since it was written
	JobFailed      // a hook or a self-deleting Job has failed, and must not count as done once it has gone
	HookCompleted  // or is not waited for; from now on it may go
	Deleting       // its deletion is under way
	Changed        // it is no longer as the prune judged it, and was left alone
	Removed        // it is no longer the bundle's: deleted, released or forgotten
)

// Deletion says whether a worker has asked for an object's deletion.
type Deletion int

// The kinds of Deletion, from none to certain.
const (
	NotDeleted   Deletion = iota
	MayBeDeleted          // the request got no answer
	WasDeleted
)

// Outcome is what a worker hands back.
type Outcome struct {
	ID     ident.Key
	Result Result
	// Live is the object as it was last seen.
	Live     api.Observation
	Deletion Deletion
	Warnings []*report.Problem
	Err      error
}

// Outcome returns an outcome of the change that leaves the object as it was observed.
func (c Change) Outcome(result Result, err error) Outcome {
	return Outcome{ID: c.ID, Result: result, Live: c.Live, Err: err}
}

func byObject(outcomes []Outcome) map[ident.Key][]Outcome {
	byID := make(map[ident.Key][]Outcome, len(outcomes))
	for _, outcome := range outcomes {
		byID[outcome.ID] = append(byID[outcome.ID], outcome)
	}
	return byID
}

// record is an object after its outcomes.
type record struct {
	entry       inventory.Entry
	inInventory bool
	live        api.Observation
	written     bool
	asDeclared  bool
	failed      bool
}

func (s Set) replay(c Change, outcomes []Outcome) record {
	r := record{entry: c.entry(), inInventory: c.Recorded != nil, live: c.Live}
	if c.Desired != nil {
		r.start(s.Policy, c)
	}
	for _, outcome := range outcomes {
		if outcome.Live.Presence != api.Unknown {
			r.live = outcome.Live
		}
		if c.Desired != nil && r.live.Served() {
			r.entry.Namespace = r.live.Ref.Namespace
		}
		switch outcome.Result {
		case MayBeWritten: // if so, the object carries the id, and this entry finds it
			r.inInventory = true
		case Written:
			r.inInventory, r.written = true, true
			r.entry = inventory.Entry{
				Namespace: r.entry.Namespace, Keep: r.entry.Keep, DependsOn: r.entry.DependsOn,
				UID: r.live.UID(), Stamp: inventory.Stamp(r.live.Meta, s.Policy.Config.FieldManager),
			}
			r.finish(s.Policy, c.Desired)
		case Succeeded:
			r.inInventory, r.entry.Pending, r.entry.Stamp = true, false, ""
			r.entry.UID, r.entry.Predecessor = r.live.UID(), marks.Of(r.live.Meta).ID
			r.finish(s.Policy, c.Desired)
		case Unlabelled:
			r.entry.Stamp = inventory.Stamp(r.live.Meta, s.Policy.Config.FieldManager)
		case AlreadyApplied:
			r.finish(s.Policy, c.Desired)
		case JobFailed:
			r.entry.Pending, r.failed = true, true
		case HookCompleted:
			r.entry.SelfDeleting = true
		case Removed:
			r.inInventory = false
		case Unfinished, Deleting, Changed:
		}
	}
	if c.Desired != nil {
		r.noteRestart(s.Policy, c)
	}
	return r
}

// noteRestart keeps a restart in the inventory until the object shows that it was made.
func (r *record) noteRestart(p Policy, c Change) {
	r.entry.Restart, r.entry.Reads = c.Restart.ID, nil
	isNewPod := c.Kind() == kinds.Pod && r.written // which carries no id
	if c.Restart.ID != "" && (hasRestarted(r.live, c.Restart.ID) || isNewPod) {
		r.entry.Restart, r.written = "", true // also without its document, so that it is awaited
	}
	if r.failed && c.RunsAsHook() { // the run that failed may carry this apply's id
		r.entry.Restart = p.RestartID + "-retry"
	}
	if c.Desired.WriteOnly {
		r.entry.Reads = c.Reads
	}
}

// start is how a declared object is recorded if the apply never reaches it.
func (r *record) start(p Policy, c Change) {
	mustCreate := c.Action == Create
	r.entry.Pending = (c.ContentChanged && !p.onlyMovesJob(c)) || mustCreate
	r.entry.Key = cmp.Or(r.entry.Key, c.Desired.Key)
	r.entry.Version = cmp.Or(r.entry.Version, c.Desired.Version)
	r.entry.Namespace = c.ID.Namespace
	r.entry.Keep = p.Config.Keep.Matches(c.PatternKey)
	r.entry.DependsOn = c.Desired.DependsOn
	if c.Ownership == Resumed { // so that it stays resumable, whatever becomes of the label that said so
		r.inInventory, r.entry.UID, r.entry.TakenFrom = true, c.Live.UID(), marks.Of(c.Live.Meta).ID
	}
	if r.entry.PassedOver = c.PassedOver; c.PassedOver { // there is nothing for the apply to reach
		r.inInventory, r.entry.SelfDeleting = true, true
		r.entry.Pending, r.entry.Imported = false, false
		r.finish(p, c.Desired)
	}
}

func (r *record) finish(p Policy, desired *input.Object) {
	r.asDeclared = true
	r.entry.Key, r.entry.Version = desired.Key, desired.Version
	if desired.Withheld() {
		return
	}
	isCompletedHook := r.entry.SelfDeleting && hooks.Runs(desired.Content)
	r.entry.WriteOnly, r.entry.SelfDeleting = desired.WriteOnly, desired.SelfDeleting() || isCompletedHook
	r.entry.Drift, r.entry.BodyVersion, r.entry.Document = inventory.NoDrift, nil, digestOfJob(desired)
	if desired.WriteOnly {
		r.entry.BodyVersion = p.Config.WriteOnlyVersion
	}
}

// After returns the set's objects as the outcomes have left them, to decide on again.
func (s Set) After(outcomes []Outcome) []Object {
	objects := make([]Object, 0, len(s.Declared)+len(s.Removed))
	byID := byObject(outcomes)
	for _, c := range s.All() {
		r := s.replay(c, byID[c.ID])
		o := c.withLive(r.live)
		if r.inInventory {
			o.Recorded = &r.entry
		}
		objects = append(objects, o)
	}
	return objects
}

// NextState records the truth: what was done as planned, and everything else as it was.
// planned is the objects attribute that the plan showed, and finished says whether all of the set was executed.
func NextState(set Set, outcomes []Outcome, planned map[string]string, finished bool) State {
	p, byID := set.Policy, byObject(outcomes)
	state := State{ID: p.Prior.ID, Config: p.Config, Complete: finished, Objects: map[string]string{}}
	state.Inventory = inventory.Inventory{Format: inventory.Format, RecordsDrift: true}
	state.Inventory.Installing = set.Installs && !finished

	// Of two entries with one key, as after a change of namespace, the declared one comes last and is shown.
	for _, c := range slices.Concat(set.Removed, set.Declared) {
		r := set.replay(c, byID[c.ID])
		if wasPruned := finished && c.Desired == nil; wasPruned || !r.inInventory {
			continue
		}
		if finished && c.RunsAsHook() { // also one that an older release ran, and this apply did not wait for
			r.entry.SelfDeleting = true
		}
		// An older release may have read the same document in another way. The next refresh then finds the difference.
		key := r.entry.Key.String()
		isShownAnew := r.asDeclared && !r.written && planned[key] != p.Prior.Objects[key]
		if r.entry.Pending || isShownAnew {
			r.entry.Stamp = ""
		}
		// The state is about to lose the previous document, and with it what the retry has to remove.
		if c.Intent() == Update && !r.written && !c.Desired.WriteOnly {
			r.entry.Dropped = p.fieldsToRemember(c)
		}
		state.Inventory.Entries = append(state.Inventory.Entries, r.entry)
		if shown := p.show(r, planned); shown != "" {
			state.Objects[key] = shown
		}
	}
	if finished {
		state.Objects = planned // which also has any second key of a cluster-scoped object
		state.Inventory.Shown = inventory.Digest(planned)
	}
	return state
}

// show returns an object's value in the objects attribute, or "" for none.
func (p Policy) show(r record, planned map[string]string) string {
	key, ownership := r.entry.Key.String(), p.Ownership(Object{Recorded: &r.entry, Live: r.live})
	switch {
	case r.asDeclared:
		return planned[key]
	case r.live.Gone() && !r.entry.SelfDeleting:
		return ""
	case p.Prior.Objects[key] == "" && (ownership == Owned || ownership == Resumed):
		return input.Stub(r.entry.Key, r.entry.Version)
	default:
		return p.Prior.Objects[key]
	}
}

// Deletions says, for an apply that has failed, which objects it had deleted by then.
func (s Set) Deletions(outcomes []Outcome) []string {
	var lines []string
	byID, deletions := byObject(outcomes), map[ident.Key]Deletion{}
	for _, outcome := range outcomes {
		deletions[outcome.ID] = max(deletions[outcome.ID], outcome.Deletion)
	}
	for _, c := range s.All() {
		deletion := deletions[c.ID]
		for _, container := range c.containers() {
			if c.Live.Exists() { // it has gone with its Namespace or CRD
				deletion = max(deletion, deletions[container])
			}
		}
		switch {
		case deletion == NotDeleted:
		case c.Desired != nil && s.replay(c, byID[c.ID]).written:
			lines = append(lines, c.Name()+": deleted and created again")
		case deletion == MayBeDeleted:
			lines = append(lines, c.Name()+": its deletion was asked for, and got no answer")
		case c.Desired != nil:
			lines = append(lines, c.Name()+": deleted, and not created again yet")
		default:
			lines = append(lines, c.Name()+": pruned")
		}
	}
	return lines
}
