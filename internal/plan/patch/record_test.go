package patch

import (
	"strings"
	"testing"
)

// A record is a released format. Terraform would normalise the accent, and a float would round the number.
func TestRecordKeepsEveryValueExactly(t *testing.T) {
	const text = `{"format":1,"create_failed":true,"objects":[{"id":"ConfigMap/default/x","version":"v1","uid":"u",` +
		`"managers":["m"],"fields":[{"place":["f:a"],"earlier":[9007199254740993,"e\u0301"],"masked":true},` +
		`{"place":["f:b"],"earlier":false,"removed":true},{"place":["f:c"],"earlier":""},` +
		`{"place":["f:d","f:e"],"added":["f:d"]},{"place":["f:f"],"lost":true}]}]}`
	record, err := Decode(text)
	must(t, err)
	got, err := record.Encode()
	must(t, err)
	expectEqual(t, "the record", got, text)
}

func TestUnreadableRecordIsNotQuoted(t *testing.T) {
	for text, want := range map[string]string{
		`{"format":2,"objects":"canary"}`: "upgrade the provider",
		`{"format":1,"objects":"canary"}`: "not as kubeyaml wrote it",
		`canary`:                          "not as kubeyaml wrote it",
	} {
		_, err := Decode(text)
		expectText(t, textOf(err), want)
		expectEqual(t, "it is quoted", strings.Contains(textOf(err), "canary"), false)
	}
}

func TestRecordWithoutOrderReturnsAnEntryBeforeItsNext(t *testing.T) {
	record, err := Decode(`{"format":1,"objects":[{"id":"Pod/default/x","version":"v1","uid":"first","fields":[` +
		`{"place":["f:env","k:{\"name\":\"A\"}"],"earlier":{"name":"A"},"removed":true,` +
		`"next":["f:env","k:{\"name\":\"B\"}"]}]}]}`)
	must(t, err)
	destroy := State{Record: record}.ToUndo(false)[0]
	destroy.Live = owned{"helm": "env: [{name: B, value: b}]"}.live(t, "Pod")
	expectEqual(t, "the list", jsonOf(Decide(destroy).Edited["env"]), `[{"name":"A"},{"name":"B","value":"b"}]`)
}
