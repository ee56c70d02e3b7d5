package rawprovider

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/hashicorp/terraform-plugin-log/tflogtest"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/report"
)

const (
	steering        = "a\x1b[2K\r\nforged\u202e"
	escapedSteering = `a\x1b[2K\r\nforged\u202e`
)

func TestADiagnosticHasOnlyTheProvidersOwnLines(t *testing.T) {
	topic := report.Topic{Summary: "Trouble", Advice: "Do this.\nThen that."}
	got := handle(t.Context(), func(c *call) error {
		c.redact = strings.NewReplacer("se\ncret", "(sensitive)").Replace
		c.warnings.Addf(topic, "%s:%s    %s", steering, report.Break, "se\ncret")
		return errors.New(steering)
	})
	warning := "  " + escapedSteering + ":\n    (sensitive)\n\n" + topic.Advice
	if len(got) != 2 || got[0].Detail != warning || got[1].Detail != "  "+escapedSteering {
		t.Errorf("got %q and %q", got[0].Detail, got[len(got)-1].Detail)
	}
}

func TestAPanicKeepsTheLinesOfItsStack(t *testing.T) {
	got := handle(t.Context(), func(*call) error { panic(steering) })[0].Detail
	if !strings.Contains(got, escapedSteering+"\n\ngoroutine ") || !strings.Contains(got, "\n\t") {
		t.Errorf("got %q", got)
	}
}

func TestAFunctionsErrorHasALineForEachProblem(t *testing.T) {
	const head = `{apiVersion: v1, kind: A, metadata: {name: "` + escapedSteering + `"}, spec: `
	body := head + "1}\n---\n" + head + "2}\n---\n" + head + "3}"
	argument, err := tfprotov6.NewDynamicValue(tftypes.String, textValue(body))
	if err != nil {
		t.Fatal(err)
	}
	request := &tfprotov6.CallFunctionRequest{Name: "split", Arguments: []*tfprotov6.DynamicValue{&argument}}
	response, err := New("test").CallFunction(t.Context(), request)
	if err != nil || response.Error == nil {
		t.Fatalf("got %v, %v", response, err)
	}
	if text := response.Error.Text; strings.Count(text, "\n") != 1 || strings.Count(text, escapedSteering) != 2 {
		t.Errorf("got %q", text)
	}
}

func TestProgressIsEscaped(t *testing.T) {
	var log bytes.Buffer
	logProgress(tflogtest.RootLogger(t.Context(), &log), steering)
	entries, err := tflogtest.MultilineJSONDecode(&log)
	if err != nil || len(entries) != 1 || entries[0]["@message"] != escapedSteering {
		t.Errorf("got %q, %v", entries, err)
	}
}

func TestAStoredRenderingIsEscapedAsItOpens(t *testing.T) {
	stored := &tfprotov6.RawState{JSON: []byte(`{"manual_changes": "warn", "objects": {"A/a": "[\"\\u001b\\nb\"]"}}`)}
	request := &tfprotov6.UpgradeResourceStateRequest{TypeName: bundleType, RawState: stored}
	response, err := New("test").UpgradeResourceState(t.Context(), request)
	if err != nil || response.UpgradedState == nil {
		t.Fatalf("got %v, %v", response, err)
	}
	if got := response.UpgradedState.MsgPack; !bytes.Contains(got, []byte(`["\\x1b\nb"]`)) {
		t.Errorf("got %q", got)
	}
}
