package plan

import (
	"cmp"
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
)

// One of the bundle's own admission webhooks can be down, and hold up the very apply that repairs or removes it.
// So an op gives up on those webhooks after a moment, and the next round orders the work around them.

// webhooks names the admission webhooks of an existing configuration, before and after the apply.
func (o Object) webhooks() []string {
	if !kinds.IsWebhookConfiguration(o.Kind()) || !o.Live.Exists() {
		return nil
	}
	var names []string
	for _, document := range []*input.Object{o.Desired, o.stored()} {
		for _, webhook := range fieldpath.List(cmp.Or(document, &input.Object{}).Content, "webhooks") {
			names = append(names, fieldpath.Text(webhook, "name"))
		}
	}
	return names
}

// postponeHeldUp moves the writes that a webhook has held up to the end of their step, with all that needs them.
func postponeHeldUp(g *graph) {
	if len(g.Run.history.downWebhooks) == 0 {
		return
	}
	waitingFor := waitersByNeed(g)
	var postpone func(*node)
	postpone = func(n *node) {
		n.pass = postponed
		for _, waiter := range waitingFor[n] {
			if waiter.pass != postponed && waiter.step == n.step {
				postpone(waiter)
			}
		}
	}
	for _, n := range g.declared {
		if n.change.progress.wasHeldUp && !n.change.isSettled() {
			postpone(n)
		}
	}
}

// waitersByNeed returns, for each object, those that cannot be written before it is.
// A Namespace or a CRD that exists already will do as it is. A workload must not start with its old
// configuration, unless it is a webhook's backend, whose repair may be what the others are waiting for.
func waitersByNeed(g *graph) map[*node][]*node {
	var backends []*node
	for _, n := range g.declared {
		if kinds.IsWebhookConfiguration(n.change.Kind()) {
			backends = append(backends, backendsOf(g, n)...)
		}
	}
	waiters := map[*node][]*node{}
	for _, n := range g.declared {
		needs := n.after
		if kinds.IsWorkload(n.change.Kind()) && !slices.Contains(backends, n) {
			needs = slices.Concat(needs, g.find(kinds.ConfigurationOf(n.change.ID, n.change.Desired.Content)))
		}
		for _, needed := range needs {
			if !kinds.ContainsObjects(needed.change.Kind()) || !needed.change.Live.Exists() {
				waiters[needed] = append(waiters[needed], n)
			}
		}
	}
	return waiters
}

// deleteDownWebhooksFirst deletes the configurations that are leaving before the writes that were postponed.
// In a prune, a configuration goes after the objects that it guards, unless its webhook is down.
func deleteDownWebhooksFirst(g *graph) {
	firstPostponed := slices.IndexFunc(g.declared, func(n *node) bool { return n.pass == postponed })
	for _, n := range g.removed {
		switch {
		case n.change.Action != Delete, !kinds.IsWebhookConfiguration(n.change.Kind()):
		case firstPostponed >= 0:
			n.place = place{section: g.declared[firstPostponed].section, stage: firstStage - 1}
		case slices.ContainsFunc(n.change.webhooks(), g.Run.history.isDown):
			n.place = place{section: n.section, stage: firstStage - 1}
		}
	}
}

// giveUpOnOwnWebhooks tells each op which webhooks a later round could get out of its way.
func giveUpOnOwnWebhooks(g *graph) {
	var repairable, deletable []string
	for _, c := range g.Changes {
		repairable = append(repairable, c.webhooks()...)
		if c.Action == Delete {
			deletable = append(deletable, slices.DeleteFunc(c.webhooks(), g.Run.history.isDown)...)
		}
	}
	for _, n := range g.nodes {
		switch {
		case n.op == nil:
		case n.part == pruning:
			n.op.GivesUpOn = deletable
		case n.part == writing && n.pass == onTime && !n.isLeaving():
			n.op.GivesUpOn = repairable
		}
	}
}
