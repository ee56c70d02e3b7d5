// Package chart renders a chart block so that the same arguments give the same objects, and so that no plan shows what
// the chart has generated or was told in secret.
//
// The templates run several times. A first run draws new values, and shows where each comes out (places.go). That tells
// which of them the chart has generated before (record.go) or can be read from an existing object (recover.go), and
// the next run replays those. Last, runs with disguised secrets show which fields depend on one (hide.go).
package chart

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input/chart/engine"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/input/vars"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/secret"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/state/archive"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/state/rendering"
)

// Request is all that a rendering depends on.
type Request struct {
	Chart     input.Chart
	Namespace string
	// KeyOnceApplied tells where the cluster has a document, which a transform may rename.
	KeyOnceApplied func(document map[string]any) ident.Key
	Vars           vars.Vars
	Cluster        Cluster

	// Earlier is the chart's last rendering. If it is zero, generated values are read from the live objects.
	Earlier rendering.Rendering
	Purpose Purpose
	// IsRunning is set if an Install may take workloads over, and tells which. It is then an upgrade, as for its hooks.
	IsRunning func(workload map[string]any) bool
	// IsUnfinished is true if the cluster may lack some of Earlier, which the apply then restores.
	IsUnfinished bool
	// IsUnedited is true if the block is as it was for Earlier. An API that has come since then removes no object.
	IsUnedited bool
	// Regenerate makes all values anew.
	Regenerate bool
	// Now tells which certificates are due. With the zero time, none is.
	Now time.Time
	// Revision is that of the Helm release that is taken over, or 0.
	Revision int
}

// Purpose is what the rendering is for.
type Purpose int

// The purposes.
const (
	Upgrade Purpose = iota
	Install
	// Reinstall follows the destroy of the Earlier objects. Their volumes may outlive them, so the values stay.
	Reinstall
)

// Result is a rendering, and what a plan must know to trust it.
type Result struct {
	Rendering rendering.Rendering
	// Lookups are the questions about other objects than the chart's own.
	Lookups []Query
	// APIs are those of the chart's CRDs.
	APIs []string
	// Doubt says why another plan may render other objects, or is "".
	Doubt string

	// testedAPIs is nil if it is not known which the chart looks for.
	testedAPIs sets.Set[string]
}

var (
	cannotRender = report.Topic{Summary: "The chart cannot be rendered"}

	// ErrUnknownValues is the error of a plan that lacks a var which the values use.
	ErrUnknownValues = errors.New("the values hold a var that is not known until apply")
)

// renderer is one call of Render.
type renderer struct {
	Request
	ctx    context.Context
	files  []archive.File
	chart  *engine.Chart
	values values
	crds   []string // the APIs of the crds folders, which Helm installs before it renders
	// readsAPIList is true if the chart may depend on APIs that it never tests for by name.
	readsAPIList bool

	earlier  rendering.Content
	stored   map[ident.Key]*document // the documents of earlier
	live     map[ident.Key]*document
	answers  map[Query]map[string]any
	newTexts sets.Set[string] // what was drawn in any run
}

// Render runs a chart's templates. With an error too, the Result tells what they asked for.
func Render(ctx context.Context, request Request) (Result, error) {
	r := newRenderer(ctx, request)
	result, err := r.render()
	if missing := r.missingByValues(result.Lookups); missing != "" {
		missing = secret.Redact(missing, r.Vars.Use().Hidden(r.values.vars))
		result.Doubt = "it looks up " + missing + ", which its values name and which does not exist yet"
	}
	if err == nil || errors.Is(err, ErrUnknownValues) {
		return result, err
	}
	return result, r.failure(err)
}

func newRenderer(ctx context.Context, request Request) *renderer {
	return &renderer{Request: request, ctx: ctx, answers: map[Query]map[string]any{}, newTexts: sets.New[string]()}
}

func (r *renderer) failure(err error) error {
	return cannotRender.Errorf("%s: %s", r.Chart.Origin, secret.Redact(err.Error(), r.secretTexts()))
}

func (r *renderer) render() (Result, error) {
	var content rendering.Content
	if err := r.open(&content); err != nil {
		return Result{}, err
	}
	out, err := r.runDespiteNewAPIs()
	if err != nil {
		return Result{Lookups: slices.Collect(maps.Keys(r.answers))}, err
	}
	result := Result{Lookups: r.lookupsOfOthers(out), APIs: r.apisOf(out)}
	if !r.readsAPIList {
		result.testedAPIs = out.testedAPIs
	}
	if r.Cluster.MayGainAPIs && r.Chart.APIVersions == nil && r.dependsOnLackingAPIs(out) {
		result.Doubt = "it tests for a CRD that the cluster lacks, and that a bundle with unknown content may bring"
	}
	asNew := r.asNew(out)
	found, err := r.findSecrets(out)
	if err != nil {
		return result, err
	}
	if found.isNewValueInName {
		result.Doubt = "it puts a generated value into a name or a key"
	}
	content.Pins, err = r.pin(out, asNew, found)
	if err != nil {
		return result, err
	}
	content.Documents, content.ShownVars = r.documents(out, found), sets.List(found.varsInNames)
	content.Calls, content.SawItself = r.record(out, asNew), out.ownFound().Len() > 0
	header := rendering.Rendering{Vars: r.values.vars, RenewAt: renewalOf(content.Calls, out)}
	header.Release, header.APIs = r.Chart.ReleaseName, r.answersAboutAPIs(out)
	header.IsInstall = !out.view.isUpgrade && slices.ContainsFunc(r.files, testsForInstall)
	header.HasAdopted = out.view.isUpgrade && r.Purpose == Install
	result.Rendering, err = header.With(content)
	return result, err
}

func testsForInstall(file archive.File) bool {
	return strings.Contains(file.Text, ".IsInstall") || strings.Contains(file.Text, ".IsUpgrade")
}

// open reads the chart, its values and the earlier rendering, and fills in what needs no run.
func (r *renderer) open(content *rendering.Content) (err error) {
	if r.values, err = readValues(r.Chart.Values, r.Vars); err != nil {
		return err
	}
	if r.files, err = r.Chart.Files.Unpack(); err != nil {
		return err
	}
	r.readsAPIList = mayReadAPIList(r.files, r.Chart.Values)
	if r.chart, err = engine.Open(r.files, r.values.filled); err != nil {
		return err
	}
	if content.CRDs, r.crds, err = readCRDs(r.chart); err != nil {
		return err
	}
	if r.earlier, err = r.Earlier.Content(); err != nil {
		return err
	}
	r.stored, r.live = map[ident.Key]*document{}, map[ident.Key]*document{}
	for _, stored := range r.earlier.Documents {
		d := newDocument(stored, r.Namespace)
		r.stored[d.key] = d
	}
	if r.Regenerate {
		r.earlier.Calls, r.earlier.Pins = nil, nil
	}
	r.Revision = max(r.Revision, r.earlier.Revision, 1)
	content.Revision = r.Revision
	return nil
}

// runKeepingOwnObjects allows for a chart that renders an object only while lookup does not find it.
// Helm would delete that object in the next upgrade, with the password in it.
func (r *renderer) runKeepingOwnObjects() (*output, error) {
	out, err := r.runAsInstallOrUpgrade()
	if err != nil {
		return nil, err
	}
	view := out.view
	vanished := out.found.Intersection(sets.KeySet(r.stored)).Difference(sets.KeySet(out.byKey))
	if vanished.Len() == 0 {
		return out, nil
	}
	view.absent = view.absent.Union(vanished)
	// If the object is still not there, the chart has dropped it, and looks it up only to carry its values over.
	if again, err := r.runWithEarlierValues(view); err == nil && sets.KeySet(again.byKey).IsSuperset(vanished) {
		return again, nil
	}
	return out, nil
}

// runAsInstallOrUpgrade starts with an install where it is not known yet that an upgrade is right.
func (r *renderer) runAsInstallOrUpgrade() (*output, error) {
	absent := r.objectsToMakeAnew()
	if absent.Len() == 0 && (r.Purpose == Upgrade || r.Earlier.HasAdopted) {
		return r.runWithEarlierValues(view{isUpgrade: true})
	}
	install, err := r.runWithEarlierValues(view{absent: absent})
	if err != nil {
		return nil, err
	}
	isUpgrade := r.Purpose == Upgrade
	if r.Purpose == Install && r.IsRunning != nil && r.Earlier.IsZero() {
		isUpgrade, err = r.takesOver(install)
	}
	if err != nil || !isUpgrade {
		return install, err
	}
	// Some charts refuse an upgrade that finds no password, or generate none in it.
	upgrade, err := r.runWithEarlierValues(view{absent: absent, isUpgrade: true})
	if err != nil || len(upgrade.calls) < len(install.calls) {
		return install, nil
	}
	return upgrade, nil
}

// objectsToMakeAnew are hidden from lookup, or the chart would keep what it finds in them.
func (r *renderer) objectsToMakeAnew() sets.Set[ident.Key] {
	keys := sets.New[ident.Key]()
	isRenewal := IsDue(r.Earlier.RenewAt, r.Now)
	for key, d := range r.stored {
		holdsCertificate := isRenewal && slices.ContainsFunc(r.earlier.Calls, d.holdsCertificateOf)
		if r.Purpose == Reinstall || holdsCertificate || (r.Regenerate && holdsValues(key)) {
			keys.Insert(key)
		}
	}
	return keys
}

// takesOver reports whether one of an output's workloads is running.
func (r *renderer) takesOver(out *output) (bool, error) {
	for _, d := range out.documents {
		if !kinds.Rolls(d.key.GroupKind()) {
			continue
		}
		live, err := r.liveVersionOf(d)
		if err != nil {
			return false, err
		}
		if live != nil && r.IsRunning(live.Object) {
			return true, nil
		}
	}
	return false, nil
}

// asNew returns what the chart renders without its own Secrets and ConfigMaps, when it finds them for the first time.
// That shows which of their values are generated, and how the checksums would be. It returns nil at any other time.
func (r *renderer) asNew(out *output) *output {
	own := out.ownFound()
	if own.Len() == 0 || r.earlier.SawItself {
		return nil
	}
	asNew, _ := r.runWithEarlierValues(view{absent: own}) // a chart that fails this way has nothing to show
	return asNew
}
