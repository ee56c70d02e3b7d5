package change

import (
	"strings"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
)

const helmPolicy = "helm.sh/resource-policy"

func hasKeepPolicy(live api.Observation) bool {
	return live.Exists() && strings.TrimSpace(live.Meta.Annotations[helmPolicy]) == "keep"
}

func (p Policy) decideRemoved(o Object) Change {
	c := Change{Object: o, Ownership: p.Ownership(o), Action: Forget}
	isOthers := o.Live.Exists() && c.Ownership != Owned && c.Ownership != Imported
	switch reason := p.reasonToRelease(c); {
	case o.Live.Gone():
	case isOthers && p.succeeds(o):
		c.Action, c.Reason = Withdraw, DescribeOwner(o.Live.Meta)
	case isOthers && p.Verb == Destroying && p.HasSuccessor(o): // as expected under create_before_destroy
	case isOthers:
		c.Reason = DescribeOwner(o.Live.Meta)
	case p.Verb == Destroying && c.Ownership == Owned && p.successorOf(o) != "":
		c.Action, c.Reason = HandOver, "its successor has the id "+p.successorOf(o)
	case reason != "":
		return c.release(reason)
	default:
		c.Action = Delete
	}
	return c
}

func (p Policy) reasonToRelease(c Change) string {
	switch entry := c.entry(); {
	case p.ReleaseAll != "":
		return p.ReleaseAll
	case entry.Imported && c.Ownership != Owned:
		return "it was imported and never applied"
	case entry.Keep, p.Config.Keep.Matches(c.PatternKey):
		return "keep names it"
	case hasKeepPolicy(c.Live):
		return "it has " + helmPolicy + ": keep"
	case c.isLeftOutHook() && p.Verb != Destroying:
		return "it is a hook that is left out; delete it yourself if nothing needs it"
	case c.Kind() == kinds.Namespace && kinds.IsSystemNamespace(c.ID.Name):
		return "default and kube-* are never deleted"
	case c.Unrecorded && kinds.HoldsData(c.Kind()) && !p.Config.ForceDestroy:
		return "it may hold data, and this state never recorded it"
	default:
		return ""
	}
}

// releaseNeededContainers keeps the Namespace and the CRD of every object that is declared or is to stay.
func (s Set) releaseNeededContainers() {
	neededBy := map[ident.Key]Object{}
	for _, c := range s.All() {
		// The bundle that a kept object moves to may have been quicker, and have adopted it already.
		wasAdopted := c.Live.Exists() && c.Live.UID() == c.entry().UID && s.Policy.reasonToRelease(c) != ""
		if c.Desired == nil && c.Action != Release && !wasAdopted {
			continue
		}
		for _, container := range c.containers() {
			neededBy[container] = c.Object
		}
	}
	for i, c := range s.Removed {
		if user, isNeeded := neededBy[c.ID]; isNeeded && c.Action == Delete {
			s.Removed[i] = c.release(user.Name() + " needs it")
		}
	}
}
