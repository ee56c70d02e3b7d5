package plan

import (
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// Finding is something that a user must be told about a change. Rules go by its Severity, and never by its text.
type Finding struct {
	*report.Problem
	Severity Severity
}

// Severity says what a finding stops. Each stops all that the ones before it do.
//
// Terraform plans before every destroy, and an error in that plan stops the destroy. So a plan fails only for what an
// edit of the configuration has caused. It warns of the other refusals, and leaves them to the apply.
type Severity int

// The severities, mildest first.
const (
	Warning Severity = iota
	// StopsPrune is for a Namespace or a CRD that holds others' objects, which may have gone by the time of the prune.
	StopsPrune
	// StopsCreate is for an object that a create finds with another bundle of its name. The plan may be for a tainted
	// resource, and its error would leave the old instance of a replacement deposed.
	StopsCreate
	// StopsApply is for one of the bundle's own objects that someone else has taken or deleted.
	StopsApply
	// StopsEdit also fails the plan, if the configuration was edited. Most refusals have this severity.
	StopsEdit
	// StopsFinishedBundle also fails the plan of an unedited bundle, unless its last apply failed.
	StopsFinishedBundle
	// StopsPlan fails every plan.
	StopsPlan
)

// Refusal returns a problem as a finding that stops an edit, or any plan if the cluster cannot be reached.
func Refusal(why *report.Problem) Finding {
	if api.IsConnection(why) {
		return Finding{why, StopsPlan}
	}
	return Finding{why, StopsEdit}
}

func (c Change) refuse(why *report.Problem) Change { return c.refuseAs(Refusal(why).Severity, why) }

func (c Change) refuseAs(severity Severity, why *report.Problem) Change {
	return c.refuseFor(Finding{why, severity})
}

// refuseFor leaves the change as it is if there are no findings.
func (c Change) refuseFor(findings ...Finding) Change {
	if len(findings) > 0 {
		c.Action, c.Refused = Refuse, c.Intent()
		c.Findings = slices.Concat(c.Findings, findings)
	}
	return c
}

// refuseUnlessOurs is for what someone else has done to an object. No edit caused that, if the bundle had applied it.
func (c Change) refuseUnlessOurs(why *report.Problem) Change {
	if c.Recorded != nil && !c.Recorded.Imported {
		return c.refuseAs(StopsApply, why)
	}
	return c.refuse(why)
}

func (c Change) warn(warning *report.Problem) Change {
	c.Findings = append(slices.Clip(c.Findings), Finding{warning, Warning})
	return c
}

// Findings returns those of all changes.
func (p *Plan) Findings() []Finding {
	var findings []Finding
	for _, c := range p.Changes {
		findings = append(findings, c.Findings...)
	}
	return findings
}

// Problems returns the findings whose severity lies in a range.
func (p *Plan) Problems(mildest, worst Severity) []*report.Problem {
	var problems []*report.Problem
	for _, finding := range p.Findings() {
		if mildest <= finding.Severity && finding.Severity <= worst {
			problems = append(problems, finding.Problem)
		}
	}
	return problems
}

// Refused returns why the Schedule must not be executed, or nil.
func (p *Plan) Refused() error {
	if p.prunesAtOnce {
		return report.Join(p.Problems(StopsPrune, StopsPlan))
	}
	return report.Join(p.Problems(StopsCreate, StopsPlan))
}

// WillFail starts the summary of a refusal that a plan only warns of.
const WillFail = "An apply would be refused as things stand. "

// AsWarnings returns warnings of the errors that an apply would give.
func AsWarnings(refusals ...*report.Problem) []*report.Problem {
	var warnings []*report.Problem
	for _, refusal := range refusals {
		topic := report.Topic{Summary: WillFail + refusal.Summary, Advice: refusal.Advice}
		warnings = append(warnings, topic.Errorf("%w", refusal))
	}
	return warnings
}
