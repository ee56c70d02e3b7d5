package plan

import (
	"cmp"
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldset"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/openapi"
)

// Upgrade gathers what a CRD's new schemas would do to its objects. It is shown them one
// at a time, and keeps only a bounded tally of names and paths, whatever their number.
type Upgrade struct {
	run           *Run
	resource      api.Resource
	before, after openapi.Definition
	stored        []any // the names of the versions that etcd may hold objects in
	own           map[ident.Key]Change
	migration     *Migration // nil if the CRD can be written as it is

	erased, minor, rejected tally
	hasObjects              bool
	unlisted                []unlisted
	unread                  error // why nothing is known, not even the live CRD
}

// UnknownUpgrade stands for the upgrade of a CRD that could not be read.
func UnknownUpgrade(err error) *Upgrade { return &Upgrade{unread: err} }

// unlisted is a version whose objects could not be read.
type unlisted struct {
	version string
	err     error
}

// NewUpgrade compares a live CRD with what it will become. It returns nil if no object can be affected.
func (p *Plan) NewUpgrade(live, after map[string]any) *Upgrade {
	u := &Upgrade{
		run: p.Run, resource: api.ResourceOfCRD(live, ""),
		before: openapi.Define(live), after: openapi.Define(after),
		stored: fieldpath.List(live, "status", "storedVersions"), own: map[ident.Key]Change{},
	}
	if wasNeverServed := u.resource.Kind == ""; wasNeverServed || u.before.Equal(u.after) {
		return nil
	}
	for _, c := range p.Changes {
		if c.Kind() == u.resource.GroupKind() {
			u.own[c.ID] = c
		}
	}
	if m := newMigration(live, after); m != nil && !p.Run.isPatch {
		u.migrate(m)
	}
	return u
}

func (u *Upgrade) isStored(version string) bool {
	return version == u.before.Storage().Name || slices.Contains(u.stored, any(version))
}

// VersionsToList returns the versions in which the objects must be visited.
func (u *Upgrade) VersionsToList() []string {
	preferred, _ := u.before.Preferred()
	var names []string
	for _, v := range u.before.Versions {
		var isNeeded bool
		switch next, stays := u.after.Version(v.Name); {
		case u.after.Webhook: // only the webhook knows how one version's fields map to another's
			hasOwnFields := u.before.Webhook || u.isStored(v.Name) || v.Name == preferred.Name
			isNeeded = (stays && hasOwnFields && !v.SameSchema(next)) || (v.Name == preferred.Name && u.movesStorage())
		case u.before.Webhook: // what etcd holds will be read without conversion
			isNeeded = v.Name == preferred.Name || u.isStored(v.Name)
		default:
			isNeeded = v.Name == preferred.Name
		}
		if v.Served && (isNeeded || u.isListedForMigration(v.Name)) {
			names = append(names, v.Name)
		}
	}
	return names
}

func (u *Upgrade) movesStorage() bool { return u.before.Storage().Name != u.after.Storage().Name }

// NotListed records that the objects of a version could not all be visited.
func (u *Upgrade) NotListed(version string, err error) {
	u.unlisted = append(u.unlisted, unlisted{version, err})
}

// Visit judges one live object, which was listed in the given version.
func (u *Upgrade) Visit(version string, object map[string]any) {
	u.countForMigration(version)
	if o, stays := u.liveObject(version, object); stays {
		u.hasObjects = true
		u.tallyLosses(o)
		u.tallyFaults(o)
	}
}

// liveObject returns false for an object that the apply deletes.
func (u *Upgrade) liveObject(version string, object map[string]any) (o liveObject, stays bool) {
	meta := fieldpath.Map(object, "metadata")
	id := u.resource.In(fieldpath.Text(meta, "namespace")).Named(fieldpath.Text(meta, "name")).Identity()
	own := u.own[id]
	if own.Intent() == Delete || own.Intent() == Recreate {
		return o, false
	}
	listed, _ := u.before.Version(version)
	return liveObject{
		id: id, content: object, own: own, run: u.run, version: listed, isConverted: u.before.Webhook,
		namer: namerFor(u.run, own, object, slices.Concat(u.before.Versions, u.after.Versions)),
	}, true
}

func (u *Upgrade) tallyLosses(o liveObject) {
	var declared string
	if o.own.Intent().Applies() {
		declared = o.own.Desired.Version
	}
	var judged []fieldpath.Found
	for _, p := range u.passages(o.version.Name, declared) {
		dropped := p.Drops(o.content)
		if len(dropped) == 0 {
			continue
		}
		known := cmp.Or(p.earlier, &o.version).Drops(o.content)
		for _, lost := range dropped {
			if liesIn(lost.Path, judged) || liesIn(lost.Path, known) || o.isRemovedByApply(lost) {
				continue
			}
			judged = append(judged, lost)
			u.tallyLoss(o, lost, p)
		}
	}
}

func (u *Upgrade) tallyLoss(o liveObject, lost fieldpath.Found, p passage) {
	what := o.namer.general(lost.Path)
	switch author := o.authorOf(lost.Path); {
	case author == nobody:
	case lost.Path[0].Name == "status", p.isUnused:
		u.minor.add(what+p.when, o.id)
	case author == perhapsNobody:
		u.minor.add(what+" (equal to its default)"+p.when, o.id)
	default:
		u.erased.add(what+p.when, o.id)
	}
}

// tallyFaults validates an object in the versions that it is written in, and leaves out the faults that it had before.
func (u *Upgrade) tallyFaults(o liveObject) {
	names := []string{o.version.Name}
	if !u.after.Webhook {
		preferred, _ := u.after.Preferred()
		names = []string{preferred.Name}
		for _, entry := range fieldset.Entries(o.content) {
			if _, name := ident.SplitAPIVersion(entry.APIVersion); !u.before.Webhook && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	for _, name := range names {
		next, _ := u.after.Version(name)
		earlier, _ := u.before.Version(name)
		if !next.Served || next.SameSchema(earlier) {
			continue
		}
		faults := slices.DeleteFunc(next.Validate(o.content), func(f openapi.Fault) bool {
			// Its document may correct it. But an apply cannot even be merged into a value of the wrong type.
			return o.own.Intent().Applies() && f.Kind != openapi.Malformed
		})
		if len(faults) == 0 {
			continue
		}
		known := earlier.Validate(o.content)
		for _, fault := range faults {
			isSame := func(k openapi.Fault) bool { return k.Text == fault.Text && slices.Equal(k.Path, fault.Path) }
			if !slices.ContainsFunc(known, isSame) {
				u.rejected.add(o.namer.general(fault.Path)+" "+fault.Text, o.id)
			}
		}
	}
}

// liesIn reports whether a path leads to or into one of some values.
func liesIn(path fieldpath.Path, values []fieldpath.Found) bool {
	return slices.ContainsFunc(values, func(value fieldpath.Found) bool { return path.StartsWith(value.Path) })
}

// passage is a new version that an object may pass through, and be pruned by, when it is read or written.
type passage struct {
	openapi.Version
	// when completes a sentence about a loss that depends on more than the next write.
	when string
	// isUnused is true of a version that nobody can have written through so far.
	isUnused bool
	// earlier is the same version in the old CRD, if objects have passed through that, so that its losses are no news.
	earlier *openapi.Version
}

// passages returns the versions that may prune an object which was listed in the given one, the surest first.
// declared is the version of the bundle's document of it, if that is about to be applied.
func (u *Upgrade) passages(listed, declared string) []passage {
	var passages []passage
	preferredBefore, _ := u.before.Preferred()
	isFormerStorage := !u.after.Webhook && listed != preferredBefore.Name
	same, stays := u.after.Version(listed)
	if stays {
		passages = append(passages, passage{Version: same})
	}
	if storage := u.after.Storage(); !u.after.Webhook && storage.Name != listed {
		when := " when it is stored as " + storage.Name
		if isFormerStorage {
			when = " if it is still stored as " + listed
		}
		passages = append(passages, passage{Version: storage, when: when})
	}
	if u.after.Webhook || isFormerStorage {
		return passages
	}

	preferred, _ := u.after.Preferred()
	for _, v := range u.after.Versions {
		p := passage{Version: v, when: " when it is written as " + v.Name}
		earlier, _ := u.before.Version(v.Name)
		switch {
		case v.Name == listed, v.Storage:
			continue
		case v.Name == declared, v.Name == preferred.Name && !same.Served: // writers have no other choice
		case u.before.Webhook && v.Served:
			p.isUnused = !earlier.Served
		case u.before.Webhook:
			continue
		case v.Served && earlier.Served:
			p.earlier = &earlier
		case u.isStored(v.Name):
			p.earlier, p.when = &earlier, " if it is still stored as "+v.Name
		case v.Served:
			p.isUnused = true
		default:
			continue
		}
		passages = append(passages, p)
	}
	isUnused := func(p passage) bool { return p.isUnused }
	unused := slices.DeleteFunc(slices.Clone(passages), func(p passage) bool { return !isUnused(p) })
	return append(slices.DeleteFunc(passages, isUnused), unused...)
}
