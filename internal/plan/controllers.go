package plan

import (
	"maps"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldset"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan/loss"
)

// Some writes make a controller delete data: a StatefulSet's scale-down, an edit of a PersistentVolume,
// and a change of ownerReferences.

func askAboutControllers(p *Plan) []Question {
	return ask(Prediction, p.Declared, func(c Change) bool {
		isUpdated := (c.Action == Update || c.Action == Adopt) && c.Live.Exists() && !c.Desired.Withheld()
		return isUpdated && (c.Kind() == kinds.PersistentVolume || hasClaimTemplates(c) || namesOwners(c))
	})
}

// namesOwners reports whether the object's document has ownerReferences, or has had them.
func namesOwners(c Change) bool {
	hasOwners := func(document *input.Object) bool {
		return document != nil && fieldpath.Get(document.Content, "metadata", "ownerReferences") != nil
	}
	return hasOwners(c.Desired) || (len(c.Live.Meta.OwnerReferences) > 0 && hasOwners(c.stored()))
}

func hasClaimTemplates(c Change) bool {
	if c.Kind() != kinds.StatefulSet {
		return false
	}
	isDeclared := len(fieldpath.List(c.Desired.Content, "spec", "volumeClaimTemplates")) > 0
	return isDeclared || !fieldset.Of(c.Live.Meta.ManagedFields...).Field("spec").Field("volumeClaimTemplates").Empty()
}

func judgeControllers(p *Plan, evidence Evidence) {
	for i, c := range p.Declared {
		if prediction := evidence.Predictions[c.ID]; prediction.Live != nil {
			next := objectAfter(p.Run, c, prediction)
			c.ownersInDoubt = loss.OwnersInDoubt(prediction.Live, next)
			p.Declared[i] = guardWrite(p.Run, c, prediction.Live, next)
		}
	}
}

// guardWrite takes the whole object, as it is and as the write would leave it.
func guardWrite(run *Run, c Change, live, next map[string]any) Change {
	var cause string
	switch {
	case c.Kind() == kinds.StatefulSet:
		c.ScaledAway = loss.ScaleDown(live, next)
		return c
	case c.Kind() != kinds.PersistentVolume:
		return c
	case loss.TakesFromClaim(live, next):
		cause = "its spec.claimRef would name another claim than the one that it is bound to"
	case loss.Reclaims(live, next):
		cause = "its claim has gone, and its reclaim policy would no longer be Retain"
	default:
		return c
	}
	if !run.Config.ForceDestroy {
		return c.refuse(erasesVolume.Errorf("%s: %s", c, cause))
	}
	return c.warn(willEraseVolume.Errorf("%s: %s", c.Name(), cause))
}

// objectAfter returns an object as its write would leave it.
func objectAfter(run *Run, c Change, prediction Comparison) map[string]any {
	next := prediction.Predicted
	if next == nil { // without a dry run, the declared fields count and the others are taken to stay
		next = map[string]any{}
		for _, part := range []string{"metadata", "spec"} {
			fields := map[string]any{}
			maps.Copy(fields, fieldpath.Map(prediction.Live, part))
			maps.Copy(fields, fieldpath.Map(c.Desired.Enforced(c.Desired.Content), part))
			next[part] = fields
		}
	}
	write := WriteOf(run, c)
	next = fieldset.RemoveFrom(next, write.Remove) // a dry run leaves what others own
	for _, place := range write.Leave {
		next = place.Copy(prediction.Live, next)
	}
	return next
}
