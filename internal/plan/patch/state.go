package patch

import (
	"github.com/kubeyaml/terraform-provider-kubeyaml/diff"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan"
)

// State is a kubeyaml_patch as Terraform stores it.
type State struct {
	Config   Config
	Complete bool
	Objects  map[string]string
	Record   Record
}

// ToUndo returns the objects of a destroy, which needs no body. isReplaced is true if a create follows.
func (s State) ToUndo(isReplaced bool) []Target {
	// The retry of a failed create must find the true earlier values, and not those that it had written.
	isRetried := isReplaced && s.Record.CreateFailed
	targets := s.Config.Targets(nil, s.Record, nil)
	for i := range targets {
		targets[i].Keep, targets[i].HasSuccessor = s.Config.KeepOnDestroy && !isRetried, isReplaced
	}
	return targets
}

// WasWritten reports whether a write of this apply has arrived at the object, or may have.
func (t Target) WasWritten() bool { return t.progress.wrote }

// NextRecord returns what to record of the targets that an apply has left.
func NextRecord(targets []Target) (record Record) {
	for _, t := range targets {
		isUndone := t.Document == nil && t.IsDone()
		if !isUndone && t.Recorded.UID != "" {
			record.Objects = append(record.Objects, t.Recorded)
		}
	}
	return record
}

// Refreshed shows drift in the objects attribute, and makes the state incomplete so that an apply repairs it.
// It never changes the record, since it may be looking at the wrong cluster.
func (s State) Refreshed(observed []Target) State {
	shown := s.Objects
	s.Objects = map[string]string{}
	for _, t := range observed {
		hasDrifted := t.Live == nil || Decide(t).Drifted()
		s.Complete = s.Complete && !hasDrifted
		if key := t.Document.Key.String(); t.Live != nil {
			s.Objects[key] = t.show(hasDrifted, shown[key])
		}
	}
	return s
}

// show renders a document with the live values wherever an apply would change them.
func (t Target) show(hasDrifted bool, shown string) string {
	document := t.Document
	if !hasDrifted {
		return document.View.Show(document.Content, document.Content, shown)
	}
	projected := diff.Project(document.Content, t.Live, t.Applied, t.Config.Manager())
	// It is shown as another's object, which conceals its values if a bundle has masked any of them.
	c := plan.Change{Object: plan.Object{Desired: document}, Ownership: plan.Foreign}
	return plan.Comparison{Live: t.Live, Projected: projected}.Show(c, shown)
}
