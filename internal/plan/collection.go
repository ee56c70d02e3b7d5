package plan

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan/loss"
)

// A write that leaves an object with ownerReferences, and with no owner that exists, is a deletion:
// the garbage collector takes the object.

// Owner is an ownerReference, and what the cluster has under its name.
type Owner struct {
	Reference metav1.OwnerReference
	Live      api.Observation
}

// OwnersInDoubt returns the ownerReferences that must be looked up before the edit can be judged.
func (e Edit) OwnersInDoubt() []metav1.OwnerReference { return loss.OwnersInDoubt(e.Before, e.After) }

// OwnersInDoubt returns the ownerReferences that must be looked up before a write can be judged.
func (c Change) OwnersInDoubt() []metav1.OwnerReference { return c.ownersInDoubt }

func askAboutOwners(p *Plan) []Question {
	return ask(Owners, p.Declared, func(c Change) bool { return len(c.ownersInDoubt) > 0 })
}

func judgeOwners(p *Plan, evidence Evidence) {
	for i, c := range p.Declared {
		p.Declared[i] = guardOwners(p.Run, c, evidence.Owners[c.ID])
	}
}

// holds reports whether the owner keeps the garbage collector from an object.
func (o Owner) holds(owned api.Observation) bool {
	if owned.Ref.Namespace == "" && o.Live.Ref.Namespaced { // the garbage collector cannot resolve this
		return true
	}
	return o.Live.Exists() && o.Live.UID() == o.Reference.UID && !o.Live.Terminating()
}

func (o Owner) String() string {
	if o.Live.Served() {
		return o.Live.Ref.Identity().String()
	}
	return o.Reference.Kind + "/" + o.Reference.Name
}

// guardOwners takes all the owners that a write leaves, or none if they are not in doubt.
func guardOwners(run *Run, c Change, owners []Owner) Change {
	isHeld := slices.ContainsFunc(owners, func(o Owner) bool { return o.holds(c.Live) })
	if len(owners) == 0 || isHeld || c.Live.Terminating() {
		return c
	}
	var names []string
	for _, o := range owners {
		switch {
		case o.Live.Err == nil:
		case !run.Config.ForceDestroy:
			return c.refuse(ownersUnknown.Errorf("%s: its owner %s cannot be read: %w", c, o, o.Live.Err))
		case !run.isPatch:
			return c
		}
		names = append(names, o.String())
	}
	const line = "%s: its ownerReferences would name only %s"
	if !run.isPatch { // a declared object stays, whatever force_destroy says
		return c.refuse(declaresNoOwner.Errorf(line, c, strings.Join(names, ", ")))
	}
	if !run.Config.ForceDestroy {
		return c.refuse(losesOwners.Errorf(line, c, strings.Join(names, ", ")))
	}
	c.Action, c.ScaledAway = Delete, nil
	return c.warn(willBeCollected.Errorf(line, c.Name(), strings.Join(names, ", ")))
}
