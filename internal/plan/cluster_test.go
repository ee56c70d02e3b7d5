package plan

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/marks"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// fakeCluster holds the metadata of some objects, and goes through the rounds of an apply as package run does.
type fakeCluster struct {
	run     *Run
	objects []Object
	live    map[ident.Key]api.Observation
	answers Evidence
	// versions counts the writes, which gives each its resourceVersion.
	versions int
	troubles []trouble
	// gaveUp, once set, is why there is no more time.
	gaveUp error

	// plans has one plan for each round. outcomes are those of the last.
	plans    []*Plan
	outcomes []Outcome
	warnings []*report.Problem
	err      error
}

func clusterOf(descriptions ...described) *fakeCluster {
	c := &fakeCluster{live: map[ident.Key]api.Observation{}, versions: 100}
	c.run, c.objects = scenario(descriptions...)
	c.run.Applying, c.run.Prior.Inventory.SeenAt = true, time.Now()
	for _, o := range c.objects {
		c.live[o.ID] = o.Live
	}
	return c
}

const mostRounds = 30

var errEndless = errors.New("the rounds do not end")

// apply returns the steps that were executed, one a line, with "--" between two rounds and any error at the end.
func (c *fakeCluster) apply(troubles ...trouble) string {
	c.troubles = troubles
	var log []string
	for {
		p := makeWith(c.run, c.objects, c.answers)
		c.plans, c.outcomes = append(c.plans, p), nil
		if err := p.Refused(); err != nil {
			c.err = errors.Join(c.err, err)
			break
		}
		log = append(log, c.execute(p.Schedule)...)
		warnings, err := p.Report(c.outcomes)
		c.warnings, c.err = append(c.warnings, warnings...), errors.Join(c.err, err)
		if !slices.ContainsFunc(c.outcomes, Outcome.NeedsAnotherRound) {
			break
		}
		if len(c.plans) == mostRounds {
			c.err = errEndless
			break
		}
		log = append(log, "--")
		c.run, c.objects = p.After(c.outcomes)
		c.observe()
	}
	if c.err != nil {
		log = append(log, "error: "+c.err.Error())
	}
	return strings.Join(log, "\n")
}

func (c *fakeCluster) observe() {
	observed := map[api.Target]api.Observation{}
	for _, o := range c.objects {
		if o.IsFreshlyObserved() {
			observed[o.Target()] = c.live[o.ID]
		}
	}
	c.objects, _ = Observed(c.objects, observed) // no two of them have one identity
}

func (c *fakeCluster) lastPlan() *Plan { return c.plans[len(c.plans)-1] }

// state returns what the apply records. Its plan has shown each declared object "as planned".
func (c *fakeCluster) state() State {
	planned := map[string]string{}
	for _, change := range c.lastPlan().Declared {
		planned[change.Desired.Key.String()] = "as planned"
	}
	return NextState(c.lastPlan(), c.outcomes, planned, c.err == nil)
}

func (c *fakeCluster) execute(schedule Schedule) (log []string) {
	seen := map[*Change]api.Observation{}
	for _, step := range schedule {
		var results []string
		isDone := true
		for _, op := range step {
			live, wasSeen := seen[op.Change]
			if !wasSeen {
				live = op.Change.Live
			}
			o := c.do(Outcome{Op: op, Before: live, After: live})
			seen[op.Change], isDone = o.After, isDone && o.Done && !o.NeedsAnotherRound()
			c.outcomes, results = append(c.outcomes, o), append(results, nameOf(op)+whyNotDone(o))
		}
		log = append(log, strings.Join(results, ", "))
		if !isDone {
			break
		}
	}
	for i := range c.outcomes {
		c.outcomes[i].GaveUp = c.gaveUp
	}
	return log
}

func whyNotDone(o Outcome) string {
	switch {
	case api.IsStale(o.Err):
		return " (stale)"
	case api.IsWebhookDown(o.Err):
		return " (webhook down)"
	case o.Err != nil:
		return " (" + o.Err.Error() + ")"
	case o.Blocker != nil:
		return " (" + o.Blocker.Reason + ")"
	default:
		return ""
	}
}

func (c *fakeCluster) do(o Outcome) Outcome {
	for i := range c.troubles {
		if t := &c.troubles[i]; t.times != 0 && strings.HasPrefix(nameOf(o.Op), t.op) {
			t.times--
			t.happens(c, &o)
		}
	}
	if o.Err == nil && o.Blocker == nil && o.Op.Verb != OpLookAgain {
		c.send(&o)
		o.Done = o.Err == nil
	}
	return o
}

func (c *fakeCluster) send(o *Outcome) {
	op, id := o.Op, o.Op.Change.ID
	if op.Verb == OpAwaitReady || (op.Verb == OpRelease && op.Labels == nil) {
		return
	}
	if op.Verb == OpAwaitGone || (op.Verb == OpApply && o.After.Terminating()) {
		if c.live[id].UID() == o.After.UID() {
			c.remove(id)
		}
		o.After = refOf(id).Observed(nil)
	}
	if op.Verb != OpAwaitGone && c.live[id].Meta != o.After.Meta && !op.HoldsFor(o.After, c.live[id]) {
		o.After = c.live[id]
		o.Err, o.MayHaveArrived = api.ErrStale, op.Verb == OpApply // an earlier try of the request may be the cause
		return
	}
	switch op.Verb {
	case OpDelete:
		o.Deletion = WasDeleted
		c.edit(id, isTerminating)
	case OpRecreate:
		o.Deletion = WasDeleted
		c.remove(id)
		o.After = c.edit(id, hasMarks(op.Write.Marks))
	case OpApply, OpRelabel, OpRestart:
		o.After = c.edit(id, hasMarks(op.Write.Marks))
	case OpLabel, OpRelease:
		o.After = c.edit(id, hasLabels(op.Labels))
	case OpHold:
		o.After = c.edit(id, hasOwners(OwnersWhileHeld(o.After)))
	case OpDetach:
		o.After = c.edit(id, hasOwners(OwnersOnceDetached(c.live[id], op.Owners)))
	case OpUnlabel:
		o.After = c.edit(id, hasLabels(TemporaryLabels(o.After)))
	}
}

// edit changes an object, and first creates it if it is absent.
func (c *fakeCluster) edit(id ident.Key, change fact) api.Observation {
	c.versions++
	o := Object{ID: id, Live: refOf(id).Observed(c.live[id].Meta.DeepCopy())}
	if !o.Live.Exists() {
		exists(&o, nil)
		o.Live.Meta.UID = types.UID(fmt.Sprint("new-", c.versions))
	}
	change(&o, nil)
	o.Live.Meta.ResourceVersion = fmt.Sprint(c.versions)
	c.live[id] = o.Live
	return o.Live
}

// remove takes an object out of the cluster, with all that is in it.
func (c *fakeCluster) remove(id ident.Key) {
	for other, live := range c.live {
		if other == id || slices.Contains(Object{ID: other, Live: live}.containers(), id) {
			c.live[other] = refOf(other).Observed(nil)
		}
	}
}

func hasMarks(m Marks) fact {
	return func(o *Object, _ *Run) {
		meta := o.Live.Meta
		meta.Labels[marks.IDLabel], meta.Annotations[marks.NameAnnotation] = m.Owner.ID, m.Owner.Name
		meta.ManagedFields = dependent(configMap, ours).Meta.ManagedFields
		if m.Restart != "" {
			meta.Annotations[marks.RestartAnnotation] = m.Restart
		}
		for _, id := range m.Unfinished {
			meta.Labels[marks.UnfinishedPrefix+id] = "true"
		}
	}
}

func hasOwners(owners []metav1.OwnerReference) fact {
	return func(o *Object, _ *Run) { o.Live.Meta.OwnerReferences = owners }
}

func hasLabels(labels map[string]any) fact {
	return func(o *Object, _ *Run) {
		for name, value := range labels {
			delete(o.Live.Meta.Labels, name)
			if value != nil {
				o.Live.Meta.Labels[name] = fmt.Sprint(value)
			}
		}
	}
}

// trouble is what happens just before the ops whose names start with a text. If it sets no error, the op is sent.
type trouble struct {
	op      string
	times   int
	happens event
}

type event func(*fakeCluster, *Outcome)

func once(op string, happens event) trouble   { return trouble{op, 1, happens} }
func always(op string, happens event) trouble { return trouble{op, -1, happens} }

var errDenied = &apierrors.StatusError{ErrStatus: metav1.Status{Code: 403, Message: "denied"}}

func isDenied(_ *fakeCluster, o *Outcome)     { o.Err = errDenied }
func losesRace(_ *fakeCluster, o *Outcome)    { o.Err = api.ErrStale }
func isImmutable(_ *fakeCluster, o *Outcome)  { o.WriteResult = immutableSpec }
func getsNoAnswer(_ *fakeCluster, o *Outcome) { o.Err, o.MayHaveArrived = io.EOF, true }
func isNotReady(_ *fakeCluster, o *Outcome)   { o.Blocker = &Blocker{Reason: "not ready"} }
func failsForGood(_ *fakeCluster, o *Outcome) { o.Blocker = &Blocker{Reason: "failed", Failed: true} }
func isStuck(_ *fakeCluster, o *Outcome)      { o.Blocker = &Blocker{Reason: "stuck"} }
func timeIsUp(c *fakeCluster, _ *Outcome)     { c.gaveUp = errors.New("timed out") }

func hasConflict(_ *fakeCluster, o *Outcome) {
	o.Err, o.Conflicts = errors.New("conflict"), []api.Conflict{{Field: "spec.size", Manager: "hpa"}}
}

// meanwhile has someone else edit or create an object.
func meanwhile(text string, change fact) event {
	return func(c *fakeCluster, _ *Outcome) { c.edit(key(text), change) }
}

func isRemoved(text string) event {
	return func(c *fakeCluster, _ *Outcome) { c.remove(key(text)) }
}

const webhookConfiguration = "ValidatingWebhookConfiguration.admissionregistration.k8s.io/guard"

var errWebhookDown = apierrors.NewInternalError(errors.New(`failed calling webhook "guard.example.com": refused`))

func webhookIsDown(_ *fakeCluster, o *Outcome) { o.Err = errWebhookDown }

// guardWebhook makes a recorded object the configuration of the webhook in errWebhookDown.
func guardWebhook(o *Object, run *Run) {
	const webhooks = "webhooks: [{name: guard.example.com, clientConfig: {service: {name: hook}}}]"
	both(withStored, wasDeclared(webhooks))(o, run)
	if o.Desired != nil {
		nowDeclares(webhooks)(o, run)
	}
}

// nameOf writes an op as the tables do.
func nameOf(op Op) string {
	name := fmt.Sprintf("%s %s/%s", op.Verb, op.Change.ID.Kind, op.Change.ID.Name)
	if op.Write != nil && op.Write.Marks.Unfinished != nil {
		name += " [unfinished: " + strings.Join(op.Write.Marks.Unfinished, " ") + "]"
	}
	return name
}

// printed writes a schedule, one step a line.
func printed(schedule Schedule) string {
	var steps []string
	for _, step := range schedule {
		var ops []string
		for _, op := range step {
			ops = append(ops, nameOf(op))
		}
		steps = append(steps, strings.Join(ops, ", "))
	}
	return strings.Join(steps, "\n")
}

// lines takes the indentation off a text in a table.
func lines(text string) string { return strings.TrimSpace(strings.ReplaceAll(text, "\t", "")) }

// labelsOf writes the labels that an object has in the cluster.
func (c *fakeCluster) labelsOf(text string) string {
	live := c.live[key(text)]
	if !live.Exists() {
		return "absent"
	}
	var labels []string
	for _, name := range slices.Sorted(maps.Keys(live.Meta.Labels)) {
		labels = append(labels, name+"="+live.Meta.Labels[name])
	}
	return strings.Join(labels, " ")
}
