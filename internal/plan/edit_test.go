package plan

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/plan/loss"
)

func editOf(t *testing.T, id, before, after string) Edit {
	e := Edit{Ref: refOf(key(id))}
	err := errors.Join(yaml.Unmarshal([]byte(before), &e.Before), yaml.Unmarshal([]byte(after), &e.After))
	if err != nil {
		t.Fatal(err)
	}
	return e
}

// summariesOf also requires that no advice sends a patch's user to an argument that only a bundle has.
func summariesOf(t *testing.T, v Verdict) string {
	var summaries []string
	for _, problem := range slices.Concat(v.Refusals, v.Warnings) {
		if strings.Contains(problem.Advice, "in keep") || strings.Contains(problem.Advice, "ignore_fields") {
			t.Errorf("a patch is advised: %s", problem.Advice)
		}
		summaries = append(summaries, problem.Summary)
	}
	return strings.Join(summaries, "; ")
}

func TestEditThatScalesDown(t *testing.T) {
	const claimKey = "PersistentVolumeClaim/prod/data-db-1"
	set := func(replicas string) string {
		return "metadata: {name: db, namespace: prod, uid: db, generation: 2}\nspec: {replicas: " + replicas +
			", persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}, " +
			"volumeClaimTemplates: [{metadata: {name: data}}]}"
	}
	named, now := ScaledDown.Summary, time.Now()
	unforeseen := unforeseenData.Summary + "; " + named
	wasNamed := Foresight{NamedData: []ident.Key{key(claimKey)}}
	for name, c := range map[string]struct {
		claim fact
		edit  Edit
		want  string
	}{
		"a plan":               {claim: exists, want: named},
		"a bundle's claim":     {claim: markedBy("theirs", "store"), want: holdsDataSummary},
		"one that it released": {claim: markedBy("", "store"), want: holdsDataSummary},
		"with force_destroy":   {markedBy("theirs", "store"), Edit{ForceDestroy: true}, named},
		"named by the plan":    {exists, Edit{Applying: true, Foresight: wasNamed}, named},
		"older than a refresh": {exists, Edit{Applying: true, Foresight: Foresight{SeenAt: now}}, named},
		"newer than a refresh": {
			exists, Edit{Applying: true, Foresight: Foresight{SeenAt: now.Add(-time.Hour)}}, unforeseen,
		},
		"a set that has changed": {
			exists, Edit{Applying: true, Foresight: Foresight{SeenAt: now, Generations: map[types.UID]int64{"db": 1}}},
			unforeseen,
		},
		"a replacement": {
			exists, Edit{Applying: true, Replacing: true, Foresight: wasNamed}, replacesDataSummary + "; " + named,
		},
	} {
		_, claims := scenario(object(claimKey, exists, c.claim))
		claims[0].Live.Meta.CreationTimestamp = metav1.NewTime(now.Add(-time.Minute))
		write := editOf(t, "StatefulSet.apps/prod/db", set("2"), set("1"))
		c.edit.Ref, c.edit.Before, c.edit.After = write.Ref, write.Before, write.After
		survey := &loss.Survey{Objects: []api.Observation{claims[0].Live}}
		expect(t, name, summariesOf(t, JudgeEdit(c.edit.Plan(nil), survey, nil)), c.want)
	}
}

func TestEditOfOwners(t *testing.T) {
	const a = "{kind: ConfigMap, name: a, uid: ConfigMap/prod/a}"
	const b = "{kind: ConfigMap, name: b, uid: ConfigMap/prod/b}"
	ownedBy := func(owners string) string { return "metadata: {uid: app, ownerReferences: [" + owners + "]}" }
	for name, c := range map[string]struct {
		before, after string
		owner         facts
		force         bool
		want          string
	}{
		"one that exists":       {after: a, owner: facts{exists}},
		"one that is absent":    {after: a, want: losesOwners.Summary},
		"one with another UID":  {after: a, owner: facts{exists, replaced}, want: losesOwners.Summary},
		"one that is going":     {after: a, owner: facts{exists, isTerminating}, want: losesOwners.Summary},
		"of an unknown kind":    {after: a, owner: facts{notServed}, want: losesOwners.Summary},
		"one that is unread":    {after: a, owner: facts{unreadable}, want: ownersUnknown.Summary},
		"with force_destroy":    {after: a, force: true, want: willBeCollected.Summary},
		"beside an earlier one": {before: b, after: a + "," + b},
		"without the other":     {before: a + "," + b, after: a, want: losesOwners.Summary},
		"none at all":           {before: a},
	} {
		e := editOf(t, configMap, ownedBy(c.before), ownedBy(c.after))
		e.ForceDestroy = c.force
		var owners []Owner
		for _, reference := range e.OwnersInDoubt() {
			_, found := scenario(object(string(reference.UID), c.owner...))
			owners = append(owners, Owner{reference, found[0].Live})
		}
		p := e.Plan(owners)
		if needsSurvey := len(p.Needs) > 0; needsSurvey != c.force {
			t.Errorf("%s: needs a survey: %t", name, needsSurvey)
		}
		expect(t, name, summariesOf(t, JudgeEdit(p, nil, nil)), c.want)
	}
}

func TestEditOfAVolume(t *testing.T) {
	const bound = "status: {phase: Bound}\nspec: {claimRef: {name: data, uid: first}}"
	for after, want := range map[string]string{
		"spec: {claimRef: {name: data, uid: first}}":  "",
		"spec: {claimRef: {name: data}}":              "",
		"spec: {claimRef: {name: data, uid: second}}": erasesVolume.Summary,
		"spec: {claimRef: {name: other, uid: first}}": erasesVolume.Summary,
	} {
		p := editOf(t, "PersistentVolume/v", bound, after).Plan(nil)
		expect(t, after, summariesOf(t, JudgeEdit(p, nil, nil)), want)
	}
}
