package review

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
)

// CRDs says how the APIs that a bundle defines change.
func CRDs(objects []Object) Report {
	var r Report
	var comeAndGo []Finding
	for _, o := range objects {
		switch {
		case o.ID.GroupKind() != kinds.CRD || !o.Changes:
		case o.Before == nil:
			comeAndGo = append(comeAndGo, notef("%s: added (%s)", o.ID.Name, strings.Join(versionNames(o.After), ", ")))
		case o.After == nil:
			comeAndGo = append(comeAndGo, lossf("%s: deleted, with all its objects", o.ID.Name))
		default:
			findings := slices.Concat(compareVersions(o.Before, o.After), compareSchemas(o.Before, o.After))
			r = r.with(o.ID.Name, findings...)
		}
	}
	return append(Report{}.with("Added and deleted CRDs", comeAndGo...), r...)
}

func versionNames(crd map[string]any) []string {
	var names []string
	for _, version := range fieldpath.List(crd, "spec", "versions") {
		names = append(names, fieldpath.Text(version, "name"))
	}
	return names
}

// versionWhere returns the first of a CRD's versions in which a field has a value, or nil.
func versionWhere(crd map[string]any, field string, value any) map[string]any {
	for _, version := range fieldpath.List(crd, "spec", "versions") {
		if fieldpath.Get(version, field) == value {
			return fieldpath.Map(version)
		}
	}
	return nil
}

// compareVersions compares all of a CRD's API but its schemas.
func compareVersions(before, after map[string]any) []Finding {
	var findings []Finding
	for _, name := range versionNames(before) {
		if versionWhere(after, "name", name) == nil {
			findings = append(findings, lossf("version %s: removed", name))
		}
	}
	oldStored, newStored := versionWhere(before, "storage", true), versionWhere(after, "storage", true)
	if from, to := fieldpath.Text(oldStored, "name"), fieldpath.Text(newStored, "name"); from != to {
		findings = append(findings, riskf("version %s: now stored, in place of %s", to, from))
	}
	for _, name := range versionNames(after) {
		for _, finding := range compareVersion(versionWhere(before, "name", name), versionWhere(after, "name", name)) {
			finding.Text = fmt.Sprintf("version %s: %s", name, finding.Text)
			findings = append(findings, finding)
		}
	}
	if from, to := conversionStrategy(before), conversionStrategy(after); from != to {
		findings = append(findings, riskf("conversion between versions: %s -> %s", from, to))
	}
	return findings
}

func conversionStrategy(crd map[string]any) string {
	return cmp.Or(fieldpath.Text(crd, "spec", "conversion", "strategy"), "None")
}

func compareVersion(before, after map[string]any) []Finding {
	isServed := after["served"] == true
	switch {
	case before == nil && isServed:
		return []Finding{notef("added")}
	case before == nil:
		return []Finding{notef("added, but not served")}
	}
	var findings []Finding
	if wasServed := before["served"] == true; wasServed && !isServed {
		findings = append(findings, riskf("no longer served"))
	} else if isServed && !wasServed {
		findings = append(findings, notef("now served"))
	}
	if before["deprecated"] != true && after["deprecated"] == true {
		findings = append(findings, notef("now deprecated"))
	}
	// When a subresource comes or goes, clients must write the status, or scale the object, in another way.
	oldSubresources, newSubresources := fieldpath.Map(before, "subresources"), fieldpath.Map(after, "subresources")
	for _, name := range keysOfBoth(oldSubresources, newSubresources) {
		if oldSubresources[name] == nil {
			findings = append(findings, notef("subresource %s added", name).riskyIf(name == "status"))
		} else if newSubresources[name] == nil {
			findings = append(findings, riskf("subresource %s removed", name))
		}
	}
	return findings
}

// compareSchemas compares each version with itself, and a new one that is stored with the one that was.
// What several versions have in common is said once.
func compareSchemas(before, after map[string]any) []Finding {
	var findings []Finding
	var descriptions int
	versionsOf, names := map[Finding][]string{}, versionNames(after)
	namesVersions := len(names) > 1 || !slices.Equal(names, versionNames(before))
	for _, name := range names {
		old, updated := versionWhere(before, "name", name), versionWhere(after, "name", name)
		if old == nil && updated["storage"] == true {
			old = versionWhere(before, "storage", true)
			name += " against " + fieldpath.Text(old, "name")
		}
		if old == nil {
			continue
		}
		comparison := compareSchema(schemaOf(old), schemaOf(updated))
		descriptions += comparison.descriptions
		for _, finding := range comparison.findings() {
			if versionsOf[finding] == nil {
				findings = append(findings, finding)
			}
			versionsOf[finding] = append(versionsOf[finding], name)
		}
	}
	for i, finding := range findings {
		if namesVersions {
			findings[i].Text = fmt.Sprintf("[%s] %s", strings.Join(versionsOf[finding], ", "), finding.Text)
		}
	}
	if descriptions > 0 {
		findings = append(findings, notef("%s changed", count(descriptions, "description")))
	}
	return findings
}

func schemaOf(version map[string]any) any { return fieldpath.Get(version, "schema", "openAPIV3Schema") }
