package bundle

import (
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kubeyaml/terraform-provider-kubeyaml/diff"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/run"
)

// takeovers lists the existing objects that the bundle will take, and what that will change in them.
func (v preview) takeovers(p *plan.Plan, planned map[string]string) error {
	var taken, refused []plan.Change
	for _, c := range p.Declared {
		switch c.Ownership {
		case plan.Imported, plan.Released, plan.Resumed, plan.Adoptable:
			v.w.Addf(willTakeOver, "%s: %s", c.Name(), plan.DescribeOwner(c.Live.Meta))
			taken = append(taken, c)
		default:
			if c.Refused == plan.MarkAsSuccessor && !c.Desired.WriteOnly {
				refused = append(refused, c)
			}
		}
	}
	compared := slices.Concat(taken, refused)
	differ, err := parallel.Collect(v.cluster.Parallelism(), compared, func(c plan.Change) (bool, error) {
		lines, err := v.differences(p.Run, c, planned[c.Desired.Key.String()])
		for _, line := range lines {
			v.w.Addf(willDiffer, "%s: %s", c.Name(), line)
		}
		return len(lines) > 0, err
	})
	if len(taken) > 0 && len(refused) == 0 && err == nil && !slices.Contains(differ, true) {
		v.w.Addf(noDifferences, "The apply changes nothing in the existing objects but their ownership labels "+
			"and annotations, whatever the objects attribute shows as added.")
	}
	return err
}

// differences says what applying an object would change.
func (v preview) differences(r *plan.Run, c plan.Change, planned string) ([]string, error) {
	if c.Desired.WriteOnly {
		return []string{"is write-only, and is applied without a comparison"}, nil
	}
	if !c.Desired.IsKnown() {
		return []string{"is not known until apply"}, nil
	}
	comparison := run.Compare(v.ctx, v.cluster, r, c)
	if comparison.Err != nil {
		return nil, c.Failure(plan.Unreadable, comparison.Err)
	}
	v.w.Add(comparison.WarnIfEstimated(c)...)
	lines := diff.Changes(comparison.Show(c, planned), planned)
	// Without a dry run, the comparison misses changes to the fields that our own manager holds.
	if len(lines) == 0 && apierrors.IsInvalid(comparison.Refusal) {
		lines = []string{"the cluster refuses the update: " + c.Explain(comparison.Refusal)}
	}
	if write := plan.WriteOf(r, c); len(lines) > 0 && write.Managers.TakeOver {
		for _, entry := range write.UndeclaredEntries(comparison.Live) {
			v.w.Addf(undeclaredEntries, "%s: %s", c.Name(), c.Redact(entry.String()))
		}
	}
	return lines, nil
}
