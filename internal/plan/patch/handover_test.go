package patch

import (
	"encoding/base64"
	"strings"
	"testing"
)

func TestSealedRecordOpensOnlyForItsInstance(t *testing.T) {
	config := configOf(t, "ConfigMap", ours)
	handed := recordOver(t, config, owned{"helm": "data: {k: canary}"})
	handed.HandoverKey, handed.Inherited = "key", true
	sealed, err := handed.sealed()
	must(t, err)
	decoded, err := base64.StdEncoding.DecodeString(sealed)
	must(t, err)
	expectEqual(t, "the value can be read", strings.Contains(string(decoded), "canary"), false)

	for name, c := range map[string]struct {
		key, annotation string
		wasRead         bool
		earlier         any
	}{
		"its own":      {key: "key", annotation: sealed, earlier: "canary"},
		"another's":    {key: "other", annotation: sealed},
		"cut short":    {key: "key", annotation: sealed[:len(sealed)-8]},
		"not base64":   {key: "key", annotation: "?"},
		"read already": {key: "key", annotation: sealed, wasRead: true},
	} {
		own := recordOver(t, config, owned{us: ours})
		own.HandoverKey, own.Inherited = c.key, c.wasRead
		expectEqual(t, name, own.unsealed(own.sealedAt().With(nil, c.annotation)).Fields[0].Earlier, c.earlier)
	}
}

func TestEarlierValueAfterAHandover(t *testing.T) {
	for name, c := range map[string]struct {
		older, newer owned // the object as each instance's create has found it
		isReplaced   bool
		earlier      any
	}{
		"the old instance's":         {older: owned{"helm": theirs}, newer: owned{us: ours}, earlier: "theirs"},
		"one that was written since": {older: owned{}, newer: owned{"helm": theirs}, earlier: "theirs"},
		"one that the old has lost":  {older: owned{us: ours}, newer: owned{"": theirs}, earlier: "theirs"},
		"none in a new object":       {older: owned{"helm": theirs}, newer: owned{}, isReplaced: true},
		"the old one's in a backup": {
			older: owned{"helm": theirs}, newer: owned{us: ours}, isReplaced: true, earlier: "theirs",
		},
	} {
		config := configOf(t, "ConfigMap", ours)
		older := recordOver(t, config, c.older)
		if c.isReplaced {
			older.UID = "gone"
		}
		fields := merged(older, recordOver(t, config, c.newer)).Fields
		expectEqual(t, name+": the fields", len(fields), 1)
		expectEqual(t, name, fields[0].Earlier, c.earlier)
		expectEqual(t, name+" is lost", fields[0].Lost, false)
	}
}

func TestRemovedValueAfterAHandover(t *testing.T) {
	for name, c := range map[string]struct {
		older, newer  owned // the object as each instance's create has found it
		path, earlier string
	}{
		"the field itself": {owned{"helm": theirs}, owned{us: ours}, "data.k", `["theirs"]`},
		"its mapping": {
			owned{"helm": "data: {k: theirs, l: too}"}, owned{us: ours, "helm": "data: {l: too}"},
			"data", `[{"k":"theirs","l":"too"}]`,
		},
		"a mapping that it was added to": {
			owned{"helm": "data: {l: too}"}, owned{us: ours, "helm": "data: {l: too}"}, "data", `[{"l":"too"}]`,
		},
		"a field that was added": {owned{}, owned{us: ours}, "data.k", "null"},
		"one that was written since": {
			owned{"helm": theirs}, owned{"helm": "data: {k: newer}"}, "data", `[{"k":"newer"}]`,
		},
	} {
		older := recordOver(t, configOf(t, "ConfigMap", ours), c.older)
		newer := recordOver(t, configOf(t, "ConfigMap", "", c.path), c.newer)
		var earlier []any
		for _, f := range merged(older, newer).Fields {
			earlier = append(earlier, f.Earlier)
		}
		expectEqual(t, name, jsonOf(earlier), c.earlier)
	}
}
