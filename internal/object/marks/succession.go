package marks

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// SuccessorLabel holds the id of a bundle of the same name, to which the owner's destroy hands the object.
	SuccessorLabel = "kubeyaml/successor"
	// UnfinishedPrefix and an id make a label which says that the create with that id has not finished.
	// One object carries it for the whole bundle, so that finishing takes one write.
	UnfinishedPrefix = "kubeyaml/unfinished-"
)

// Successor returns the id of the bundle that an object is to be handed to, or "".
func Successor(object metav1.Object) string { return object.GetLabels()[SuccessorLabel] }

// SaysUnfinished reports whether an object carries the label of an unfinished create.
// A controller's copy of the label does not count: it could outlast the original.
func SaysUnfinished(object metav1.Object, id string) bool {
	_, has := object.GetLabels()[UnfinishedPrefix+id]
	return has && len(object.GetOwnerReferences()) == 0 && WereApplied(object)
}

// Temporary returns the labels that have served their purpose once an apply of the object's owner has finished.
func Temporary(object metav1.Object) []string {
	var names []string
	for name, value := range object.GetLabels() {
		if strings.HasPrefix(name, UnfinishedPrefix) || (name == SuccessorLabel && value == Of(object).ID) {
			names = append(names, name)
		}
	}
	return names
}
