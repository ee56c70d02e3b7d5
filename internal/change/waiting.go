package change

import (
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ready"
)

// Goals returns what the wait_for blocks ask of an object.
func (p Policy) Goals(o Object) []ready.Goal { return input.GoalsOf(o.PatternKey, p.Config.WaitFor) }

// MustBeReady reports whether waiting for an object includes its kind's own readiness.
func (p Policy) MustBeReady(o Object) bool {
	isAsked := p.Config.Wait && !p.Config.SkipWait.Matches(o.PatternKey)
	isReplaced := slices.ContainsFunc(p.Goals(o), ready.Goal.Contradicts)
	return isAsked && !isReplaced && !o.Desired.Withheld() && ready.TakesTime(o.Desired.Content)
}

// Awaited returns the objects that an apply waits for at its end, as the outcomes have left them. A healthy bundle
// waits only for what it has written, so that one sick Deployment does not hold up every unrelated change.
func (s Set) Awaited(outcomes []Outcome) []Change {
	var awaited []Change
	prior, byID := s.Policy.Prior, byObject(outcomes)
	for _, c := range s.Declared {
		r := s.replay(c, byID[c.ID])
		wasAwaited := prior.Complete && prior.Config.Wait && !prior.Config.SkipWait.Matches(c.PatternKey)
		if c.Live = r.live; r.written || !wasAwaited || len(s.Policy.Goals(c.Object)) > 0 {
			awaited = append(awaited, c)
		}
	}
	return awaited
}
