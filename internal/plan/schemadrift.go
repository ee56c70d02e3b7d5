package plan

import (
	"fmt"
	"slices"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/api"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/ident"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/openapi"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/state/inventory"
)

// A CRD that drops a field hides it from stored objects, and their metadata shows nothing of that. So each entry holds
// a stamp of the schema that its document is known to fit, and a refresh checks the document when that stamp has moved.

var (
	fieldsNotKept = report.Topic{
		Summary: "A CRD does not keep fields that the body declares",
		Advice: "The CRD's schema lacks these fields, most likely since kubectl or another bundle has changed it. " +
			"The cluster hides their values, and erases them when the object is next written. " +
			"Put the fields back in the CRD, or take them out of the body and apply that.",
	}
	unreadSchema = report.Topic{
		Summary: "Objects were not checked against their CRDs",
		Advice:  "A field that a CRD has dropped would go unnoticed. The next plan tries again.",
	}
)

// outdatedSchema is recorded while a schema drops declared fields. It equals no stamp, so every refresh looks again.
const outdatedSchema = "outdated"

// KindSchema is what is known of the schema of a custom resource. It is zero if the cluster tells of none.
type KindSchema struct {
	// Stamp changes whenever the schema does.
	Stamp string
	// Definition is fetched only in a refresh, and only if an object of the kind has recorded another stamp.
	Definition *openapi.Definition
	// Err is why the schema could not be read.
	Err error
}

// SchemaStamp condenses a CRD's metadata into a value that changes whenever its schemas do.
func SchemaStamp(crd *api.Meta) string {
	return inventory.Digest(map[string]string{"uid": string(crd.UID), "generation": fmt.Sprint(crd.Generation)})
}

// CRDKey returns the key that the CRD of a served object has, if a CRD defines its kind.
func (o Object) CRDKey() ident.Key {
	return ident.Key{Group: kinds.CRD.Group, Kind: kinds.CRD.Kind, Name: o.Live.Ref.Plural + "." + o.ID.Group}
}

// IsCheckedAgainstSchema reports whether a refresh has both a custom resource and its document to look at.
func IsCheckedAgainstSchema(run *Run, o Object) bool {
	if kinds.BuiltIn(o.ID.Group) || o.entry().WriteOnly || o.entry().Skipped {
		return false
	}
	return ownershipOf(run, o) == Owned && !o.Live.Terminating() && o.WhyUnconverted() == nil
}

// checkSchema returns an object's entry as its kind's schema leaves it, and warns of the fields that the schema drops.
func checkSchema(run *Run, o Object) (inventory.Entry, []*report.Problem) {
	entry := o.entry()
	switch {
	case !IsCheckedAgainstSchema(run, o):
		return entry, nil
	case o.Schema.Err != nil:
		return entry, []*report.Problem{unreadSchema.Errorf("%s: %s: %w", o.Name(), o.CRDKey().Name, o.Schema.Err)}
	case o.Schema.Definition == nil, o.Schema.Stamp == entry.Schema:
		return entry, nil
	}
	stored, err := run.documents()
	if err != nil {
		return entry, []*report.Problem{unreadSchema.Errorf("%s: the stored body cannot be read", o.Name())}
	}
	o.Desired = stored[entry.Identity()].Desired
	if o.Desired == nil { // it is waiting to be pruned
		return entry, nil
	}
	if fields := fieldsDroppedFrom(run, o); len(fields) > 0 {
		const few = 10
		entry.Schema = outdatedSchema
		named := o.Redact(report.FirstFew(fields, few))
		return entry, []*report.Problem{fieldsNotKept.Errorf("%s: %s drops %s", o, o.CRDKey().Name, named)}
	}
	if entry.Schema != "" {
		// A schema in between may have dropped a field and let a write erase it. Only a comparison shows that.
		entry.Stamp = ""
	}
	entry.Schema = o.Schema.Stamp
	return entry, nil
}

// fieldsDroppedFrom names the fields of an object's document that its schema does not keep.
func fieldsDroppedFrom(run *Run, o Object) []string {
	definition, document := o.Schema.Definition, o.Desired.Enforced(o.Desired.Content)
	version, _ := definition.Version(o.Desired.Version)
	dropped := version.Drops(document)
	if !definition.Webhook { // a webhook may store the field under another name
		dropped = append(dropped, definition.Storage().Drops(document)...)
	}
	names := namerFor(run, Change{Object: o}, document, definition.Versions)
	var fields []string
	for _, field := range dropped {
		if field.Value != nil { // a null that the schema does not allow is never sent
			fields = append(fields, names.general(field.Path))
		}
	}
	slices.Sort(fields)
	return slices.Compact(fields)
}

// recordSchemas notes the schemas that an apply has shown documents to fit, so that the next refresh reads none.
// all holds the progress of each of the plan's Changes.
func recordSchemas(p *Plan, all []progress) {
	for i, c := range p.Declared {
		recorded, stamp := c.entry().Schema, c.Schema.Stamp
		isGuardedUpgrade := false
		if crd, isUpgraded := writtenCRDOf(p, c, all); isUpgraded {
			stamp = SchemaStamp(all[crd].live.Meta)
			isGuardedUpgrade = !p.Run.Config.AllowFieldLoss.Matches(p.Declared[crd].PatternKey)
		}
		switch {
		case recorded != "" && recorded != c.Schema.Stamp: // a refresh has yet to find that the document fits
			all[i].entry.Schema = recorded
		case all[i].wasWritten, recorded != "" && isGuardedUpgrade:
			all[i].entry.Schema = stamp
		}
	}
}

// writtenCRDOf returns the position of an object's CRD, if this apply has written that.
func writtenCRDOf(p *Plan, c Change, all []progress) (position int, found bool) {
	if c.DefinedBy == nil || c.DefinedBy.Key.GroupKind() != kinds.CRD {
		return 0, false
	}
	position, found = p.find(c.DefinedBy.Key)
	return position, found && all[position].wasWritten && all[position].live.Exists()
}
