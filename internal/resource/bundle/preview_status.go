package bundle

import (
	"maps"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan"
)

// status says why a plan changes the status attribute and nothing else, if it does.
func (v preview) status(p *plan.Plan) {
	if !v.proposal.Unchanged || !maps.Equal(v.planned, v.proposal.Prior.Objects) {
		return
	}
	r, hasWrongMarks := p.Run, false
	for _, c := range p.Declared {
		for _, fault := range plan.WrongMarks(r, c.Object) {
			v.w.Addf(marksAreWrong, "%s: %s", c.Name(), fault)
			hasWrongMarks = true
		}
	}
	switch hasFinished := r.Prior.Inventory.Shown != ""; {
	case !hasFinished:
		v.w.Addf(onlyStatus, "The last apply did not finish. "+
			"An update writes what is left, waits for the objects again, and prunes.")
	case v.cluster == nil:
		v.w.Addf(onlyStatus, "The provider's configuration is not known yet, so the cluster may be replaced. "+
			"The apply creates any objects that it then lacks.")
	case !hasWrongMarks:
		v.w.Addf(onlyStatus, "An earlier refresh found the bundle's labels changed, or had no cluster to ask. "+
			"The apply checks every object, and waits for them again.")
	}
}
