package patch

import (
	"strings"
	"testing"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldset"
)

const (
	ours   = "data: {k: ours}"
	theirs = "data: {k: theirs}"
)

// recordOver returns what a patch records when it is first applied to an object.
func recordOver(t *testing.T, config Config, live owned) Object {
	if live == nil {
		return Object{}
	}
	return Decide(targetOf(t, config, Object{}, live)).After
}

func TestEarlierValue(t *testing.T) {
	for name, c := range map[string]struct {
		first, live owned // first is nil if there is no record
		isReplaced  bool
		earlier     any
		lost        bool
		says        string
	}{
		"another's": {live: owned{"helm": theirs}, earlier: "theirs", says: `"theirs" (set by helm) -> "ours"`},
		"a default": {live: owned{"": theirs}, earlier: "theirs", says: "(set by no manager)"},
		"none":      {live: owned{}, says: `data.k: (absent) -> "ours"`},
		"the same":  {live: owned{"helm": ours}, earlier: "ours", says: `is "ours" (set by helm) already`},
		"it stays":  {first: owned{"helm": theirs}, live: owned{us: ours}, earlier: "theirs"},
		"it stays through an edit": {
			first: owned{"helm": theirs}, live: owned{us: "data: {k: old}"},
			earlier: "theirs", says: `"old" (set by this patch)`,
		},
		"a stranger's drift does not replace it": {
			first: owned{"helm": theirs}, live: owned{"kubectl": "data: {k: stray}"},
			earlier: "theirs", says: `"stray" (set by kubectl)`,
		},
		"its owner's newer value does": {
			first: owned{"helm": theirs}, live: owned{"helm": "data: {k: newer}"}, earlier: "newer", says: `"newer"`,
		},
		"but not if that is our own": {
			first: owned{"helm": theirs}, live: owned{"helm": ours, us: ours}, earlier: "theirs",
		},
		"a new object has its own": {
			first: owned{"helm": theirs}, live: owned{"other": "data: {k: new}"}, isReplaced: true,
			earlier: "new", says: `"new"`,
		},
		"one from a backup has the old": {
			first: owned{"helm": theirs}, live: owned{us: ours}, isReplaced: true, earlier: "theirs",
		},
		"lost with a killed apply": {live: owned{us: ours}, lost: true, says: "Earlier values are not known"},
		"lost, and then edited":    {live: owned{us: "data: {k: old}"}, lost: true, says: "are not known"},
		"lost, and said only once": {first: owned{us: ours}, live: owned{us: ours}, lost: true},
		"lost, until another writes": {
			first: owned{us: ours}, live: owned{"helm": theirs}, earlier: "theirs", says: `"theirs"`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			config := configOf(t, "ConfigMap", ours)
			recorded := recordOver(t, config, c.first)
			if c.isReplaced {
				recorded.UID = "gone"
			}
			d := Decide(targetOf(t, config, recorded, c.live))
			if len(d.After.Fields) != 1 {
				t.Fatalf("the record is %s", jsonOf(d.After))
			}
			expectEqual(t, "earlier", d.After.Fields[0].Earlier, c.earlier)
			expectEqual(t, "lost", d.After.Fields[0].Lost, c.lost)
			expectText(t, said(d), c.says)
		})
	}
}

func TestDestroy(t *testing.T) {
	const unwritten = "unwritten"
	for name, c := range map[string]struct {
		remove             bool // the patch removes data.k, and does not set it
		first, live        owned
		keep, hasSuccessor bool
		data, owners, says string
	}{
		"a value returns to its owner": {
			first: owned{"helm": theirs}, live: owned{us: ours},
			data: `{"k":"theirs"}`, owners: "helm", says: `"ours" -> "theirs"`,
		},
		"an added mapping goes": {first: owned{}, live: owned{us: ours}, data: "null", says: "-> (absent)"},
		"unless another has a key in it": {
			first: owned{}, live: owned{us: ours, "helm": "data: {b: b}"},
			data: `{"b":"b"}`, owners: "helm", says: "-> (absent)",
		},
		"a changed value stays": {
			first: owned{"helm": theirs}, live: owned{"kubectl": "data: {k: since}"},
			data: unwritten, owners: "kubectl", says: "data.k has since been set by kubectl",
		},
		"a deleted one stays deleted": {
			first: owned{"helm": theirs}, live: owned{}, data: unwritten, says: "has since been removed",
		},
		"a write that never arrived": {
			first: owned{"helm": theirs}, live: owned{"helm": theirs}, data: unwritten, owners: "helm",
		},
		"keep": {first: owned{"helm": theirs}, live: owned{us: ours}, keep: true, data: unwritten, owners: keptManager},
		"a lost one stays": {
			first: owned{us: ours}, live: owned{us: ours},
			data: unwritten, owners: keptManager, says: "Fields cannot be restored",
		},
		"and is still lost to a replacement": {
			first: owned{us: ours}, live: owned{us: ours}, hasSuccessor: true, data: unwritten, owners: us,
		},
		"a removed value returns": {
			remove: true, first: owned{"helm": theirs}, live: owned{},
			data: `{"k":"theirs"}`, owners: "helm", says: `(absent) -> "theirs"`,
		},
		"unless it has been set again": {
			remove: true, first: owned{"helm": theirs}, live: owned{"helm": "data: {k: again}"},
			data: unwritten, owners: "helm", says: "has since been set by helm",
		},
	} {
		t.Run(name, func(t *testing.T) {
			config := configOf(t, "ConfigMap", ours)
			if c.remove {
				config = configOf(t, "ConfigMap", "", "data.k")
			}
			target := targetOf(t, config, recordOver(t, config, c.first), c.live)
			target.Document, target.Keep, target.HasSuccessor = nil, c.keep, c.hasSuccessor
			d, data := Decide(target), unwritten
			if d.Edited != nil {
				data = jsonOf(d.Edited["data"])
			}
			entries, _ := d.ManagedFields(fieldset.Entries(target.Live))
			expectEqual(t, "data", data, c.data)
			expectEqual(t, "owners", strings.Join(managersOf(entries), ","), c.owners)
			expectText(t, said(d), c.says)
		})
	}
}

func TestFights(t *testing.T) {
	const marked = "metadata: {labels: {kubeyaml/id: i}, annotations: {kubeyaml/bundle: shop}}\n"
	for name, c := range map[string]struct {
		live    owned
		unforce bool
		refusal string
	}{
		"with force":            {live: owned{"helm": theirs}},
		"without":               {live: owned{"helm": theirs}, unforce: true, refusal: "data.k belongs to helm"},
		"without, and no other": {live: owned{"helm": ours}, unforce: true},
		"a patch":               {live: owned{"kubeyaml-patch/v1/q": ours}, refusal: `"p", and is set by patch "q"`},
		"a patch's other field": {live: owned{"kubeyaml-patch/v1/q": "data: {b: b}"}},
		"a bundle":              {live: owned{"kubeyaml": marked + ours}, refusal: `is declared by bundle "shop"`},
		"a bundle's object":     {live: owned{"kubeyaml": marked, "helm": theirs}},
	} {
		t.Run(name, func(t *testing.T) {
			config := configOf(t, "ConfigMap", ours)
			config.ForceConflicts = !c.unforce
			expectText(t, linesOf(Decide(targetOf(t, config, Object{}, c.live)).Refusals), c.refusal)
		})
	}
}

func TestDrift(t *testing.T) {
	config := configOf(t, "ConfigMap", ours, "data.old")
	recorded := recordOver(t, config, owned{"helm": "data: {k: theirs, old: x}"})
	for name, c := range map[string]struct {
		live owned
		want bool
	}{
		"as patched":                  {owned{us: ours}, false},
		"another field has changed":   {owned{us: ours, "helm": "data: {b: b}"}, false},
		"a removed default is back":   {owned{us: ours, "": "data: {old: x}"}, false},
		"a removed field is back":     {owned{us: ours, "helm": "data: {old: x}"}, true},
		"the value has changed":       {owned{"helm": theirs}, true},
		"the field has gone":          {owned{}, true},
		"a killed apply has set more": {owned{us: "data: {k: ours, b: b}"}, true},
	} {
		expectEqual(t, name, Decide(targetOf(t, config, recorded, c.live)).Drifted(), c.want)
	}
}

func TestSecretsAreRecordedAndNeverShown(t *testing.T) {
	const plain, base64 = "canary-value", "Y2FuYXJ5LXZhbHVl"
	masked := configOf(t, "ConfigMap", ours)
	masked.Source.Sensitive = everywhere(t, "data.k")
	for name, c := range map[string]struct {
		config Config
		live   string
	}{
		"a Secret's value":       {configOf(t, "Secret", "stringData: {k: ours}"), "data: {k: " + base64 + "}"},
		"one that is removed":    {configOf(t, "Secret", "", "stringData.k"), "data: {k: " + base64 + "}"},
		"all of a Secret's data": {configOf(t, "Secret", "", "data"), "data: {k: " + base64 + "}"},
		"sensitive_fields":       {masked, "data: {k: " + plain + "}"},
		"masked by its bundle": {
			configOf(t, "ConfigMap", ours),
			"metadata: {annotations: {kubeyaml/masked: 'true'}}\ndata: {k: " + plain + "}",
		},
	} {
		t.Run(name, func(t *testing.T) {
			d := Decide(targetOf(t, c.config, Object{}, owned{"helm": c.live}))
			expectText(t, said(d), "(sensitive value) (set by helm)")

			// The destroy has only the record to go by.
			destroy := Target{Config: Config{Name: "p"}, Recorded: d.After}
			destroy.Live = owned{us: ours}.live(t, d.After.ID.Kind)
			restoring := said(Decide(destroy))
			expectText(t, restoring, "-> (sensitive value)")
			shown := said(d) + restoring + destroy.Redact("the webhook dislikes "+plain)
			if strings.Contains(shown, plain) || strings.Contains(shown, base64) {
				t.Errorf("a secret is in:\n%s", shown)
			}
		})
	}
}
