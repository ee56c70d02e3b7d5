package rawprovider

import (
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

func TestAStateIsReadAsTheLibraryReadsIt(t *testing.T) {
	for state, isValid := range map[string]bool{
		`{"name": "a", "wait": true, "source": []}`:                                      true,
		`{"source": null, "objects": {"ConfigMap/a": "{}"}}`:                             true,
		`{"source": [{"path": "a", "url": null, "archive": "{\"a\":1}"}, {"url": "b"}]}`: true,
		`{"source": [{"path": ["a"]}]}`:                                                  false,
		`{"source": [{"later": "a"}]}`:                                                   false,
		`{"source": ["a"]}`:                                                              false,
	} {
		stored, _, err := bundleBlock.decodeStored([]byte(state))
		want, wantErr := (&tfprotov6.RawState{JSON: []byte(state)}).Unmarshal(bundleBlock.typ())
		if (err == nil) != isValid || (wantErr == nil) != isValid {
			t.Errorf("%s: the errors are %v and %v", state, err, wantErr)
		} else if isValid && !tftypes.NewValue(bundleBlock.typ(), map[string]tftypes.Value(stored)).Equal(want) {
			t.Errorf("%s: got %v, want %v", state, stored, want)
		}
	}
}
