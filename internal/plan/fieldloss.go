package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/marks"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/openapi"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// guardUpgrade refuses a CRD whose new schema would erase values, and warns of all else that it would do.
func guardUpgrade(run *Run, crd Change, u *Upgrade) Change {
	if u.unread != nil {
		return crd.refuse(crd.problem(Unreadable, u.unread))
	}
	if u.migration != nil {
		if crd = guardMigration(run, crd, u); crd.migration == nil {
			return crd
		}
	}
	isAllowed := run.Config.AllowFieldLoss.Matches(crd.PatternKey)
	for _, line := range u.erased.lines() {
		if isAllowed {
			crd = crd.warn(AllowedLoss.Errorf("%s drops %s", crd, line))
		} else {
			crd = crd.refuse(ErasesFields.Errorf("%s drops %s", crd, line))
		}
	}
	for _, line := range u.minor.lines() {
		crd = crd.warn(MinorLoss.Errorf("%s drops %s", crd, line))
	}
	for _, line := range u.rejected.lines() {
		crd = crd.warn(RejectsObjects.Errorf("%s: %s", crd, line))
	}
	for _, list := range u.unlisted {
		why := fmt.Sprintf("its objects cannot be listed as %s: %s", list.version, WhyUnlisted(list.err))
		if isAllowed || apierrors.IsForbidden(list.err) || !u.mayDropFrom(list.version) {
			crd = crd.warn(UncheckedUpgrade.Errorf("%s: %s", crd, why))
		} else {
			crd = crd.refuse(MayEraseFields.Errorf("%s: %s", crd, why))
		}
	}
	if storage := u.before.Storage(); !storage.Served && u.mayDropFrom(storage.Name) {
		crd = crd.warn(UncheckedUpgrade.Errorf("%s: its objects are stored as %s, which is not served",
			crd, storage.Name))
	}
	if u.after.Webhook && u.movesStorage() && u.hasObjects {
		crd = crd.warn(UncheckedUpgrade.Errorf("%s: its objects will be stored as %s, "+
			"and only its conversion webhook knows what that keeps", crd, u.after.Storage().Name))
	}
	return crd
}

func (u *Upgrade) mayDropFrom(version string) bool {
	listed, _ := u.before.Version(version)
	return slices.ContainsFunc(u.passages(version, ""), func(p passage) bool {
		if p.earlier != nil && !p.MayDropFrom(*p.earlier) {
			return false
		}
		return !p.isUnused && p.MayDropFrom(listed)
	})
}

// WhyUnlisted does not repeat what a conversion webhook has said, which may quote any object.
func WhyUnlisted(err error) string {
	switch {
	case apierrors.IsForbidden(err):
		return err.Error()
	case api.IsWebhookDown(err):
		return "its conversion webhook fails"
	default:
		return cmp.Or(string(apierrors.ReasonForError(err)), "the request failed") + "; kubectl get tells more"
	}
}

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
