package run_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	. "github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/harness"
)

// widgetsWith returns the scene's CRD with a schema of its own for the spec of each version. The last is stored.
func widgetsWith(specs ...string) string {
	var versions []string
	for i, spec := range specs {
		versions = append(versions, fmt.Sprintf(`{name: v%d, served: true, storage: %t, subresources: {status: {}},
			schema: {openAPIV3Schema: {type: object, properties: {
			status: {type: object, x-kubernetes-preserve-unknown-fields: true, default: {ready: true}},
			spec: {type: object, properties: %s}}}}}`,
			i+1, i == len(specs)-1, spec))
	}
	return Doc("apiextensions.k8s.io/v1", "CustomResourceDefinition", "widgets.SCENE.example.com",
		"spec: {group: SCENE.example.com, scope: Namespaced, names: {kind: Widget, plural: widgets}, versions: ["+
			OneLine(strings.Join(versions, ", "))+"]}")
}

func inV2(document string) string {
	return strings.Replace(document, "example.com/v1", "example.com/v2", 1)
}

func TestCustomResourceMovesToAVersionWithADefaultedField(t *testing.T) {
	s := newScene(t)
	crd := widgetsWith("{port: {type: string}}", "{port: {type: string}, policy: {type: string, default: deny}}")
	s.Bundle(Docs(crd, Widget("w", "{port: web}")))
	s.Apply()
	unchanged := s.UIDs("widget/w")
	s.Bundle(Docs(crd, inV2(Widget("w", "{prot: web}"))))
	s.Fails("plan").Says("spec.prot is not a field of Widget")
	s.Bundle(Docs(crd, inV2(Widget("w", "{port: web}"))))
	s.Apply()

	t.Log("an operator goes on writing the old version")
	s.SetStatus("widget/w", `{"phase": "Running"}`)
	s.Patch("widget/w", `{"spec": {"port": "drifted"}}`)
	s.Apply().Says(`"drifted" -> "web"`)
	unchanged()
	s.Expect("/apis/SCENE.example.com/v2/namespaces/SCENE/widgets/w", "spec",
		map[string]string{"port": "web", "policy": "deny"})
	s.Settled()
}

func TestEmptiedMappingOrListIsEmptyInTheCluster(t *testing.T) {
	s := newScene(t)
	const heal = "type: object, properties: {heal: {type: boolean}, id: {type: string}}"
	crd := widgetsWith(`{auto: {` + heal + `}, maybe: {nullable: true, ` + heal + `}, source: {type: string},
		tags: {type: array, x-kubernetes-list-type: set, items: {type: string}}}`)
	s.Bundle(Docs(crd, Widget("w", "{source: a, auto: {heal: true}, maybe: {heal: true}, tags: [a]}"),
		Widget("bare", "{source: a}"), Widget("shared", "{auto: {heal: true}}")))
	s.Apply()
	s.PatchAs("widget-controller", "widget/shared", `{"spec": {"auto": {"id": "theirs"}}}`)
	s.Bundle(Docs(crd, Widget("w", "{source: b, auto: {}, maybe: {}, tags: []}"), Widget("bare", "{}"),
		Widget("shared", "{}")), "force_conflicts = false")
	s.Apply()
	empty := map[string]any{}
	s.Expect("widget/w", "spec", map[string]any{"source": "b", "auto": empty, "maybe": empty, "tags": []any{}})
	s.Expect("widget/bare", "spec", empty)
	s.Expect("widget/shared", "spec.auto", map[string]string{"id": "theirs"})
	s.Settled()
}

func TestEmptyValueThatTheClusterFillsInIsNoDrift(t *testing.T) {
	s := newScene(t)
	body := func(labels string) string {
		return Docs(
			Doc("v1", "PersistentVolume", "SCENE", `spec: {storageClassName: SCENE, capacity: {storage: 1Gi},
  accessModes: [ReadWriteOnce], csi: {driver: example.com, volumeHandle: SCENE}}`),
			strings.Replace(PVC("data"+labels, "SCENE"), "spec: {", `spec: {volumeName: "", `, 1),
			Doc("v1", "Pod", "app"+labels, `spec: {nodeName: "", containers: [{name: app, image: app}]}`))
	}
	s.Bundle(body(""))
	s.Apply()
	s.Settled()
	s.Bundle(body(", labels: {a: b}"))
	s.Apply().Lacks("Warning")
	s.Expect("pvc/data", "spec.volumeName", "SCENE")
	s.ActAs(true, `[{apiGroups: ["*"], resources: ["*"], verbs: [get]}]`)
	s.Patch("pvc/data", `{"metadata": {"labels": {"theirs": "x"}}}`)
	s.Settled()
}

func TestPortGoesFromOneServiceToAnother(t *testing.T) {
	s := newScene(t)
	holding := func(name string, nodePort int) string {
		return Doc("v1", "Service", name,
			fmt.Sprintf("spec: {type: NodePort, ports: [{port: 80, nodePort: %d}]}", nodePort))
	}
	// The cluster does not allocate these lowest ports while it has others.
	s.Bundle(Docs(holding("old", 30011), holding("taker", 30012), holding("giver", 30013)))
	s.Apply()

	renamed := Docs(holding("new", 30011), holding("taker", 30013), holding("giver", 30014))
	s.Bundle(renamed)
	s.Fails("plan").Says("spec.ports[0].nodePort is held by Service/SCENE/old", `recreate = ["Service/new"]`).
		Lacks("already allocated")
	s.Bundle(strings.Replace(renamed, "type: NodePort", "type: NodePort, sessionAffinity: Wrong", 1),
		`recreate = ["*"]`)
	s.Fails("plan").Says("sessionAffinity")

	s.Bundle(renamed, `recreate = ["Service/*"]`)
	s.Apply().Says("deleted before their replacements")
	s.Absent("svc/old")
	s.Expect("svc/new", "spec.ports[0].nodePort", 30011)
	s.Expect("svc/taker", "spec.ports[0].nodePort", 30013)
	s.Settled()
}

func TestReplicasStayUntilTheAutoscalerChangesThem(t *testing.T) {
	s := newScene(t)
	autoscaler := func(name string) string {
		return Doc("autoscaling/v2", "HorizontalPodAutoscaler", name, "spec: {minReplicas: 1, maxReplicas: 9, "+
			"scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: "+name+"}}")
	}
	all := func(spec string) string {
		spec += "\n  paused: true"
		return Docs(Deployment("own", "web", spec), Deployment("outside", "web", spec),
			Deployment("plain", "web", spec))
	}
	s.Bundle(all("replicas: 5"))
	s.Apply()
	s.Create("hpa", autoscaler("outside"))
	s.Bundle(Docs(all(""), autoscaler("own")))
	s.Apply().Warning("Fields leave the body and stay").Lacks("plain").
		Says("own: spec.replicas, which HorizontalPodAutoscaler/own writes", "HorizontalPodAutoscaler/outside")
	s.Expect("deploy/plain", "spec.replicas", 1)
	s.Settled()

	s.Bundle(Docs(all("minReadySeconds: 1"), autoscaler("own")))
	s.Apply().Lacks("Warning")
	s.Expect("deploy/own", "spec.replicas", 5)
	s.Expect("deploy/outside", "spec.replicas", 5)
}

func TestJobWithoutLabelsHasThoseThatKubectlWouldGiveIt(t *testing.T) {
	s := newScene(t)
	labelled := func(name string) string {
		return strings.Replace(Job(name, "job"), "template: {", "template: {metadata: {labels: {app: a}}, ", 1)
	}
	s.Bundle(Docs(labelled("bare"), labelled("own, labels: {tier: b}")))
	s.Apply()
	s.Expect("job/bare", "metadata.labels.app", "a")
	s.Expect("job/bare", "metadata.labels.job-name", "bare")
	s.Expect("job/own", "metadata.labels", map[string]any{"tier": "b", "kubeyaml/id": s.Attribute("id")})
	s.Patch("job/bare", `{"spec": {"activeDeadlineSeconds": 1000}}`)
	s.Settled()
}

func TestObjectOfATerminatingCRDWaitsForTheNextOne(t *testing.T) {
	if !KubernetesAtLeast("1.34") {
		t.Skip("an older server lets an apply create the object")
	}
	s := newScene(t)
	s.InstallWidgets()
	s.Create("widget", Widget("holder, finalizers: [example.com/hold]", "{}"))
	s.Remove(CRDRef)
	Eventually(t, "the CRD refuses new objects", func() bool {
		_, err := s.Cluster.Do(t.Context(), http.MethodPost, s.Path("widget")+"?dryRun=All",
			s.Expand(Widget("w", "{}")))
		return err != nil
	})
	p := s.Proxy()
	s.Bundle(Widget("w", "{}"))
	running := s.start()
	Eventually(t, "the write has been retried", func() bool { return len(p.Writes()) > 2 })
	s.Patch("widget/holder", `{"metadata": {"finalizers": null}}`)
	s.AwaitAbsence(CRDRef)
	s.InstallWidgets()
	out, err := running.finish()
	if err != nil {
		t.Fatal(out.Text)
	}
	out.Lacks("permission", "Forbidden", "forbidden")
	s.Exist("widget/w")
}
