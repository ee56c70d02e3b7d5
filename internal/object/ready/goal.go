package ready

import (
	"errors"
	"fmt"
	"strings"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
)

// Goal is what a wait_for block asks for: a condition, a field or an expression.
// With none of them, it asks that the object runs.
type Goal struct {
	Condition, Status string
	Field             fieldpath.Path
	Value             *string // nil for any value that is not empty
	Expression        *Expression
	// FailedIf ends the wait when it is true. It may be nil.
	FailedIf *Expression
}

// ParseGoal reads a wait_for block's arguments; those that are not set are nil.
func ParseGoal(condition, field, value *string) (Goal, error) {
	switch {
	case condition != nil && field != nil:
		return Goal{}, errors.New("set either condition or field; to wait for both, write two blocks")
	case field != nil:
		path, err := fieldpath.Parse(*field)
		return Goal{Field: path, Value: value}, err
	case value != nil:
		return Goal{}, errors.New(`value goes with field; write a condition's status as "Ready=False"`)
	case condition == nil:
		return Goal{}, nil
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

// WantsRunning reports whether the goal leaves it to the object's kind what to wait for.
func (g Goal) WantsRunning() bool { return g.Condition == "" && g.Field == nil && g.Expression == nil }

func (g Goal) String() string {
	switch {
	case g.WantsRunning():
		return "it to run"
	case g.Expression != nil:
		return g.Expression.String()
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
	var example map[string]any
	switch {
	case strings.EqualFold(g.Condition, "Progressing"): // a Deployment that is ready has it
		return false
	case g.Condition != "":
		conditions := []any{map[string]any{"type": g.Condition, "status": g.Status}}
		example = fieldpath.With(nil, conditions, "status", "conditions")
	case g.Value != nil && len(g.Field) == 2:
		example = fieldpath.With(nil, *g.Value, g.Field[0].Name, g.Field[1].Name)
	}
	return !custom(example).Ready()
}

// CheckAll is Judge for goals that look at nothing but the object.
func CheckAll(goals []Goal, object map[string]any) Status {
	return Surroundings{}.Judge(object, false, goals)
}

// Judge returns the first thing that a live object lacks: its kind's own readiness, if that is asked for, or a goal.
// A failure comes before either, and a goal that is met leaves no Doubt.
// It never quotes a field's value, which may be a secret.
func (s Surroundings) Judge(object map[string]any, mustBeReady bool, goals []Goal) Status {
	var statuses []Status
	if mustBeReady {
		statuses = append(statuses, s.byDefault(object))
	}
	for _, goal := range goals {
		statuses = append(statuses, s.checkFailedIf(goal, object), s.checkGoal(goal, object))
	}
	var first Status
	for _, status := range statuses {
		if status.Failed {
			return status
		} else if first.Ready() {
			first = status
		}
	}
	return first
}

func (s Surroundings) checkGoal(g Goal, object map[string]any) (status Status) {
	switch {
	case g.WantsRunning():
		return s.runs(object)
	case g.Expression != nil:
		status = s.checkExpression(g.Expression, object)
	case g.Field != nil:
		status = g.checkField(object)
	default:
		status = conditionOf(object, g.Condition).check(g.Status, object)
	}
	if !status.Ready() {
		status.Reason = fmt.Sprintf("wait_for wants %s, and %s", g, status.Reason)
	}
	return status
}

func (s Surroundings) checkExpression(expression *Expression, object map[string]any) Status {
	if lagging := statusLags(object); !lagging.Ready() {
		return lagging
	}
	holds, err := expression.evaluate(object, s)
	switch {
	case err != nil:
		return Status{Reason: err.Error(), Failed: isFinal(err)}
	case !holds:
		return waiting("that is false")
	default:
		return Status{}
	}
}

// checkFailedIf takes neither a missing field nor the status of an old generation for a failure.
func (s Surroundings) checkFailedIf(g Goal, object map[string]any) Status {
	if g.FailedIf == nil || !statusLags(object).Ready() {
		return Status{}
	}
	holds, err := g.FailedIf.evaluate(object, s)
	switch {
	case holds:
		return Status{Reason: fmt.Sprintf("failed_if is true: %s", g.FailedIf), Failed: true}
	case err != nil && !errors.Is(err, errMissing):
		return Status{Reason: fmt.Sprintf("failed_if is %s, and %v", g.FailedIf, err), Failed: isFinal(err)}
	default:
		return Status{}
	}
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
