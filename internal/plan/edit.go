package plan

import (
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan/loss"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/state/inventory"
)

// Edit is a patch's write to one object. A bundle's guards judge it, as a plan of one change that owns nothing.
type Edit struct {
	Ref api.Ref
	// Document is nil if the write only restores.
	Document *input.Object
	// Before and After are the whole object, as it is and as the write would leave it.
	Before, After map[string]any

	ForceDestroy   bool
	AllowFieldLoss ident.Patterns
	// Applying is true if the write will be sent. It may then lose only the data that Foresight covers.
	Applying  bool
	Foresight Foresight
	// Replacing is true for the destroy within a replacement, which no plan has shown.
	Replacing bool
}

// Foresight tells a patch's apply what its plan could have named. Its JSON is a released format.
type Foresight struct {
	// SeenAt and Generations are from the refresh before an update: the server's time, and each StatefulSet's.
	SeenAt      time.Time           `json:"seen_at,omitzero"`
	Generations map[types.UID]int64 `json:"generations,omitempty"`
	// NamedData is from the plan of a create or a destroy.
	NamedData []ident.Key `json:"named_data,omitempty"`
}

// ForesightAt returns the foresight of a refresh that has observed some objects.
func ForesightAt(now time.Time, observed []api.Observation) Foresight {
	f := Foresight{SeenAt: now.Truncate(time.Second), Generations: map[types.UID]int64{}}
	for _, live := range observed {
		if generation := generationToRecord(live); generation != 0 {
			f.Generations[live.UID()] = generation
		}
	}
	return f
}

// Verdict is what the guards say about an Edit.
type Verdict struct {
	Refusals, Warnings []*report.Problem
	// NamedData holds the claims and the volumes that the Warnings say will go.
	NamedData []ident.Key
}

// Plan judges all that needs no survey, and has Needs if the rest does. owners is the answer to OwnersInDoubt.
func (e Edit) Plan(owners []Owner) *Plan {
	foresight := e.Foresight
	if e.Replacing {
		foresight = Foresight{}
	}
	run := &Run{
		Applying: e.Applying, Replacing: e.Replacing, isPatch: true,
		Config: input.Config{ForceDestroy: e.ForceDestroy, AllowFieldLoss: e.AllowFieldLoss},
		Prior:  State{Inventory: inventory.Inventory{SeenAt: foresight.SeenAt, NamedData: foresight.NamedData}},
	}
	id, live := e.Ref.Identity(), e.Ref.Observed(api.MetaOf(e.Before))
	recorded := &inventory.Entry{Key: id, Generation: foresight.Generations[live.UID()]}
	object := Object{ID: id, PatternKey: id, Desired: e.Document, Recorded: recorded, Live: live}

	c := guardWrite(run, Change{Object: object, Ownership: Foreign, Action: Update}, e.Before, e.After)
	changes := []Change{guardOwners(run, c, owners)}
	p := &Plan{Run: run, Changes: changes, Declared: changes}
	p.Needs = askAboutDeletions(p)
	return p
}

// Upgrade returns what is to visit the objects of an edited CRD. It returns nil if no object can be affected.
func (e Edit) Upgrade(p *Plan) *Upgrade {
	if e.Ref.GroupKind() != kinds.CRD {
		return nil
	}
	return p.NewUpgrade(e.Before, e.After)
}

// JudgeEdit finishes the plan of an Edit. The survey and the upgrade are nil where it has needed none.
func JudgeEdit(p *Plan, survey *loss.Survey, upgrade *Upgrade) Verdict {
	if survey != nil {
		g := newGuard(p, survey)
		g.judgeAll()
		g.warnOfUnchecked(survey.Down)
	}
	c := p.Changes[0]
	if upgrade != nil {
		c = guardUpgrade(p.Run, c, upgrade)
	}
	verdict := Verdict{NamedData: p.NamedData()}
	if c.Intent() == Delete && kinds.IsStorage(c.Kind()) {
		verdict.NamedData = append(verdict.NamedData, c.ID)
		itself := loss.Loss{Observation: c.Live, Since: loss.LinkedAt(c.Live)}
		c = newGuard(p, &loss.Survey{}).guardUnforeseen(c, []loss.Loss{itself})
	}
	for _, key := range c.Losses {
		c = c.warn(c.DescribeLoss(key))
	}
	for _, finding := range c.Findings {
		problem := wordedForPatch(p.Run, finding.Problem)
		if finding.Severity == Warning {
			verdict.Warnings = append(verdict.Warnings, problem)
		} else {
			verdict.Refusals = append(verdict.Refusals, problem)
		}
	}
	return verdict
}
