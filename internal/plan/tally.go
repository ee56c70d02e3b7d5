package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/marks"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/openapi"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

const (
	maxFindings        = 20
	maxNamesPerFinding = 5
)

// tally counts the objects that each finding is true of, and remembers the first few of both.
type tally struct {
	findings map[string]*affected
	untold   int
}

type affected struct {
	names []string
	count int
	last  ident.Key
}

func (t *tally) add(finding string, object ident.Key) {
	if t.findings == nil {
		t.findings = map[string]*affected{}
	}
	if t.findings[finding] == nil {
		if len(t.findings) == maxFindings {
			t.untold++
			return
		}
		t.findings[finding] = &affected{}
	}
	a := t.findings[finding]
	if a.last == object { // in another element of a list
		return
	}
	a.last, a.count = object, a.count+1
	if len(a.names) < maxNamesPerFinding {
		object.Group = "" // the line names the CRD
		a.names = append(a.names, object.String())
	}
}

func (t *tally) lines() []string {
	var lines []string
	for _, finding := range slices.Sorted(maps.Keys(t.findings)) {
		a := t.findings[finding]
		lines = append(lines, finding+": "+report.FirstOf(a.names, a.count))
	}
	if t.untold > 0 {
		lines = append(lines, fmt.Sprintf("values at other paths too: %d more", t.untold))
	}
	return lines
}

// namer writes the paths of one object for a message. Inside a masked value, the keys of maps are secret too.
type namer struct {
	masked   []fieldpath.Found
	versions []openapi.Version
}

// namerFor is for paths into an object. own is the bundle's change to it, or the zero Change.
func namerFor(run *Run, own Change, object map[string]any, versions []openapi.Version) namer {
	var paths []fieldpath.Path
	if own.Desired != nil || own.Recorded != nil {
		paths = sensitivePaths(run, own.Object)
	}
	isMarked := marks.WasMasked(object)
	// The paths that masked another bundle's object are not known, nor are those of an apply that failed.
	if own.isOrWasWriteOnly() || (isMarked && (len(paths) == 0 || !run.Prior.Complete)) {
		paths = []fieldpath.Path{{}}
	}
	return namer{fieldpath.FindAll(paths, object), versions}
}

// exact writes a path with its indexes.
func (n namer) exact(path fieldpath.Path) string {
	return cmp.Or(n.withoutSecrets(path).String(), "the object")
}

// general writes a path so that it is the same for all the elements of a list.
func (n namer) general(path fieldpath.Path) string {
	return cmp.Or(n.withoutSecrets(path).AnyElement().String(), "the object")
}

func (n namer) withoutSecrets(path fieldpath.Path) fieldpath.Path {
	shown := slices.Clone(path)
	for i, step := range path {
		isInSchema := func(v openapi.Version) bool { return v.Names(path[:i+1]) }
		if step.Kind == fieldpath.Field && liesIn(path[:i], n.masked) && !slices.ContainsFunc(n.versions, isInSchema) {
			shown[i] = fieldpath.Step{Kind: fieldpath.Every}
		}
	}
	return shown
}
