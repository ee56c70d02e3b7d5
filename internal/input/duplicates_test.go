package input

import (
	"fmt"
	"strings"
	"testing"
)

func TestWhatUsedADroppedPortNameGetsTheNumber(t *testing.T) {
	b, err := Build(Source{Body: new(`
- {apiVersion: v1, kind: Pod, metadata: {name: web, labels: {app: web, tier: front}},
   spec: {containers: [{name: app, livenessProbe: {httpGet: {port: http}},
     ports: [{name: http, containerPort: 80}, {name: metrics, containerPort: 80}]}]}}
- {apiVersion: v1, kind: Service, metadata: {name: web},
   spec: {selector: {app: web}, ports: [{targetPort: http}, {targetPort: metrics}]}}
- {apiVersion: v1, kind: Service, metadata: {name: other}, spec: {selector: {app: other}, ports: [{targetPort: http}]}}
- {apiVersion: v1, kind: Service, metadata: {name: both}, spec: {selector: {tier: front}, ports: [{targetPort: http}]}}
- {apiVersion: v1, kind: Pod, metadata: {name: second, labels: {tier: front}},
   spec: {containers: [{ports: [{name: http, containerPort: 90}]}]}}
`)})
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []string{
		"httpGet:map[port:80]",
		"[map[targetPort:80] map[targetPort:metrics]]",
		"targetPort:http",
		"targetPort:http",
	} {
		if got := fmt.Sprint(b.Objects[i].Content); !strings.Contains(got, want) {
			t.Errorf("want %s in %s", want, got)
		}
	}
	if got := fmt.Sprint(b.Warnings); !strings.Contains(got, `port 80 loses the name "http"`) {
		t.Errorf("the warnings are %s", got)
	}
}
