package plan

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan/loss"
)

const (
	anchor      = "ConfigMap/prod/anchor"
	between     = "Secret/prod/between"
	setsPod     = "Pod/prod/db-0"
	refusesData = "Refuse: Refusing to delete volumes and claims: "
	holdsOthers = "Refuse: Refusing to delete what holds others' objects: "
)

// dependent describes an object that a survey has found, with the keys of its owners. The first is its controller.
func dependent(text string, f fact, owners ...string) api.Observation {
	_, objects := scenario(object(text, f, ownedBy(owners...)))
	return objects[0].Live
}

func ownedBy(owners ...string) fact {
	return func(o *Object, _ *Run) {
		for i, text := range owners {
			reference := metav1.OwnerReference{Name: key(text).Name, UID: types.UID(text), Controller: new(i == 0)}
			reference.APIVersion, reference.Kind = refOf(key(text)).ToAPIVersionAndKind()
			o.Live.Meta.OwnerReferences = append(o.Live.Meta.OwnerReferences, reference)
		}
	}
}

func holding(objects ...api.Observation) *loss.Survey { return &loss.Survey{Objects: objects} }

// lacking is a survey in which the list of a kind has failed.
func lacking(kindOf, namespace string, err error) *loss.Survey {
	return &loss.Survey{Gaps: []loss.Gap{{Scope: refOf(key(kindOf)).In(namespace), Err: err}}}
}

// boundTo is a survey of a claim and its volume.
func boundTo(claim api.Observation, goesWithClaim bool) *loss.Survey {
	bound := loss.Volume{Observation: dependent(volume, exists), Claim: claim.UID(), GoesWithClaim: goesWithClaim}
	return &loss.Survey{Objects: []api.Observation{claim}, Volumes: []loss.Volume{bound}}
}

func guarded(survey *loss.Survey, descriptions ...described) *Plan {
	return given(Evidence{Survey: survey}, descriptions...)
}

func keeps(pattern string) fact {
	return func(_ *Object, run *Run) { run.Config.Keep = patterns(pattern) }
}

func replacing(_ *Object, run *Run) { run.Purpose, run.Replacing = Destroying, true }

var errForbidden = apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("no"))

// consequences writes a change with what goes with it, and what it holds back.
func consequences(c Change) string {
	text := verdict(c)
	for _, lost := range c.Losses {
		text += ", losing " + lost.Name
	}
	for _, hold := range c.Holds {
		text += ", holding " + hold.Live.Ref.Name
	}
	for _, finding := range c.Findings {
		if finding.Severity == Warning {
			text += ", warning: " + finding.Error()
		}
	}
	return text
}

func TestWhatGoesWithAnOwner(t *testing.T) {
	const secret, byOwner = "Secret/prod/token", ", which would go with " + anchor
	link := dependent(between, exists, anchor)
	ownedClaim := holding(link, dependent(claim, exists, between))
	othersSecret := holding(dependent(secret, others, anchor))
	for _, c := range []struct {
		owns   string
		facts  facts
		survey *loss.Survey
		want   string
	}{
		{"nothing", nil, holding(dependent(claim, exists)), "Delete"},
		{
			"some objects", nil, holding(link, dependent(secret, exists, between)),
			"Delete, losing between, losing token",
		},
		{"what has another owner", nil, holding(dependent(claim, exists, anchor, "Node/n")), "Delete"},
		{
			"what has another owner that is terminating", nil,
			holding(dependent(between, both(exists, isTerminating)), dependent(claim, exists, anchor, between)),
			refusesData + "...",
		},
		{"what is terminating", nil, holding(dependent(claim, both(exists, isTerminating), anchor)), "Delete"},
		{"what has no namespace", nil, holding(dependent(volume, exists, anchor)), "Delete"},
		{
			"a cycle", nil, holding(dependent(between, exists, anchor, secret), dependent(secret, exists, between)),
			"Delete",
		},
		{
			"a workload", nil, holding(dependent(statefulSet, exists, anchor), dependent(setsPod, exists, statefulSet),
				dependent("PersistentVolumeClaim/prod/db-0-scratch", exists, setsPod)),
			"Delete, losing db",
		},

		{"a claim", nil, ownedClaim, refusesData + claim + byOwner + ", losing between"},
		{"a claim, with force", facts{forceDestroy}, ownedClaim, "Delete, losing between, losing data"},
		{"a claim, in a destroy", facts{destroying}, ownedClaim, "Delete, losing between, losing data"},
		{"a claim, in a replacement", facts{replacing}, ownedClaim, "Refuse: Refusing a replacement..."},
		{"a kept claim", facts{keeps("*/data")}, ownedClaim, "Delete, losing between, holding data"},
		{"one, with force", facts{keeps("*/data"), forceDestroy}, ownedClaim, "Delete, losing between, holding data"},
		{"a kept owner of a claim", facts{keeps("Secret/*")}, ownedClaim, "Delete, holding between"},
		{"a claim that Helm keeps", nil, holding(dependent(claim, both(exists, helmKeeps), anchor)), "...holding data"},
		{"a Secret so marked", nil, holding(dependent(secret, both(exists, helmKeeps), anchor)), "...losing token"},
		{"what was released", nil, holding(dependent(secret, wasReleased, anchor)), "Delete, holding token"},
		{
			"a claim's volume", facts{destroying}, boundTo(dependent(claim, exists, anchor), true),
			"...data, losing disk",
		},
		{"a retained one", facts{destroying}, boundTo(dependent(claim, exists, anchor), false), "Delete, losing data"},
		{
			"a kept volume's claim", facts{destroying, keeps("*/disk")},
			boundTo(dependent(claim, exists, anchor), true),
			"Delete, holding data",
		},

		{"another bundle's", nil, othersSecret, `Refuse: ...: ` + secret + ` (bundle "billing")` + byOwner},
		{"another bundle's, in a destroy", facts{destroying}, othersSecret, "Refuse: ..."},
		{"another bundle's, with force", facts{forceDestroy}, othersSecret, "Delete, losing token"},

		{"unlisted Widgets", nil, lacking(widget, "prod", errForbidden), "Delete, warning: Widget.example.com"},
		{"unlisted claims", nil, lacking(claim, "prod", errForbidden), "Delete, warning: PersistentVolumeClaim"},
		{"broken Widgets", nil, lacking(widget, "prod", errors.New("down")), "Refuse: ...cannot be listed: down"},
		{"those, with force", facts{forceDestroy}, lacking(widget, "prod", errors.New("down")), "Delete, warning: ..."},
		{"broken Widgets elsewhere", nil, lacking(widget, "test", errors.New("down")), "Delete"},
	} {
		p := guarded(c.survey, object(anchor, removed, both(c.facts...)))
		expect(t, "an object that owns "+c.owns, consequences(p.Removed[0]), c.want)
	}
}

func TestDeclaredObjectOutlastsItsOwner(t *testing.T) {
	cluster := clusterOf(object(claim, installed, ownedBy(between)), object(anchor, removed))
	cluster.answers.Survey = holding(dependent(between, exists, anchor))
	expect(t, "the apply", cluster.apply(), lines(`
		Hold PersistentVolumeClaim/data
		Delete ConfigMap/anchor
		AwaitGone ConfigMap/anchor
		AwaitGone Secret/between
		Detach PersistentVolumeClaim/data`))
	expect(t, "its owners", fmt.Sprint(cluster.live[key(claim)].Meta.OwnerReferences), "[]")

	namesOwner := nowDeclares("metadata: {ownerReferences: [{uid: " + anchor + "}]}")
	p := planOf(object(claim, installed, ownedBy(anchor), namesOwner), object(anchor, removed))
	expect(t, "if its document names the owner", verdicts(p.Removed), "Refuse: ...ownerReferences name "+anchor)
}

func TestNothingIsDeletedUnlessAllIsHeld(t *testing.T) {
	cluster := clusterOf(object(claim, installed, ownedBy(anchor)), object(anchor, removed), object(widget, removed))
	expect(t, "the apply", cluster.apply(always("Hold", isDenied)), "Hold ... (denied)\nerror: ...denied")
}

func TestHeldObjectIsDetachedInALaterRound(t *testing.T) {
	cluster := clusterOf(object(claim, installed, ownedBy(widget)), object(widget, removed), object(anchor, removed))
	expect(t, "the apply", cluster.apply(once("Delete ConfigMap", losesRace)),
		"Hold ...Delete Widget/app...--...Detach PersistentVolumeClaim/data")
}

func TestDeletingANamespaceOrACRD(t *testing.T) {
	const pod = "Pod/prod/p"
	orphan := holding(dependent(pod, exists, "ReplicationController/prod/gone"))
	orphan.Listed = []api.Scope{refOf(key("ReplicationController/prod/gone")).Scope}
	for _, c := range []struct {
		of, holds string
		facts     facts
		survey    *loss.Survey
		want      string
	}{
		{namespace, "only our own object", nil, holding(dependent(statefulSet, ours)), "Delete"},
		{namespace, "what is routine", nil, holding(dependent("ServiceAccount/prod/default", exists)), "Delete"},
		{namespace, "what ours owns", nil, holding(dependent(deployment, exists, statefulSet)), "Delete"},
		{namespace, "a ConfigMap made by hand", nil, holding(dependent(configMap, exists)), "Delete, losing app"},
		{namespace, "an orphan", nil, orphan, "Delete"},
		{namespace, "a terminating Pod", nil, holding(dependent(pod, both(exists, isTerminating))), "Delete"},
		{namespace, "a workload", nil, holding(dependent(pod, exists)), holdsOthers + namespace + " holds " + pod},
		{namespace, "a claim with our label", nil, holding(dependent(claim, ours)), holdsOthers + "...holds " + claim},
		{
			namespace, "another bundle's", nil, holding(dependent(configMap, others)),
			holdsOthers + `...(bundle "billing")`,
		},
		{namespace, "what may not be listed", nil, lacking(widget, "", errForbidden), holdsOthers + "...be checked..."},
		{namespace, "a workload, with force", facts{forceDestroy}, holding(dependent(pod, exists)), "Delete, losing p"},
		{
			namespace, "the unlistable, with force", facts{forceDestroy}, lacking(widget, "", errForbidden),
			"Delete, warning: Widget.example.com",
		},
		{
			namespace, "what we kept earlier", facts{forceDestroy}, holding(dependent(configMap, wasReleased)),
			"Release: " + configMap + ", which is kept, needs it",
		},
		{
			namespace, "a claim that keep names", facts{keeps("*/data")}, holding(dependent(claim, exists)),
			"Release: " + claim + ", which is kept, needs it",
		},
		{crd, "any other object", nil, holding(dependent(widget, exists)), holdsOthers + crd + " holds " + widget},
		{crd, "what may not be listed", nil, lacking(widget, "", errForbidden), holdsOthers + "...be checked..."},
		{
			crd, "another's object that owns a claim", facts{forceDestroy},
			holding(dependent(widget, exists), dependent(claim, exists, widget)), "Delete, losing app, losing data",
		},
	} {
		p := guarded(c.survey, object(c.of, removed, destroying, both(c.facts...)), object(statefulSet, removed))
		expect(t, c.of+" that holds "+c.holds, consequences(p.Removed[0]), c.want)
	}
}

func TestNamespaceThatAKeptObjectNeedsIsDetached(t *testing.T) {
	const tenant = "Tenant.example.com/shop"
	survey := holding(dependent(namespace, exists, tenant), dependent(claim, exists))
	for want, f := range map[string]fact{
		refusesData + claim + ", which would go with " + tenant + ", losing prod": both(),
		"Delete, holding prod": keeps("*/data"),
	} {
		p := guarded(survey, object(tenant, removed, f))
		expect(t, "the owner of a Namespace", consequences(p.Removed[0]), want)
	}
}

func TestOtherInstancesOfACRDGoFirst(t *testing.T) {
	const other = "Widget.example.com/test/other"
	p := guarded(holding(dependent(widget, ours), dependent(other, exists)),
		object(crd, removed, forceDestroy), object(statefulSet, removed), object(widget, removed))
	expect(t, "the order", names(p), "app other, db, widgets.example.com")

	deletion := p.Schedule[0][1]
	for now, c := range map[string]struct {
		fact  fact
		holds bool
	}{
		"touched":  {both(exists, touched), true},
		"replaced": {both(exists, replaced), false},
		"adopted":  {others, false},
	} {
		if deletion.HoldsFor(deletion.Change.Live, dependent(other, c.fact)) != c.holds {
			t.Errorf("the deletion of an instance that was %s: want %t", now, c.holds)
		}
	}
}

func TestPruningStorage(t *testing.T) {
	unlisted, freeClaim := lacking(claim, "prod", errForbidden), dependent(claim, exists)
	const needsPermission = "Refuse: ...permission to list persistentvolumeclaims in the namespace prod"
	for _, c := range []struct {
		of, when string
		facts    facts
		survey   *loss.Survey
		want     string
	}{
		{claim, "in an update", nil, nil, refusesData + claim},
		{claim, "in a replacement", facts{replacing}, nil, "Refuse: Refusing a replacement..."},
		{claim, "under force_destroy", facts{forceDestroy}, nil, "Delete"},
		{claim, "in a destroy", facts{destroying}, nil, "Delete"},
		{claim, "that is terminating", facts{isTerminating}, nil, "Delete"},
		{
			claim, "that would take a kept volume", facts{destroying, keeps("*/disk")}, boundTo(freeClaim, true),
			"Release: " + volume + ", which is kept, needs it",
		},
		{
			claim, "whose kept volume is retained", facts{destroying, keeps("*/disk")}, boundTo(freeClaim, false),
			"Delete",
		},

		{
			claim, "if keep names unlisted volumes", facts{destroying, keeps("PersistentVolume/disk")},
			lacking(volume, "", errForbidden), "Refuse: ...permission to list persistentvolumes",
		},
		{volume, "that is free", nil, nil, refusesData + volume},
		{volume, "whose claim stays", nil, boundTo(freeClaim, false), "Release: " + claim + " needs it"},
		{volume, "likewise, in a destroy", facts{destroying}, boundTo(freeClaim, true), "Release..."},
		{volume, "whose claim is going", facts{destroying}, boundTo(dependent(claim, exists, anchor), true), "Delete"},
		{volume, "owning its claim", facts{destroying}, boundTo(dependent(claim, exists, volume), true), "Release..."},

		{statefulSet, "if claims may not be listed", nil, unlisted, needsPermission},
		{widget, "likewise", nil, unlisted, needsPermission},
		{widget, "likewise, in a destroy", facts{destroying}, unlisted, needsPermission},
		{widget, "likewise, with force", facts{forceDestroy}, unlisted, "Delete"},
		{namespace, "with another's claim", nil, holding(freeClaim), refusesData + claim + ", which would go..."},
	} {
		p := guarded(c.survey, object(c.of, removed, both(c.facts...)), object(anchor, removed))
		expect(t, c.of+" "+c.when, verdict(p.Removed[0]), c.want)
	}
}

func TestVolumeFollowsTheNamespaceOfItsClaim(t *testing.T) {
	for want, f := range map[string]fact{
		"Delete | Delete": forceDestroy, "Release: ...needs it | Release: ...needs it": keeps("*/data"),
	} {
		p := guarded(boundTo(dependent(claim, exists), false),
			object(volume, removed, destroying, f), object(namespace, removed))
		expect(t, "the volume and the Namespace", verdicts(p.Removed), want)
	}
}

func TestVolumeIsDeletedAfterAllThatCanTakeItsClaim(t *testing.T) {
	cluster := clusterOf(object(volume, removed, destroying, forceDestroy), object(namespace, removed))
	cluster.answers.Survey = boundTo(dependent(claim, exists), false)
	expect(t, "the destroy", cluster.apply(), "Delete Namespace...Delete PersistentVolume...")
}

func TestRecreatingWhatHoldsData(t *testing.T) {
	ownClaim, keepClaims := holding(dependent(claim, exists, statefulSet)), keeps("PersistentVolumeClaim/*")
	unnamed := func(_ *Object, run *Run) { run.Config.Recreate = nil }
	for _, c := range []struct {
		of     string
		facts  facts
		survey *loss.Survey
		want   string
	}{
		{claim, nil, nil, refusesData + claim + ": ...its data would be lost | None"},
		{claim, facts{unnamed}, nil, "Refuse: ...data would be lost; allow...and force_destroy = true | None"},
		{claim, facts{forceDestroy, keepClaims}, nil, "Refuse: ...keep names it | None"},
		{claim, facts{forceDestroy}, nil, "Recreate... | None"},
		{statefulSet, facts{keepClaims}, ownClaim, "Recreate: spec cannot change in place | None"},
		{statefulSet, facts{unnamed}, ownClaim, "Refuse: ...so " + claim + " would be deleted too; allow... | None"},
		{statefulSet, facts{unnamed}, nil, `Refuse: ...allow it with recreate = ["` + statefulSet + `"] | None`},
		{statefulSet, nil, ownClaim, "Refuse: ...which would go with... | None"},
		{crd, nil, nil, "Refuse: ...so " + widget + " would be deleted too | None"},
		{crd, facts{forceDestroy, keeps("Widget/*")}, nil, "Refuse: ...and " + widget + " needs it | None"},
		{crd, facts{forceDestroy}, nil, "Recreate: ...deleted too | Recreate: it goes with " + crd},
	} {
		p := given(Evidence{DryRuns: about(c.of, immutableSpec), Survey: c.survey},
			object(c.of, installed, edited, recreate, both(c.facts...)), object(widget, installed))
		expect(t, c.of, verdicts(p.Declared), c.want)
	}
}

func TestOnlyAPlanThatDeletesAsksForASurvey(t *testing.T) {
	for want, d := range map[bool]described{
		false: object(configMap, removed, helmKeeps), true: object(configMap, removed),
	} {
		if asks := len(askAboutDeletions(decide(object(claim, installed, edited), d))) > 0; asks != want {
			t.Errorf("got %t, want %t", asks, want)
		}
	}
}

func TestMovingAStatefulSetToAnotherNamespace(t *testing.T) {
	const ofDB, ofOther = "PersistentVolumeClaim/prod/data-db-0", "PersistentVolumeClaim/prod/data-other-db-0"
	const refused = "Refuse: ...: " + ofDB + " stays behind when ... moves to the namespace test"
	othersClaim := holding(dependent("StatefulSet.apps/prod/other-db", exists), dependent(ofOther, exists))
	for _, c := range []struct {
		of, when string
		facts    facts
		survey   *loss.Survey
		want     string
	}{
		{statefulSet, "with a claim", nil, holding(dependent(ofDB, exists)), refused},
		{
			statefulSet, "with a kept one", facts{keeps("PersistentVolumeClaim/*")}, holding(dependent(ofDB, exists)),
			"Delete",
		},
		{
			statefulSet, "with force", facts{forceDestroy}, holding(dependent(ofDB, exists)),
			"Delete, warning: ...behind...",
		},
		{statefulSet, "beside another set's claim", nil, othersClaim, "Delete"},
		{
			widget, "that owns a set", nil, holding(dependent(statefulSet, exists, widget), dependent(ofDB, exists)),
			refused + ", losing db",
		},
	} {
		moved := strings.Replace(c.of, "prod", "test", 1)
		p := guarded(c.survey, object(moved, declared), object(c.of, removed, both(c.facts...)))
		expect(t, c.of+" "+c.when, consequences(p.Removed[0]), c.want)
	}
}

// predicting answers the question about a write with an object's spec before and after it.
func predicting(t *testing.T, of, live, spec string, survey *loss.Survey) Evidence {
	before := parse(t, fmt.Sprintf("{metadata: {name: %s, namespace: prod}, %s}", key(of).Name, live))
	prediction := Comparison{Live: before, Predicted: parse(t, "spec: {"+spec+"}")}
	return Evidence{Predictions: about(of, prediction), Survey: survey}
}

const (
	threeReplicas = "spec: {replicas: 3, volumeClaimTemplates: [{metadata: {name: data}}]}"
	whenScaled    = "persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}, "
)

var hasTemplates = nowDeclares("spec: {volumeClaimTemplates: [{}]}")

func TestScaleDown(t *testing.T) {
	const last = "PersistentVolumeClaim/prod/data-db-2"
	claims := holding(dependent("PersistentVolumeClaim/prod/data-db-0", exists), dependent(last, exists))
	claims.Listed = []api.Scope{refOf(key(claim)).Scope}
	for _, c := range []struct {
		spec   string
		facts  facts
		survey *loss.Survey
		want   string
	}{
		{whenScaled + "replicas: 1", nil, claims, "Update, losing data-db-2"},
		{whenScaled + "replicas: 3", nil, claims, "Update"},
		{whenScaled + "replicas: 3, ordinals: {start: 1}", nil, claims, "Update, losing data-db-0"},
		{"replicas: 1", nil, claims, "Update"},
		{whenScaled + "replicas: 1", nil, lacking(claim, "prod", errForbidden), "...data-db-1, losing data-db-2"},
		{whenScaled + "replicas: 1", facts{keeps("*/d*")}, lacking(claim, "prod", errForbidden), "Refuse: ...keep..."},
		{whenScaled + "replicas: 1", facts{applying}, lacking(claim, "prod", errForbidden), "Refuse: ...not name..."},
		{whenScaled + "replicas: 1", facts{keeps("*/data-*")}, claims, "Update, holding data-db-2"},
		{whenScaled + "replicas: 2", nil, holding(dependent(last, others)), refusesData + `...(bundle "billing")...`},
	} {
		p := given(predicting(t, statefulSet, threeReplicas, c.spec, c.survey),
			object(statefulSet, installed, hasTemplates, both(c.facts...)))
		expect(t, c.spec, consequences(p.Declared[0]), c.want)
	}
}

func TestClaimIsDetachedAfterAScaleDown(t *testing.T) {
	const last = "PersistentVolumeClaim/prod/data-db-2"
	survey := holding(dependent(last, exists), dependent("Pod/prod/db-2", exists))
	p := given(predicting(t, statefulSet, threeReplicas, whenScaled+"replicas: 2", survey),
		object(statefulSet, installed, hasTemplates, keeps("*/data-*")))
	detach := p.Schedule[len(p.Schedule)-1][0]
	if detach.Verb != OpDetach || len(detach.Change.Live.Meta.OwnerReferences) != 1 {
		t.Errorf("the last op finds no reference to take off the claim: %+v", detach)
	}
}

func TestEditsThatEraseAVolume(t *testing.T) {
	const bound = "status: {phase: Bound}, spec: {claimRef: {namespace: a, name: c}}"
	const released = "status: {phase: Released}, spec: {persistentVolumeReclaimPolicy: Retain}"
	for _, c := range []struct {
		live, spec string
		facts      facts
		want       string
	}{
		{bound, "claimRef: {namespace: b, name: c}", nil, "Refuse: ...another claim..."},
		{bound, "claimRef: {namespace: b, name: c}", facts{applying}, "Refuse: ...another claim..."},
		{bound, "claimRef: {namespace: b, name: c}", facts{forceDestroy}, "Update, warning: ...another claim..."},
		{bound, "claimRef: {namespace: a, name: c}, persistentVolumeReclaimPolicy: Delete", nil, "Update"},
		{released, "persistentVolumeReclaimPolicy: Delete", nil, "Refuse: ...no longer be Retain"},
		{released, "persistentVolumeReclaimPolicy: Retain, claimRef: {name: new}", nil, "Update"},
	} {
		p := given(predicting(t, volume, c.live, c.spec, nil), object(volume, installed, edited, both(c.facts...)))
		expect(t, c.spec, consequences(p.Declared[0]), c.want)
	}
}

func TestApplyLosesNoDataThatItsPlanCouldNotName(t *testing.T) {
	const stopped = "Refuse: Refusing to delete data that the plan could not name: ..."
	refresh := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	later := metav1.NewTime(refresh.Add(time.Second))
	wasRefreshed := func(_ *Object, run *Run) { run.Prior.Inventory.SeenAt = refresh }
	wasNamed := func(_ *Object, run *Run) { run.Prior.Inventory.NamedData = []ident.Key{key(claim)} }
	isOld := func(o *Object, _ *Run) { o.Live.Meta.CreationTimestamp = metav1.NewTime(refresh) }
	isNew := func(o *Object, _ *Run) { o.Live.Meta.CreationTimestamp = later }
	hasNewOwner := func(o *Object, _ *Run) {
		fields := metav1.NewFieldsV1(`{"f:metadata": {"f:ownerReferences": {}}}`)
		o.Live.Meta.ManagedFields = []metav1.ManagedFieldsEntry{{Time: &later, FieldsV1: fields}}
	}
	for _, c := range []struct {
		what        string
		claim, plan fact
		want        string
	}{
		{"older than the refresh", isOld, wasRefreshed, "Delete"},
		{"newer", isNew, wasRefreshed, stopped},
		{"attached since", both(isOld, hasNewOwner), wasRefreshed, stopped},
		{"named by a destroy's plan", isNew, both(destroying, wasNamed), "Delete"},
		{"not named by it", isOld, destroying, stopped},
	} {
		p := guarded(holding(dependent(claim, both(exists, c.claim), anchor)),
			object(anchor, removed, applying, forceDestroy, c.plan))
		expect(t, "a claim that is "+c.what, verdicts(p.Removed), c.want)
	}

	oldOwned := dependent(claim, both(exists, isOld), between)
	p := guarded(holding(dependent(between, both(exists, isOld, hasNewOwner), anchor), oldOwned),
		object(anchor, removed, applying, forceDestroy, wasRefreshed))
	expect(t, "a claim whose owner was attached since", verdicts(p.Removed), stopped)
	p = guarded(boundTo(dependent(claim, both(exists, isOld)), true), object(claim, removed, applying, destroying))
	expect(t, "a volume that the destroy's plan saw retained", verdicts(p.Removed), stopped)

	oldClaim := holding(dependent("PersistentVolumeClaim/prod/data-db-2", both(exists, isOld)))
	for generation, want := range map[int64]string{4: "Update", 5: stopped} {
		scaled := func(o *Object, _ *Run) { o.Recorded.Generation, o.Live.Meta.Generation = 4, generation }
		p := given(predicting(t, statefulSet, threeReplicas, whenScaled+"replicas: 2", oldClaim),
			object(statefulSet, installed, hasTemplates, applying, wasRefreshed, scaled))
		expect(t, fmt.Sprint("a scale-down of generation ", generation), verdicts(p.Declared), want)
	}
}

func TestOthersObjectOfACRDIsRefusedThoughItsNamespaceGoesToo(t *testing.T) {
	p := guarded(holding(dependent(widget, exists)), object(namespace, removed, destroying), object(crd, removed))
	expect(t, "the Namespace and the CRD", verdicts(p.Removed), "Delete | "+holdsOthers+crd+" holds "+widget)
}

func TestOwnerThatDoesNotGoLeavesOnlyAWarning(t *testing.T) {
	cluster := clusterOf(object(claim, installed, ownedBy(between)), object(anchor, removed))
	cluster.answers.Survey = holding(dependent(between, exists, anchor))
	expect(t, "the apply", cluster.apply(always("AwaitGone Secret", isStuck)),
		"Hold ...AwaitGone Secret/between (stuck)")
	expect(t, "the warning", cluster.warnings[0].Summary, "Objects that stay could not be detached...")
}
