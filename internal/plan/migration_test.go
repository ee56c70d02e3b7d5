package plan

import (
	"errors"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

func TestMigrations(t *testing.T) {
	const (
		rewritten = "Objects will be migrated to another version: 1 object will be rewritten from v1 to v2"
		refused   = "Refusing a CRD change whose objects cannot be migrated: "
	)
	var (
		onlyV2    = versions("v2 stored", sizeAndBackup)
		storesV1  = versions("v1 stored", sizeAndBackup, "v2", sizeAndBackup)
		storesV2  = versions("v1", sizeAndBackup, "v2 stored", sizeAndBackup)
		unserved  = versions("v1 unserved", sizeAndBackup, "v2 stored", sizeOnly)
		narrowV2  = versions("v2 stored", sizeOnly)
		v1, v1v2  = []string{"v1"}, []string{"v1", "v2"}
		forbidden = apierrors.NewForbidden(schema.GroupResource{}, "", errors.New(`User "ci" cannot list`))
	)
	for _, tc := range []struct {
		upgradeCase
		firstOp string
	}{
		{upgradeCase{name: "the version was never stored", before: storesV2, after: onlyV2, stored: []string{"v2"}},
			"Apply"},
		{upgradeCase{name: "the storage has moved", before: storesV2, after: onlyV2, stored: v1v2, want: rewritten},
			"Migrate"},
		{upgradeCase{name: "the storage moves", before: storesV1, after: onlyV2, stored: v1, want: rewritten},
			"MoveStorage"},
		{upgradeCase{name: "the version is new", before: only(sizeAndBackup), after: onlyV2, stored: v1,
			want: rewritten}, "MoveStorage"},
		{upgradeCase{name: "only the new schema of v2 has the field", after: onlyV2, stored: v1v2, want: rewritten,
			before: versions("v1", sizeAndBackup, "v2 stored", sizeOnly)}, "MoveStorage"},
		{upgradeCase{name: "a webhook that comes with the document converts nothing", before: only(sizeAndBackup),
			after: narrowV2 + ", " + byWebhook, stored: v1,
			want: rewritten + " | refused: spec.backup when it is stored as v2"}, ""},
		{upgradeCase{name: "an unserved version may hide a field", before: unserved, after: narrowV2, stored: v1v2,
			want: "refused unseen: its objects may be stored as v1, which is not served | " + rewritten}, ""},
		{upgradeCase{name: "and that may be lost", before: unserved, after: narrowV2, stored: v1v2,
			crd:  facts{allowingLoss("*")},
			want: "unchecked: its objects may be stored as v1, which is not served | " + rewritten}, "Migrate"},
		{upgradeCase{name: "no version is served", before: versions("v1 stored unserved", sizeOnly), after: onlyV2,
			stored: v1, want: refused + "it serves no version in which to read its objects"}, ""},
		{upgradeCase{name: "the webhook may not know the version", before: only(sizeAndBackup) + ", " + byWebhook,
			after: onlyV2, stored: v1, want: refused + "it does not serve v2 yet, so its conversion webhook may not " +
				"know that version; first apply a release that has both it and v1"}, ""},
		{upgradeCase{name: "the webhook is checked later", before: storesV1 + ", " + byWebhook, after: onlyV2,
			stored: v1, want: "unchecked: only its conversion webhook knows what v2 keeps; the apply makes that the " +
				"stored version, and checks each object before it rewrites any | " + rewritten}, "MoveStorage"},
		{upgradeCase{name: "no loss that is allowed makes objects readable", before: storesV2, after: onlyV2,
			stored: v1v2, listErr: errors.New("broken"), crd: facts{allowingLoss("*")},
			want: refused + "its objects cannot be listed as v1: the request failed; kubectl get tells more"}, ""},
		{upgradeCase{name: "an apply must list them", before: storesV2, after: onlyV2, stored: v1v2,
			listErr: forbidden, crd: facts{applying},
			want: refused + "its objects cannot be listed as v1: " + forbidden.Error()}, ""},
	} {
		c := tc.judge(store(withBackup))
		expect(t, tc.name, strings.ReplaceAll(findings(c), storeCRD+": ", ""), tc.want)
		var firstOp string
		if op, _ := writeOps(&Run{}, &c); op != nil {
			firstOp = op.Verb.String()
		}
		expect(t, tc.name, firstOp, tc.firstOp)
	}
}

func TestRoundTripThroughAWebhook(t *testing.T) {
	before := storeDefinition(versions("v1", sizeAndBackup, "v2 stored", sizeOnly)+", "+byWebhook, "v1", "v2")
	after := storeDefinition(versions("v2 stored", sizeOnly))
	const lost = " when its webhook converts it to v2"
	for _, tc := range []struct {
		name, object, kept, want string
		err                      error
	}{
		{name: "all comes back", object: withBackup, kept: withBackup},
		{name: "a value is spelled anew", object: withBackup, kept: "spec: {size: S, backup: nightly}"},
		{name: "a value is lost", object: withBackup, kept: "spec: {size: s}", want: "refused: spec.backup" + lost},
		{name: "an element is lost", object: "spec: {l: [a, b]}", kept: "spec: {l: [a]}",
			want: "refused: spec.l[*]" + lost},
		{name: "status is lost", object: "status: {size: s}", kept: "status: {}", want: "minor: status.size" + lost},
		{name: "no dry run", object: withBackup, kept: withBackup, err: errors.New("broken"),
			want: "refused unseen: a dry run of its objects as v1 is not possible: " +
				"the request failed; kubectl get tells more"},
	} {
		crd := object(storeCRD, installed, declares(after), applying)
		u := decide(crd).NewUpgrade(before, after)
		u.Visit("v2", store("spec: {size: s}"))
		expect(t, tc.name, strings.Join(u.RoundTrips(), ", "), "v1")
		u.VisitRoundTrip("v1", store(tc.object), store(tc.kept))
		if tc.err != nil {
			u.NoRoundTrip("v1", tc.err)
		}
		expect(t, tc.name, findings(given(Evidence{Upgrades: about(storeCRD, u)}, crd).Declared[0]), tc.want)
	}
}
