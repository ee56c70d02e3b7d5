package input

import (
	"errors"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/state/archive"
	"github.com/kubeyaml/terraform-provider-kubeyaml/yamlsplit"
)

// EquivalentFiles reports whether two archives differ only in layout, comments, order and which file has what.
func EquivalentFiles(a, b archive.Archive) bool {
	if a.Equal(b) {
		return true
	}
	ownA, errA := parseOwnFiles(a, b)
	ownB, errB := parseOwnFiles(b, a)
	return errA == nil && errB == nil && sameObjects(ownA, ownB)
}

// parseOwnFiles returns the documents of an archive, less those of the files that another has word for word.
func parseOwnFiles(own, other archive.Archive) (parsedBody, error) {
	files, err := own.Unpack()
	shared := sets.New(other.Index...)
	var inputs []input
	for i, file := range files {
		if !shared.Has(own.Index[i]) {
			inputs = append(inputs, input{File: file})
		}
	}
	parsed, limitErr := parseAll(inputs)
	all := parsedBody{marked: func() (docs []yamlsplit.Document) {
		for _, file := range parsed {
			docs = append(docs, file.marked()...)
		}
		return docs
	}}
	for _, file := range parsed {
		all.docs, all.err = append(all.docs, file.docs...), errors.Join(all.err, file.err)
	}
	return all, errors.Join(err, limitErr)
}

// Equivalent reports whether two bodies differ only in layout, comments and order.
func Equivalent(a, b string) bool {
	if a == b {
		return true
	}
	// Most edits touch a few documents. Parsing just those is enough to prove a change.
	const nothing = emptyList + "---\n" // one side may have no object left
	ownA, ownB := withoutShared(a, b), withoutShared(b, a)
	isSmall := len(ownA)+len(ownB) < len(a)/2
	// These excerpts are not cached, where they could displace the bodies.
	if isSmall && !sameObjects(parseBody(nothing+ownA), parseBody(nothing+ownB)) {
		return false
	}
	return sameObjects(bodies.get(a), bodies.get(b))
}

const (
	separator = "\n---\n" // YAML allows this in no scalar
	emptyList = "{apiVersion: v1, kind: List, items: []}\n"
)

// withoutShared returns a body less the documents that another has word for word.
func withoutShared(body, other string) string {
	shared := map[string]int{}
	for document := range strings.SplitAfterSeq(other, separator) {
		shared[document]++
	}
	own := slices.DeleteFunc(strings.SplitAfter(body, separator), func(document string) bool {
		shared[document]--
		return shared[document] >= 0
	})
	return strings.Join(own, "")
}

// sameObjects counts the quotes around a placeholder as content, since they decide its type.
func sameObjects(a, b parsedBody) bool {
	areSame := func(a, b []yamlsplit.Document) bool { return reflect.DeepEqual(objectsByKey(a), objectsByKey(b)) }
	return a.err == nil && b.err == nil && areSame(a.docs, b.docs) && areSame(a.marked(), b.marked())
}

func objectsByKey(docs []yamlsplit.Document) map[ident.Key][]map[string]any {
	objects := map[ident.Key][]map[string]any{}
	for _, doc := range docs {
		key := ident.Of(doc.Object)
		objects[key] = append(objects[key], doc.Object)
	}
	return objects
}
