package run_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
)

// This test draws owner graphs, and deletes parts of them through a bundle. It does not predict what will go.
// It compares the plan's text with what the real garbage collector has done.

// quickSeeds is how many seeds run by default. The garbage collector takes up to 30 seconds to learn of a CRD,
// so only the later seeds give custom resources owners and dependents.
const quickSeeds = 4

// TestNothingIsLostUnnamed runs seeded graphs. MODEL_SEEDS says how many, and -v prints what they came to.
func TestNothingIsLostUnnamed(t *testing.T) {
	seeds, err := strconv.Atoi(cmp.Or(os.Getenv("MODEL_SEEDS"), strconv.Itoa(quickSeeds)))
	Must(t, err)
	widgets := newScene(t)
	widgets.SkipBeforeKubernetes("1.27")
	widgets.InstallWidgets()
	outcomes := &tally{counts: map[string]int{}}
	t.Cleanup(func() { t.Log(outcomes) })

	for seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			g := &ownerGraph{
				scene:        newScene(t),
				dice:         dice{rand.New(rand.NewPCG(uint64(seed), 0))},
				widgetAPI:    widgets.Expand("SCENE.example.com/v1"),
				linksWidgets: seed >= quickSeeds,
				outcomes:     outcomes,
			}
			g.drawNodes()
			g.install()
			g.drawOwners()
			verbs := []string{"prune", "recreate", "scale-down"}
			for _, i := range g.Perm(len(verbs)) {
				g.update(verbs[i])
			}
			g.destroy()
		})
	}
}

// tally counts outcomes across seeds.
type tally struct {
	sync.Mutex
	counts map[string]int
}

func (t *tally) add(outcome string) {
	t.Lock()
	defer t.Unlock()
	t.counts[outcome]++
}

func (t *tally) String() (text string) {
	for _, outcome := range slices.Sorted(maps.Keys(t.counts)) {
		text += fmt.Sprintf("\n%5d %s", t.counts[outcome], outcome)
	}
	return text
}

// The kinds that are drawn.
const (
	configMapKind = "ConfigMap"
	secretKind    = "Secret"
	claimKind     = "PersistentVolumeClaim"
	volumeKind    = "PersistentVolume"
	widgetKind    = "Widget"
	setKind       = "StatefulSet"
	roleKind      = "ClusterRole"
	namespaceKind = "Namespace"
)

// Who has made a node.
const (
	ourBundle   = "our bundle"
	otherBundle = "the other bundle"
	noBundle    = "nobody"
	itsSet      = "its StatefulSet"
)

// graphNode is a drawn object. No two have the same name, whatever their kinds and namespaces.
type graphNode struct {
	kind, namespace, name, maker string
	// revision is in a field that cannot change in place.
	revision int
	replicas int
	// class pairs a claim with its volume.
	class string
	// The policies are Retain or Delete.
	whenDeleted, whenScaled, reclaim string
}

func (n graphNode) isData() bool { return n.kind == claimKind || n.kind == volumeKind }

func (n graphNode) claimName(ordinal int) string { return fmt.Sprint("data-", n.name, "-", ordinal) }

type ownerGraph struct {
	*scene
	dice
	widgetAPI    string
	linksWidgets bool
	outcomes     *tally
	// nodes begins with the Namespace, and has each volume just before its claim.
	nodes []graphNode
	// body has the nodes that our bundle declares.
	body []graphNode
}

func (g *ownerGraph) drawNodes() {
	add := func(n graphNode) graphNode {
		n.name = fmt.Sprintf("%s-%s%d", g.Name, strings.ToLower(n.kind), len(g.nodes))
		n.maker = g.oneOf(ourBundle, ourBundle, ourBundle, otherBundle, noBundle, noBundle)
		g.nodes = append(g.nodes, n)
		return n
	}
	policy := func() string { return g.oneOf("Retain", "Delete", "Delete") }
	second := add(graphNode{kind: namespaceKind}).name
	for len(g.nodes) < 14 {
		n := graphNode{namespace: g.oneOf(g.Name, g.Name, second), class: fmt.Sprint(g.Name, "-", len(g.nodes))}
		n.kind = g.oneOf(configMapKind, configMapKind, secretKind, claimKind, volumeKind, widgetKind, setKind, roleKind)
		if len(g.nodes) == 1 { // scale-downs would otherwise be rare
			n.kind = setKind
		}
		switch n.kind {
		case roleKind:
			add(graphNode{kind: roleKind})
		case volumeKind:
			add(graphNode{kind: volumeKind, class: n.class, reclaim: policy()})
			add(graphNode{kind: claimKind, class: n.class, namespace: n.namespace})
		case setKind:
			n.replicas, n.whenDeleted, n.whenScaled = 2, policy(), policy()
			n = add(n)
			for ordinal := range n.replicas {
				claim := graphNode{kind: claimKind, namespace: n.namespace, name: n.claimName(ordinal), maker: itsSet}
				g.nodes = append(g.nodes, claim)
			}
		default:
			add(n)
		}
	}
}

func (g *ownerGraph) document(n graphNode) string {
	name := path.Join(n.namespace, n.name)
	switch n.kind {
	case configMapKind:
		return ConfigMap(name, strconv.Itoa(n.revision)) + "\nimmutable: true"
	case secretKind:
		return Doc("v1", secretKind, name, fmt.Sprint("type: example.com/v", n.revision))
	case claimKind:
		return PVC(name, n.class+strings.Repeat("x", n.revision))
	case volumeKind:
		return strings.NewReplacer("name: SCENE", "name: "+name, "SCENE", n.class).Replace(erasedVolume(n.reclaim))
	case widgetKind:
		return Doc(g.widgetAPI, widgetKind, name, "")
	case setKind:
		return StatefulSetWithClaims(name, fmt.Sprintf("whenDeleted: %s, whenScaled: %s", n.whenDeleted, n.whenScaled),
			fmt.Sprint("replicas: ", n.replicas), fmt.Sprint("serviceName: v", n.revision))
	case roleKind:
		return Doc("rbac.authorization.k8s.io/v1", roleKind, name, "")
	default:
		return Namespace(name)
	}
}

func (g *ownerGraph) documents(nodes []graphNode) string {
	all := []string{EmptyList}
	for _, n := range nodes {
		all = append(all, g.document(n))
	}
	return Docs(all...)
}

func (g *ownerGraph) collection(kind, namespace string) string {
	if kind == widgetKind {
		return "/apis/" + g.widgetAPI + "/namespaces/" + namespace + "/widgets"
	}
	short := map[string]string{
		configMapKind: "cm", secretKind: "secret", claimKind: "pvc", volumeKind: "pv", setKind: "sts",
		roleKind: "clusterrole", namespaceKind: "ns", "Pod": "pod",
	}
	return g.Path(short[kind] + "/" + namespace + "/")
}

func (g *ownerGraph) pathOf(n graphNode) string {
	return g.collection(n.kind, n.namespace) + "/" + n.name
}

func nodesWhere(nodes []graphNode, holds func(graphNode) bool) []graphNode {
	return slices.DeleteFunc(slices.Clone(nodes), func(n graphNode) bool { return !holds(n) })
}

func nodeNames(nodes []graphNode) (names []string) {
	for _, n := range nodes {
		names = append(names, n.name)
	}
	return names
}

// install begins with the maker of the Namespace, since the others need that.
func (g *ownerGraph) install() {
	makers := []string{ourBundle, otherBundle, noBundle}
	first := slices.Index(makers, g.nodes[0].maker)
	for _, maker := range slices.Concat(makers[first:], makers[:first]) {
		made := nodesWhere(g.nodes, func(n graphNode) bool { return n.maker == maker })
		switch maker {
		case ourBundle:
			g.body = made
			g.Bundle(g.documents(made), withoutWaiting)
			g.Apply()
		case otherBundle:
			other := g.neighbour()
			other.Bundle(g.documents(made), withoutWaiting, `name = "SCENE-other"`)
			other.Apply()
		default:
			for _, n := range made {
				g.Create(g.collection(n.kind, n.namespace), g.document(n))
			}
		}
	}
	for i, n := range g.nodes {
		if n.kind == volumeKind {
			g.awaitBinding(g.nodes[i+1])
		}
		if n.reclaim == "Delete" {
			g.eraseOnceReleased(n)
		}
	}
}

// awaitBinding touches the claim, since one that is older than its volume is otherwise looked at only every 15 seconds.
func (g *ownerGraph) awaitBinding(claim graphNode) {
	Eventually(g.T, claim.name+" is bound", func() bool {
		touch := fmt.Sprintf(`{"metadata": {"annotations": {"touched": "%d"}}}`, time.Now().UnixNano())
		return At(g.Request(http.MethodPatch, g.pathOf(claim), touch), "status.phase") == "Bound"
	})
}

// eraseOnceReleased does the work of a storage driver, which this cluster lacks.
// Older controller managers soon turn Released into Failed, since they have no plugin that could erase the volume.
func (g *ownerGraph) eraseOnceReleased(volume graphNode) {
	var driver sync.WaitGroup
	g.T.Cleanup(driver.Wait)
	driver.Go(func() {
		for ctx := g.T.Context(); ctx.Err() == nil; time.Sleep(200 * time.Millisecond) {
			if phase := g.phaseOf(ctx, volume); phase == "Released" || phase == "Failed" {
				_, _ = g.Cluster.Do(ctx, http.MethodDelete, g.pathOf(volume), "") // the loop tries again
			}
		}
	})
}

func (g *ownerGraph) phaseOf(ctx context.Context, volume graphNode) string {
	var seen sighting
	text, err := g.Cluster.Do(ctx, http.MethodGet, g.pathOf(volume), "")
	if err != nil || json.Unmarshal(text, &seen) != nil {
		return ""
	}
	return seen.Status.Phase
}

// drawOwners gives each node up to two owners, from which chains and cycles follow.
func (g *ownerGraph) drawOwners() {
	if g.linksWidgets {
		probe := graphNode{kind: widgetKind, namespace: g.Name}
		probe.name = "probe, ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: none, uid: none}]"
		g.Create(g.collection(widgetKind, g.Name), g.document(probe))
		g.AwaitAbsence(g.collection(widgetKind, g.Name) + "/probe")
	}
	live := g.settle()
	linked := nodesWhere(g.nodes, func(n graphNode) bool { return g.linksWidgets || n.kind != widgetKind })
	for _, n := range linked {
		candidates := nodesWhere(linked, func(owner graphNode) bool { return mayOwn(owner, n) })
		g.Shuffle(len(candidates), reflect.Swapper(candidates))
		owners := candidates[:min(len(candidates), []int{0, 1, 1, 1, 2}[g.IntN(5)])]
		g.T.Logf("%+v is owned by %v", n, nodeNames(owners))
		var references []metav1.OwnerReference
		for _, owner := range owners {
			references = append(references, metav1.OwnerReference{
				APIVersion: At(g.Get(g.pathOf(owner)), "apiVersion").(string),
				Kind:       owner.kind, Name: owner.name, UID: live[owner.name].Metadata.UID,
			})
		}
		if len(references) > 0 {
			text, err := json.Marshal(references)
			Must(g.T, err)
			g.Patch(g.pathOf(n), fmt.Sprintf(`{"metadata": {"ownerReferences": %s}}`, text))
		}
	}
}

func mayOwn(owner, n graphNode) bool {
	switch {
	case owner.name == n.name, n.maker == itsSet:
		return false
	case n.kind == volumeKind:
		// A bound volume that is deleted stays until its claim goes. What it owns would go in a later run.
		return n.reclaim == "Retain" && owner.namespace == "" && owner.kind != volumeKind
	case owner.kind == volumeKind:
		return owner.reclaim == "Delete"
	default:
		return owner.namespace == "" || owner.namespace == n.namespace
	}
}

// sighting is what the checks read of a live object.
type sighting struct {
	Metadata metav1.ObjectMeta
	Spec     struct {
		Replicas int
		ClaimRef struct{ UID types.UID }
	}
	Status struct{ Phase string }
}

// census has the live objects by their names.
type census map[string]sighting

func (c census) has(uid types.UID) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(c)), func(s sighting) bool { return s.Metadata.UID == uid })
}

func (s sighting) isAlive() bool { return s.Metadata.UID != "" && s.Metadata.DeletionTimestamp == nil }

func (s sighting) isOwnedBy(uid types.UID) bool {
	return slices.ContainsFunc(s.Metadata.OwnerReferences, func(o metav1.OwnerReference) bool { return o.UID == uid })
}

func (g *ownerGraph) takeCensus() census {
	live := census{}
	read := func(reference string, into any) {
		text, err := json.Marshal(g.Get(reference))
		Must(g.T, err)
		Must(g.T, json.Unmarshal(text, into))
	}
	for _, n := range g.nodes {
		var seen sighting
		if read(g.pathOf(n), &seen); seen.Metadata.UID != "" {
			live[n.name] = seen
		}
	}
	for _, namespace := range []string{g.Name, g.nodes[0].name} {
		var pods struct{ Items []sighting }
		read(g.collection("Pod", namespace), &pods)
		for _, pod := range pods.Items {
			live[pod.Metadata.Name] = pod
		}
	}
	return live
}

// settle waits until the controllers have nothing left to do. A census is not atomic, so two must agree.
func (g *ownerGraph) settle() census {
	var last census
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(100 * time.Millisecond) {
		live := g.takeCensus()
		work := g.pendingWork(live)
		if work == "" && reflect.DeepEqual(live, last) {
			return live
		}
		if time.Now().After(deadline) {
			g.T.Fatalf("the cluster does not settle: %s", work)
		}
		last = live
	}
}

func (g *ownerGraph) pendingWork(live census) string {
	for name, seen := range live {
		if !seen.isAlive() && !live.has(seen.Spec.ClaimRef.UID) {
			return name + " is terminating"
		}
		for _, owner := range seen.Metadata.OwnerReferences {
			if seen.isAlive() && !live.has(owner.UID) {
				return name + " refers to the dead owner " + owner.Name
			}
		}
	}
	for _, n := range g.nodes {
		switch seen := live[n.name]; {
		case !seen.isAlive():
		case n.reclaim == "Delete" && !live.has(seen.Spec.ClaimRef.UID):
			return n.name + " is yet to be erased"
		case n.kind == setKind && !hasItsPodsAndClaims(n, live):
			return n.name + " lacks Pods or claims, or has too many"
		}
	}
	return ""
}

func hasItsPodsAndClaims(n graphNode, live census) bool {
	set := live[n.name]
	for ordinal := range n.replicas {
		isWanted := ordinal < set.Spec.Replicas
		pod, claim := live[fmt.Sprint(n.name, "-", ordinal)], live[n.claimName(ordinal)]
		isClaimReady := claim.isAlive() && (n.whenDeleted == "Retain" || claim.isOwnedBy(set.Metadata.UID))
		if pod.isAlive() != isWanted || (isWanted && !isClaimReady) {
			return false
		}
	}
	return true
}

// graphRun is one plan and its apply.
type graphRun struct {
	verb  string
	body  []graphNode
	kept  []graphNode
	force bool
	// recreated is the name of the node whose revision changes, and scaledAway has those of the claims given up.
	recreated  string
	scaledAway []string
}

func (g *ownerGraph) drawRun(verb string) graphRun {
	r := graphRun{verb: verb, body: slices.Clone(g.body), force: g.IntN(2) == 0}
	if g.IntN(2) == 0 {
		r.kept = nodesWhere(g.nodes, func(graphNode) bool { return g.IntN(4) == 0 })
	}
	return r
}

// update prunes if the body has nothing that the verb applies to.
func (g *ownerGraph) update(verb string) {
	if len(g.body) == 0 {
		return
	}
	r := g.drawRun("prune")
	g.Shuffle(len(r.body), reflect.Swapper(r.body))
	scalable := slices.IndexFunc(r.body, func(n graphNode) bool { return n.replicas > 0 })
	immutable := slices.IndexFunc(r.body, func(n graphNode) bool {
		return slices.Contains([]string{configMapKind, secretKind, claimKind, setKind}, n.kind)
	})
	switch {
	case verb == "recreate" && immutable >= 0:
		r.verb, r.recreated = verb, r.body[immutable].name
		r.body[immutable].revision++
	case verb == "scale-down" && scalable >= 0:
		set := &r.body[scalable]
		r.verb = verb
		for left := g.IntN(set.replicas); set.replicas > left; set.replicas-- {
			r.scaledAway = append(r.scaledAway, set.claimName(set.replicas-1))
		}
	default:
		r.body = r.body[min(len(r.body), 1+g.IntN(2)):]
	}
	g.declare(r)
	if g.check(r) {
		g.body = r.body
	}
}

// destroy applies its settings first, since a destroy sees only those that are stored.
func (g *ownerGraph) destroy() {
	r := g.drawRun("change of settings")
	g.declare(r)
	g.check(r)
	r.verb, r.body = "destroy", nil
	g.check(r, "-destroy")
}

func (g *ownerGraph) declare(r graphRun) {
	arguments := []string{withoutWaiting, Timeouts("1m"), fmt.Sprint("force_destroy = ", r.force)}
	var patterns []string
	for _, n := range r.kept {
		patterns = append(patterns, strconv.Quote(path.Join(n.kind, n.namespace, n.name)))
	}
	arguments = append(arguments, "keep = ["+strings.Join(patterns, ", ")+"]")
	for _, n := range nodesWhere(r.body, func(n graphNode) bool { return n.name == r.recreated }) {
		arguments = append(arguments, fmt.Sprintf("recreate = [%q]", path.Join(n.kind, n.namespace, n.name)))
	}
	g.Bundle(g.documents(r.body), arguments...)
}

// check plans and applies, and holds the result against the plan. It reports whether the run went through.
func (g *ownerGraph) check(r graphRun, flags ...string) bool {
	before := g.settle()
	planned, err := g.Try(append([]string{"plan", "-out=saved"}, flags...)...)
	last := planned
	if err == nil {
		last, err = g.Try("apply", "saved")
	}
	g.T.Logf("%s of %v to %v, force_destroy = %t, keep = %v",
		r.verb, nodeNames(g.body), nodeNames(r.body), r.force, nodeNames(r.kept))
	defer func() {
		if g.T.Failed() {
			g.T.Fatalf("the plan:\n%s\nthe last command:\n%s", planned.Text, last.Text)
		}
	}()
	after := g.settle()

	said := readPlan(planned.Text)
	for _, n := range nodesWhere(g.nodes, func(n graphNode) bool { return before[n.name].isAlive() }) {
		is := after[n.name]
		hasGone := !is.isAlive() || is.Metadata.UID != before[n.name].Metadata.UID
		switch {
		case hasGone && err != nil:
			g.T.Errorf("%s has gone in a run that failed", n.name)
		case hasGone:
			g.checkLoss(r, n, said)
		case err == nil && said.goes[n.name]:
			g.T.Errorf("%s is still there, though the plan said that it would go", n.name)
		case is.isOwnedBy(is.Metadata.UID):
			g.T.Errorf("%s is left as its own owner", n.name)
		case err == nil && said.isDetached[n.name]:
			g.outcomes.add("object: detached")
		}
	}
	if err != nil {
		g.checkRefusal(r, last)
		return false
	}
	g.outcomes.add(r.verb + ": applied")
	return true
}

func (g *ownerGraph) checkLoss(r graphRun, n graphNode, said planText) {
	isRecreated := n.name == r.recreated
	isScaledAway := slices.Contains(r.scaledAway, n.name) && said.isScaledAway[n.name]
	switch {
	case !said.goes[n.name]:
		g.T.Errorf("%s has gone, and the plan did not name it", n.name)
	case slices.Contains(nodeNames(r.body), n.name) && !isRecreated:
		g.T.Errorf("%s has gone, though it is declared", n.name)
	case slices.Contains(nodeNames(r.kept), n.name) && (n.isData() || !isRecreated):
		g.T.Errorf("%s has gone, though it is kept", n.name)
	case r.force:
	case n.maker == otherBundle:
		g.T.Errorf("%s of the other bundle has gone without force_destroy", n.name)
	case n.isData() && r.verb != "destroy" && !isScaledAway:
		g.T.Errorf("the data of %s has gone in an update without force_destroy", n.name)
	}
	g.outcomes.add("object: lost, a " + n.kind)
	g.outcomes.add("object: lost, made by " + n.maker)
}

// checkRefusal keeps a provider from passing that breaks down, or that refuses whatever it is asked.
func (g *ownerGraph) checkRefusal(r graphRun, out Output) {
	summary, _, _ := strings.Cut(out.ErrorText().Text, " (bundle")
	mayBeRefused := r.verb == "recreate" || (!r.force && r.verb != "change of settings")
	if !mayBeRefused || !regexp.MustCompile(`^Refusing|keep`).MatchString(summary) {
		g.T.Errorf("the %s has failed: %s", r.verb, summary)
	}
	g.outcomes.add(r.verb + ": " + summary)
}

// planText is what a plan says of each name.
type planText struct{ goes, isScaledAway, isDetached map[string]bool }

var (
	// leadingName finds the object that a warning's line is about, and not those that it goes with.
	leadingName = regexp.MustCompile(`(?m)^  [A-Z]\S*/([\w-]+)`)
	removedName = regexp.MustCompile(`(?m)^- "\S*/([\w-]+)"`)
)

func readPlan(text string) planText {
	namesUnder := func(summaries ...string) map[string]bool {
		names := map[string]bool{}
		for warning := range strings.SplitSeq(text, "\nWarning: ") {
			isItsSummary := func(summary string) bool { return strings.HasPrefix(warning, summary) }
			if slices.ContainsFunc(summaries, isItsSummary) {
				for _, match := range leadingName.FindAllStringSubmatch(warning, -1) {
					names[match[1]] = true
				}
			}
		}
		return names
	}
	said := planText{isScaledAway: namesUnder(scaleDownLosesData), isDetached: namesUnder(willDetach)}
	said.goes = namesUnder("Objects will be deleted", "Objects outside the bundle will be deleted",
		goesToo, scaleDownLosesData, DestroyLosesData)
	released := namesUnder("Objects will be released")
	for _, match := range removedName.FindAllStringSubmatch(text, -1) {
		if !released[match[1]] {
			said.goes[match[1]] = true
		}
	}
	return said
}
