package ready

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
)

// These are the signs in a status's plain fields. A reason quotes only words of the vocabulary
// in package kinds, since the rest of a field may be a secret.

// byKindsRow reads the state of a kind that has words of its own for it.
func byKindsRow(object map[string]any) (status Status, tells bool) {
	row := kinds.StateOf(kindOf(object))
	for _, found := range fieldpath.FindAll(row.Fields, object) {
		switch state := fmt.Sprint(found.Value); {
		case slices.Contains(row.Failed, state):
			return Status{Failed: true, Reason: joinText(fmt.Sprintf("%s is %s", found.Path, state),
				fieldpath.Text(object, "status", "message")) + "; to run it again, delete it"}, true
		case slices.Contains(row.NotReady, state):
			return waiting("%s is %s", found.Path, state), true
		case slices.Contains(row.Ready, state):
			tells = true
		}
	}
	if !tells && mustComplete(object) {
		return waiting("it is a hook, and has not completed"), true
	}
	return Status{}, tells
}

// byPhase reads the fields that sum an object up in a word.
func byPhase(object map[string]any) (status Status, tells bool) {
	for _, field := range phaseFields(object) {
		words := wordsOf(phaseIn(fieldpath.Get(object, "status", field)))
		known := slices.DeleteFunc(words, func(word string) bool { return !isKnownWord(word) })
		switch phase := strings.Join(known, " "); {
		case hasAny(phase, kinds.OptionalWords):
		case speaksAgainst(phase):
			return Status{Reason: joinText(fmt.Sprintf("status.%s says %q", field, phase), messageOf(object))}, true
		case hasAny(phase, kinds.GoodWords):
			tells = true
		}
	}
	return Status{}, tells
}

func speaksAgainst(phase string) bool {
	if hasAny(phase, kinds.Negations) {
		return hasAny(phase, kinds.GoodWords)
	}
	// ProvisioningSucceeded is over, and "waiting for Pods to be ready" is not.
	isOver := hasAny(phase, kinds.GoodWords) && !hasAny(phase, []string{"waiting"})
	return hasAny(phase, kinds.BadWords) || (hasAny(phase, kinds.BusyWords) && !isOver)
}

// phaseFields returns the usual fields or, if there are none, those such as clusterStatus.
// A field that is about anything else than the object, such as lastBackupStatus, is left out.
func phaseFields(object map[string]any) []string {
	var usual, others []string
	for _, name := range slices.Sorted(maps.Keys(fieldpath.Map(object, "status"))) {
		words := wordsOf(name)
		if len(words) == 0 || phaseIn(fieldpath.Get(object, "status", name)) == "" {
			continue
		}
		subject, last := words[:len(words)-1], words[len(words)-1]
		switch {
		case !slices.Contains(kinds.PhaseFields, last):
		case len(subject) == 0:
			usual = append(usual, name)
		case isWholeObject(subject[len(subject)-1], object) && !hasAny(name, kinds.NewsWords):
			others = append(others, name)
		}
	}
	if len(usual) > 0 {
		return usual
	}
	return others
}

func isWholeObject(word string, object map[string]any) bool {
	return slices.Contains(kinds.SubjectWords, word) || slices.Contains(wordsOf(kindOf(object).Kind), word)
}

// phaseIn also takes a phase from a mapping, as in health: {status: Degraded}.
func phaseIn(value any) string {
	for _, name := range kinds.PhaseFields {
		if phase := fieldpath.Text(value, name); phase != "" {
			return phase
		}
	}
	return fieldpath.Text(value)
}

func messageOf(object map[string]any) string { return fieldpath.Text(object, "status", "message") }

// byFlags reads fields such as ready: true.
func byFlags(object map[string]any) (status Status, tells bool) {
	for _, name := range kinds.ReadyFlags {
		switch fieldpath.Get(object, "status", name) {
		case false, "false", "False":
			return Status{Reason: joinText("status."+name+" is false", messageOf(object))}, true
		case true, "true", "True":
			tells = true
		}
	}
	return Status{}, tells
}

// byErrorField comes last, since an operator may leave an error in place when it has recovered.
func byErrorField(object map[string]any) Status {
	for _, name := range kinds.ErrorFields {
		if value := fieldpath.Get(object, "status", name); !isEmpty(value) && value != false && value != int64(0) {
			return waiting("status.%s is set", name)
		}
	}
	return Status{Doubt: NoSign}
}

// byReplicas compares the counts that a status has with the number that is wanted.
func byReplicas(object map[string]any) (status Status, tells bool) {
	for _, rule := range kinds.ReplicaCounts {
		wanted, isKnown := firstCount(object, rule.Wanted)
		for _, found := range fieldpath.FindAll(rule.Reached, object) {
			count, isCount := found.Value.(int64)
			if isKnown && isCount && count < wanted {
				return waiting("%s is %d of %d", found.Path, count, wanted), true
			}
			tells = tells || (isKnown && isCount)
		}
	}
	return Status{}, tells
}

// byFractions reads the counts that are written for kubectl's columns, such as ready: 2/3.
func byFractions(object map[string]any) (status Status, tells bool) {
	for _, found := range fieldpath.FindAll(kinds.FractionFields, object) {
		var count, wanted int
		_, err := fmt.Sscanf(fieldpath.Text(found.Value), "%d/%d", &count, &wanted)
		if err != nil || !hasAny(found.Path[len(found.Path)-1].Name, kinds.FractionWords) {
			continue
		}
		if count < wanted {
			return waiting("%s is %d of %d", found.Path, count, wanted), true
		}
		tells = true
	}
	return Status{}, tells
}

func firstCount(object map[string]any, paths []fieldpath.Path) (count int64, isKnown bool) {
	for _, path := range paths {
		for _, found := range path.Find(object) {
			if count, isCount := found.Value.(int64); isCount {
				return count, true
			}
		}
	}
	return 0, false
}

var word = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+\b|[A-Z]+_|[A-Z]`)

// wordsOf splits UpdateFailed, UPDATE_FAILED and "update failed" alike.
func wordsOf(text string) []string {
	words := word.FindAllString(text, -1)
	for i := range words {
		words[i] = strings.ToLower(strings.TrimSuffix(words[i], "_"))
	}
	return words
}

func hasAny(text string, vocabulary []string) bool {
	return slices.ContainsFunc(wordsOf(text), func(word string) bool { return slices.Contains(vocabulary, word) })
}

func isOnly(text string, vocabulary []string) bool {
	return slices.Contains(vocabulary, strings.ToLower(text))
}

var knownWords = slices.Concat(kinds.GoodWords, kinds.BadWords, kinds.BusyWords, kinds.OptionalWords, kinds.Negations)

func isKnownWord(word string) bool { return slices.Contains(knownWords, word) }
