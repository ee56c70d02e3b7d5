package plan

import (
	"cmp"
	"maps"
	"runtime"
	"slices"
	"sync"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldset"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/marks"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/state/inventory"
)

// A refresh records drift in the inventory, and shows it in the objects attribute: the live value of a field that an
// apply would change, and no key for an object that is missing. It never drops an entry, since it may be looking at
// the wrong cluster. It asks for more than an object's metadata only if that shows an edit, or if the schema of
// its kind has changed (schemadrift.go).

// refreshed is one object after a refresh.
type refreshed struct {
	entry    inventory.Entry
	shown    string // its value in the objects attribute, or "" for none
	warnings []*report.Problem
	// needs is what must be answered before the rest counts.
	needs []Question
}

// Removable answers ManualFields.
type Removable struct {
	// Places would be gone, or have another value, after their removal. The others hold a default.
	Places []fieldset.Place
	// IsGuess is true if the server refused the dry run, so that Places are all those that the object has.
	IsGuess bool
}

// refresh holds what the objects of one refresh share.
type refresh struct {
	*Plan
	evidence Evidence
}

func makeRefresh(run *Run, objects []Object, evidence Evidence) *Plan {
	p := &Plan{Run: run, Emptied: IsEmptied(run, objects), Changes: make([]Change, len(objects))}
	if run.documents == nil {
		run.documents = sync.OnceValues(func() (map[ident.Key]Object, error) { return documentsOf(run.Prior) })
	}
	p.refreshed = parallel.Map(runtime.GOMAXPROCS(0), objects, refresh{p, evidence}.object)
	for i, r := range p.refreshed {
		p.Changes[i], p.Needs = Change{Object: objects[i]}, append(p.Needs, r.needs...)
		for _, warning := range r.warnings {
			p.Changes[i] = p.Changes[i].warn(warning)
		}
	}
	return p
}

func refreshedState(p *Plan) State {
	state := p.Run.Prior
	state.Objects, state.Inventory.Entries = maps.Clone(state.Objects), nil
	state.Inventory.Format = inventory.Format
	for i, r := range p.refreshed { // of two entries with one key, the later is the declared one
		state.Inventory.Entries = append(state.Inventory.Entries, r.entry)
		if key := r.entry.Key.String(); r.shown == "" {
			delete(state.Objects, key)
		} else {
			state.Objects[key] = r.shown
		}
		if !r.entry.PruneWaits && len(WrongMarks(p.Run, p.Changes[i].Object)) > 0 {
			state.Complete = false // an apply corrects them
		}
	}
	return state
}

// WhyUnconverted returns nil unless the object's conversion webhook is down.
func (o Object) WhyUnconverted() error {
	if api.IsConversionDown(o.Live.Err) {
		return o.Live.Err
	}
	return o.Live.Unconverted
}

func (f refresh) object(o Object) refreshed {
	if o.Recorded.PruneWaits {
		return f.waitingPrune(o)
	}
	entry, warnings := checkSchema(f.Run, o)
	o.Recorded = &entry
	return f.drift(o).warn(warnings...)
}

func (f refresh) drift(o Object) refreshed {
	run := f.Run
	r := refreshed{entry: *o.Recorded, shown: run.Prior.Objects[o.Recorded.Key.String()]}
	mayDiffer := r.noteMetadata(run, o, f.Emptied)
	if err := o.WhyUnconverted(); err != nil {
		return r.warn(unconverted.Errorf("%s: %s", o.Name(), o.Explain(err)))
	}
	manualStamp := manualStampOf(run, o)
	if manualStamp == "" {
		r.entry.Manual, r.entry.ManualStamp = nil, ""
	}
	wasEditedByHand := manualStamp != r.entry.ManualStamp
	mayRevert := run.Config.ManualChanges == input.RevertManualChanges && manualStamp != ""
	if !mayDiffer && !wasEditedByHand && !mayRevert {
		return r
	}
	stored, err := run.documents()
	if err != nil {
		return r.warn(Unchecked.Errorf("The stored body cannot be read, so drift was not looked for: %v", err))
	}
	// Without a document it is waiting to be pruned. In another version it cannot be compared.
	document := stored[o.Recorded.Identity()]
	if document.Desired == nil || document.Desired.Version != o.Live.Ref.Version {
		return r
	}
	c := Change{Object: o, Ownership: ownershipOf(run, o)}
	c.Desired, c.DefinedBy = document.Desired, document.DefinedBy
	if wasEditedByHand {
		r.entry.ManualStamp = manualStamp
		r.entry.Manual, r.needs = f.manualChanges(c)
	}
	c.Recorded = new(r.entry)
	if len(r.needs) > 0 || (!mayDiffer && len(revertedFields(run, c.Object)) == 0) {
		return r
	}
	return f.compare(c, r)
}

// noteMetadata records what an object's metadata tells, and reports whether its fields must be compared.
// emptied is what IsEmptied says of the bundle.
func (r *refreshed) noteMetadata(run *Run, o Object, emptied bool) (mayDiffer bool) {
	entry, ownership := o.entry(), ownershipOf(run, o)
	isLeaving := o.Live.Gone() || (ownership == Owned && o.Live.Terminating())
	switch {
	case o.Live.Presence == api.Unknown:
	case isLeaving && entry.SelfDeleting && !entry.Pending && !emptied: // it has deleted itself, which is no drift
	case o.Live.Gone():
		*r = r.missing()
	case !slices.Contains([]Ownership{Owned, Imported, Resumed, Predecessor}, ownership):
		*r = r.missing().warn(noLongerOurs.Errorf("%s: %s", o.Name(), DescribeOwner(o.Live.Meta)))
	case o.Live.Terminating():
		*r = r.missing().warn(terminating.Errorf("%s: %s", o.Name(), api.DescribeFinalizers(o.Live.Meta)))
	default:
		r.notePresence(run, o)
		isComparable := !entry.WriteOnly && !entry.Skipped && ownership != Imported && ownership != Resumed
		return isComparable && entry.Stamp != inventory.Stamp(o.Live.Meta, run.Config.FieldManager)
	}
	return false
}

func (r *refreshed) notePresence(run *Run, o Object) {
	r.entry.UID, r.entry.Namespace = o.Live.UID(), o.ID.Namespace
	r.entry.Generation = generationToRecord(o.Live)
	if marks.Of(o.Live.Meta).ID == run.Prior.ID {
		r.entry.Predecessor, r.entry.TakenFrom = "", ""
	}
	if r.entry.WriteOnly && !r.entry.Pending {
		r.entry.Drift = inventory.NoDrift
		r.shown = cmp.Or(r.shown, input.WriteOnlyStub(r.entry.Key, r.entry.Version, r.entry.BodyVersion))
	} else if r.shown == "" { // it is back, and counts as changed until it has been compared
		r.entry.Drift, r.shown = inventory.Changed, input.Stub(r.entry.Key, r.entry.Version)
	}
}

func (r refreshed) missing() refreshed {
	r.entry.Drift, r.entry.Stamp, r.shown = inventory.Missing, "", ""
	return r
}

func (r refreshed) warn(warnings ...*report.Problem) refreshed {
	r.warnings = append(r.warnings, warnings...)
	return r
}

// documentsOf returns the declared objects of a state, by the identity of their entries.
func documentsOf(state State) (map[ident.Key]Object, error) {
	b, err := input.Build(state.Config.Source)
	if err != nil {
		return nil, err
	}
	documents := map[ident.Key]Object{}
	for _, o := range Pair(state.Config.Namespace, b.Objects, state.Inventory.Entries) {
		if o.Recorded != nil {
			documents[o.Recorded.Identity()] = o
		}
	}
	return documents, nil
}

// manualChanges returns the fields that people have added to an object.
func (f refresh) manualChanges(c Change) (found []inventory.ManualField, needs []Question) {
	candidates := ManualCandidates(f.Run, c.Object)
	removable, isAnswered := f.evidence.Removable[c.ID]
	if len(candidates) > 0 && !isAnswered {
		return nil, []Question{{Subject: ManualFields, Change: c}}
	}
	for _, field := range candidates {
		mayBeDefault := removable.IsGuess && !isCertainlyManual(c.Object, field)
		if !mayBeDefault && slices.ContainsFunc(removable.Places, field.Place.Equal) {
			field.Place = concealedPlace(f.Run, c.Object, field.Place)
			found = append(found, field)
		}
	}
	return found, nil
}

// compare completes the refresh of an object whose fields may differ from its document's.
func (f refresh) compare(c Change, r refreshed) refreshed {
	comparison, isAnswered := f.evidence.Comparisons[c.ID]
	isExact := comparison.Refusal == nil
	switch {
	case !isAnswered:
		r.needs = []Question{{Subject: Difference, Change: c}}
		return r
	case comparison.Live == nil:
		return r.missing()
	}
	r.entry.Stamp, r.warnings = "", comparison.WarnIfEstimated(c)
	if r.entry.Pending && !isExact { // an estimate takes what we own for what we declare, which is not so here
		return r
	}
	reverted := revertedFields(f.Run, c.Object)
	r.entry.Drift = inventory.Changed
	if !comparison.differsFrom(c.Desired) {
		r.entry.Drift = inventory.NoDrift
		if isExact && !r.entry.Pending && len(reverted) == 0 {
			r.entry.Stamp = inventory.Stamp(c.Live.Meta, f.Run.Config.FieldManager)
		}
	}
	for _, field := range reverted { // so that the plan shows them going
		comparison.Projected = field.Place.Copy(comparison.Live, comparison.Projected)
	}
	r.shown = comparison.Show(c, f.Run.Prior.Objects[r.entry.Key.String()])
	return r
}

// WrongMarks says how an object's labels and its annotation differ from what a finished apply leaves.
func WrongMarks(run *Run, o Object) []string {
	if ownershipOf(run, o) != Owned {
		return nil
	}
	var faults []string
	owner := marks.Of(o.Live.Meta)
	if owner.ID != run.Prior.ID {
		faults = append(faults, "the label "+marks.IDLabel+" has been removed")
	}
	if owner.Name != run.Config.Name {
		faults = append(faults, "the annotation "+marks.NameAnnotation+" has been removed or changed")
	}
	for _, label := range marks.Temporary(o.Live.Meta) {
		faults = append(faults, "it still has the temporary label "+label)
	}
	return faults
}
