package plan

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/openapi"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

// The server refuses a CRD that lacks one of its status.storedVersions, since it could no longer read the objects that
// are stored in that version. So such a CRD is written in up to three rounds, each of which checks its objects anew:
//
//  1. OpMoveStorage has the live CRD store what is written in the new storage version. Its old versions stay, and so
//     does its way of converting them.
//  2. OpMigrate writes each object again, and then takes the old versions out of status.storedVersions.
//  3. OpApply writes the document.
//
// The live CRD tells which is next, so an apply that has failed goes on where it stopped.

// Migration is what must be done before a CRD's document can be applied.
type Migration struct {
	// Resource is the CRD's kind in the new storage version.
	Resource api.Resource
	// Kept holds the apiVersions that the document has.
	Kept []string
	// Interim is the spec.versions that OpMoveStorage sets, or nil if the live CRD has them.
	Interim []any

	// from names the other versions that objects may be stored in.
	from []string
	// live is the CRD's definition before the migration.
	live    openapi.Definition
	objects int
	// unchecked holds the versions in which the objects' round trip could not be tried.
	unchecked []unlisted
}

// newMigration returns nil unless a CRD drops a version that objects may be stored in.
func newMigration(live, after map[string]any) *Migration {
	next := openapi.Define(after)
	target := next.Storage().Name
	isDropped := func(name string) bool {
		_, stays := next.Version(name)
		return !stays
	}
	m := &Migration{Resource: api.ResourceOfCRD(live, ""), live: openapi.Define(live)}
	m.Resource.Version = target
	for _, stored := range fieldpath.List(live, "status", "storedVersions") {
		if name := fieldpath.Text(stored); name != target {
			m.from = append(m.from, name)
		}
	}
	if target == "" || !slices.ContainsFunc(m.from, isDropped) {
		return nil
	}
	for _, v := range next.Versions {
		m.Kept = append(m.Kept, m.Resource.Group+"/"+v.Name)
	}
	interim := interimVersions(live, after, target)
	if !openapi.Define(fieldpath.With(live, interim, "spec", "versions")).Equal(m.live) {
		m.Interim = interim
	}
	return m
}

// interimVersions returns the live versions, with the new storage version served and as the document has it.
// Its live schema may lack a field that the new one keeps.
func interimVersions(live, after map[string]any, target string) []any {
	isTarget := func(version any) bool { return fieldpath.Text(version, "name") == target }
	declared := fieldpath.List(after, "spec", "versions")
	storage := fieldpath.With(fieldpath.Map(declared[slices.IndexFunc(declared, isTarget)]), true, "served")

	var versions []any
	for _, version := range fieldpath.List(live, "spec", "versions") {
		versions = append(versions, fieldpath.With(fieldpath.Map(version), false, "storage"))
	}
	if i := slices.IndexFunc(versions, isTarget); i >= 0 {
		return slices.Replace(versions, i, i+1, any(storage))
	}
	return append(versions, storage)
}

func (m *Migration) serves(name string) bool {
	version, _ := m.live.Version(name)
	return version.Served
}

func (m *Migration) movesStorage() bool { return m.live.Storage().Name != m.Resource.Version }

// migrate has an upgrade judge the objects as the migration will leave them.
func (u *Upgrade) migrate(m *Migration) {
	u.migration = m
	switch target := m.Resource.Version; {
	case !u.before.Webhook: // a webhook that comes with the document has no part in it
		u.after.Webhook = false
	case m.serves(target): // the webhook converts them, even if the document does without it
		u.stored, u.before.Versions = nil, slices.Clone(u.before.Versions)
		for i, v := range u.before.Versions {
			u.before.Versions[i].Storage = v.Name == target
		}
	}
}

// isListedForMigration reports whether a version's objects are counted, or may hold values that no other one shows.
func (u *Upgrade) isListedForMigration(version string) bool {
	preferred, _ := u.before.Preferred()
	return u.migration != nil && (version == preferred.Name || u.isStored(version))
}

func (u *Upgrade) countForMigration(version string) {
	if preferred, _ := u.before.Preferred(); u.migration != nil && version == preferred.Name {
		u.migration.objects++
	}
}

// RoundTrips returns the versions in which each object must be written in a dry run. Only that tells what a conversion
// webhook keeps, and only once the new version is the one that is stored.
func (u *Upgrade) RoundTrips() []string {
	m := u.migration
	if m == nil || !m.live.Webhook || m.movesStorage() || m.objects == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(m.from), func(name string) bool { return !m.serves(name) })
}

// NoRoundTrip records that the dry runs in a version could not all be made.
func (u *Upgrade) NoRoundTrip(version string, err error) {
	u.migration.unchecked = append(u.migration.unchecked, unlisted{version, err})
}

// VisitRoundTrip judges an object that was listed in a version, and has come back from its dry run as kept.
func (u *Upgrade) VisitRoundTrip(version string, object, kept map[string]any) {
	o, stays := u.liveObject(version, object)
	if !stays {
		return
	}
	content := maps.Clone(object)
	delete(content, "metadata") // a webhook keeps its own notes there
	for _, lost := range fieldpath.Missing(content, kept) {
		if !o.isRemovedByApply(lost) {
			u.tallyLoss(o, lost, passage{when: " when its webhook converts it to " + u.migration.Resource.Version})
		}
	}
}

// guardMigration refuses a migration that cannot be finished, or that may lose values unseen.
func guardMigration(run *Run, crd Change, u *Upgrade) Change {
	m, target := u.migration, u.migration.Resource.Version
	for _, list := range u.unlisted {
		if run.Applying || !apierrors.IsForbidden(list.err) { // another user may apply the plan
			return crd.refuse(cannotMigrate.Errorf("%s: its objects cannot be listed as %s: %s",
				crd, list.version, WhyUnlisted(list.err)))
		}
	}
	_, isServed := m.live.Preferred()
	switch {
	case !isServed:
		return crd.refuse(cannotMigrate.Errorf("%s: it serves no version in which to read its objects", crd))
	case m.live.Webhook && !m.serves(target) && m.objects > 0:
		return crd.refuse(cannotMigrate.Errorf("%s: it does not serve %s yet, so its conversion webhook may not "+
			"know that version; first apply a release that has both it and %s", crd, target, m.sources()))
	}
	crd.migration = m
	if m.objects > 0 {
		crd = guardUnseenValues(run, crd, u)
	}
	if !run.Applying {
		crd = crd.warn(migrates.Errorf("%s: %s will be rewritten from %s to %s",
			crd.Name(), m.describeObjects(len(u.unlisted) == 0), m.sources(), target))
	}
	return crd
}

// guardUnseenValues is for the stored versions whose values could not be followed into the new one.
func guardUnseenValues(run *Run, crd Change, u *Upgrade) Change {
	m, target := u.migration, u.after.Storage()
	doubt := func(isGrave bool, why string) {
		if isGrave && !run.Config.AllowFieldLoss.Matches(crd.PatternKey) {
			crd = crd.refuse(MayEraseFields.Errorf("%s: %s", crd, why))
		} else {
			crd = crd.warn(UncheckedUpgrade.Errorf("%s: %s", crd, why))
		}
	}
	for _, name := range m.from {
		if stored, _ := m.live.Version(name); !stored.Served && target.MayDropFrom(stored) {
			// With a webhook, schemas that differ are the rule, and are no sign of a loss.
			doubt(!m.live.Webhook, "its objects may be stored as "+name+", which is not served")
		}
	}
	for _, trip := range m.unchecked {
		doubt(run.Applying || !api.IsNotAuthorised(trip.err),
			"a dry run of its objects as "+trip.version+" is not possible: "+WhyUnlisted(trip.err))
	}
	if m.live.Webhook && m.movesStorage() && !run.Applying {
		doubt(false, "only its conversion webhook knows what "+target.Name+" keeps; "+
			"the apply makes that the stored version, and checks each object before it rewrites any")
	}
	return crd
}

func (m *Migration) sources() string { return strings.Join(m.from, " and ") }

func (m *Migration) describeObjects(wereCounted bool) string {
	switch {
	case !wereCounted:
		return "all its objects"
	case m.objects == 1:
		return "1 object"
	default:
		return strconv.Itoa(m.objects) + " objects"
	}
}

// migrationOps ends the round, so that the next one decides on what the op has left.
func migrationOps(run *Run, c *Change) (op *Op, then []Op) {
	op = &Op{Verb: OpMigrate, Change: c, Migration: c.migration}
	op.Write = &Write{Managers: Managers{Name: run.Config.FieldManager}}
	if c.migration.Interim != nil {
		op.Verb = OpMoveStorage
	}
	return op, []Op{{Verb: OpLookAgain, Change: c}}
}

var (
	migrates = report.Topic{
		Summary: "Objects will be migrated to another version",
		Advice: "These CRDs drop a version that objects may still be stored in. The apply first writes each object " +
			"again as it is, in all namespaces, and then writes the CRD.",
	}
	cannotMigrate = report.Topic{
		Summary: "Refusing a CRD change whose objects cannot be migrated",
		Advice: "The CRD drops a version that objects may still be stored in, so each must first be written again. " +
			"Keep that version in the CRD until this is put right.",
	}
)
