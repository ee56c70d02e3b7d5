package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/tfrun"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/parallel"
)

type runner struct {
	name string
	slow bool
	run  func(*trial) error
}

// slowly marks a runner that takes minutes on a workload, and so is run less often.
func slowly(r runner) runner {
	r.slow = true
	return r
}

// The commands that are timed.
const (
	firstApply    = "first apply"
	emptyPlan     = "empty plan"
	planOfChange  = "plan of one change"
	applyOfChange = "apply of one change"
	destroy       = "destroy"
	echoedPlan    = "empty plan with no checks"
	getsOfCRDs    = "gets of the CRDs"
)

const (
	kubernetesSource = "registry.terraform.io/hashicorp/kubernetes"
	helmSource       = "registry.terraform.io/hashicorp/helm"
	kubectlSource    = "registry.terraform.io/alekc/kubectl"
	// As many objects at a time as kubeyaml has requests in flight.
	peerParallelism = "-parallelism=32"
)

var kubectl = runner{"kubectl", false, func(t *trial) error {
	body := filepath.Join(t.Dir, "body.yaml")
	return inTurn(
		func() error { return t.Write("body.yaml", t.workload.body) },
		func() error { return t.kubectl(firstApply, "apply", "--server-side", "-f", body) },
		func() error { return t.kubectl(emptyPlan, "diff", "--server-side", "-f", body) },
	)
}}

var kubeyaml = runner{"kubeyaml", false, func(t *trial) error {
	return t.applyPlanAndChange(tfrun.Requirement + fmt.Sprintf(`resource "kubeyaml_bundle" "b" {
  name      = "b"
  yaml_body = file("body.yaml")
  wait      = %t
}`, t.workload.waits))
}}

var fromSource = runner{"kubeyaml from source", false, func(t *trial) error {
	const config = tfrun.Requirement + `resource "kubeyaml_bundle" "b" {
  name = "b"
  wait = false
  source {
    path = "body.yaml"
  }
}`
	return inTurn(func() error { return t.applyPlanAndChange(config) }, t.timeFloorOfEmptyPlan)
}}

var (
	fromChart = runner{kubeyaml.name, false, func(t *trial) error {
		return inTurn(func() error { return t.installChart("", chartBundle("")) }, t.timeFloorOfEmptyPlan)
	}}
	// waitingAsHelm skips the wait for a first status of kube-prometheus-stack's custom resources. Helm makes none,
	// and on simulated nodes no operator runs to end it.
	waitingAsHelm = runner{"kubeyaml, waiting as Helm does", false, func(t *trial) error {
		return t.installChart("", chartBundle(`skip_wait = ["Prometheus/*", "Alertmanager/*"]`))
	}}
)

func chartBundle(argument string) string {
	return tfrun.Requirement + `resource "kubeyaml_bundle" "b" {
  name = "b"
  ` + argument + `
  chart {
    path   = %[1]q
    values = [file("%[1]s.values.yaml")]
  }
}`
}

var helmRelease = runner{"helm_release", false, func(t *trial) error {
	return t.installChart(helmSource, requirement(helmSource)+`provider "helm" {
  kubernetes = { config_path = "kubeconfig" }
}
resource "helm_release" "b" {
  name   = "b"
  chart  = %[1]q
  values = [file("%[1]s.values.yaml")]
}`)
}}

// installChart takes a configuration with a verb for the chart's folder.
func (t *trial) installChart(source, config string) error {
	return inTurn(
		func() error { return t.init(source, fmt.Sprintf(config, t.workload.chart)) },
		func() error { return t.applyAndPlan() },
	)
}

var bundleForEachCopy = runner{kubeyaml.name, true, func(t *trial) error {
	return inTurn(
		func() error { return t.Write("body.yaml", t.workload.body) },
		func() error {
			return t.init("", tfrun.Requirement+fmt.Sprintf(`resource "kubeyaml_bundle" "b" {
  count     = %d
  name      = "b-${count.index}"
  yaml_body = replace(file("body.yaml"), "INDEX", count.index)
}`, t.workload.copies))
		},
		func() error { return t.applyAndPlan() },
		func() error { return t.terraform(destroy, "destroy", "-auto-approve") },
	)
}}

// terraformAlone holds the body once, and has no provider to start and no cluster to ask. No provider can be faster.
var terraformAlone = runner{"Terraform alone", false, func(t *trial) error {
	return t.applyPlanAndChange(`resource "terraform_data" "b" { triggers_replace = sensitive(file("body.yaml")) }`)
}}

var kubernetesProvider = runner{"hashicorp/kubernetes", true, func(t *trial) error {
	return t.peer(kubernetesSource, `resource "kubernetes_manifest" "all" {
  for_each = fileset("objects", "*")
  manifest = jsondecode(file("objects/${each.key}"))
}`)
}}

var kubectlProvider = runner{"kubectl provider", true, func(t *trial) error {
	return t.peer(kubectlSource, `resource "kubectl_manifest" "all" {
  for_each          = fileset("objects", "*")
  yaml_body         = file("objects/${each.key}")
  server_side_apply = true
  wait_for_rollout  = false
}`)
}}

var kubeyamlReader = runner{"kubeyaml", false, func(t *trial) error {
	return t.read("", tfrun.Requirement, "kubeyaml_objects")
}}

var kubernetesReader = runner{"hashicorp/kubernetes", true, func(t *trial) error {
	return t.read(kubernetesSource, requirement(kubernetesSource), "kubernetes_resources")
}}

func inTurn(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func requirement(source string) string {
	return fmt.Sprintf("terraform {\n  required_providers {\n    %s = { source = %q }\n  }\n}\n",
		filepath.Base(source), source)
}

func (t *trial) init(source, config string) error {
	if source != "" {
		if err := t.Offer(source); err != nil {
			return err
		}
	}
	return inTurn(
		func() error { return t.Write("main.tf", config+"\n") },
		func() error { return t.Init(t.ctx, t.providerDir) })
}

func (t *trial) applyAndPlan(flags ...string) error {
	if err := t.terraform(firstApply, append([]string{"apply", "-auto-approve"}, flags...)...); err != nil {
		return err
	}
	return t.terraform(emptyPlan, append([]string{"plan"}, flags...)...)
}

func (t *trial) applyPlanAndChange(config string) error {
	changed, err := withOneChange(t.workload.body)
	return inTurn(
		func() error { return errors.Join(err, t.Write("body.yaml", t.workload.body)) },
		func() error { return t.init("", config) },
		func() error { return t.applyAndPlan() },
		func() error { return t.Write("body.yaml", changed) },
		func() error { return t.terraform(planOfChange, "plan") },
		func() error { return t.terraform(applyOfChange, "apply", "-auto-approve") },
	)
}

func (t *trial) peer(source, resource string) error {
	objects, err := splitForPeers(t.workload.body)
	for key, object := range objects {
		text, marshalErr := json.Marshal(object)
		err = errors.Join(err, marshalErr,
			t.Write(filepath.Join("objects", strings.ReplaceAll(key, "/", "_")), string(text)))
	}
	return inTurn(
		func() error { return err },
		func() error { return t.init(source, requirement(source)+resource) },
		func() error { return t.applyAndPlan(peerParallelism) },
	)
}

// read creates the workload's Pods and times a plan that lists them.
func (t *trial) read(source, requirement, dataSource string) error {
	post := func(collection string) func(string) error {
		return func(body string) error {
			_, err := t.cluster.Do(t.ctx, http.MethodPost, "/api/v1/namespaces/default/"+collection, body)
			return err
		}
	}
	pods := strings.Split(t.workload.body, "---\n")
	return inTurn(
		func() error { return post("serviceaccounts")("metadata: {name: default}") },
		func() error { return errors.Join(parallel.Each(8, pods, post("pods"))...) },
		func() error {
			return t.init(source, requirement+fmt.Sprintf(`data %q "pods" {
  api_version = "v1"
  kind        = "Pod"
  namespace   = "default"
  limit       = 10000
}
output "count" {
  value = length(data.%[1]s.pods.objects)
  precondition {
    condition     = length(data.%[1]s.pods.objects) == %[2]d
    error_message = "Pods are missing."
  }
}`, dataSource, len(pods)))
		},
		func() error { return t.terraform("read", "plan") },
	)
}
