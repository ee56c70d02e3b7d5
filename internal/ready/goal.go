package ready

import (
	"errors"
	"fmt"
	"strings"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/fieldpath"
)

// Goal is what a wait_for block asks for: a condition, or a field.
type Goal struct {
	Condition, Status string
	Field             fieldpath.Path
	Value             *string // nil for any value that is not empty
}

// ParseGoal reads a wait_for block's arguments; those that are not set are nil.
func ParseGoal(condition, field, value *string) (Goal, error) {
	switch {
	case (condition == nil) == (field == nil):
		return Goal{}, errors.New("set either condition or field")
	case field != nil:
		path, err := fieldpath.Parse(*field)
		return Goal{Field: path, Value: value}, err
	case value != nil:
		return Goal{}, errors.New(`value goes with field; write a condition's status as "Ready=False"`)
	}
	name, status, hasStatus := strings.Cut(*condition, "=")
	if !hasStatus {
		status = "True"
	}
	goal := Goal{Condition: strings.TrimSpace(name), Status: strings.TrimSpace(status)}
	if goal.Condition == "" || goal.Status == "" || strings.Contains(status, "=") {
		return Goal{}, fmt.Errorf(`%q is not a condition; write "Ready" or "Ready=False"`, *condition)
	}
	return goal, nil
}

func (g Goal) String() string {
	switch {
	case g.Field == nil:
		return g.Condition + "=" + g.Status
	case g.Value == nil:
		return g.Field.String()
	default:
		return fmt.Sprintf("%s = %q", g.Field, *g.Value)
	}
}

// Contradicts reports whether an object that meets the goal cannot be ready as well.
func (g Goal) Contradicts() bool {
	wantsTrue := strings.EqualFold(g.Status, "True")
	switch strings.ToLower(g.Condition) {
	case "ready", "available":
		return !wantsTrue
	case "failed", "stalled", "reconciling":
		return wantsTrue
	default:
		return false
	}
}

// CheckAll returns the first goal that a live object does not meet.
func CheckAll(goals []Goal, object map[string]any) Status {
	for _, goal := range goals {
		if status := goal.Check(object); !status.Ready() {
			return waiting("wait_for wants %s, and %s", goal, status.Reason)
		}
	}
	return Status{}
}

// Check judges a live object. It never quotes a field's value, which may be a secret.
func (g Goal) Check(object map[string]any) Status {
	if g.Field != nil {
		return g.checkField(object)
	}
	c := conditionOf(object, g.Condition)
	if !c.is(g.Status) {
		return Status{Reason: c.String()}
	}
	if c.generation != nil {
		return lags(object, c.generation)
	}
	return lags(object, fieldpath.Get(object, "status", "observedGeneration"))
}

func (g Goal) checkField(object map[string]any) Status {
	found := g.Field.Find(object)
	if len(found) == 0 {
		return waiting("%s is not set", g.Field)
	}
	for _, f := range found {
		leaves := fieldpath.Leaves(f)
		switch {
		case g.Value != nil && fmt.Sprint(f.Value) != *g.Value:
			return waiting("%s is not %q", f.Path, *g.Value)
		case g.Value == nil && (len(leaves) == 0 || f.Value == nil || f.Value == ""):
			return waiting("%s is empty", f.Path)
		}
	}
	return Status{}
}
