// Command demo walks a bundle through apply, drift, upgrade and destroy on a throw-away cluster.
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/testcluster"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/tfrun"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/dev/tools"
	"github.com/kubeyaml/terraform-provider-kubeyaml/internal/object/fieldset"
)

func main() {
	file := flag.String("bundle", "", "a file to use in place of the example operator")
	wait := flag.Bool("wait", true, "wait for readiness")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(),
		os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	err := run(ctx, *file, *wait)
	if ctx.Err() != nil {
		err = errors.New("interrupted; the cluster has been removed")
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

type demo struct {
	ctx       context.Context
	cluster   *testcluster.Cluster
	terraform *tfrun.Workspace
}

func run(ctx context.Context, file string, wait bool) error {
	dir, err := os.MkdirTemp("", "kubeyaml-demo-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	d := demo{ctx: ctx}
	if d.terraform, err = tfrun.New(cmp.Or(os.Getenv("CLI"), "terraform"), dir, dir); err != nil {
		return err
	}
	if err := d.prepare(file, wait); err != nil {
		return err
	}

	heading("Building the provider")
	if err := tfrun.BuildProvider(ctx, dir); err != nil {
		return err
	}
	heading("Starting a cluster on loopback")
	if d.cluster, err = testcluster.Start(ctx, testcluster.Nodes); err != nil {
		return err
	}
	defer d.cluster.Stop()
	d.terraform.Env = append(d.terraform.Env, "KUBE_CONFIG_PATH="+d.cluster.Kubeconfig)

	steps := []func() error{d.install, d.drift, d.upgrade, d.destroy}
	if file != "" { // it has no next release
		steps = slices.Delete(steps, 2, 3)
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	heading("Done; removing the cluster")
	return nil
}

func (d demo) prepare(file string, wait bool) error {
	sources, err := filepath.Glob(filepath.Join(tools.Root(), "examples", "operator", "*.*"))
	if err != nil {
		return err
	}
	for _, source := range sources {
		name := filepath.Base(source)
		if name != "main.tf" && filepath.Ext(name) != ".yaml" { // state, from a run of the example itself
			continue
		}
		if name == "operator-v1.yaml" {
			source = cmp.Or(file, source)
		}
		content, err := os.ReadFile(source)
		if err != nil {
			return err
		}
		if err := d.terraform.Write(name, string(content)); err != nil {
			return err
		}
	}
	if wait && file != "" {
		fmt.Println("The cluster's Pods are simulated, so what needs a running one " +
			"(an APIService, a load balancer, an operator's own resources)\n" +
			"never becomes ready. If your file has such objects, add WAIT=false.")
	}
	return d.terraform.Write("terraform.tfvars", fmt.Sprintf("wait = %t\n", wait))
}

func (d demo) install() error {
	if err := d.show("Install", "apply", "-auto-approve"); err != nil {
		return err
	}
	return d.show("The next plan is empty", "plan", "-detailed-exitcode")
}

// drift scales a Deployment that declares its replicas, if there is one.
func (d demo) drift() error {
	listed, err := d.cluster.Do(d.ctx, http.MethodGet, "/apis/apps/v1/deployments", "")
	var deployments struct {
		Items []metav1.PartialObjectMetadata
	}
	if err := cmp.Or(err, json.Unmarshal(listed, &deployments)); err != nil {
		return err
	}
	for _, deployment := range deployments.Items {
		if fieldset.Of(deployment.ManagedFields...).Field("spec").Field("replicas").Empty() {
			continue
		}
		heading("Someone scales Deployment " + deployment.Name + " to 5")
		address := fmt.Sprintf("/apis/apps/v1/namespaces/%s/deployments/%s?fieldManager=someone",
			deployment.Namespace, deployment.Name)
		if _, err := d.cluster.Do(d.ctx, http.MethodPatch, address, `{"spec": {"replicas": 5}}`); err != nil {
			return err
		}
		return d.show("The plan shows the drift, and the apply heals it", "apply", "-auto-approve")
	}
	heading("No Deployment declares its replicas, so there is no drift to show")
	return nil
}

func (d demo) upgrade() error {
	return d.show("Upgrade to the next release", "apply", "-auto-approve", "-var=file=operator-v2.yaml")
}

func (d demo) destroy() error { return d.show("Destroy", "destroy", "-auto-approve") }

func (d demo) show(title string, args ...string) error {
	heading(fmt.Sprintf("%s: %s %s", title, filepath.Base(d.terraform.CLI), strings.Join(args, " ")))
	output, err := d.terraform.Run(d.ctx, args...)
	if args[0] == "destroy" && err == nil { // its plan is the first one over again
		output = output[max(strings.LastIndex(output, "Plan:"), 0):]
	}
	fmt.Println(output)
	return err
}

func heading(text string) { fmt.Printf("\n==> %s\n", text) }
