package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/tfrun"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldpath"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/kinds"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
)

// floor estimates what would be left of a command if the provider's checks took no time.
type floor struct {
	workload            string
	terraform, requests timing
	// peer is what their sum is divided by.
	peer timing
}

// timing names one result of a workload.
type timing struct {
	by      runner
	command string
}

var floors = []floor{
	floorOfEmptyPlan(monitoringChart, fromChart, helmRelease),
	floorOfEmptyPlan(argoCDChart, fromChart, helmRelease),
	floorOfEmptyPlan(argoCD, fromSource, kubectl),
	floorOfEmptyPlan(prometheusOperator, fromSource, kubectl),
	floorOfFirstApply(argoCD),
	floorOfFirstApply(prometheusOperator),
}

func floorOfEmptyPlan(workload string, by, peer runner) floor {
	return floor{
		workload:  workload,
		terraform: timing{by, echoedPlan},
		requests:  timing{by, getsOfCRDs},
		peer:      timing{peer, emptyPlan},
	}
}

func floorOfFirstApply(workload string) floor {
	return floor{
		workload:  workload,
		terraform: timing{idle, firstApply},
		requests:  timing{requestsAlone, firstApply},
		peer:      timing{kubectl, firstApply},
	}
}

func (all results) printFloors(out io.Writer) {
	_, _ = fmt.Fprint(out, "| Floor | Terraform | Requests | Together |\n|---|--:|--:|--:|\n")
	for _, f := range floors {
		terraform, hasTerraform := all.find(f.workload, f.terraform.by, f.terraform.command)
		requests, hasRequests := all.find(f.workload, f.requests.by, f.requests.command)
		peer, hasPeer := all.find(f.workload, f.peer.by, f.peer.command)
		toPeer := func(took time.Duration) float64 { return took.Seconds() / peer.took.Seconds() }
		if hasTerraform && hasRequests && hasPeer {
			_, _ = fmt.Fprintf(out, "| %s: %s, to %s | %.2f | %.2f | %.2f |\n",
				f.workload, f.peer.command, f.peer.by.name,
				toPeer(terraform.took), toPeer(requests.took), toPeer(terraform.took+requests.took))
		}
	}
}

// timeFloorOfEmptyPlan must be a trial's last step, since it replaces the provider with ./echo.
func (t *trial) timeFloorOfEmptyPlan() error {
	return inTurn(
		t.Uninstall,
		func() error { return t.Init(t.ctx, t.echoDir()) },
		func() error { return t.terraform(echoedPlan, "plan", "-detailed-exitcode") },
		t.timeGetsOfCRDs,
	)
}

// timeGetsOfCRDs times the costliest requests of a check for drift.
// The server decodes a whole CRD to give its metadata.
func (t *trial) timeGetsOfCRDs() error {
	client, err := t.metadataClient()
	if err != nil {
		return err
	}
	crds := client.Resource(kinds.CRD.WithVersion("v1").GroupVersion().WithResource("customresourcedefinitions"))
	list, err := crds.List(t.ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	get := func(crd metav1.PartialObjectMetadata) error {
		_, err := crds.Get(t.ctx, crd.Name, metav1.GetOptions{})
		return err
	}
	return t.time(getsOfCRDs, func() error { return errors.Join(parallel.Each(32, list.Items, get)...) })
}

func (t *trial) metadataClient() (metadata.Interface, error) {
	config, err := clientcmd.BuildConfigFromFlags("", t.cluster.Kubeconfig)
	if err != nil {
		return nil, err
	}
	config.QPS = -1
	return metadata.NewForConfig(config)
}

// idle has Terraform check and start the provider, which then has nothing to do, and no state to carry.
var idle = runner{"kubeyaml with no resource", false, func(t *trial) error {
	const config = tfrun.Requirement + `resource "kubeyaml_bundle" "b" {
  count     = 0
  name      = "b"
  yaml_body = ""
}`
	return inTurn(
		func() error { return t.init("", config) },
		func() error { return t.terraform(firstApply, "apply", "-auto-approve") },
	)
}}

// requestsAlone times only the server's part of a first apply, with prepared bodies and in no order: a dry run for
// each of Terraform's two plans, the writes, and the wait until the CRDs are served.
var requestsAlone = runner{"the requests alone", false, func(t *trial) error {
	requests, err := prepareRequests(t.workload.body)
	if err != nil {
		return err
	}
	client, err := t.metadataClient()
	if err != nil {
		return err
	}
	inEach := func(do func(request) error) func() error {
		return func() error { return errors.Join(parallel.Each(32, requests, do)...) }
	}
	dryRun := inEach(func(r request) error { return r.send(t.ctx, client, metav1.DryRunAll) })
	write := inEach(func(r request) error { return r.send(t.ctx, client) })

	return t.time(firstApply, dryRun, dryRun, write, inEach(t.awaitServed))
}}

func (t *trial) time(command string, steps ...func() error) error {
	time.Sleep(settleTime)
	start := time.Now()
	err := inTurn(steps...)
	t.samples = append(t.samples, sample{command: command, took: time.Since(start)})
	return err
}

type request struct {
	object unstructured.Unstructured
	body   []byte
}

func prepareRequests(body string) (requests []request, err error) {
	objects, err := splitForPeers(body)
	for _, key := range slices.Sorted(maps.Keys(objects)) {
		text, marshalErr := json.Marshal(objects[key])
		requests = append(requests, request{unstructured.Unstructured{Object: objects[key]}, text})
		err = errors.Join(err, marshalErr)
	}
	return requests, err
}

func (r request) isCRD() bool { return r.object.GroupVersionKind().GroupKind() == kinds.CRD }

func (r request) resourceIn(client metadata.Interface) metadata.ResourceInterface {
	resource, _ := meta.UnsafeGuessKindToResource(r.object.GroupVersionKind())
	return client.Resource(resource).Namespace(r.object.GetNamespace())
}

func (r request) send(ctx context.Context, client metadata.Interface, dryRun ...string) error {
	options := metav1.PatchOptions{FieldManager: "bench", DryRun: dryRun, FieldValidation: metav1.FieldValidationIgnore}
	_, err := r.resourceIn(client).Patch(ctx, r.object.GetName(), types.ApplyPatchType, r.body, options)
	return err
}

// awaitServed asks discovery about a CRD's kind, which costs the server next to nothing.
func (t *trial) awaitServed(r request) error {
	if !r.isCRD() {
		return nil
	}
	spec := r.object.Object["spec"]
	version := fieldpath.Text(fieldpath.List(spec, "versions")[0], "name")
	path := "/apis/" + fieldpath.Text(spec, "group") + "/" + version
	plural := []byte(`"` + fieldpath.Text(spec, "names", "plural") + `"`)
	isServed := func(ctx context.Context) (bool, error) {
		served, _ := t.cluster.Do(ctx, http.MethodGet, path, "") // it is not found until the group has a kind
		return bytes.Contains(served, plural), nil
	}
	return wait.PollUntilContextTimeout(t.ctx, 25*time.Millisecond, t.limit, true, isServed)
}
